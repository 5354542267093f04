"""Politeness, as the sites see it."""

from email.utils import formatdate
from itertools import pairwise
from time import time

import pytest

from tests.support.news_site import PAGE_RULE, Reply, Site, article
from tests.support.product import wait_for
from tests.support.topics import produce, wait_for_messages, wait_until_idle


def gaps(requests):
    return [later.started - earlier.ended for earlier, later in pairwise(requests)]


def jobs(urls):
    return [{"url": url} for url in urls]


def test_two_workers_are_one_polite_crawler_however_messages_are_keyed(kafka_product):
    product = kafka_product
    robots = {"/robots.txt": "User-agent: *\nCrawl-delay: 0.4\nDisallow: /private"}
    with Site("127.0.0.2") as plain, Site("127.0.0.3", robots) as strict, Site("127.0.0.4") as shortener:
        for number in range(4):
            shortener.pages[f"/{number}"] = Reply(
                status=302, headers={"Location": plain.url(f"/news/{90 + number}")}
            )
        for _ in range(2):
            product.daemon(CRAWL_DELAY="150ms", USER_AGENT="examplebot/2.0")
        # Two workers that meet a host at the same moment may both ask for its robots.txt.
        product.run("submit", strict.url("/private"), *plain.article_urls([0]))
        product.wait_for_count("robots", 2)
        urls = [*map(shortener.url, shortener.pages), *plain.article_urls(range(1, 12))]
        produce(product, "crawl.normal", jobs(urls + strict.article_urls(range(6))))
        product.wait_for_count("parked_pages", 22)

    paths = [request.path for request in plain.requests]
    assert len(paths) == 17, paths
    assert min(gaps(plain.requests)) >= 0.15
    assert len(strict.requests) == 7 and min(gaps(strict.requests)) >= 0.4
    assert plain.requests[0].path == "/robots.txt"
    assert {request.headers["user-agent"] for request in plain.requests} == {"examplebot/2.0"}
    assert product.value("SELECT code FROM failures") == "ROBOTS_DISALLOWED"


def test_ten_thousand_urls_of_a_slow_host_delay_no_other_host(product, site):
    with Site("127.0.0.2") as slow:
        product.run("sites", "set", slow.host, "--delay", "10m")
        product.run(
            "submit", "--from-file", product.write("slow.txt", "\n".join(slow.article_urls(range(10_000))))
        )
        product.run("submit", *site.article_urls(range(5)))
        worker = product.daemon(FETCH_CONCURRENCY="1")
        product.wait_for_count("parked_pages", 5)
        assert len(slow.requests) <= 1
        product.wait_for_count("jobs", 10_000)

        product.run("sites", "set", slow.host, "--delay", "100ms")
        wait_for(lambda: len(slow.requests) > 3, "the shorter delay", seconds=30)
        assert worker.stop() == 0


def test_high_priority_goes_first_and_low_is_not_starved(product, site):
    product.add_rule(site.host, PAGE_RULE)
    # The host is paused while the jobs are taken in, so that all of them wait together.
    product.sql(f"INSERT INTO hosts (host, paused_until) VALUES ('{site.host}', now() + interval '1 hour')")
    product.run("submit", "--priority", "low", *site.article_urls(range(100, 110)))
    product.run("submit", "--priority", "high", *site.article_urls(range(14)))
    product.daemon(CRAWL_DELAY="200ms")
    product.wait_for_count("jobs", 24)
    assert site.host in product.run("status").stdout
    product.run("sites", "resume", site.host)
    product.wait_for_count("records", 24)

    is_low = [int(request.path.removeprefix("/news/")) >= 100 for request in site.requests[1:]]
    assert 1 <= sum(is_low[:14]) <= 2


