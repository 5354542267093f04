"""Records of a user's type, through the real daemon."""

from tests.support.bid_site import RULE, SCHEMA, add_type, raw_tenders, tender, tender_fields
from tests.support.news_site import PAGE_RULE, raw_articles
from tests.support.product import wait_for
from tests.support.topics import consumed, produce, wait_for_messages


def test_tenders_flow_to_the_normalized_topic_with_typed_values(any_bus_product, site):
    product, origin = any_bus_product, site.url("")
    site.pages |= {f"/bid/{n}": tender(n) for n in range(5)}
    worker = product.daemon()
    add_type(product)
    produce(product, "fetched", [{"url": site.url("/bid/0"), "html": tender(0), "target_type": "Tender"}])
    product.wait_for_count("parked_pages", 1)

    rule_id = product.add_rule(site.host, RULE, target_type="tender", path_pattern="^/bid/")
    produce(product, "fetched", [{"url": site.url("/bid/1"), "html": tender(1)}])
    produce(product, "crawl.high", [{"url": site.url("/bid/2"), "target_type": "tender"}])
    product.run("submit", site.url("/bid/3"), "--type", "tender")
    product.run("sources", "add", site.url("/bid/4"), "--type", "tender")

    records = sorted(wait_for_messages(product, "normalized", 5), key=lambda record: record["url"])
    assert [record["fields"] for record in records] == [tender_fields(origin, n) for n in range(5)]
    assert {(r["target_type"], r["via"], r["rule_id"]) for r in records} == {("tender", "rule", rule_id)}

    without_subject = {"url": site.url("/bid/9"), "html": tender(9, heading="h2"), "target_type": "tender"}
    produce(product, "fetched", [without_subject, without_subject | {"target_type": "tendr"}])
    product.wait_for_count("parked_pages WHERE code = 'PARSE_FAILURE' AND message LIKE '%subject%'", 1)
    [letter] = wait_for_messages(product, "dlq", 1)
    assert letter["error"]["code"] == "INVALID_MESSAGE"
    assert "tender" in letter["error"]["message"]
    assert worker.stop() == 0


def test_changing_a_type_keeps_its_records_until_they_are_read_again(product):
    add_type(product)
    product.add_rule("bid.example", RULE, target_type="tender")
    product.daemon()
    product.submit_pages(raw_tenders("bid.example", [1]))
    product.wait_for_count("records", 1)
    before = product.records()

    properties = {"subject": {"type": "string"}, "budget": {"type": "string"}, "buyer": {"type": "string"}}
    changed = product.run("types", "add", product.write("type.json", SCHEMA | {"properties": properties}))
    assert "does not read buyer" in changed.stderr
    assert product.records() == before
    header = product.run("export", "--type", "tender", "--format", "csv").stdout.splitlines()[0]
    assert header.endswith('"subject","budget","buyer","closes","files"')

    product.run("reparse", "--type", "tender")
    [record] = product.records()
    assert record["fields"] == {
        "subject": before[0]["fields"]["subject"],
        "budget": "1억 2,000만원",
        "buyer": None,
    }
    wait_for(lambda: len(consumed(product, "normalized")) == 2)


def test_a_rule_that_came_by_sql_is_warned_of_once(product):
    product.add_rule("news.example", PAGE_RULE)
    product.sql("""UPDATE parsing_rules SET selectors = selectors || '{"publishedAt": {"css": ".date"}}'""")
    worker = product.daemon(RULE_CACHE_TTL="1ms")
    for number in range(2):
        product.submit_pages(raw_articles("news.example", [number]))
        product.wait_for_count("records", number + 1)
    [warning] = worker.events("a key with no effect")
    assert "published_at" in warning["cause"]
