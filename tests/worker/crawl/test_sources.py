"""Finding articles, storing each once, and letting go of what is old."""

import gzip
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from tests.support.news_site import LIST_RULE, PAGE_RULE, Reply, article, feed, listing, raw_articles, title
from tests.support.product import wait_for
from tests.support.topics import consumed, wait_for_messages, wait_until_idle

QUICK = {"SOURCE_MIN_INTERVAL": "300ms", "SOURCE_MAX_INTERVAL": "1s"}


def sitemap(kind, entries):
    item = {"urlset": "url", "sitemapindex": "sitemap"}[kind]
    items = "".join(f"<{item}><loc>{url}</loc>{extra}</{item}>" for url, extra in entries)
    return (
        f'<?xml version="1.0"?><{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{kind}>'
    )


def articles_published(product):
    return [record for record in consumed(product, "normalized") if record["target_type"] == "page"]


def test_a_feed_is_revisited_conditionally_by_one_worker_and_each_article_is_fetched_once(product, site):
    numbers = [1, 2]

    def conditional_feed(request):
        etag = f'"{len(numbers)}"'
        if request.headers.get("if-none-match") == etag:
            return Reply(status=304)
        links = [f"{url}?utm_source=rss{len(numbers)}" for url in site.article_urls(numbers)]
        return Reply(feed(links), headers={"ETag": etag, "Content-Type": "application/rss+xml"})

    site.pages["/rss"] = conditional_feed
    product.add_rule(site.host, PAGE_RULE)
    product.run("sources", "add", site.url("/rss"), **QUICK)
    product.daemon(), product.daemon()
    wait_for(lambda: product.value("SELECT revisit_every FROM sources") == 1)
    numbers.append(3)
    wait_for(lambda: len(articles_published(product)) == 3)

    visits = site.hits("/rss")
    assert all("if-none-match" in visit.headers for visit in visits[1:])
    assert all(later.started - earlier.ended >= 0.3 for earlier, later in pairwise(visits))
    assert sum(request.path.startswith("/news/") for request in site.requests) == 3
    assert [record["url"] for record in product.records("target_type = 'page'")] == site.article_urls(
        [1, 2, 3]
    )
    assert product.run("sources", "list", "--json").json[0]["links_found"] == 3

    product.run("sources", "remove", site.url("/rss"))
    assert product.run("sources", "list", "--json").json == []


def test_a_home_page_leads_to_its_feed_and_sitemaps_before_any_rule_exists(product, site):
    announce = '<link rel="alternate" type="application/rss+xml" href="/rss">'
    site.pages = {
        "/": listing([1, 2, 3], head=announce),
        "/rss": feed(site.article_urls([3, 4])),
        "/robots.txt": f"Sitemap: {site.url('/index.xml')}",
        "/index.xml": sitemap("sitemapindex", [(site.url("/old.xml.gz"), "<lastmod>2020-01-01</lastmod>")]),
        "/old.xml.gz": Reply(gzip.compress(sitemap("urlset", [(site.url("/news/5"), "")]).encode())),
    }
    product.run("sources", "add", site.url("/"), **QUICK)
    product.daemon()
    product.wait_for_count("parked_pages WHERE target_type = 'page'", 5)
    wait_for(lambda: len(site.hits("/index.xml")) >= 3)
    assert len(site.hits("/old.xml.gz")) == 1
    assert product.value("SELECT count(*) FROM sources") == 3
    assert product.records("via = 'generic'") == []

    product.run("sources", "remove", 1)
    assert product.value("SELECT count(*) FROM sources") == 0


def test_a_list_is_paged_through_only_while_it_has_new_articles(product, site):
    for page in range(1, 6):
        more = f'<a rel="next" href="/list?page={page + 1}">다음</a>'
        site.pages[f"/list?page={page}"] = listing(range(10 * page, 10 * page + 3), after=more)
    product.add_rule(site.host, PAGE_RULE)
    product.add_rule(site.host, LIST_RULE, target_type="list")
    product.run("sources", "add", site.url("/list?page=1"), **QUICK)
    product.daemon(PAGINATION_LIMIT="3")
    product.wait_for_count("records WHERE target_type = 'page'", 9)
    wait_for(lambda: len(site.hits("/list?page=1")) >= 3)
    assert [len(site.hits(f"/list?page={page}")) for page in (2, 3, 4)] == [1, 1, 0]


def test_an_article_that_its_sitemap_dates_anew_is_published_as_an_update(product, site):
    def dated(moment):
        return sitemap("urlset", [(site.url("/news/1"), f"<lastmod>{moment.isoformat()}</lastmod>")])

    site.pages["/sitemap.xml"] = dated(datetime.now(UTC) - timedelta(hours=1))
    product.add_rule(site.host, PAGE_RULE)
    product.run("sources", "add", site.url("/sitemap.xml"), "--every", "300ms")
    product.daemon()
    wait_for(lambda: articles_published(product))
    site.pages |= {"/news/1": article(1, more="바로잡습니다."), "/sitemap.xml": dated(datetime.now(UTC))}
    first, second = wait_for(lambda: len(found := articles_published(product)) == 2 and found)
    assert first["id"] == second["id"] and "바로잡습니다." in second["main_content"]


def test_one_article_is_one_record_but_a_shared_wrong_canonical_merges_nothing(product, site):
    def canonical(path):
        return f'<link rel="canonical" href="{site.url(path)}">'

    site.pages = {
        "/news/1": article(1, head=canonical("/news/1")),
        "/amp/1": article(1, head=canonical("/news/1"), date="3시간 전"),
        "/short": Reply(status=301, headers={"Location": "/news/1#top"}),
        "/news/2": article(2, head=canonical("/news")),
        "/news/3": article(3, head=canonical("/news")).replace(title(3), title(2)),
    }
    product.add_rule(site.host, PAGE_RULE)
    product.daemon()
    product.run("submit", site.url("/news/1?utm_campaign=a&fbclid=b"))
    wait_for_messages(product, "normalized", 1)
    product.run("submit", site.url("/news/1"), site.url("/short"), *site.article_urls([2, 3]))
    wait_until_idle(product)
    assert len(articles_published(product)) == 3

    product.run("submit", site.url("/amp/1"))
    wait_until_idle(product)
    assert [record["url"] for record in product.records()] == site.article_urls([1, 2, 3])


def test_retention_removes_what_is_old_but_keeps_what_is_parked(product):
    product.add_rule("known.example", PAGE_RULE)
    pages = raw_articles("known.example", [1]) + raw_articles("new.example", range(4))
    product.submit_pages([*pages, {"url": "https://known.example/gone", "html": "gone", "status": 404}])
    short = {"RAW_RETENTION": "1s", "FAILURE_RETENTION": "2s", "SEEN_RETENTION": "1s"}
    worker = product.daemon("--stages", "parse", **short)
    wait_for_messages(product, "dlq", 1)
    for source, count in {
        "failures": 0,
        "seen_urls": 0,
        "raw_pages": 4,
        "parked_pages": 4,
        "records": 1,
    }.items():
        product.wait_for_count(source, count)
    worker.stop()

    product.daemon("--stages", "parse", PARKED_HOST_LIMIT="3")
    assert "PARKED_HOST_LIMIT" in wait_for_messages(product, "dlq", 2)[1]["error"]["message"]
    product.add_rule("new.example", PAGE_RULE)
    product.run("failures", "retry", "--all")
    product.wait_for_count("records", 5)
