from unittest.mock import patch

import pytest
import trafilatura

from issuetracker.extract.article.generic.read import read_generic_article
from tests.support.documents import jsonld, meta, with_metadata

KOREAN = [
    "바다시와 섬마을을 잇는 새 다리가 공사를 시작한 지 4년 만에 내일 오전 개통한다.",
    "시는 다리가 열리면 출근 시간이 지금보다 20분가량 줄어들 것으로 내다봤다.",
    "통행료는 없다.",
    "주민들은 배 시간에 맞추느라 병원에 가기도 어려웠다며 개통을 반겼다.",
]
ENGLISH = [
    "The ferry will run twice a day from April, the harbour office said on Thursday.",
    "Islanders had asked for a later boat, as the last one now leaves before the shops close.",
    "Fares stay as they are until the end of the year, when the council will look at them again.",
]
STORY = "".join(f"<p>{line}</p>" for line in ENGLISH)
BARE = "<br><br>".join(KOREAN)
MENU = "".join(f'<a href="/section/{n}">{name}</a> ' for n, name in enumerate(["정치", "경제", "사회"]))
RELATED = "".join(
    f'<li><a href="/news/{n}">섬마을 도서관 {n}곳이 밤에도 문을 연다</a></li>' for n in range(2, 9)
)
COMMENTS = (
    "<li><p>드디어 다리가 열린다니 정말 반가운 소식입니다. 공사하신 분들 모두 고생 많으셨습니다.</p></li>" * 6
)
IMPRINT = "바다일보의 모든 콘텐츠는 저작권법의 보호를 받으며, 무단 전재와 복사, 배포를 금합니다."


def read(body, head="", **details):
    return read_generic_article(*with_metadata(body, head, **details))


KOREAN_LAYOUTS = {
    "boxes": f"""
        <div id="header"><h1><a href="/">바다일보</a></h1>{MENU}</div>
        <div class="view"><h2 class="news_tit">새 다리 내일 개통</h2>
          <div class="info"><span>김하늘 기자</span> <span>입력 2026.03.05 15:07</span>
            <span>수정 2026.03.06 09:00</span></div>
          <div id="txt"><span class="end_photo"><img src="/1.jpg"><em class="img_desc">다리 전경.</em></span>
            {KOREAN[0]}<br><br>{KOREAN[1]}<div class="ad_box">지금 가입하면 첫 달이 무료입니다.</div>
            {KOREAN[2]}<br><br>{KOREAN[3]}<br><br>김하늘 기자 sky@ilbo.example<br>
            <a href="/news/7">▶ 섬마을 도서관이 밤에도 문을 연다</a><br>
            ⓒ 바다일보, 무단 전재 및 재배포 금지</div>
          <ul>{RELATED}</ul><ul class="comment_list">{COMMENTS}</ul></div>
        <div class="bottom">{IMPRINT}</div>""",
    "tables": f"""
        <table><tr><td colspan="2">{MENU} 2026년 3월 9일 월요일</td></tr><tr><td><ul>{RELATED}</ul></td><td>
          <table><tr><td><font size="5"><b>새 다리 내일 개통</b></font></td></tr>
            <tr><td>2026년 03월 05일 (목) 15:07 김하늘 기자</td></tr>
            <tr><td><table><tr><td><img src="/1.jpg"></td></tr><tr><td>▲ 다리를 걷는 주민들.</td></tr></table>
              <font size="3">{BARE}</font></td></tr></table>
        </td></tr><tr><td colspan="2">{IMPRINT}</td></tr></table>""",
    "a line to each box": f"""
        <form id="page"><div class="wrap has-sidebar"><h1>새 다리 내일 개통</h1>
          <dl><dt>작성자</dt><dd>김하늘 기자</dd><dt>등록일</dt><dd>2026-03-05 15:07</dd></dl>
          <div class="x1">{"".join(f"<div>{line}</div><div><br></div>" for line in KOREAN)}</div>
          <div><h3>많이 본 뉴스</h3><ol>{RELATED}</ol></div></div></form>""",
    "no container": f"<h1>새 다리 내일 개통</h1>입력 2026.03.05 오후 3:07 | 김하늘 기자<br><br>{BARE}",
}


@pytest.mark.parametrize("layout", KOREAN_LAYOUTS)
def test_a_korean_page_of_bare_text_is_read_without_its_boilerplate(layout):
    article = read(KOREAN_LAYOUTS[layout], "<title>새 다리 내일 개통 - 바다일보</title>")
    assert article.main_content.split("\n") == KOREAN
    assert (article.title, article.author, article.language) == ("새 다리 내일 개통", "김하늘 기자", "ko")
    assert article.published_at.isoformat() == "2026-03-05T15:07:00+09:00"


def library_story(number):
    return f"도서관 {number}곳이 다음 달부터 평일 운영 시간을 두 시간 늘린다. 이용자가 많은 곳부터 차례로 늘릴 계획이다."


