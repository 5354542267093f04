import re
from datetime import UTC, datetime

import pytest
from selectolax.lexbor import LexborHTMLParser

from issuetracker.domain.built_in_types import BUILT_IN_TYPES, PAGE_TYPE
from issuetracker.domain.json_schema import read_schema
from issuetracker.domain.pages import RawPage
from issuetracker.domain.record_types import LIST, PAGE, PRODUCT
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.operations import preview
from issuetracker.operations.picking import Click, suggest
from issuetracker.operations.rule_places import places_of
from issuetracker.web.console.charts import SPANS, stacked
from tests.support import bid_site
from tests.support.news_site import listing

TENDER = read_schema(bid_site.SCHEMA)[0]


def page(html, number=1):
    return RawPage.from_text(f"https://a.example/news/{number}", html)


def drawn(html, selectors, kind=PAGE):
    return LexborHTMLParser(preview.draw_page(page(html), BUILT_IN_TYPES[kind], selectors))


def texts(tree, css):
    return [node.text() for node in tree.css(css)]


def picked(pages, record_type, selectors, path, text):
    tree = LexborHTMLParser(preview.draw_page(pages[0], None, {}))
    clicked = [node for node in tree.css("[data-n]") if node.text() == text][-1]
    [place] = [place for place in places_of(record_type, selectors) if place.path == path]
    click = Click(0, int(clicked.attrs["data-n"]), place, selectors)
    return suggest(SampleSet("a.example", record_type, tuple(pages)), click).choices[0]


def test_only_what_the_rule_reads_is_marked():
    html = """<meta name="by" content="Desk"><h1> </h1><h1>One</h1><h1>Two</h1><p class="ad">outside</p>
        <i>Updated</i><i>2026-03-05</i><table><tr><td>Body<p class="ad">inside</p></table>"""
    body = {"css": "table > tbody td:contains('Body')", "exclude": [".ad"]}
    tree = drawn(
        html, {"title": "h1", "main_content": body, "published_at": "i", "author": "meta", "tags": "a["}
    )
    assert {node.attrs["data-field"]: node.text() for node in tree.css("[data-field]")} == {
        "author": "<meta> Desk",
        "title": "One",
        "published_at": "2026-03-05",
        "main_content": "Bodyinside",
    }
    assert texts(tree, "[data-excluded]") == ["inside"]


def test_dropped_lines_and_hidden_elements_are_marked_as_left_out():
    html = """<h1>One</h1><div id="story">First.<br>Follow <b>us</b> today<p>Second.</p><p>Follow me</p>
        <div style="display: none">Unseen<img src="/a.jpg"></div><p hidden="until-found">Third.</p>
        <pre>code\nFollow on\nmore</pre><p>무단 전재 및 재배포 금지</p></div>"""
    body = {"css": "#story", "exclude_lines": ["^Follow"], "exclude_boilerplate": True}
    tree = drawn(html, {"title": "h1", "main_content": body, "images": "img"})
    assert [text.strip() for text in texts(tree, "[data-excluded]")] == [
        *("Follow", "us", "today", "Follow me", "Unseenimage", "Follow on", "무단 전재 및 재배포 금지")
    ]
    assert "Third." not in texts(tree, "[data-hidden]")


@pytest.mark.parametrize("more", [{}, {"regex": "(T.*)"}])
def test_a_dropped_line_is_marked_in_a_value_that_spans_siblings(more):
    body = {"css": "h2", "span": 2, "exclude_lines": ["^Ad"], **more}
    tree = drawn("<h1>One</h1>Ad outside<h2>Part</h2>Ad inside<p>Text</p>", {"main_content": body})
    assert texts(tree, "[data-excluded]") == ["Ad inside"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ('By <i class="css-x1y2z3">Desk</i>', '<b class="css-x1y2z3">Desk</b>', ".css-x1y2z3"),
        ('<i>Seoul</i><p class="x9f3k2q"><i>Desk</i></p>', '<p class="x9f3k2q">Desk</p>', ".x9f3k2q"),
    ],
)
def test_a_name_that_reads_every_sample_comes_before_a_place_that_misses_one(first, second, expected):
    infos = (*[first] * 7, second)
    pages = [page(f'<i>Menu</i><div id="byline">{info}</div>', n) for n, info in enumerate(infos)]
    best = picked(pages, PAGE_TYPE, {}, "author", "Desk")
    assert (best.css, best.pages) == (expected, 8)


