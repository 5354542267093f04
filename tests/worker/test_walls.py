"""A site that answers for its pages with one and the same page, through the daemon and `crawl`."""

import json
import re
from urllib.request import urlopen

import pytest

from tests.support.news_site import PAGE_RULE, Reply, article, feed, raw_articles, title
from tests.support.product import wait_for

JOIN = """<html lang="ko"><head><meta charset="utf-8"><title>갯마을 가족이 되어 주세요</title></head><body>
<h1 class="headline">갯마을 가족이 되어 주세요</h1><div id="story">
<p>갯마을신문은 독자 여러분의 후원으로 만들어집니다. 바닷가 마을의 소식을 가장 가까운 곳에서 전해 드리고 있습니다.</p>
<p>가족이 되시면 모든 기사를 마음껏 읽으실 수 있고, 달마다 열리는 독자 모임에도 초대해 드립니다.</p>
<p>한 달에 커피 두 잔 값이면 충분합니다. 지역 언론이 살아야 지역이 산다는 마음으로 함께해 주시기 바랍니다.</p>
</div></body></html>"""
WALL_FAILURES = "failures WHERE code = 'WALL'"


def to_join(request):
    return Reply(status=302, headers={"Location": "/join"})


def put_up(site, numbers, wall):
    site.pages |= {"/join": JOIN} | {f"/news/{number}": wall for number in numbers}


def titles(product):
    return sorted(record["title"] for record in product.records("target_type = 'page'"))


def wait_for_articles(product, numbers):
    wait_for(lambda: titles(product) == sorted(map(title, numbers)), "the articles")
    product.wait_for_count("failures", 0)
    product.wait_for_count("jobs", 0)


def get(worker, path):
    with urlopen(worker.url + path) as reply:
        return reply.read().decode()


def test_articles_that_all_redirect_to_one_page_are_reported_and_arrive_later(product, site):
    put_up(site, range(10), to_join)
    site.pages["/feed"] = feed(site.article_urls(range(10)))
    product.add_rule(site.host, PAGE_RULE)
    product.run("sources", "add", site.url("/feed"))
    worker = product.daemon(CRAWL_DELAY="50ms")
    wait_for(lambda: len(site.hits("/join")) >= 10, "a visit to each article")
    product.wait_for_count(WALL_FAILURES, 10)
    assert titles(product) == []

    [wall] = product.run("status", "--json").json["walls"]
    assert (wall["host"], wall["pages"]) == (site.host, 10) and site.url("/join") in wall["message"]
    assert "Walls" in product.run("status").stdout
    assert "1 host behind a wall" in get(worker, "/")
    assert [event["host"] for event in worker.events("a wall went up")] == [site.host]
    assert re.search(r'failures_total\{[^}]*code="WALL"[^}]*\} [1-9]', get(worker, "/metrics"))

    # A redirect may be under way, so its destination stays.
    site.pages = {path: site.pages[path] for path in ("/feed", "/join")}
    wait_for_articles(product, range(10))
    assert product.run("status", "--json").json["walls"] == []


@pytest.mark.parametrize("stages", [[()], [("--stages", "fetch"), ("--stages", "parse")]])
def test_one_page_at_every_address_replaces_no_record(product, site, stages):
    product.add_rule(site.host, PAGE_RULE)
    product.run("submit", *site.article_urls(range(5)))
    for arguments in stages:
        product.daemon(*arguments, CRAWL_DELAY="50ms")
    wait_for_articles(product, range(5))
    good = product.records()

    put_up(site, range(15), JOIN)
    product.run("submit", *site.article_urls(range(15)))
    wait_for(lambda: site.hits("/news/14"), "a visit to each article")
    product.wait_for_count(WALL_FAILURES, 15)
    assert product.records() == good

    site.pages = {}
    wait_for_articles(product, range(15))
    assert product.value("SELECT count(*) FROM rule_health WHERE alarm IS NOT NULL") == 0


def test_what_a_slow_wall_did_before_it_was_known_is_taken_back(product, site):
    product.add_rule(site.host, PAGE_RULE)
    product.run("crawl", *site.article_urls([0, 1]))
    good = product.records()
    product.daemon()
    put_up(site, range(5), lambda request: JOIN.replace("</div>", f"<p>{request.path}</p></div>", 1))
    for count, number in enumerate(range(4), 1):
        product.run("submit", *site.article_urls([number]))
        product.wait_for_count("records WHERE title LIKE '%가족%'", count)

    product.run("submit", *site.article_urls([4]))
    product.wait_for_count(WALL_FAILURES, 5)
    assert product.records() == good
    assert product.value("SELECT count(*) FROM record_versions") == 0
    product.wait_for_count("outbox", 0)
    messages = product.sql("SELECT value FROM queue_messages WHERE topic = 'normalized' ORDER BY id")
    latest = {record["id"]: record for record in (json.loads(row[0]) for row in messages)}
    assert [latest[record["id"]] for record in good] == good

    site.pages = {}
    wait_for_articles(product, range(5))