NEIGHBOURS = {
    "teasers": "".join(
        f'<div><a href="/news/{n}">도서관 {n}곳이 밤에도 연다</a><p>{library_story(n)}</p></div>'
        for n in range(9)
    ),
    "comments": "<h3>댓글 9</h3>"
    + "".join(f"<div><b>손님</b><p>{library_story(n)}</p></div>" for n in range(9)),
    "imprint": "<div>바다일보 | 등록번호 아01234 | 등록일자 2005.03.01 | 발행인 홍길동 | 서울시 중구 바다로 1</div>",
}


@pytest.mark.parametrize("order", ["{story}{other}", "{other}{story}"])
@pytest.mark.parametrize("neighbour", NEIGHBOURS)
def test_a_short_story_beats_longer_boxes_that_have_no_telling_name(neighbour, order):
    lines = [*KOREAN[:2], "◇ 주민 반응", KOREAN[3], "문의: 도로과 02-123-4567"]
    story = f"<div><h1>새 다리 개통</h1><span>2026.03.05 15:07</span><div>{'<br>'.join(lines)}</div></div>"
    article = read(order.format(story=story, other=f"<div>{NEIGHBOURS[neighbour]}</div>"))
    assert article.main_content.split("\n") == lines
    assert article.published_at.isoformat() == "2026-03-05T15:07:00+09:00"


@pytest.mark.parametrize("text", ["The quay is open.", "통행료는 없다.", "Closed on Monday"])
def test_a_page_of_one_sentence_is_read(text):
    article = read(
        f"<nav>{MENU}</nav><h1>Quay reopens</h1><div><p>{text}</p></div>"
        "<footer><p>The Harbour Post has been published by the islanders since 1921.</p></footer>"
    )
    assert (article.title, article.main_content) == ("Quay reopens", text)
    assert (article.author, article.published_at) == (None, None)


@pytest.mark.parametrize("body", ["", "<h1>Quay reopens</h1>", f"<h1>최신 기사</h1><ul>{RELATED}</ul>"])
def test_a_page_with_no_text_gives_none(body):
    assert read(body, "<title>Quay reopens</title>") is None


def test_subheadings_lists_quotes_and_links_stay_and_boilerplate_goes():
    article = read(f"""
        <article><h1>Ferry times change</h1><p class="byline">By Ann Lee and Bo Park</p><div>
          <p>{ENGLISH[0]}</p><figure><img src="/1.jpg"><figcaption>The ferry at dawn.</figcaption></figure>
          <h2>What changes</h2><ul><li>A boat at nine</li><li>A boat at six</li></ul>
          <p>READ MORE: <a href="/a/2">Bridge works begin</a></p><p style="display:none">Thanks.</p>
          <p>See the <a href="/times">new timetable</a> for the <span class="date">June</span> sailings.</p>
          <blockquote><p>It is about time.</p></blockquote><p>{ENGLISH[1]}</p>
          <div class="newsletter-box"><p>Get the best of the island in your inbox every morning.</p></div>
        </div></article><article><h2>Bridge works begin</h2><p>{ENGLISH[2]}</p></article>""")
    assert article.main_content.split("\n") == [
        *(ENGLISH[0], "What changes", "A boat at nine", "A boat at six"),
        *("See the new timetable for the June sailings.", "It is about time.", ENGLISH[1]),
    ]
    assert (article.author, article.images) == ("Ann Lee, Bo Park", ("https://ilbo.example/1.jpg",))


def test_a_body_in_several_boxes_is_whole_whatever_they_are_called():
    boxes = "".join(
        f'<div class="sidebar-grid"><p>{line}</p></div><div class="ad">Ad</div>' for line in ENGLISH
    )
    assert read(f"<h1>Ferry times change</h1>{boxes}").main_content.split("\n") == ENGLISH


def test_text_folded_behind_a_read_more_button_is_read():
    fold = f'<p>The boat is back.</p><div style="display:none">{STORY}</div><button>Read more</button>'
    body = read(f"<h1>Ferry times change</h1><div>{fold}</div>").main_content
    assert body.split("\n") == ["The boat is back.", *ENGLISH]


def test_a_sentence_about_copyright_or_a_reporter_is_not_a_notice():
    lines = [*KOREAN, "법원은 사진을 무단 전재한 업체가 저작권자에게 배상해야 한다고 판결했다."]
    assert read(f"<h1>새 다리 개통</h1><div>{'<br>'.join(lines)}</div>").main_content.split("\n") == lines


