import asyncio

import pytest

from issuetracker.domain.failures import Code
from issuetracker.renderer import settling
from tests.support.fetching import failure
from tests.support.wire_server import redirect, reply

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.mark.parametrize("host", ["127.0.0.2", "inside.test", "[::ffff:127.0.0.2]"])
@pytest.mark.parametrize(
    "lead_to",
    [redirect, lambda url: reply(f"<script>location.href = '{url}'</script>")],
    ids=["http", "script"],
)
async def test_a_navigation_to_a_refused_address_is_blocked(renderer, site, inside, host, lead_to):
    target = inside.url(host=host)
    assert (await failure(renderer.render(target))).code is Code.BLOCKED_HOST
    assert (await failure(renderer.render(site.serve(lead_to(target))))).code is Code.BLOCKED_HOST
    assert inside.connections == 0


async def test_nothing_that_a_page_loads_reaches_a_refused_address(renderer, site, inside, monkeypatch):
    for limit in ("MAX_PATIENCE_SECONDS", "MAX_SETTLE_SECONDS"):  # The page says when it has tried all.
        monkeypatch.setattr(settling, limit, 60)

    class Listener(asyncio.DatagramProtocol):
        def datagram_received(self, data, _peer):
            datagrams.append(data)

    datagrams = []
    udp, _ = await asyncio.get_running_loop().create_datagram_endpoint(Listener, local_addr=("127.0.0.2", 0))
    target = inside.url(host="127.0.0.2")
    site.serve(redirect(target), "/bounce")
    site.serve(
        reply(f"fetch('{target}').catch(() => postMessage(1))", content_type="text/javascript"), "/w.js"
    )
    page = f"""<link rel=preconnect href={target}><link rel=stylesheet href={target}><body>
        <iframe src={target}></iframe><script src={target}></script><script>
        const call = new RTCPeerConnection({{iceServers: [
          {{urls: "stun:127.0.0.2:{udp.get_extra_info("sockname")[1]}"}},
          {{urls: "turn:127.0.0.2:{inside.port}?transport=tcp", username: "a", credential: "b"}}]}});
        call.createDataChannel("a");
        navigator.sendBeacon("{target}");
        const waiting = setInterval(() => 0, 100);
        Promise.allSettled([
          call.setLocalDescription(), fetch("{target}"), fetch("/bounce"),
          new Promise((done) => new WebSocket("{target.replace("http", "ws")}").onerror = done),
          new Promise((done) => new Worker("/w.js").onmessage = done),
        ]).then(() => {{ document.body.append("all " + "tried"); clearInterval(waiting) }});
        </script>"""
    try:
        (hop,) = await renderer.render(site.serve(reply(page)))
    finally:
        udp.close()
    assert "all tried" in hop.dom
    assert (inside.connections, datagrams) == (0, [])


async def test_a_sites_headers_cookies_and_password_go_to_that_site_only(renderer, site):
    other = site.url("", "other.test")
    site.serve(
        reply(
            f"<script src={other}/lib></script><script>fetch('/api').then(() => location = '/out')</script>"
        )
    )
    site.serve(redirect(f"{other}/end"), "/out")
    site.serve(reply("<p>end"), "/end")
    hops = await renderer.render(
        site.url(host="me:pw@shop.test"), headers={"X-Key": "k", "Cookie": "a=1"}, cookies={"b": "2"}
    )
    sent = {
        seen.target: [seen.headers.get(name) for name in ("x-key", "cookie", "authorization")]
        for seen in site.seen
        if seen.target != "/favicon.ico"
    }
    own, none = ["k", "a=1; b=2", "Basic bWU6cHc="], [None] * 3
    assert sent == {"/": own, "/api": own, "/out": own, "/lib": none, "/end": none}
    assert hops[0].url == site.url(host="shop.test")


async def test_each_render_starts_with_no_cookies_or_storage(renderer, site):
    page = "<body><script>document.title = 'visit ' + (localStorage.n = +(localStorage.n ?? 0) + 1)</script>"
    url = site.serve(reply(page, set_cookie="id=1; Max-Age=999"))
    for _ in range(2):
        assert "<title>visit 1</title>" in (await renderer.render(url))[0].dom
    assert ["cookie" in seen.headers for seen in site.seen if seen.target == "/"] == [False, False]
