"""What the first release stored, and its workers, beside today's."""

from tests.support.bid_site import RULE, add_type, raw_tenders, tender, tender_fields
from tests.support.news_site import LIST_RULE, PAGE_RULE, listing, raw_articles
from tests.support.product import wait_for
from tests.support.topics import consumed, produce, wait_for_messages, wait_until_idle

RELEASE = "fe15551"


def test_a_database_that_the_release_wrote_opens_whole(product, site):
    old = product.as_release(RELEASE)
    site.pages["/"] = listing(range(2))
    old.add_rule(site.host, PAGE_RULE)
    old.add_rule(site.host, LIST_RULE)
    old.run("sources", "add", site.url("/"), "--every", "1d")
    worker = old.daemon()
    old.submit_pages(raw_articles("other.example", range(5)))
    old.run("submit", site.url("/missing"))
    for source, count in {"records": 3, "parked_pages": 5, "failures": 1, "parsing_rules": 3}.items():
        old.wait_for_count(source, count)
    wait_until_idle(old)
    assert worker.stop() == 0

    def stored(command):
        listings = (("rules", "list"), ("sources", "list"), ("failures", "list"))
        exports = (("export",), ("export", "--format", "csv"), ("rules", "export"))
        return (
            [command.run(*arguments, "--json").json for arguments in listings],
            [command.run(*arguments).stdout for arguments in exports],
        )

    (rules, [source], failures), exports = stored(old)
    source |= {
        "target_type": "list",
        "leads_to": [],
        "include": [],
        "exclude": [],
        "left_out": {},
        "notes": [],
    }
    source |= dict.fromkeys(("gone_at", "depth", "published_after", "recheck", "rechecked"))
    assert stored(product) == ([rules, [source], failures], exports)
    assert "3 unchanged" in product.run("reparse", "--host", site.host).stdout
    product.run("rules", "enable", rules[-1]["id"])
    assert len(product.records("host = 'other.example' AND via = 'rule'")) == 5


def test_a_worker_of_the_release_goes_on_and_leaves_a_users_type_to_a_newer_one(any_bus_product, site):
    product = any_bus_product
    site.pages["/bid/4"] = tender(4)
    old = product.as_release(RELEASE)
    old.add_rule("news.example", PAGE_RULE)
    old_worker = old.daemon(RETRY_LIMIT="2")

    add_type(product)
    for host in ("bid.example", site.host):
        product.add_rule(host, RULE, target_type="tender")
    produce(product, "fetched", raw_tenders("bid.example", [1, 2], target_type="tender"))
    produce(product, "fetched", raw_tenders("bid.example", [3]))
    produce(product, "crawl.normal", [{"url": site.url("/bid/4"), "target_type": "tender"}])
    produce(product, "fetched", raw_articles("news.example", range(3)))
    wait_for_messages(product, "normalized", 3)
    product.wait_for_count("failures WHERE message LIKE '%is not a target type%'", 3)
    assert {record["target_type"] for record in product.records()} == {"page"}
    assert not product.records("host <> 'news.example'")

    product.daemon()
    wait_for(lambda: len(product.records("target_type = 'tender'")) == 4, "the tenders")
    wait_until_idle(product)
    tenders = {r["url"]: r["fields"] for r in consumed(product, "normalized") if r["target_type"] == "tender"}
    assert tenders == {
        site.url("/bid/4"): tender_fields(site.url(""), 4),
        **{f"https://bid.example/bid/{n}": tender_fields("https://bid.example", n) for n in (1, 2, 3)},
    }
    product.wait_for_count("failures", 0)
    assert old_worker.stop() == 0