@pytest.mark.parametrize(
    ("head", "heading"),
    [
        ("<title>Harbour Post</title>", "<h1>Ferry times change</h1>"),
        ("<title>Harbour Post</title>", '<h1 class="logo">Harbour Post</h1><h2>Ferry times change</h2>'),
        ("<title>Harbour Post</title>", "<header><h1>Harbour Post</h1></header><h2>Ferry times change</h2>"),
        (meta("og:title", "Harbour Post"), "<h1>Ferry times change</h1>"),
        (meta("og:title", "Ferry times change - Local"), "<h1>Ferry times change</h1>"),
        (meta("og:title", "Ferry times change"), "<h1>Local</h1><h1><b>New</b>Ferry times change</h1>"),
        ("<title>Ferry times cha...</title>", "<h1>Ferry times change</h1>"),
        (jsonld({"@type": "Article", "headline": "Ferry times change"}), ""),
    ],
)
def test_the_title_is_the_articles_and_not_the_sites(head, heading):
    assert read(f"{heading}<div>{STORY}</div>", head).title == "Ferry times change"


def test_an_agencys_reporter_is_found_in_the_first_line():
    article = read(f"<h1>새 다리 개통</h1><div>(바다=섬통신) 김하늘 기자 = {BARE}</div>")
    assert (article.author, article.published_at) == ("김하늘 기자", None)


def test_a_shown_author_beats_the_sites_own_name():
    head = meta("og:site_name", "Harbour Post") + meta("author", "Harbour Post")
    assert read(f"<h1>Fähre</h1><p>Von Anna Berg, Kiel</p><div>{STORY}</div>", head).author == "Anna Berg"


def test_a_portal_shows_the_reporter_of_the_paper_it_declares():
    body = f"<h1>새 다리 개통</h1><em>김하늘 기자</em><div>{BARE}</div>"
    assert read(body, meta("og:article:author", "바다일보 | 포털")).author == "김하늘 기자"
    assert read(body, meta("author", "김하늘")).author == "김하늘"


def test_a_relative_date_is_counted_from_the_fetch_and_marked():
    article = read(f"<h1>새 다리 개통</h1><span>3시간 전</span><div>{BARE}</div>")
    assert (article.published_at.isoformat(), article.date_is_relative) == ("2026-03-09T09:00:00+09:00", True)


def test_a_date_in_the_text_is_not_the_articles_but_one_in_the_address_is():
    body = f"<h1>Ferry times change</h1><div><p>The last boat sank on 4 May 1998.</p>{STORY}</div>"
    assert read(body).published_at is None
    assert read(body, url="https://post.example/2026/03/05/ferry").published_at.day == 5


def test_trafilatura_is_asked_only_where_the_layout_leaves_a_doubt():
    appeal = "Dear reader, our work depends on you, and we ask you to give whatever you can spare today."
    with patch("trafilatura.extract", side_effect=trafilatura.extract) as asked:
        plain = read(f"<h1>Ferry runs twice a day</h1><article>{STORY}</article>")
        assert (plain.main_content, asked.call_count) == ("\n".join(ENGLISH), 0)
        boxed = f'<div class="widget"><div>{appeal}</div></div>'
        doubtful = read(f"<h1>Ferry runs twice a day</h1><article>{STORY * 3}{boxed}{STORY}</article>")
        assert (appeal in doubtful.main_content, asked.call_count) == (False, 1)


@pytest.mark.parametrize(
    "layout",
    [
        "<article>{headline}<div class=post-content>{story}</div></article><section id=x1>{box}</section>",
        "<main>{headline}<div class=entry-content>{story}</div></main><div id=x1>{box}</div>",
        "{headline}<article>{story}</article><div class=x1>{box}</div>",
        "{headline}<div itemprop=articleBody>{story}</div><div class=x1>{box}</div>",
        "{headline}<div class=x1>{box}</div><div itemprop=articleBody>{story}</div>",
        "<div class=x1>{box}</div><article>{headline}<div class=post-content>{story}</div></article>",
        "{headline}<div class=cookie-banner>{box}</div><article><div class=post-content>{story}</div></article>",
        "{headline}<div class=x1>{box}</div><article><div class=post-content>{story}</div></article>",
        "<div role=dialog>{box}</div><article><div class=post-content>{story}</div></article>",
        "{headline}<div class=x1>{box}</div><article><div class=social-wrap>{story}</div></article>",
        "{headline}<div class=sidebar>{box}</div><article><div class=social-wrap>{story}</div></article>",
        "<article>{headline}<div class=x1>{box}</div><div class=post-content>{story}</div></article>",
    ],
)
def test_a_long_box_of_prose_does_not_displace_a_short_article(layout):
    clause = "<p>Clause {}: by using this site you accept that we may alter these conditions whenever we see fit.</p>"
    box = "".join(map(clause.format, range(25)))
    lines = [*ENGLISH, "The first boat of the day will still leave at seven, weather and tide permitting."]
    story = "".join(f"<p>{line}</p>" for line in lines)
    head = "" if "{headline}" in layout else "<title>Ferry runs twice a day</title>"
    found = read(layout.format(headline="<h1>Ferry runs twice a day</h1>", story=story, box=box), head)
    assert found.main_content == "\n".join(lines)
