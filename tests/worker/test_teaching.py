"""Learning and repairing a user's type, through the real daemon."""

from tests.support.bid_site import add_type
from tests.support.news_site import Reply
from tests.support.notice_site import (
    RULE,
    SCHEMA,
    all_values,
    example,
    notice,
    pointing_model,
    raw_notices,
    redesigned_notice,
    serve,
    stored_values,
)
from tests.support.product import wait_for
from tests.support.topics import consumed, wait_for_messages

HOST = "bid.example"


def teach(product, *examples):
    product.run("rules", "teach", product.write("e.jsonl", examples), "--type", "notice")


def proposal(product, after=0):
    pending = (
        f"SELECT id FROM parsing_rules WHERE review = 'pending' AND target_type = 'notice' AND id > {after}"
    )
    return wait_for(lambda: product.value(pending), "a proposal")


def wait_for_values(product, numbers):
    wait_for(lambda: stored_values(product) == all_values(numbers), "the notices' values")


def start_daemon(product, *arguments, **settings):
    """`rules teach` does the work itself until a worker has reported."""
    product.daemon(*arguments, **settings)
    product.wait_for_count("workers", 1)


def read_well(product, urls):
    product.run("submit", *urls, "--type", "notice")
    seen = "SELECT max((health ->> 'pages_seen')::int) FROM rule_health"
    wait_for(lambda: product.value(seen) == len(urls), "the rule's health")


def test_a_model_writes_the_rule_of_a_users_type_and_is_not_asked_again(any_bus_product, site):
    product = any_bus_product
    add_type(product, SCHEMA)
    with pointing_model() as model:
        workers = [product.daemon(**model.environment("anthropic")) for _ in range(2)]
        product.run("submit", *serve(site, range(12)), "--type", "notice")
        first = proposal(product)
        product.wait_for_count("parked_pages", 12)
        assert product.value("SELECT source_name FROM parsing_rules") == "llm-auto"
        assert consumed(product, "normalized") == []

        product.run("rules", "enable", first)
        records = wait_for_messages(product, "normalized", 12)
        assert {int(r["url"].rpartition("/")[2]): r["fields"] for r in records} == all_values(range(12))
        product.run("submit", *serve(site, [12]))
        wait_for_values(product, range(13))

        serve(site, range(13), redesigned_notice)
        product.run("submit", *serve(site, range(13, 19), redesigned_notice), "--type", "notice")
        product.run("rules", "enable", proposal(product, first))
        wait_for_values(product, range(19))
        assert len(model.calls) == 1
        assert [worker.stop() for worker in workers] == [0, 0]


def test_a_host_waits_for_one_example_and_each_later_one_gives_a_new_proposal(product):
    add_type(product, SCHEMA)
    product.daemon()
    product.submit_pages(raw_notices(HOST, range(6), target_type="notice"))
    product.wait_for_count("parked_pages", 6)
    [setback] = wait_for(lambda: product.run("status", "--json").json["setbacks"], "the refusal")
    assert (setback["host"], setback["needs_example"]) == (HOST, True)
    assert product.value("SELECT count(*) FROM parked_pages") == 6

    teach(product, example(f"https://{HOST}/bid/0", 0, "subject"))
    rejected = proposal(product)
    product.run("rules", "reject", rejected)
    teach(product, example(f"https://{HOST}/bid/1", 1, "subject", "buyer"))
    pending = proposal(product, rejected)
    teach(product, example(f"https://{HOST}/bid/2", 2, "budget"))
    enabled = proposal(product, pending)
    product.run("rules", "enable", enabled)
    product.wait_for_count("records", 6)
    assert product.run("status", "--json").json["setbacks"] == []

    teach(product, example(f"https://{HOST}/bid/3", 3, "closes"))
    product.run("rules", "enable", proposal(product, enabled))
    product.run("reparse")
    assert stored_values(product) == all_values(range(6))


