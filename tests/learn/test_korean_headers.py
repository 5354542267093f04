"""The headline, byline and date above a Korean article, on sites that declare little or the wrong thing."""

import pytest

from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import LIST
from issuetracker.extract.read import read_page
from issuetracker.learn.labels.consensus import label_pages
from issuetracker.learn.samples.sample import samples_of
from issuetracker.learn.validate.article_values import wrong_value
from tests.support.sample_sets import (
    headline,
    learn,
    page,
    paragraphs,
    record_of,
    sample_set_of,
    sentence,
)

NAMES = ("김하늘", "이바다", "박가람", "최나루", "정다온")
UNSEEN = 4
TITLE = headline(UNSEEN, True)
PUBLISHED = "2025-03-14T14:05:00+09:00"
HEADING = '<h2 class="tit">{title}</h2>'


def article(n, top, head="<title>{title} | 항구일보</title>", below=""):
    """Its ranking links to the other samples, as that of any recent article does."""
    values = {"title": headline(n, True), "name": NAMES[n], "day": n + 10}
    ranking = "".join(f'<li><a href="/v?no={i}">{headline(i, True)}</a></li>' for i in range(6) if i != n)
    photo = f'<table><tr><td><img src="/p.jpg"></td></tr><tr><td><font>▲ {sentence(n, True)} ⓒ항구일보</font></table>'
    body = f"""<div>{top.format(**values)}
      <div id="text">{photo}{"<br><br>".join(paragraphs(n, korean=True))}</div>{below}</div>
      <div><div class="title">이 시각 주요 뉴스 한눈에 보기</div><ul>{ranking}</ul></div>"""
    return page(f"https://port.example/v?no={700 + n}", body, head.format(**values))


def generic_record(raw_page):
    return read_page(raw_page, {}, ReadOptions(generic=True)).record.to_json()


def both_readings(*parts, **details):
    """An unseen page's record by the learned rule, and with no rule."""
    *samples, unseen = (article(n, *parts, **details) for n in range(UNSEEN + 1))
    return record_of(learn(sample_set_of(samples)), unseen), generic_record(unseen)


@pytest.mark.parametrize(
    ("top", "head"),
    [
        ('<font size="5"><b>{title}</b></font>', "<title>항구일보</title>"),
        ('<div style="font-size:24px">{title}</div>', "<title>항구일보</title>"),
        (
            '<h1>{title} > 뉴스</h1><h2><span class="cate">지역</span><span class="tit">{title}</span></h2>',
            "<title>{title} > 뉴스 | 항구일보</title>",
        ),
        (
            HEADING,
            '<meta property="og:title" content="[항구일보] {title}"><meta property="og:site_name" content="항구일보">',
        ),
    ],
)
def test_the_title_is_the_headline_alone(top, head):
    assert [record["title"] for record in both_readings(top, head)] == [TITLE, TITLE]


@pytest.mark.parametrize(
    "box", ["<section><h2>댓글목록</h2><p>{}</p></section>", '<ul class="comment-list"><li>{}</li></ul>']
)
def test_a_lone_comments_time_is_not_the_articles_date(box):
    comment = box.format('<time datetime="2025-03-29T10:00:00+09:00">03-29</time>')
    records = both_readings(HEADING + '<p class="if_date">작성일 25-03-{day} 14:05</p>', below=comment)
    assert [record["published_at"] for record in records] == [PUBLISHED, PUBLISHED]


def test_one_sample_titled_only_with_the_sites_name_gives_the_headline():
    sample, unseen = (
        article(n, '<font size="5">{title}</font>', "<title>항구일보</title>") for n in (0, UNSEEN)
    )
    assert record_of(learn(sample_set_of([sample])), unseen)["title"] == TITLE


def test_a_label_in_a_cell_of_its_own_tells_the_published_date_from_the_modified():
    dates = "<dl><dt>수정</dt><dd>2025-03-29 09:00</dd><dt>입력</dt><dd>2025-03-{day} 14:05</dd></dl>"
    assert [record["published_at"] for record in both_readings(HEADING + dates)] == [PUBLISHED, PUBLISHED]


@pytest.mark.parametrize("declared", ["항구일보", "부두신문 | 포털"])
def test_the_reporter_beats_a_declared_publisher(declared):
    head = f'<title>{{title}} | 항구일보</title><meta name="author" content="{declared}">'
    records = both_readings(HEADING + '<p class="name">{name} 기자</p>', head)
    assert [record["author"] for record in records] == ["정다온 기자", "정다온 기자"]


def test_a_linked_section_above_the_headline_is_the_category():
    learned, _ = both_readings('<p class="cate"><a href="/economy">경제</a></p>' + HEADING)
    assert learned["category"] == "경제"


def test_the_home_link_is_no_category():
    (labelled,) = label_pages(list(samples_of(sample_set_of([article(0, HEADING)]))))
    assert wrong_value("category", labelled, ["홈"])


def test_a_photo_credit_and_a_call_for_tips_are_not_the_text():
    text = paragraphs(0, korean=True)
    lines = [
        "▲ 참석자들이 기념촬영을 하고 있다. [사진=항구일보]",
        *text,
        "※ 항구일보는 여러분의 제보를 기다립니다.",
    ]
    record = generic_record(
        page("https://port.example/v?no=1", f"<h1>{TITLE}</h1><div>{'<br>'.join(lines)}</div>")
    )
    assert record["main_content"].split("\n") == text


def test_a_lists_titles_are_learned_without_their_bullets():
    rows = "".join(
        f'<tr><td>· <a href="/v?no={700 + n}">{headline(n, True)}</a></td></tr>' for n in range(12)
    )
    listing = page("https://port.example/list", f'<table class="list">{rows}</table>')
    links = record_of(learn(sample_set_of([listing], LIST)), listing)["links"]
    assert links[0]["title"] == headline(0, True)