def test_a_crossed_out_price_is_not_marked_and_links_found_by_pattern_are():
    assert texts(drawn("<del><b>$9</b></del><b>$7</b>", {"price": "b"}, PRODUCT), "[data-field]") == ["$7"]
    assert len(drawn(listing(range(4)), {"link_patterns": ["/news/[23]"]}, LIST).css("[data-field]")) == 2


def test_no_attribute_of_the_page_survives_and_a_huge_page_is_cut():
    html = '<a href=x onclick=y data-n=z>&lt;b&gt;</a><x"y a=b>1</x"y><img alt="<i>"><plaintext><script>'
    tags = re.findall("<[^>]*>", preview.draw_page(page(html), None, {}))
    assert all(
        re.fullmatch(r'</?(a|div|x-\w+)( data-(n|piece)="[\d.]+")?( data-hidden)?>', tag) for tag in tags
    ), tags
    assert len(preview.draw_page(page("<p>" + "word " * 1_000_000), None, {})) < preview.MAX_PREVIEW_CHARS


@pytest.mark.parametrize(
    ("field", "text", "expected"),
    [("title", "Head 1", "h1"), ("main_content", "Text", ".story"), ("author", "Desk", ".byline b")],
)
def test_a_click_gives_a_selector_that_holds_on_the_other_samples(field, text, expected):
    pages = [
        page(
            f"""<b class="name">Menu</b><h1 id="post-1234{n}">Head {n}</h1><div class="story"><p>Text</p></div>
            <p class="byline"><b class="name">Desk</b></p>""",
            n,
        )
        for n in (1, 2)
    ]
    best = picked(pages, PAGE_TYPE, {}, field, text)
    assert (best.css, best.matches, best.pages) == (expected, 1, 2)


def test_a_click_picks_a_users_rows_and_then_a_field_inside_rows_of_any_locator():
    row = '<div class="file"><b class="name">{}</b><i>1 MB</i></div>'.format
    pages = [page(f'<b class="name">Menu</b><section>{row("a.pdf")}{row("b.pdf")}</section>')]
    assert picked(pages, TENDER, {}, "files", "b.pdf").css == ".file"
    inner = picked(pages, TENDER, {"fields": {"files": {"xpath": "//section/div"}}}, "files.name", "b.pdf")
    assert (inner.css, inner.matches) == (".name", 1)


def test_a_users_fields_are_marked_and_their_names_stay_text():
    name = '예산 "<b>".x'
    tree = drawn(bid_site.tender(1), {"fields": {name: {"label": "예산"}}})
    assert [(n.attrs["data-field"], n.text()) for n in tree.css("[data-field]")] == [(name, "1억 2,000만원")]
    for selectors, expected in (
        (bid_site.RULE, {"subject", "budget", "closes", "files", "files.name"}),
        ({"fields": {"files": {"css": ".files li"}}}, {"files"}),
    ):
        tree = LexborHTMLParser(preview.draw_page(page(bid_site.tender(1)), TENDER, selectors))
        assert {node.attrs["data-field"] for node in tree.css("[data-field]")} == expected


def test_a_reply_that_is_json_is_shown_as_text():
    assert texts(drawn('{"a": "<b>"}', {"title": {"json": "a"}}), "pre") == ['{\n  "a": "<b>"\n}']


def test_a_chart_folds_its_smallest_series_and_loses_no_amount():
    span = SPANS["1h"]
    chart = stacked([(59, f"cause {n}", n) for n in range(1, 9)], span, span.start(datetime.now(UTC)))
    assert chart.totals == {"cause 8": 8, "cause 7": 7, "cause 6": 6, "cause 5": 5, "other": 10}
    assert (chart.top, sum(height for *_, height in chart.bars[0].parts)) == (40, 90)
