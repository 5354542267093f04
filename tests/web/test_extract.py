import asyncio
from concurrent.futures import ThreadPoolExecutor

from tests.support.dns_server import dns_server
from tests.support.http_client import Client
from tests.support.news_site import LIST_RULE, PAGE_RULE, Reply, Site, article, listing, title
from tests.support.topics import wait_for_messages


def test_a_fetched_page_is_answered_stored_and_published(product, client, site):
    product.add_rule(site.host, PAGE_RULE)
    as_curl_sends_it = {"Content-Type": "application/x-www-form-urlencoded"}
    answer = client.post("/extract", {"url": site.url("/news/1")}, as_curl_sends_it)
    assert (answer.status, answer.json["title"], answer.json["via"]) == (200, title(1), "rule")
    assert product.records() == wait_for_messages(product, "normalized", 1) == [answer.json]
    assert client.post("/extract", {"url": site.url("/news/1")}).json["id"] == answer.json["id"]
    assert 'issuetracker_pages_total{outcome="stored",via="rule"} 1.0' in client.get("/metrics").text


def test_given_html_is_not_fetched_and_is_parked_until_it_has_a_rule(product, client, site):
    page = {"url": site.url("/news/2"), "html": article(2)}
    assert client.post("/extract", page).refusal == (422, "NO_RULE")
    assert product.value("SELECT url FROM parked_pages") == page["url"]
    product.add_rule(site.host, PAGE_RULE)
    product.wait_for_count("records", 1)
    assert client.post("/extract", page).json["title"] == title(2)
    assert site.requests == []


def test_no_link_is_followed_and_no_retry_is_scheduled(product, client, site):
    site.pages |= {"/list": listing(range(8)), "/down": Reply(status=503)}
    product.add_rule(site.host, LIST_RULE)
    for given in ({}, {"html": listing(range(8))}):
        answer = client.post("/extract", {"url": site.url("/list"), "target_type": "list", **given})
        assert len(answer.json["links"]) == 8
    assert client.post("/extract", {"url": site.url("/down")}).refusal == (502, "UPSTREAM_ERROR")
    assert product.value("SELECT count(*) FROM jobs") == 0
    assert [request.path for request in site.requests] == ["/robots.txt", "/list", "/down"]


async def test_bad_requests_get_their_codes(product, site):
    async with dns_server({}) as dns:
        await asyncio.to_thread(send_bad_requests, product, site, dns)


def send_bad_requests(product, site, dns):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /private"
    with Site("127.0.0.2") as unlisted:
        client = Client(product.daemon(DNS_SERVERS=dns.address, ALLOW_NETWORKS="127.0.0.1/32").url)
        cases = [
            (b"{not json", "INVALID_MESSAGE"),
            (b"\xff\xfe\x00", "INVALID_MESSAGE"),
            ([], "INVALID_MESSAGE"),
            ({}, "INVALID_MESSAGE"),
            ({"url": site.url(), "target_type": "video"}, "INVALID_MESSAGE"),
            ({"url": site.url(), "html": 7}, "INVALID_MESSAGE"),
            ({"url": site.url(), "html": ""}, "PARSE_FAILURE"),
            ({"url": "not a url"}, "INVALID_URL"),
            ({"url": "http://nowhere.example/"}, "INVALID_URL"),
            ({"url": unlisted.url("/news/1")}, "BLOCKED_HOST"),
            ({"url": site.url("/private")}, "ROBOTS_DISALLOWED"),
            ({"url": site.url("/gone")}, "NOT_FOUND"),
        ]
        for body, code in cases:
            assert client.post("/extract", body).refusal == (422, code), body
        assert unlisted.requests == []
    assert client.post("/extract", b"", {"Content-Length": str(10**9)}).refusal == (422, "TOO_LARGE")
    assert client.get("/extract").refusal == (405, "METHOD_NOT_ALLOWED")


def test_a_page_larger_than_other_requests_may_be_is_read(product, client):
    product.add_rule("news.example", PAGE_RULE)
    html = article(3, after=f"<!-- {'x' * 3_000_000} -->")
    assert client.post("/extract", {"url": "https://news.example/3", "html": html}).status == 200


def test_a_slow_site_meets_the_deadline(product, site):
    site.pages["/slow"] = Reply(article(1), delay=60)
    client = Client(product.daemon(EXTRACT_TIMEOUT="1s").url)
    answer = client.post("/extract", {"url": site.url("/slow")})
    assert answer.refusal == (502, "UPSTREAM_ERROR")
    assert "EXTRACT_TIMEOUT" in answer.json["message"]


def test_calls_beyond_the_limit_wait_their_turn(product):
    client = Client(product.daemon(EXTRACT_CONCURRENCY="1").url)
    slow = {"/slow": Reply(article(1), delay=0.5)}
    with Site("127.0.0.2", slow) as one, Site("127.0.0.3", slow) as other, ThreadPoolExecutor() as threads:
        answers = threads.map(lambda site: client.post("/extract", {"url": site.url("/slow")}), (one, other))
        assert [answer.refusal for answer in answers] == [(422, "NO_RULE")] * 2
    first, second = sorted(one.hits("/slow") + other.hits("/slow"), key=lambda request: request.started)
    assert first.ended <= second.started
