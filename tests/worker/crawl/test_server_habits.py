"""Habits of real servers, each through `crawl`: fetch, read and store."""

import asyncio
import gzip
import socket
import zlib
from datetime import datetime, timedelta

import brotli
import cramjam
import pytest

from tests.support.dns_server import SERVFAIL, dns_server
from tests.support.news_site import PAGE_RULE, Reply, article, feed, title
from tests.support.product import json_lines
from tests.support.wire_server import redirect, reply, wire_server


def crawl(product, *arguments, expect=0):
    """Each line by the last part of its URL."""
    lines = product.run("crawl", *arguments, expect=expect).lines
    return {line["url"].rpartition("/")[2]: line for line in lines}


def codes(lines):
    return {name: line["error"]["code"] for name, line in lines.items() if "error" in line}


async def test_odd_but_valid_replies_are_all_read(product):
    def legacy(number, label):
        # 똠 is in CP949 and not in EUC-KR.
        return article(number, more="똠얌꿍").replace('<meta charset="utf-8">', label).encode("cp949")

    def raw_deflate(data):
        packer = zlib.compressobj(wbits=-15)
        return packer.compress(data) + packer.flush()

    def needs_cookie(seen):
        return reply(article(3)) if "cookie" in seen.headers else redirect("/cookie", set_cookie="seen=1")

    codings = [("deflate", zlib.compress), ("deflate", raw_deflate), ("br", brotli.compress)]
    codings += [("zstd", lambda data: bytes(cramjam.zstd.compress(data))), ("gzip", gzip.compress)]
    refresh = '<meta http-equiv="refresh" content="0; url=/refreshed">'
    product.add_rule("127.0.0.1", PAGE_RULE)
    async with wire_server() as server:
        server.serve(reply(article(1)), "/a%2Fb?q=x%26y")
        server.serve(reply(article(2)), "/%B4%BA%BD%BA")
        server.serve(reply(article(7)), "/refreshed")
        urls = [
            server.serve(reply(article(0), content_security_policy="x" * 20_000), "/long-header"),
            server.serve(redirect("/a%2Fb?q=x%26y"), "/escapes"),
            server.serve(redirect("/뉴스".encode("cp949")), "/raw-bytes"),
            server.serve(needs_cookie, "/cookie"),
            server.serve(reply(legacy(4, '<meta charset="euc-kr">')), "/meta-charset"),
            server.serve(reply(legacy(5, ""), content_type="text/html; charset=euc-kr"), "/header-charset"),
            server.serve(reply(legacy(6, "")), "/no-charset"),
            server.serve(reply(refresh), "/refresh"),
            server.serve(reply(article(8, head=f"<noscript>{refresh}</noscript>")), "/noscript"),
            *(
                server.serve(reply(pack(article(n).encode()), content_encoding=name), f"/coded-{n}")
                for n, (name, pack) in enumerate(codings, 9)
            ),
        ]
        found = await asyncio.to_thread(crawl, product, *urls)
    assert sorted(line["title"] for line in found.values()) == sorted(map(title, range(14)))
    assert all("똠얌꿍" in found[f"{name}-charset"]["main_content"] for name in ("meta", "header", "no"))


