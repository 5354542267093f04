"""Provisional records, automatic enabling, drift and repair, through the real daemon."""

import json
from contextlib import contextmanager

from tests.support import bid_site
from tests.support.news_site import (
    LIST_RULE,
    PAGE_RULE,
    article,
    body_text,
    listing,
    raw_articles,
    redesigned_article,
    title,
)
from tests.support.product import wait_for
from tests.support.topics import wait_for_messages

HOST = "news.example"


def read_well(product, numbers):
    product.submit_pages(raw_articles(HOST, numbers))
    product.wait_for_count("records WHERE via = 'rule'", len(numbers))
    wait_for(lambda: product.value("SELECT (health ->> 'pages_seen')::int FROM rule_health") == len(numbers))


def repair(product):
    product.wait_for_count("parsing_rules WHERE review = 'pending'", 1)
    return product.sql("SELECT id, version, evidence FROM parsing_rules WHERE review = 'pending'")[0]


def alarm(product, words):
    return wait_for(
        lambda: product.value(f"SELECT alarm FROM rule_health WHERE alarm LIKE '%{words}%'"), words
    )


@contextmanager
def generation_held(product):
    """HOST's next rule is written after the block, however slowly its pages are parked."""
    product.sql(
        f"""INSERT INTO generations (host, target_type, leased_until) VALUES ('{HOST}', 'page', 'infinity')
            ON CONFLICT (host, target_type) DO UPDATE SET lease = NULL, leased_until = 'infinity'"""
    )
    yield
    product.sql(f"UPDATE generations SET leased_until = '-infinity' WHERE host = '{HOST}'")


def test_a_provisional_record_is_replaced_by_the_rules_under_the_same_id(product):
    product.daemon(GENERIC_FALLBACK="true")
    product.submit_pages(raw_articles(HOST, [1]))
    product.run("rules", "enable", repair(product)["id"])
    provisional, final = wait_for_messages(product, "normalized", 2)
    assert (provisional["via"], final["via"]) == ("generic", "rule")
    assert provisional["id"] == final["id"]


def test_a_redesign_opens_one_repair_whose_rule_replays_the_failed_pages(product):
    old = product.add_rule(HOST, PAGE_RULE)
    product.daemon()
    read_well(product, range(20))
    product.submit_pages(raw_articles(HOST, range(20, 30), redesigned_article))

    proposal = repair(product)
    assert proposal["version"] == 2
    assert all(sample["active_error"] for sample in json.loads(proposal["evidence"])["samples"])
    alarm(product, "the rule failed")
    assert "the rule failed" in product.run("rules", "show", old).stdout
    assert product.value(f"SELECT enabled FROM parsing_rules WHERE id = {old}")

    product.run("rules", "enable", proposal["id"])
    product.wait_for_count("records", 30)
    product.wait_for_count("generations WHERE repair_rule_id IS NOT NULL", 0)
    assert product.value("SELECT count(*) FROM parsing_rules") == 2

    product.run("rules", "rollback", old)
    product.submit_pages(raw_articles(HOST, [30]))
    product.wait_for_count("records WHERE rule_version = 1", 21)


def test_one_odd_page_and_error_pages_raise_no_alarm(product):
    product.add_rule(HOST, PAGE_RULE)
    product.daemon()
    read_well(product, range(10))
    blocked = "<title>Just a moment...</title><p>Checking your browser before accessing the site.</p>"
    product.submit_pages(
        raw_articles(HOST, [10], redesigned_article) + raw_articles(HOST, range(11, 19), lambda _: blocked)
    )
    product.wait_for_count("failures", 8)
    wait_for(lambda: product.value("SELECT (health ->> 'pages_seen')::int FROM rule_health") == 11)
    assert product.value("SELECT alarm FROM rule_health") is None


def test_a_rule_that_reads_the_wrong_thing_is_repaired_and_its_records_corrected(product):
    product.add_rule(HOST, PAGE_RULE)
    product.daemon()
    read_well(product, range(20))
    hooks = '<h1 class="headline">많이 본 뉴스</h1><div id="story">앱을 내려받고 소식을 받아 보세요.</div>'
    product.submit_pages(raw_articles(HOST, range(20, 28), lambda n: redesigned_article(n, old_hooks=hooks)))

    product.run("rules", "enable", repair(product)["id"])
    product.wait_for_count("records WHERE rule_version = 2", 8)
    [record] = product.records("url LIKE '%/27'")
    assert (record["title"], " ".join(record["main_content"].split())) == (title(27), body_text(27))


