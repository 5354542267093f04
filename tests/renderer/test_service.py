import asyncio
import ssl

import aiohttp
import pytest
import pytest_asyncio
import trustme

from issuetracker.domain.failures import Code
from issuetracker.renderer import service
from issuetracker.renderer.service import RendererConfig, StartupError, serve
from tests.support.fetching import failure
from tests.support.rendering import loopback_renderer
from tests.support.wire_server import reply, wire_server

pytestmark = pytest.mark.asyncio(loop_scope="module")

TOKEN = {"Authorization": "Bearer sesame"}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def renderer():
    async with loopback_renderer(token="sesame", concurrency=1) as renderer:
        yield renderer


async def post(renderer, headers=TOKEN, **body):
    async with aiohttp.request("POST", f"{renderer.url}/render", headers=headers, **body) as response:
        return response.status, await response.json()


async def test_a_bare_url_gets_the_documented_reply(renderer, site):
    url = site.serve(reply("<p>ok"))
    dom = "<html><head></head><body><p>ok</p></body></html>"
    hop = {"url": url, "status": 200, "headers": {"content-type": "text/html"}, "body": "<p>ok", "dom": dom}
    assert await post(renderer, json={"url": url}) == (200, {"hops": [hop]})


async def test_health_needs_no_token(renderer):
    async with aiohttp.request("GET", f"{renderer.url}/healthz") as response:
        assert response.status == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 401), ({"Authorization": "Bearer 틀림"}, 401), ({**TOKEN, "Origin": "http://shop.test"}, 403)],
)
async def test_strangers_and_web_pages_are_turned_away(renderer, site, headers, status):
    assert (await post(renderer, headers, json={"url": site.url()}))[0] == status
    assert site.connections == 0


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("{", "INVALID_MESSAGE"),
        ('{"url": 5}', "INVALID_MESSAGE"),
        ('{"url": "http://shop.test/", "headers": {"A": "1\\r\\nB: 2"}}', "INVALID_MESSAGE"),
        ('{"url": "http://shop.test/", "cookies": []}', "INVALID_MESSAGE"),
        ('{"url": "http://shop.test/", "user_agent": 1}', "INVALID_MESSAGE"),
        ('{"url": "file:///notes.txt"}', "INVALID_URL"),
        ('{"url": "http://gone.test/"}', "INVALID_URL"),
        ('{"url": "http://127.0.0.2/"}', "BLOCKED_HOST"),
    ],
)
async def test_a_bad_request_gets_its_code(renderer, body, code):
    status, answer = await post(renderer, data=body)
    assert (status, answer["code"]) == (422, code)


async def test_an_untrusted_certificate_is_not_rendered(renderer):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("shop.test").configure_cert(context)
    async with wire_server(tls=context) as site:
        error = await failure(renderer.render(site.url("/", "shop.test", "https")))
    assert "ERR_CERT_AUTHORITY_INVALID" in error.message
    assert site.seen == []


async def test_renders_past_the_limit_queue_and_then_are_refused(renderer, site, monkeypatch):
    monkeypatch.setattr(service, "MAX_QUEUED", 1)
    arrived, release = asyncio.Event(), asyncio.Event()

    async def held(_):
        arrived.set()
        await release.wait()
        return reply("<p>ok")

    url = site.serve(held)
    first = asyncio.create_task(renderer.render(url))
    await arrived.wait()
    others = [asyncio.create_task(renderer.render(url)) for _ in range(2)]
    (refused,), (queued,) = await asyncio.wait(others, return_when=asyncio.FIRST_COMPLETED)
    error = await failure(refused)
    assert (error.code, error.retry_after, site.targets) == (Code.HEADLESS_UPSTREAM, 10, ["/"])
    release.set()
    assert [hops[0].body for hops in await asyncio.gather(first, queued)] == ["<p>ok"] * 2


async def test_a_wider_bind_needs_a_token():
    with pytest.raises(StartupError, match="RENDERER_TOKEN"):
        await serve(RendererConfig(host="0.0.0.0"), asyncio.Event())


async def test_a_missing_browser_says_how_to_get_one(tmp_path):
    with pytest.raises(StartupError, match="CHROMIUM_PATH"):
        await serve(RendererConfig(chromium_path=tmp_path / "absent"), asyncio.Event())