async def test_a_meta_refresh_in_a_compressed_page_is_followed_like_any_other(product):
    def packed(page, **headers):
        return reply(gzip.compress(page.encode()), content_encoding="gzip", **headers)

    def refresh(content):
        return f'<meta HTTP-EQUIV="Refresh" content="{content}">'

    def needs_cookie(seen):
        return packed(article(2)) if seen.headers.get("cookie") == "seen=1" else reply("", status=403)

    product.add_rule("127.0.0.1", PAGE_RULE)
    async with wire_server() as server:
        server.serve(packed(article(0)), "/after-stub")
        server.serve(packed(article(1)), "/after-article")
        server.serve(needs_cookie, "/after-cookie")
        server.serve(packed(refresh("0; url=/loop")), "/loop-back")
        urls = [
            server.serve(packed(refresh("0; url=/after-stub")), "/stub"),
            server.serve(packed(article(9, head=refresh("1;URL='/after-article'"))), "/article"),
            server.serve(packed(refresh("0; url=/after-cookie"), set_cookie="seen=1"), "/cookie"),
            server.serve(packed(article(3, head=refresh("300"))), "/reloads"),
            server.serve(packed(article(4, head=refresh("60; url=/after-stub"))), "/leaves-later"),
            server.serve(packed(article(5, head=refresh("0; url=/loop")), refresh="0; url=/stays"), "/stays"),
            server.serve(packed(refresh("0; url=/loop-back")), "/loop"),
        ]
        found = await asyncio.to_thread(crawl, product, *urls, expect=1)
    assert codes(found) == {"loop": "TOO_MANY_REDIRECTS"}
    read = ["after-stub", "after-article", "after-cookie", "reloads", "leaves-later", "stays"]
    assert {name: line["title"] for name, line in found.items() if "title" in line} == {
        name: title(number) for number, name in enumerate(read)
    }


async def test_a_refresh_header_does_not_make_a_cut_compressed_body_count_against_its_host(product):
    def cut(refresh):
        return reply(gzip.compress(article(9).encode())[:-8], content_encoding="gzip", refresh=refresh)

    product.add_rule("127.0.0.1", PAGE_RULE)
    async with wire_server() as server:
        server.serve(reply(article(1)), "/target")
        led_on = await asyncio.to_thread(crawl, product, server.serve(cut("0; url=/target"), "/leaves"))
        stayed = await asyncio.to_thread(crawl, product, server.serve(cut("300"), "/reloads"), expect=1)
    assert led_on["target"]["title"] == title(1)
    assert codes(stayed) == {"reloads": "UPSTREAM_ERROR"}
    assert product.value("SELECT count(*) FROM hosts WHERE failures > 0") == 0


def test_half_a_page_and_notices_served_as_200_are_named_failures_that_teach_no_rule(product, site):
    notices = {
        "challenge": "<title>Just a moment...</title><p>Checking your browser before accessing the site.</p>",
        "consent": "<title>Before you continue</title><h1>Before you continue</h1><p>We use cookies and data "
        "to deliver our services.</p><button>Accept all</button><button>Reject all</button>",
        "missing": "<title>페이지를 찾을 수 없습니다</title><h1>요청하신 페이지를 찾을 수 없습니다.</h1>",
    }
    site.pages = {f"/{name}": page for name, page in notices.items()}
    site.pages["/cut"] = Reply(gzip.compress(article(1).encode())[:-60], headers={"Content-Encoding": "gzip"})
    site.pages["/bomb"] = Reply(
        brotli.compress(b" " * (21 << 20), quality=1), headers={"Content-Encoding": "br"}
    )
    assert codes(crawl(product, *map(site.url, site.pages), expect=1)) == {
        "bomb": "TOO_LARGE",
        "challenge": "ACCESS_BLOCKED",
        "consent": "ACCESS_BLOCKED",
        "missing": "NOT_FOUND",
        "cut": "UPSTREAM_ERROR",
    }
    assert (len(site.hits("/cut")), len(site.hits("/bomb"))) == (3, 1)
    for table in ("records", "parked_pages", "parsing_rules"):
        assert product.value(f"SELECT count(*) FROM {table}") == 0


