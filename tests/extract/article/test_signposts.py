"""Lines that only lead elsewhere are left out by `exclude_boilerplate`, and their lookalikes stay."""

import pytest

from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.rules import Rule
from issuetracker.extract.read import read_page

FIRST, LAST = "The ferry left the quay at dawn.", "It was back by noon."
HEADLINE, OTHER = "Harbour board votes to dredge the channel", "Lighthouse keeper retires after forty years"
KOREAN = "항만위원회, 내년부터 항로 준설하기로 의결"


def link(text):
    return f'<a href="/news/{len(text)}">{text}</a>'


def body(inside="", after=""):
    html = f"<h1>Ferry</h1><main><p>{FIRST}</p>{inside}<p>{LAST}</p>{after}</main>"
    selectors = {"title": "h1", "main_content": {"css": "main", "exclude_boilerplate": True}}
    page = RawPage.from_text("https://quay.example/a/1", html, target_type="page")
    reading = read_page(page, {"page": Rule("quay.example", "page", selectors)}, ReadOptions())
    return reading.record.content.main_content.split("\n")


@pytest.mark.parametrize(
    "signpost",
    [
        f"<p><b>READ MORE: {link(HEADLINE)}</b></p>",
        f"<p><b>Don’t miss</b></p><p>{link(HEADLINE)} [VIDEO]<br>{link(OTHER)}</p>",
        f"<h3>Related stories</h3><ul><li>{link(HEADLINE)}</li><li>{link(OTHER)}</li></ul>",
        f"[관련기사]<br>▶ {link(KOREAN)}<br>",
        f"<b>Tags<br>{link('ferries')}, {link('tides')}, {link('spring tides')}</b>",
        f"<p>Filed under: {link('ferries')}</p>",
    ],
)
def test_a_label_goes_with_its_links(signpost):
    assert body(inside=signpost) == body(after=signpost) == [FIRST, LAST]


def test_teasers_go_from_the_end_even_before_a_copyright_line():
    assert body(after=f"▶ {link(KOREAN)}<br>☞ {link(HEADLINE)}<br>무단 전재 및 재배포 금지") == [FIRST, LAST]


@pytest.mark.parametrize(
    ("markup", "lines"),
    [
        (f"<h2>Recommended</h2><p>Take the {link('early boat')} on weekdays.</p>", 2),
        (f"<p>Watch: the tide turns at {link('six')}, and the channel empties.</p>", 1),
        (f"<p>The minutes:</p><ul><li>{link(HEADLINE)}</li></ul>", 2),
        (f"<p>More: {link('https://quay.example/timetables/winter')}</p>", 1),
        (f"▶ {link('신청하기')}", 1),
        (f"▶ {KOREAN}", 1),
        (f"▶ {link('2026년 청년창업 지원사업 안내문.hwp')}", 1),
        (f"☞ {link('청년창업 지원사업 온라인 신청 바로가기')}", 1),
        (f"☞ {link(KOREAN)} (3월 5일 마감)", 1),
        ('<h2>Related documents</h2><p><a href="/tender.pdf">What the tender asks for</a></p>', 2),
        ('<ol><li><a href="#s">Early sonar</a></li></ol><h2>Related work</h2><h3>Early sonar</h3>', 3),
    ],
)
def test_the_writers_own_lines_stay(markup, lines):
    assert len(body(inside=markup)) == len(body(after=markup)) == 2 + lines


def test_a_label_that_has_its_link_takes_no_more():
    after = f"<p>Read more: {link(OTHER)}</p><h2>{link(HEADLINE)}</h2>"
    assert body(inside=after) == [FIRST, HEADLINE, LAST]


@pytest.mark.parametrize("markup", ['<b><a href="/a/2">{}</a></b>', '<a href="/a/2"><strong>{}</strong></a>'])
def test_a_bold_link_goes_only_if_it_is_a_whole_paragraph(markup):
    bold = markup.format(HEADLINE)
    assert body(inside=f"<p>{bold}</p><p>{bold}, they say.</p>") == [FIRST, f"{HEADLINE}, they say.", LAST]


def test_a_marked_link_amid_the_text_stays():
    assert body(inside=f"▶ {link(KOREAN)}") == [FIRST, f"▶ {KOREAN}", LAST]