def test_an_examples_page_is_fetched_outlives_retention_and_teaches_pages_that_came_with_no_type(
    product, site
):
    add_type(product, SCHEMA)
    urls = serve(site, range(6))
    site.pages["/short"] = Reply(status=302, headers={"Location": urls[5]})
    product.daemon(RAW_RETENTION="1s")
    product.run("submit", *urls[:5])
    # Taken for articles, they get a proposal, which would keep its samples if it came after the deletion below.
    product.wait_for_count("parked_pages", 5)
    product.wait_for_count("parsing_rules WHERE target_type = 'page'", 1)
    teach(product, example(site.url("/short"), 5))
    rule_id = proposal(product)
    assert len(product.run("rules", "show", rule_id, "--json").json["evidence"]["samples"]) == 6
    product.run("rules", "enable", rule_id)
    wait_for_values(product, range(6))

    product.sql("DELETE FROM parsing_rules")
    product.wait_for_count("raw_pages", 1)
    assert product.value("SELECT url FROM raw_pages") == urls[5]


def test_an_example_waits_for_the_page_that_a_producer_sends_later(product):
    add_type(product, SCHEMA)
    start_daemon(product, "--stages", "parse,generate", RETRY_LIMIT="1")
    teach(product, example(f"https://{HOST}/bid/2", 2))
    wait_for(lambda: "has not arrived" in product.run("status").stdout, "the report")
    product.submit_pages(raw_notices(HOST, range(4), target_type="notice"))
    product.run("rules", "enable", proposal(product))
    wait_for_values(product, range(4))


def test_a_redesign_is_repaired_from_stored_records_and_the_old_example_is_left_out(product, site):
    add_type(product, SCHEMA)
    start_daemon(product)
    urls = serve(site, range(12))
    teach(product, example(urls[0], 0))
    first = proposal(product)
    product.run("rules", "enable", first)
    # The newest records are fetched again for the repair, and the example's must not be among them.
    product.wait_for_count("records", 1)
    read_well(product, urls)

    serve(site, range(12), redesigned_notice)
    site.pages["/bid/0"] = redesigned_notice(20)
    product.run("submit", *serve(site, range(12, 18), redesigned_notice), "--type", "notice")
    repair = proposal(product, first)
    product.wait_for_count("rule_health WHERE alarm IS NOT NULL", 1)
    assert "the rule failed" in product.run("rules", "show", first).stdout
    product.run("rules", "enable", repair)
    wait_for_values(product, range(18))
    product.wait_for_count("generations WHERE repair_rule_id IS NOT NULL", 0)
    assert sum(len(site.hits(f"/bid/{n}")) for n in range(1, 12)) == 11 + 3


def test_a_field_that_goes_missing_is_found_again_by_the_values_that_it_had(product, site):
    add_type(product, SCHEMA)
    written = product.add_rule(site.host, RULE, target_type="notice")
    product.daemon()
    read_well(product, serve(site, range(24)))

    urls = serve(site, range(34), lambda n: notice(n, budget_caption="추정 가격"))
    product.run("submit", *urls[24:], "--type", "notice")
    repair = proposal(product, written)
    assert "budget is no longer found" in product.run("rules", "show", written).stdout
    product.run("rules", "enable", repair)
    wait_for_values(product, range(34))


def test_a_producers_pages_are_not_fetched_for_a_repair_which_then_needs_one_example(product, site):
    add_type(product, SCHEMA)
    written = product.add_rule(site.host, RULE, target_type="notice")
    product.daemon()

    def send(numbers, make):
        product.submit_pages(
            [{"url": site.url(f"/bid/{n}"), "html": make(n)} for n in numbers], "--type", "notice"
        )

    send(range(6), notice)
    product.wait_for_count("records", 6)
    send(range(6, 12), redesigned_notice)
    wait_for(lambda: "needs one example" in product.run("status").stdout, "the refusal")
    teach(product, example(site.url("/bid/7"), 7))
    product.run("rules", "enable", proposal(product, written))
    wait_for_values(product, range(12))
    assert site.requests == []


def test_an_example_for_a_repair_is_of_todays_page_not_of_the_stored_copy(product, site):
    add_type(product, SCHEMA)
    written = product.add_rule(site.host, RULE, target_type="notice")
    product.run("crawl", *serve(site, range(2)), "--type", "notice")
    urls = serve(site, range(8), redesigned_notice)
    product.run("crawl", *urls[2:], "--type", "notice", expect=1)
    teach(product, example(urls[0], 0))
    product.run("rules", "enable", proposal(product, written))
    assert stored_values(product) == all_values(range(8)) and len(site.hits("/bid/0")) == 2