def test_sitemaps_and_feeds_are_read_however_they_are_packed_or_encoded(product, site):
    def sitemap(number):
        entry = f"<url><loc><![CDATA[ {site.url(f'/news/{number}')} ]]></loc></url>"
        namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
        return f'\n  <?xml version="1.0"?><urlset xmlns="{namespace}">{entry}</urlset>'.encode()

    def encoded(number, encoding, word, date):
        text = feed(site.article_urls([number]), f"<pubDate>{date}</pubDate>").replace("갯마을신문", "News")
        return Reply(text.replace("?>", f' encoding="{encoding}"?>').replace("소식", word).encode(encoding))

    site.pages = {
        "/plain.xml.gz": Reply(sitemap(1), headers={"Content-Type": "application/gzip"}),
        "/twice.xml.gz": Reply(gzip.compress(gzip.compress(sitemap(2)))),
        "/korean.rss": encoded(3, "EUC-KR", "새 소식", "Thu, 05 Mar 2026 15:07:00 KST"),
        "/chinese.rss": encoded(4, "GBK", "最新消息", "2026-03-05 15:07:00"),
    }
    product.add_rule(site.host, PAGE_RULE)
    product.run("sites", "set", site.host, "--time-zone", "Asia/Shanghai")
    found = crawl(product, *map(site.url, site.pages))
    assert [found[str(number)]["title"] for number in range(1, 5)] == [title(n) for n in range(1, 5)]
    assert [found[name]["links"][0]["title"] for name in ("korean.rss", "chinese.rss")] == [
        "새 소식",
        "最新消息",
    ]
    dates = product.sql("SELECT modified_at FROM seen_urls WHERE modified_at IS NOT NULL ORDER BY 1")
    assert [row[0].isoformat() for row in dates] == ["2026-03-05T06:07:00+00:00", "2026-03-05T07:07:00+00:00"]


def test_relative_dates_count_from_the_fetch_and_a_304_keeps_the_record(product, site):
    def conditional(request):
        if request.headers.get("if-none-match") == '"v1"':
            return Reply(status=304)
        return Reply(article(1, date="3시간 전"), headers={"ETag": '"v1"'})

    site.pages = {
        "/1": conditional,
        "/2": article(2, date="2 hours ago"),
        "/3": article(3, date="01.02 09:30"),
    }
    product.add_rule(site.host, PAGE_RULE)
    first = crawl(product, *map(site.url, site.pages))
    ages = {
        name: datetime.fromisoformat(line["fetched_at"]) - datetime.fromisoformat(line["published_at"])
        for name, line in first.items()
    }
    assert [round(ages[name] / timedelta(hours=1)) for name in "12"] == [3, 2]
    assert first["3"]["published_at"].endswith("-01-02T09:30:00+09:00") and ages["3"] < timedelta(days=366)

    assert crawl(product, site.url("/1")) == {"1": first["1"]}
    assert site.hits("/1")[1].headers["if-none-match"] == '"v1"'
    assert product.value("SELECT count(*) FROM outbox") == 3


async def test_a_missing_host_is_tried_once_and_a_failing_resolver_again(product):
    async with dns_server({"flaky.test": SERVFAIL}) as dns, wire_server() as renderer:
        settings = {"DNS_SERVERS": dns.address, "RENDERER_URL": renderer.url(), "RETRY_LIMIT": "2"}
        product.run("submit", "http://missing.test/1", "http://flaky.test/1")
        worker = await asyncio.to_thread(product.daemon, **settings)
        await asyncio.to_thread(product.wait_for_count, "failures", 2)
    failures = product.sql("SELECT code, attempts, message FROM failures ORDER BY code")
    assert [tuple(row)[:2] for row in failures] == [("INVALID_URL", 1), ("RESOLVER_UNAVAILABLE", 2)]
    assert "missing.test" in failures[0]["message"] and renderer.seen == []
    assert [line["level"] for line in json_lines(worker.log) if line.get("code") == "INVALID_URL"] == ["info"]


def test_private_addresses_are_refused_by_default_and_after_a_redirect(product, site):
    [line] = product.run("crawl", site.url("/news/1"), ALLOW_NETWORKS="", expect=1).lines
    assert (line["error"]["code"], site.requests) == ("BLOCKED_HOST", [])

    with socket.create_server(("127.0.0.2", 0)) as inside:
        inside.setblocking(False)
        target = f"http://0x7f.2:{inside.getsockname()[1]}/"
        site.pages["/out"] = Reply(status=302, headers={"Location": target})
        [line] = product.run("crawl", site.url("/out"), ALLOW_NETWORKS="127.0.0.1/32", expect=1).lines
        assert line["error"]["code"] == "BLOCKED_HOST"
        with pytest.raises(BlockingIOError):
            inside.accept()
