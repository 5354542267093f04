import json

import pytest

from issuetracker.domain.failures import Code
from issuetracker.domain.json_schema import read_schema
from issuetracker.domain.pages import Hop
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import PRODUCT
from issuetracker.domain.records import Via
from issuetracker.domain.rules import Rule
from issuetracker.extract.screening.hops import judge_hops
from tests.support.bid_site import RULE, SCHEMA, tender
from tests.support.reading import PAGE_RULE, TITLE, URL, article_html, raw_page

LINK, SHOP = "https://share.example/s/1", "https://shop.example/p/1"
SHELL = '<div id="root"></div><script src="/app.js"></script>'
CHALLENGE = "<title>Just a moment...</title>"


def product(name):
    data = {"@type": "Product", "name": name, "offers": {"price": "19.90", "priceCurrency": "EUR"}}
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def judge(*hops, target_type=PRODUCT, rules=()):
    return judge_hops(
        hops, raw_page(b"", LINK, target_type=target_type, context={"job": 1}), rules, ReadOptions()
    )


def name(*hops):
    return judge(*hops)[1].record.content.name


def failure(*hops):
    page, reading = judge(*hops)
    assert page is None
    return reading.error


def test_candidates_run_from_the_last_hop_to_the_first():
    assert name(Hop(LINK, 200, dom=product("First")), Hop(SHOP, 200, body=product("Last"))) == "Last"
    assert name(Hop(LINK, 200, dom=product("First")), Hop(SHOP, 200, dom=article_html())) == "First"


def test_a_hops_dom_goes_before_its_body():
    assert name(Hop(SHOP, 200, body=product("Sent"), dom=product("Hydrated"))) == "Hydrated"
    assert name(Hop(SHOP, 200, body=product("Sent"), dom=SHELL)) == "Sent"


def test_structured_data_wins_with_its_hops_url_and_the_requests_context():
    page, reading = judge(
        Hop(LINK, 302), Hop(SHOP, 200, {"content-type": "text/html; charset=euc-kr"}, dom=product("램프"))
    )
    assert (page.url, reading.record.url, reading.record.via) == (SHOP, SHOP, Via.STRUCTURED)
    assert (reading.record.content.name, reading.record.context) == ("램프", {"job": 1})


def test_the_rule_of_the_hops_own_host_reads_it():
    hops = Hop(URL, 200, dom=article_html()), Hop(SHOP, 200, dom=article_html("Elsewhere"))
    record = judge(*hops, target_type=None, rules=[PAGE_RULE])[1].record
    assert (record.via, record.content.title) == (Via.RULE, TITLE)


@pytest.mark.parametrize("status", [401, 403, 405, 429, 490])
def test_a_blocking_status_blocks_and_is_named(status):
    error = failure(Hop(SHOP, status, dom=product("Lamp")))
    assert error.code is Code.HEADLESS_BLOCKED
    assert f"status {status}" in error.message


def test_a_challenges_title_blocks_and_is_named():
    error = failure(Hop(LINK, 403), Hop(SHOP, 200, dom=CHALLENGE + product("Lamp")))
    assert error.code is Code.HEADLESS_BLOCKED
    assert "Just a moment" in error.message


def test_passing_a_challenge_is_not_a_block():
    assert name(Hop(SHOP, 403, dom=CHALLENGE), Hop(SHOP, 200, dom=product("Lamp"))) == "Lamp"
    assert name(Hop(SHOP, 200, body=CHALLENGE, dom=product("Lamp"))) == "Lamp"


def test_ending_at_a_block_is_a_block_unless_something_was_found_earlier():
    assert (
        failure(Hop(LINK, 200, dom=SHELL), Hop(SHOP, 403, dom=article_html())).code is Code.HEADLESS_BLOCKED
    )
    assert name(Hop(LINK, 200, dom=product("Lamp")), Hop(SHOP, 403)) == "Lamp"


def test_a_last_dom_that_is_still_a_shell_has_no_content():
    assert failure(Hop(SHOP, 200, body=article_html(), dom=SHELL)).code is Code.NO_EXTRACTABLE_CONTENT


def test_otherwise_the_last_dom_is_handed_on_for_the_model():
    page, reading = judge(
        Hop(LINK, 200, dom=article_html("Earlier")), Hop(SHOP, 200, body=SHELL, dom=article_html())
    )
    assert (page.url, page.body.decode(), reading.error.code) == (SHOP, article_html(), Code.NO_RULE)


@pytest.mark.parametrize(
    "hops", [(), (Hop(LINK, 302), Hop(SHOP, 200, dom=" ")), (Hop(SHOP, 502, dom=article_html()),)]
)
def test_nothing_to_read_is_transient(hops):
    assert failure(*hops).code is Code.HEADLESS_UPSTREAM


@pytest.mark.parametrize("status", [404, 410])
def test_a_last_hop_that_is_gone_is_not_found_unless_something_was_found_earlier(status):
    gone = Hop(SHOP, status, dom=product("Recommended"))
    assert failure(Hop(LINK, 200, dom=SHELL), gone).code is Code.NOT_FOUND
    assert name(Hop(LINK, 200, dom=product("Lamp")), gone) == "Lamp"


@pytest.mark.parametrize("url", ["", "http://", "about:blank"])
def test_a_malformed_hop_url_falls_back_to_the_original_link(url):
    assert judge(Hop(url, 200, dom=product("Lamp")))[1].record.url == LINK


def test_an_earlier_hop_is_read_as_a_users_type_too():
    hops = [Hop(LINK, 200, dom=tender(1)), Hop(SHOP, 200, dom=SHELL)]
    options = ReadOptions(types={"tender": read_schema(SCHEMA)[0]})
    _, reading = judge_hops(hops, raw_page(b"", LINK), [Rule("share.example", "tender", RULE)], options)
    assert reading.record.fields["budget"] == 120_000_000
