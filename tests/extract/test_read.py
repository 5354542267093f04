import gzip
import json
import pickle
from dataclasses import replace

import pytest

from issuetracker.domain.failures import Code
from issuetracker.domain.pages import MAX_PAGE_BYTES
from issuetracker.domain.readings import FieldReading, ReadOptions
from issuetracker.domain.record_types import LIST, PAGE, PRODUCT
from issuetracker.domain.records import Via
from issuetracker.domain.rules import Rule
from tests.support.reading import (
    LIST_RULE,
    PAGE_RULE,
    STORY,
    TITLE,
    article_html,
    headlines,
    html_page,
    page_rule,
    read,
)

GENERIC = ReadOptions(generic=True)
LIST_HTML = html_page(f'<h1>Latest news</h1><div id="content">{headlines()}</div>')
CARDS = "".join(
    f'<article><h2><a href="/news/2026/{n + 1000}">Council weighs plan {n} for the harbour</a></h2>'
    f"<p>{n}. {STORY[n % 3]}</p></article>"
    for n in range(10)
)
LAMP = {"@type": "Product", "name": "Desk lamp", "offers": {"price": "19.90", "priceCurrency": "EUR"}}


def with_jsonld(data, body=""):
    return html_page(body, f'<script type="application/ld+json">{json.dumps(data)}</script>')


def test_a_record_names_its_rule_and_carries_the_context():
    reading = read(article_html(), PAGE_RULE, context={"job": 1})
    record = reading.record
    assert (record.via, record.rule_id, record.rule_version, record.context) == (Via.RULE, 7, 2, {"job": 1})
    assert pickle.loads(pickle.dumps(reading)) == reading


@pytest.mark.parametrize(
    ("status", "code"),
    [
        *[(status, Code.NOT_FOUND) for status in (404, 410)],
        *[(status, Code.ACCESS_BLOCKED) for status in (401, 403)],
        (400, Code.FETCH_CLIENT_ERROR),
        (429, Code.RATE_LIMITED),
        (503, Code.UPSTREAM_ERROR),
    ],
)
def test_an_error_status_beats_a_rule(status, code):
    assert read(article_html(), PAGE_RULE, status=status).error.code is code


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", Code.PARSE_FAILURE),
        (b"\xef\xbb\xbf \r\n", Code.PARSE_FAILURE),
        (b"\x89PNG\r\n\x1a\n", Code.UNSUPPORTED_CONTENT),
        (bytes(range(256)) * 8, Code.UNSUPPORTED_CONTENT),
        (b"\x00" * 64, Code.UNSUPPORTED_CONTENT),
        (b'{"title": "Ferry"}', Code.UNSUPPORTED_CONTENT),
        (b"\x1f\x8bnot gzip", Code.UNSUPPORTED_CONTENT),
        (gzip.compress(article_html().encode())[:-20], Code.UPSTREAM_ERROR),
    ],
)
def test_bad_input_is_named(content, code):
    assert read(content, PAGE_RULE).error.code is code


def test_a_page_over_the_limit_is_refused_packed_or_not():
    body = b"x" * (MAX_PAGE_BYTES + 1)
    assert read(body).error.code is read(gzip.compress(body, 1)).error.code is Code.TOO_LARGE


def test_a_bad_url_is_named():
    assert read(article_html(), PAGE_RULE, url="ftp://post.example/").error.code is Code.INVALID_URL


@pytest.mark.parametrize(
    ("rules", "code"), [((), Code.NO_RULE), ((page_rule(title="h6"),), Code.PARSE_FAILURE)]
)
def test_a_page_that_waits_for_a_rule_has_a_provisional_record_only_if_wanted(rules, code):
    plain, provisional = read(article_html(), *rules), read(article_html(), *rules, options=GENERIC)
    assert plain.error.code is provisional.error.code is code
    assert plain.record is None
    assert (provisional.record.via, provisional.record.rule_version) == (Via.GENERIC, None)
    assert STORY[1] in provisional.record.content.main_content


def test_generic_links_serve_lists_alone():
    options = ReadOptions(generic_links=True)
    reading = read(LIST_HTML, options=options)
    assert (reading.error.code, len(reading.record.content.links)) == (Code.NO_RULE, 12)
    assert read(article_html(), options=options).record is None


@pytest.mark.parametrize(
    ("html", "body"),
    [
        (LIST_HTML, {"css": "#content"}),
        (html_page(f'<h1>Latest</h1><div id="content">{CARDS}</div>'), {"css": "#content"}),
        (html_page(f'<h1>Latest</h1><div id="content">{CARDS}</div>'), {"css": "#content p", "multi": True}),
        (html_page(f'<h1>Latest</h1><div id="content">{CARDS}</div>'), {"css": "article"}),
    ],
    ids=["headlines", "cards", "teasers", "first card"],
)
def test_a_list_is_never_stored_as_an_article(html, body):
    rule, url = page_rule(main_content=body), "https://post.example/news/"
    detected, asked = read(html, rule, url=url), read(html, rule, url=url, target_type=PAGE, options=GENERIC)
    assert (detected.target_type, detected.error.code, detected.observation) == (LIST, Code.NO_RULE, None)
    assert (asked.target_type, asked.error.code, asked.record) == (PAGE, Code.NO_EXTRACTABLE_CONTENT, None)
    assert read(html, url=url, target_type=PAGE, options=GENERIC).record is None