def test_auto_enable_needs_several_samples_and_is_undone_when_the_rule_does_badly(product):
    product.daemon(AUTO_ENABLE="true")

    def described(number, make=article):
        """The description is the body's second source."""
        tag = f'<meta name="description" content="{body_text(number)[:80]}">'
        return make(number).replace("</head>", f"{tag}</head>")

    pages = raw_articles(HOST, range(6), described) + raw_articles("single.example", [1], described)
    with generation_held(product):
        product.submit_pages(pages)
        product.wait_for_count("parked_pages", 7)
    product.wait_for_count("records", 6)
    product.wait_for_count("parsing_rules WHERE host_pattern = 'single.example' AND NOT enabled", 1)
    first = product.value("SELECT id FROM parsing_rules WHERE auto_enabled")

    def unrelated(number):
        return described(number, redesigned_article).replace('class="txt"', 'id="other"')

    with generation_held(product):
        product.submit_pages(raw_articles(HOST, range(6, 14), unrelated))
        wait_for(lambda: not product.value(f"SELECT enabled FROM parsing_rules WHERE id = {first}"))
        product.wait_for_count(f"parked_pages WHERE host = '{HOST}' AND code = 'NO_RULE'", 8)
    assert product.value("SELECT actor FROM rule_history WHERE action = 'disabled'") == "drift monitor"
    product.wait_for_count("records", 14)


def test_a_list_rule_that_has_never_worked_alarms(product):
    product.add_rule(HOST, LIST_RULE | {"item_container": {"css": "ol.gone li"}}, target_type="list")
    product.daemon()
    for visit in range(1, 4):
        product.submit_pages(
            [{"url": f"https://{HOST}/latest", "html": listing(range(visit, 12))}], "--type", "list"
        )
        product.wait_for_count(f"rule_health WHERE (health ->> 'pages_seen')::int = {visit}", 1)
    assert alarm(product, "failed") == "the rule failed on 3 of the last 3 pages"


def test_a_users_type_alarms_by_field_and_opens_a_repair(product):
    def submit(numbers, **changes):
        pages = [
            {"url": f"https://bid.example/bid/{n}", "html": bid_site.tender(n, **changes)} for n in numbers
        ]
        product.submit_pages(pages, "--type", "tender")
        product.wait_for_count(f"rule_health WHERE (health ->> 'pages_seen')::int = {numbers.stop}", 1)

    bid_site.add_type(product)
    rule_id = product.add_rule("bid.example", bid_site.RULE, target_type="tender")
    worker = product.daemon()
    submit(range(10))
    assert product.value("SELECT alarm FROM rule_health") is None

    submit(range(10, 16), budget="추후 공지")
    assert alarm(product, "budget") == "budget is no longer found on 6 of the last 16 pages"
    assert [record["fields"]["budget"] for record in product.records("url LIKE '%/15'")] == [None]

    submit(range(16, 20), heading="h2")
    assert alarm(product, "subject").startswith(
        "the rule failed on 4 of the last 16 pages, for lack of subject"
    )
    product.wait_for_count(f"generations WHERE repair_rule_id = {rule_id}", 1)
    assert "for lack of subject" in product.run("status", expect=None).stdout
    assert "Traceback" not in worker.log


def test_a_repair_keeps_the_operators_fields(product):
    added = {"fields": {"press": {"css": ".footer", "regex": "^[^.]+"}}, "next_page": {"css": "a.more"}}
    product.add_rule(HOST, PAGE_RULE | added)
    product.daemon()
    product.submit_pages(raw_articles(HOST, range(6), redesigned_article))
    product.run("rules", "enable", repair(product)["id"])
    product.wait_for_count("records", 6)
    assert [record["fields"] for record in product.records()] == [{"press": "갯마을신문"}] * 6


def test_a_proposal_keeps_samples_whose_addresses_have_more_than_a_record_shows(product):
    tails = ["?utm_source=feed", "?fbclid=1", "#comments", ";jsessionid=A1", ""]
    pages = raw_articles(HOST, range(5))
    product.submit_pages(
        [page | {"url": page["url"] + tail} for page, tail in zip(pages, tails, strict=True)]
    )
    product.daemon(SAMPLE_WAIT="1h")
    assert len(json.loads(repair(product)["evidence"])["samples"]) == 5
    assert product.value("SELECT count(*) FROM rule_samples") == 5
