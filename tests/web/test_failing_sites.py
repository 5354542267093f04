"""What the console says of sources and pages that fail, and what an operator can do about them."""

from issuetracker.store.reports import failing
from tests.support.http_client import Client
from tests.support.news_site import PAGE_RULE, Reply, Site, article, feed, listing
from tests.web.test_screens import words


def add_rule(client, site):
    assert client.post("/api/rules", {"host_pattern": site.host, "selectors": PAGE_RULE}).status == 201


def test_failing_sources_and_pages_are_shown_until_they_are_mended_or_removed(product, client, site):
    add_rule(client, site)
    site.pages |= {"/ok": feed(site.article_urls([1])), "/a": Reply(status=403), "/b": Reply(status=403)}
    ids = {p: client.post("/api/sources", {"url": site.url(f"/{p}")}).json["id"] for p in ("ok", *"abcd")}
    product.wait_for_count("sources WHERE last_error IS NOT NULL", 4)
    product.wait_for_count("records WHERE target_type = 'page'", 1)
    overview, hosts = words(client.get("/")), words(client.get("/hosts"))
    assert "4 failing sources" in overview and "403" in overview and "Nothing. No" not in overview
    assert "4 failing sources" in hosts and "well" not in hosts
    assert "4 failing sources" in words(client.get(f"/hosts/{site.host}"))

    site.pages |= dict.fromkeys(("/a", "/b"), site.pages["/ok"])
    client.submit(f"/hosts/{site.host}/sources/{ids['a']}/visit")
    client.submit("/failures/retry", {"id": product.value("SELECT id FROM failures WHERE url LIKE '%/b'")})
    client.submit(f"/hosts/{site.host}/sources/{ids['c']}/remove")
    client.ask("DELETE", f"/api/sources/{ids['d']}")
    product.wait_for_count("sources WHERE last_error IS NOT NULL", 0)
    assert product.value("SELECT count(*) FROM failures") == 0 and len(site.hits("/b")) == 2
    assert "Nothing. No" in words(client.get("/")) and "well" in words(client.get("/hosts"))

    for number in range(failing.MIN_FAILED_PAGES):
        client.post("/extract", {"url": site.url(f"/gone/{number}")})
    assert "5 pages failed, mostly with NOT_FOUND" in words(client.get("/"))
    assert "pages fail" in words(client.get("/hosts"))
    client.post("/extract", {"url": site.url("/news/2")})
    assert "Nothing. No" in words(client.get("/"))

    assert client.submit("/failures/dismiss").status == 422
    client.submit("/failures/dismiss?code=TOO_LARGE", {"all": "yes"})
    client.submit("/failures/dismiss", {"id": product.value("SELECT min(id) FROM failures")})
    assert "Dismiss all 4" in words(client.get("/failures"))
    client.submit(f"/failures/dismiss?host={site.host}", {"all": "yes"})
    assert "No failures" in words(client.get("/failures"))


async def test_a_limit_a_wait_for_a_rule_and_an_announced_feed_are_no_failing_source(db):
    rows = [
        ("limited", "list", None, "PAGINATION_LIMIT (5) is reached"),
        ("unruled", "product", None, "NO_RULE: none"),
        ("with a feed", "list", None, "NO_LINKS: none"),
        ("its feed", "list", 3, None),
        ("its dead sitemap", "list", 3, "NOT_FOUND: 404"),
        ("bare", "list", None, "NO_LINKS: none"),
        ("gone", "product", None, "NOT_FOUND: 404"),
    ]
    await db.executemany(
        """INSERT INTO sources (url_id, url, host, revisit_every, shortest, longest, target_type, parent_id, last_error)
           VALUES ($1::text, $1, '', 1, 1, 1, $2, $3, $4)""",
        rows,
    )
    assert [row["url"] for row in await failing.sources(db, 9)] == ["bare", "gone"]