@pytest.mark.parametrize("status, as_date", [(429, False), (503, True)])
def test_retry_after_pauses_that_host_and_no_other(product, site, status, as_date):
    def busy_for(seconds):
        wait = formatdate(time() + seconds + 1, usegmt=True) if as_date else seconds
        return Reply(status=status, headers={"Retry-After": wait})

    def busy_once(request):
        return busy_for(3) if len(busy.requests) == 2 else article(1)

    with Site("127.0.0.2", {"/news/1": busy_once, "/news/4": lambda _: busy_for(600)}) as busy:
        product.daemon()
        produce(product, "crawl.normal", jobs(busy.article_urls([1, 2, 3])))
        product.wait_for_count("parked_pages", 3)
        assert gaps(busy.requests)[1] >= 2.9

        produce(product, "crawl.normal", jobs(busy.article_urls([4])))
        product.wait_for_count("hosts WHERE paused_until > now()", 1)
        produce(product, "crawl.normal", jobs(busy.article_urls([5]) + site.article_urls([1, 2, 3])))
        product.wait_for_count(f"parked_pages WHERE host = '{site.host}'", 3)
    assert [request.path for request in busy.requests[5:]] == ["/news/4"]


def test_a_transient_failure_is_retried_to_the_limit_across_a_restart_and_then_by_the_operator(product, site):
    site.pages["/news/1"] = Reply(status=500)
    product.settings["RETRY_LIMIT"] = "3"
    worker = product.daemon(RETRY_DELAY="1h")
    product.run("submit", *site.article_urls([1]), site.url("/gone"))
    wait_for(lambda: product.value("SELECT max(attempts) FROM jobs"))
    worker.stop()
    product.sql("UPDATE jobs SET due_at = now()", "UPDATE host_queues SET due_at = now()")
    product.daemon()
    letters = {letter["error"]["code"]: letter for letter in wait_for_messages(product, "dlq", 2)}
    assert (letters["UPSTREAM_ERROR"]["attempts"], letters["NOT_FOUND"]["attempts"]) == (3, 1)
    assert (len(site.hits("/news/1")), len(site.hits("/gone"))) == (3, 1)
    summary = product.run("failures", "--json").json
    assert {(row["code"], row["host"], row["pages"]) for row in summary} == {
        (code, site.host, 1) for code in letters
    }

    del site.pages["/news/1"]
    product.run("failures", "retry", "--code", "upstream_error")
    product.wait_for_count("parked_pages", 1)
    assert [row["code"] for row in product.run("failures", "list", "--json").json] == ["NOT_FOUND"]


def test_a_host_that_keeps_failing_is_paused_and_probed(product, site):
    def failing_six_times(number):
        return lambda _: Reply(status=502) if len(site.requests[1:]) <= 6 else article(number)

    site.pages = {f"/news/{number}": failing_six_times(number) for number in range(30)}
    product.daemon()
    product.run("submit", *site.article_urls(range(30)))
    product.wait_for_count("parked_pages", 30)
    waits = gaps(site.requests[1:])
    assert waits[4] >= 4.9 and waits[5] >= 9.9
    assert product.value("SELECT failures FROM hosts") == 0


def test_nothing_is_fetched_while_robots_txt_fails(product, site):
    site.pages["/robots.txt"] = lambda _: (
        Reply(status=503) if len(site.requests) < 3 else "\ufeffUser-agent: *\n\nDisallow: /news/2"
    )
    product.daemon()
    product.run("submit", *site.article_urls([1, 2]))
    product.wait_for_count("parked_pages", 1)
    wait_until_idle(product)
    assert [request.path for request in site.requests] == ["/robots.txt"] * 3 + ["/news/1"]


def test_site_settings_act_without_a_restart(product, site):
    product.add_rule(site.host, PAGE_RULE)
    product.daemon()
    product.run("submit", *site.article_urls([1]))
    product.wait_for_count("records", 1)
    options = [
        "--header",
        "X-Partner: s3cret-value",
        "--cookie",
        "consent=yes",
        "--time-zone",
        "Europe/Berlin",
    ]
    assert "s3cret" not in product.run("sites", "set", site.host, *options).stdout
    product.run("submit", *site.article_urls([2]))
    product.wait_for_count("records", 2)

    before, after = site.hits("/news/1")[0].headers, site.hits("/news/2")[0].headers
    assert "x-partner" not in before
    assert (after["x-partner"], after["cookie"]) == ("s3cret-value", "consent=yes")
    assert [record["published_at"][-6:] for record in product.records()] == ["+09:00", "+01:00"]
    assert "Asia/Seoul" in product.run("sites", "set", site.host, "--time-zone", "Seoul", expect=2).stderr