def test_a_wall_that_keeps_each_headline_replaces_no_article(product, site):
    product.add_rule(site.host, PAGE_RULE)
    product.run("crawl", *site.article_urls(range(3)))
    good = product.records()
    site.pages = {f"/news/{n}": JOIN.replace("갯마을 가족이 되어 주세요", title(n)) for n in range(3)}
    lines = product.run("crawl", *site.article_urls(range(3)), expect=1).lines
    assert ([line["error"]["code"] for line in lines], product.records()) == (["WALL"] * 3, good)


@pytest.mark.parametrize("wall", [to_join, JOIN], ids=["redirect", "in place"])
@pytest.mark.parametrize("kind", ["page", "no rule", "notice"])
def test_a_crawl_prints_a_failure_for_each_page_behind_a_wall(product, site, wall, kind):
    if kind == "notice":
        schema = {"title": kind, "type": "object", "properties": {"name": {"type": "string"}}}
        product.run("types", "add", product.write("notice.json", schema | {"required": ["name"]}))
        product.add_rule(site.host, {"fields": {"name": {"css": "h1"}}}, target_type=kind)
    elif kind == "page":
        product.add_rule(site.host, PAGE_RULE)
    put_up(site, range(6), wall)
    urls = site.article_urls(range(7))
    lines = product.run("crawl", *urls, expect=1, CRAWL_DELAY="50ms").lines
    found = sorted((line["url"], line.get("error", {}).get("code")) for line in lines)
    assert found == list(zip(urls, ["WALL"] * 6 + [None], strict=True))
    assert [record["url"] for record in product.records()] == urls[6:]
    assert product.value("SELECT count(*) FROM parked_pages") == (kind == "no rule")

    site.pages = {}
    assert len(product.run("crawl", *urls).lines) == len(product.records()) == 7
    assert product.value("SELECT count(*) FROM failures") == 0


def test_a_wall_that_the_rule_cannot_read_is_not_the_rules_fault(product, site):
    put_up(site, range(12), JOIN.replace("headline", "plea").replace("story", "offer"))
    product.add_rule(site.host, PAGE_RULE)
    product.run("submit", *site.article_urls(range(12)))
    product.daemon()
    product.wait_for_count(WALL_FAILURES, 12)
    assert product.value("SELECT count(*) FROM parked_pages") == 0
    site.pages = {}
    wait_for_articles(product, range(12))
    assert product.value("SELECT count(*) FROM rule_health WHERE alarm IS NOT NULL") == 0


def test_copies_merged_articles_and_stubs_are_no_wall(product, site):
    def stub(number):
        return JOIN.replace("갯마을 가족이 되어 주세요", f"[속보] {title(number)}")

    site.pages = {f"/outlet/{n}": article(1) for n in range(6)}
    site.pages |= {f"/old/{n}": Reply(status=301, headers={"Location": "/news/2"}) for n in range(12)}
    site.pages |= {f"/notice?id=3&page={n}": article(3, date="") for n in range(12)}
    site.pages |= {f"/flash/{n}": stub(n) for n in range(6)}
    product.add_rule(site.host, PAGE_RULE)
    lines = product.run("crawl", *map(site.url, site.pages)).lines
    assert len(lines) == len(site.pages) and product.value("SELECT count(*) FROM walls") == 0


def test_a_producers_wall_is_dead_lettered_and_the_operator_may_accept_it(product):
    product.add_rule("news.example", PAGE_RULE)
    product.daemon()
    product.submit_pages(raw_articles("news.example", range(6), lambda _: JOIN))
    product.wait_for_count(WALL_FAILURES, 6)
    assert product.records() == []
    assert "has no wall" in product.run("failures", "accept", "other.example", expect=2).stderr
    product.run("failures", "accept", "news.example")
    product.wait_for_count("records", 6)


def test_one_page_that_comes_through_brings_the_others_at_once(product, site):
    put_up(site, range(6), to_join)
    product.add_rule(site.host, PAGE_RULE)
    product.run("submit", *site.article_urls(range(6)))
    product.daemon(RETRY_DELAY="1h")
    product.wait_for_count(WALL_FAILURES, 6)
    site.pages = {}
    product.run("failures", "retry", product.value(f"SELECT min(id) FROM {WALL_FAILURES}"))
    wait_for_articles(product, range(6))