def test_a_retry_reads_a_mended_robots_txt_even_that_of_the_host_redirected_to(product, client, site):
    with Site("127.0.0.2", {"/robots.txt": "User-agent: *\nDisallow: /"}) as other:
        add_rule(client, other)
        site.pages["/moved"] = Reply(status=302, headers={"Location": other.url("/news/1")})
        for url in (site.url("/moved"), other.url("/news/2")):
            assert client.post("/extract", {"url": url}).json["code"] == "ROBOTS_DISALLOWED"
        assert len(other.hits("/robots.txt")) == 1
        other.pages["/robots.txt"] = "User-agent: *\nAllow: /"
        client.submit(f"/failures/retry?host={site.host}", {"all": "yes"})
        product.wait_for_count("records", 1)
        assert (len(site.hits("/robots.txt")), len(other.hits("/robots.txt"))) == (1, 2)


def test_pages_that_wait_for_a_retry_are_listed_and_hurried_past_their_hosts_pause(product, site):
    client = Client(product.daemon(RETRY_DELAY="2h").url)
    add_rule(client, site)
    site.pages |= {"/a": Reply(status=503), "/b": Reply(status=429, headers={"Retry-After": "3000"})}
    ids = []
    for path in ("/a", "/b"):
        ids.append(client.post("/api/jobs", {"url": site.url(path).replace("//", "//me:hush@")}).json["id"])
        product.wait_for_count("jobs WHERE last_error IS NOT NULL", len(ids))
    waiting = client.get("/failures/waiting")
    assert "503" in words(waiting) and "Try all 2 now" in words(waiting) and "hush" not in waiting.text
    assert "To be retried 2" in words(client.get("/failures")) and "retrying" in words(client.get("/hosts"))
    assert "To be retried: 2 pages" in words(client.get(f"/hosts/{site.host}"))

    site.pages |= {"/a": article(1), "/b": article(2)}
    client.submit("/failures/waiting/retry", {"id": ids[0]})
    product.wait_for_count("records", 1)
    assert len(site.hits("/b")) == 1
    assert client.post("/api/jobs/retry", {"all": True}).json == {"retried": 1}
    product.wait_for_count("records", 2)
    assert "No page waits for a retry" in words(client.get("/failures/waiting"))


def test_a_source_links_to_where_it_leads_and_a_mistaken_one_can_be_cleared_away(product, site):
    client = Client(product.daemon("--stages", "fetch,parse").url)
    with Site("127.0.0.2", {"/list": listing(range(6))}) as other:
        site.pages["/old"] = Reply(status=301, headers={"Location": other.url("/list")})
        here, there = (
            client.submit("/sources", {"url": site.url("/old")}).headers["Location"],
            "/hosts/127.0.0.2",
        )
        product.wait_for_count("parked_pages", 7)
    assert f'leads to <b><a href="{there}">' in client.get(here).text
    assert f"{site.host} leads to {other.host}" in words(client.get("/hosts"))
    assert f"A source of {site.host} leads here" in words(client.get(there))
    product.sql("UPDATE generations SET reason = 'no selector reads the body'")
    assert "Writing a list rule fell short" in words(client.get(there))

    client.submit(f"{here}/sources/1/remove")
    assert product.value("SELECT array_agg(DISTINCT target_type) FROM parked_pages") == ["page"]
    assert "list rule fell short" not in words(client.get(there)) and "fell short" in words(client.get("/"))
    client.submit(f"{there}/setback/dismiss", {"target_type": "page"})
    assert "fell short" not in words(client.get("/")) and "6 pages parked" in words(client.get(there))
    product.sql("UPDATE generations SET reason = 'again' WHERE target_type = 'page'")
    client.submit(f"{there}/parked/discard", {"target_type": "page", "code": "NO_RULE"})
    assert not any(notice in words(client.get(there)) for notice in ("parked", "fell short"))
    assert product.value("SELECT count(*) FROM generations WHERE wanted") == 0
