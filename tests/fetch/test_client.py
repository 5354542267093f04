import asyncio
import socket
from contextlib import asynccontextmanager, nullcontext

import pytest

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.sites import SiteSettings
from issuetracker.domain.urls import host_of
from tests.support.fetching import USER_AGENT, failure, turn_with
from tests.support.wire_server import Last, never, redirect, reply


async def test_every_hop_takes_a_turn_and_fails_inside_it(fetcher, site):
    turns = []

    @asynccontextmanager
    async def turn(url):
        try:
            yield SiteSettings()
            turns.append((url, None))
        except CrawlError as error:
            turns.append((url, error.code))
            raise

    start, busy = site.serve(redirect("/busy")), site.serve(reply(status=429), "/busy")
    await failure(fetcher.fetch(start, turn))
    assert turns == [(start, None), (busy, Code.RATE_LIMITED)]


@pytest.mark.parametrize("raised", [TimeoutError(), OSError(), CrawlError(Code.ROBOTS_DISALLOWED, "no")])
async def test_what_a_turn_raises_passes_through(fetcher, site, raised):
    def turn(_url):
        raise raised

    with pytest.raises(type(raised)) as caught:
        await fetcher.fetch(site.url(), turn)
    assert caught.value is raised
    assert site.connections == 0


async def test_waiting_for_a_turn_does_not_count_against_the_timeout(hasty, site):
    @asynccontextmanager
    async def slow_turn(_url):
        await asyncio.sleep(0.6)
        yield SiteSettings()

    site.serve(reply("end"), "/end")
    assert (await hasty.fetch(site.serve(redirect("/end")), slow_turn)).body == b"end"


async def slow_loop(_):
    await asyncio.sleep(0.3)
    return redirect("/")


@pytest.mark.parametrize("route", [never, reply("half", content_length=100), slow_loop])
async def test_one_deadline_covers_headers_body_and_redirects(hasty, site, route):
    error = await failure(hasty.fetch(site.serve(route), turn_with()))
    assert error.code is Code.UPSTREAM_ERROR
    assert "timed out" in error.message


async def test_a_sites_headers_and_cookies_go_to_that_site_only(fetcher, site):
    own = SiteSettings(headers={"X-Key": "k", "user-agent": "special/1"}, cookies={"a": "1", "b": "x/y="})
    site.serve(redirect(site.url("/end", "other.test")))
    site.serve(reply("end"), "/end")
    await fetcher.fetch(
        site.url(host="news.test"),
        lambda url: nullcontext(own if host_of(url) == "news.test" else SiteSettings()),
    )
    sent = [[seen.headers.get(name) for name in ("x-key", "cookie", "user-agent")] for seen in site.seen]
    assert sent == [["k", "a=1; b=x/y=", "special/1"], [None, None, USER_AGENT]]


async def test_a_site_header_cannot_smuggle_another(fetch, site):
    error = await failure(fetch(site.url(), headers={"X-Key": "secret\r\nHost: other.test"}))
    assert "site settings" in error.message
    assert "secret" not in error.message
    assert site.seen == []


async def test_one_connection_serves_pages_redirects_and_errors(fetch, site):
    site.serve(reply("end"), "/end")
    await fetch(site.serve(redirect("/end")))
    await failure(fetch(site.serve(reply("gone", 404), "/gone")))
    await fetch(site.url("/end"))
    assert site.connections == 1


async def test_a_request_that_the_server_drops_is_not_repeated(fetch, site):
    assert (await failure(fetch(site.serve(Last())))).code is Code.UPSTREAM_ERROR
    assert len(site.seen) == 1


async def test_a_connection_that_expired_while_idle_costs_no_failure(fetch, site):
    answers = iter([reply("one"), Last(), reply("two")])
    url = site.serve(lambda _: next(answers))
    assert [(await fetch(url)).body for _ in range(2)] == [b"one", b"two"]


async def test_a_closed_port_is_transient(fetch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        error = await failure(fetch(f"http://127.0.0.1:{unused.getsockname()[1]}/"))
    assert error.code is Code.UPSTREAM_ERROR
    assert "cannot connect" in error.message