def test_the_detected_type_picks_among_the_rules():
    assert read(LIST_HTML, PAGE_RULE, LIST_RULE).record.rule_id == LIST_RULE.id
    assert read(article_html(after=headlines(3)), PAGE_RULE, LIST_RULE).record.rule_id == PAGE_RULE.id


def test_an_article_is_not_lost_to_a_list_rule_that_matches_its_sidebar():
    html = article_html(after=headlines(3))
    assert read(html, LIST_RULE).error.code is Code.NO_RULE
    assert read(html, page_rule(title="h6"), LIST_RULE).error.code is Code.PARSE_FAILURE
    assert read(html, replace(LIST_RULE, path_pattern="^/news/ferry$")).target_type == LIST


def test_a_list_too_small_to_detect_is_read_by_its_rule():
    assert len(read('<ul class="news"><li><a href="/1">One</a></ul>', LIST_RULE).record.content.links) == 1


@pytest.mark.parametrize(
    ("checks", "named"),
    [
        ({"min_chars": 900}, "900"),
        ({"max_link_share": 0.1}, "link text"),
        ({"title_agrees": True}, "calls itself"),
    ],
)
def test_a_page_that_fails_a_rules_checks_fails_aloud(checks, named):
    head = '<meta property="og:title" content="Bridge to shut for a month">'
    reading = read(
        article_html(paragraphs=[STORY[0], f'<a href="/a">{STORY[1]}</a>'], head=head),
        page_rule(checks=checks),
    )
    assert (reading.error.code, reading.observation.ok) == (Code.PARSE_FAILURE, False)
    assert named in reading.error.message


def test_a_page_that_meets_the_checks_is_read():
    rule = page_rule(checks={"min_chars": 200, "max_link_share": 0.1, "title_agrees": True})
    assert read(article_html(head=f"<title>{TITLE} | The Post</title>"), rule).error is None


def test_an_observation_counts_only_what_the_rule_itself_read():
    head = f'<meta property="og:title" content="{TITLE}"><meta name="author" content="Mina Park">'
    reading = read(article_html(head=head), page_rule(author=".byline"))
    fields = reading.observation.fields
    assert reading.record.content.author == "Mina Park"
    assert (reading.observation.ok, reading.observation.page_id) == (True, reading.record.id)
    assert fields["author"] == FieldReading(0)
    assert (fields["title"].length, fields["title"].agrees) == (len(TITLE), True)


def test_an_observation_shows_a_rule_that_reads_the_wrong_thing():
    head = f'<meta property="og:title" content="{TITLE}"><meta name="description" content="{STORY[0]}">'
    fields = read(
        article_html("Subscribe", ["Get unlimited access now."], head=head), PAGE_RULE
    ).observation.fields
    assert (fields["title"].agrees, fields["main_content"].agrees) == (False, False)


def test_a_shell_with_its_article_in_jsonld_is_read():
    data = {"@type": "NewsArticle", "headline": TITLE, "articleBody": "<p>One.</p><p>Two.</p>"}
    reading = read(with_jsonld(data, '<div id="root"></div>'))
    assert (reading.error, reading.record.via) == (None, Via.STRUCTURED)
    assert reading.record.content.main_content == "One.\nTwo."


def test_structured_data_reads_a_product_and_covers_for_a_stale_rule():
    stale = Rule("post.example", PRODUCT, {"price": {"css": ".gone"}}, id=3)
    for reading in (read(with_jsonld(LAMP)), read(with_jsonld(LAMP), stale)):
        assert (reading.error, reading.record.via, reading.record.rule_id) == (None, Via.STRUCTURED, None)
    assert reading.observation.ok is False


def test_a_product_read_from_the_visible_page_still_waits_for_a_rule():
    html = html_page('<h1>Desk lamp</h1><p class="price">€19.90</p><button>Add to cart</button>')
    reading = read(html, target_type=PRODUCT)
    assert (reading.error.code, reading.record.via) == (Code.NO_RULE, Via.GENERIC)
    ruled = read(html, Rule("post.example", PRODUCT, {"name": {"css": "h1"}, "price": {"css": ".price"}}))
    assert (ruled.error, ruled.record.via, ruled.observation.ok) == (None, Via.RULE, True)


def test_a_product_rule_does_not_name_a_product_after_an_error_page():
    rule = Rule("post.example", PRODUCT, {"name": {"css": "h1"}})
    assert read("<h1>Product not found</h1>", rule, target_type=PRODUCT).error.code is Code.NOT_FOUND
