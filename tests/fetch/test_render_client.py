import json

import pytest

from issuetracker.domain.failures import Code
from issuetracker.domain.pages import Hop
from issuetracker.domain.sites import SiteSettings
from issuetracker.fetch.render_client import MAX_REPLY_BYTES, MAX_REPLY_HOPS, RenderClient
from tests.support.dns_server import SERVFAIL
from tests.support.fetching import USER_AGENT, failure
from tests.support.wire_server import Last, never, redirect, reply

LINK = "http://news.test/share"


@pytest.fixture
def render(fetcher, inside):
    """The scripted renderer stands on an address that the guard would refuse as a page's."""

    async def render(answer, url=LINK, timeout=30, **settings):
        inside.serve(reply(json.dumps(answer)) if isinstance(answer, dict | list) else answer, "/render")
        async with RenderClient(inside.url(host="127.0.0.2"), "token", fetcher.guard, timeout) as client:
            return await client.render(url, SiteSettings(**settings), USER_AGENT)

    return render


async def test_hops_come_back_in_order(render, inside):
    first = {"url": LINK, "status": 302, "headers": {"Server": "a", "Set-Cookie": "id=1"}, "body": None}
    last = {"url": "http://other.test/1", "status": 200, "body": "<p>", "dom": "<p>끝\ud83d"}
    assert await render({"hops": [first, last]}, headers={"X-Key": "k"}, cookies={"a": "1"}) == [
        Hop(LINK, 302, {"server": "a"}),
        Hop("http://other.test/1", 200, {}, "<p>", "<p>끝\ufffd"),
    ]
    request = inside.seen[0]
    assert request.headers["authorization"] == "Bearer token"
    sent = {"url": LINK, "user_agent": USER_AGENT, "headers": {"X-Key": "k"}, "cookies": {"a": "1"}}
    assert json.loads(request.body) == sent


async def test_the_older_reply_is_one_hop(render):
    older = {"html": "<p>", "final_url": "http://other.test/1", "status": 404}
    assert await render(older) == [Hop("http://other.test/1", 404, dom="<p>")]
    assert await render({"html": "<p>"}) == [Hop(LINK, 200, dom="<p>")]


@pytest.mark.parametrize(
    "url",
    [
        "http://127.0.0.2/",
        "http://0x7f000002/",
        "http://127.0.0.2/" + "한" * 9000,
        "http://unknown.test/",
        "file:///a",
    ],
    ids=lambda url: url[:20],
)
async def test_one_refused_hop_rejects_the_whole_render(render, url):
    hops = [{"url": LINK}, {"url": url}, {"url": LINK, "dom": "<p>"}]
    assert (await failure(render({"hops": hops}))).code is Code.BLOCKED_HOST
    assert (await failure(render({"html": "<p>", "final_url": url}))).code is Code.BLOCKED_HOST


async def test_a_hop_that_cannot_be_checked_now_is_retried(render, dns):
    dns.records["other.test"] = SERVFAIL
    assert (
        await failure(render({"hops": [{"url": "http://other.test/"}]}))
    ).code is Code.RESOLVER_UNAVAILABLE


@pytest.mark.parametrize("url", [None, 7, "", "not a url", "http://[bad", "about:blank"])
async def test_a_malformed_hop_url_falls_back_to_the_link(render, url):
    assert await render({"hops": [{"url": url, "dom": "<p>"}]}) == [Hop(LINK, 200, dom="<p>")]


async def test_a_refused_link_is_not_sent_to_the_renderer(render, inside):
    assert (await failure(render({}, "http://127.0.0.2/"))).code is Code.BLOCKED_HOST
    assert inside.seen == []


BROKEN = {
    "no hops": {"hops": []},
    "not an object": [],
    "hops of text": {"hops": ["a"]},
    "wrong type": {"hops": [{"url": LINK, "dom": 5}]},
    "wrong status": {"hops": [{"url": LINK, "status": 10**12}]},
    "too many hops": {"hops": [{"url": LINK}] * (MAX_REPLY_HOPS + 1)},
    "not json": reply("<html>"),
    "deep json": reply("[" * 100_000),
    "cut short": Last(reply('{"hops"', content_length=100)),
    "dropped": Last(),
    "error": reply('{"code": [], "message": "down"}', 500),
    "no token": reply(status=401),
    "redirect": redirect("/elsewhere"),
    "oversized": lambda _: reply(b'{"html": "%s"}' % (b"a" * MAX_REPLY_BYTES)),
}


@pytest.mark.parametrize("answer", BROKEN.values(), ids=BROKEN)
async def test_a_broken_reply_is_transient(render, answer):
    assert (await failure(render(answer))).code is Code.HEADLESS_UPSTREAM


async def test_a_silent_renderer_is_transient(render):
    assert (await failure(render(never, timeout=0.2))).code is Code.HEADLESS_UPSTREAM


async def test_the_renderers_own_refusal_keeps_its_code(render):
    refusal = reply('{"code": "BLOCKED_HOST", "message": "not public"}', 422)
    assert (await failure(render(refusal))).code is Code.BLOCKED_HOST
