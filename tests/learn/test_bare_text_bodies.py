"""Layouts of newspaper systems whose bodies are bare text and <br>, with furniture that has no name."""

import pytest

from issuetracker.learn import learner
from issuetracker.learn.samples.sample_set import Proposal
from tests.support.sample_sets import headline, learn, page, paragraphs, record_of, sample_set_of, sentence

PHOTO_TABLE = (
    '<table align="center"><tr><td><img src="/p.jpg"></td></tr><tr><td><font>{}</font></td></tr></table>'
)
PHOTO_BOXES = [
    PHOTO_TABLE,
    '<dl><dt><img src="/p.jpg"></dt><dd>{}</dd></dl>',
    '<center><img src="/p.jpg"><br><font size="2">{}</font></center>',
    '<div style="width:500px"><img src="/p.jpg"><p>{}</p></div>',
]


def text(n, count=5):
    return paragraphs(n, count, korean=True)


def article(n, before="", after="", below="", count=5, name='id="news_text"'):
    caption = f"▲ {sentence(('caption', n), True)}."
    body = f"""<div class="left"><div class="top"><h2 class="tit">{headline(n, True)}</h2></div>
      <div {name}>{before.format(caption)}{"<br><br>".join(text(n, count))}<br><br>{after}</div>{below}</div>"""
    head = f'<meta property="og:title" content="{headline(n, True)}">'
    return page(f"https://port.example/news/view.html?idxno={500 + n}", body, head)


def body_of(samples, unseen):
    return record_of(learn(sample_set_of(samples)), unseen)["main_content"].split("\n")


def links(n):
    return "".join(f'<a href="/view.html?idxno={i}">{headline(i, True)}</a><br>' for i in range(n, n + 3))


def remarks(n):
    rows = (
        f'<div class="row"><b>독자{i}</b><div>{each}</div></div>' for i, each in enumerate(text(("r", n)))
    )
    return f"<div>{''.join(rows)}</div>"


@pytest.mark.parametrize("box", PHOTO_BOXES)
def test_the_caption_in_a_photo_box_without_a_name_is_left_out(box):
    assert body_of([article(n, box) for n in range(3)], article(8, box)) == text(8)


def test_a_photo_table_that_no_sample_had_is_left_out():
    assert body_of([article(0)], article(8, PHOTO_TABLE)) == text(8)


def test_text_that_a_writer_boxed_with_a_photo_is_kept():
    opening = text("opening", 1)[0]
    unseen = article(8, f'<div><img src="/p.jpg">{opening}</div>')
    assert body_of([article(n, PHOTO_TABLE) for n in range(3)], unseen) == [opening, *text(8)]


@pytest.mark.parametrize(
    "ending",
    [
        "{}",
        '<div style="border:1px solid #ccc"><b>[관련기사]</b><br>{}</div>',
        '<span style="color:gray">저작권자 © 항구일보 무단전재 및 재배포 금지</span>',
    ],
)
def test_links_and_notices_after_the_text_are_left_out(ending):
    *samples, unseen = (article(n, after=ending.format(links(100 + 10 * n))) for n in (0, 1, 2, 8))
    assert body_of(samples, unseen) == text(8)


@pytest.mark.parametrize(
    "sign_off",
    [
        "김하늘 기자 sky@port.example<br>&lt;저작권자 ⓒ 항구일보, 무단 전재 및 재배포 금지&gt;",
        "sky@port.example<br>▶ 제보는 카카오톡 항구일보<br>Copyright ⓒ 항구일보. All rights reserved.",
    ],
)
def test_a_bare_sign_off_is_left_out_and_a_sentence_on_its_subject_is_kept(sign_off):
    kept = ["법원은 기사의 무단 전재가 금지된다고 판단했다.", "문의는 help@port.example 로 하면 된다."]
    unseen = article(8, after="<br>".join([*kept, sign_off]))
    assert body_of([article(n, after=sign_off) for n in range(3)], unseen) == [*text(8), *kept]


def test_a_headline_among_the_text_is_left_out_and_a_subheading_is_kept():
    def flat(n, middle=""):
        lines = "<br>".join(text(n))
        body = f'<div class="view"><h2>{headline(n, True)}</h2>{lines}{middle}</div>'
        return page(f"https://port.example/{n}", body, f"<title>{headline(n, True)}</title>")

    assert body_of([flat(n) for n in range(3)], flat(8, "<h2>남은 과제</h2>")) == [*text(8), "남은 과제"]


def test_unnamed_comments_beside_one_short_sample_do_not_widen_the_body():
    samples = [article(0), article(1, below=remarks(1), count=2), article(2), article(3)]
    assert body_of(samples, article(8, below=remarks(8))) == text(8)


def test_a_declared_body_is_believed_over_longer_comments_after_it():
    sample, unseen = (article(n, below=remarks(n), count=2, name='itemprop="articleBody"') for n in (0, 8))
    assert body_of([sample], unseen) == text(8, 2)


def test_a_models_right_selector_passes_where_comments_outweigh_one_sample():
    sample_set = sample_set_of([article(0), article(1, below=remarks(1), count=2), article(2)])
    verdict = learner.judge_reply(
        sample_set, '{"title": {"css": "h2"}, "main_content": {"css": "#news_text"}}'
    )
    assert isinstance(verdict, Proposal), verdict
    assert verdict.evidence.scores["main_content"] == 1
