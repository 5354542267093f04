"""Hosts that run the same publishing system, through the real daemon."""

import json

from tests.support import bid_site
from tests.support.model_server import ModelServer
from tests.support.news_site import PAGE_RULE, body_text, raw_articles
from tests.support.product import wait_for


def proposal_of(product, host, source):
    query = f"""SELECT id FROM parsing_rules
                WHERE (host_pattern, source_name, review) = ('{host}', '{source}', 'pending')"""
    return wait_for(lambda: product.value(query), f"a {source} proposal for {host}")


def test_a_proven_rule_is_offered_once_and_the_model_waits_for_the_operator(product):
    bid_site.add_type(product)
    lender = product.add_rule("first.example", PAGE_RULE, path_pattern="^/news/")
    product.add_rule("bids.example", bid_site.RULE, target_type="tender")
    with ModelServer(lambda call: json.dumps(PAGE_RULE)) as model:
        product.daemon(RULE_COOLDOWN="1s", SAMPLE_WAIT="1h", **model.environment())
        product.submit_pages(raw_articles("first.example", range(3)))
        product.submit_pages(bid_site.raw_tenders("bids.example", range(3)))
        product.wait_for_count("records", 6)

        hosts = ("kept.example", "rejected.example", "again.example")
        tenders = bid_site.raw_tenders("county.example", range(5), target_type="tender")
        product.submit_pages([*tenders, *(page for host in hosts for page in raw_articles(host, range(5)))])
        kept, rejected, _ = (proposal_of(product, host, "borrowed-auto") for host in hosts)
        proposal_of(product, "county.example", "borrowed-auto")
        shown = product.run("rules", "show", kept).stdout
        assert f"Borrowed from rule {lender} of first.example, and validated on 5 pages" in shown

        product.run("rules", "enable", kept)
        product.wait_for_count("records", 11)
        first = product.records("host = 'kept.example'")[0]
        assert " ".join(first["main_content"].split()) == body_text(0)
        assert model.calls == []

        product.run("rules", "reject", rejected)
        product.run("rules", "regenerate", "again.example")
        for host in hosts[1:]:
            proposal_of(product, host, "llm-auto")
        left = "SELECT host_pattern FROM parsing_rules WHERE source_name = 'borrowed-auto' AND review = 'pending'"
        assert [row[0] for row in product.sql(left)] == ["county.example"]
