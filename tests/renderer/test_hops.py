import asyncio
import gzip

import pytest

from issuetracker.domain.failures import Code
from issuetracker.renderer.traffic import MAX_DOCUMENT_BYTES
from issuetracker.renderer.visit import MAX_HOPS
from tests.support import shop_site as shop
from tests.support.fetching import USER_AGENT, failure
from tests.support.wire_server import Last, redirect, reply

pytestmark = pytest.mark.asyncio(loop_scope="module")

MARK = "document.body.append('by ' + 'script')"  # Its result is in the DOM, and never in the body.


def script(source):
    return reply(f"<!doctype html><body><p>page</p><script>{source}</script>")


async def test_a_share_link_leads_through_two_script_redirects_to_the_hydrated_product(renderer):
    async with shop.shop_site() as site:
        share, bridge, product = await renderer.render(site.url(shop.SHARE_PATH, "shop.test"))
    paths = (shop.SHARE_PATH, shop.BRIDGE_PATH, shop.PRODUCT_PATH)
    assert [hop.url for hop in (share, bridge, product)] == [site.url(path, "shop.test") for path in paths]
    assert 2500 < len(share.body) < 3500
    assert "이동 중" in share.dom
    assert "이동 중" not in share.body
    assert shop.NAME not in product.body
    assert f"<h1>{shop.NAME}</h1>" in product.dom
    assert f'<img src="{site.url(shop.IMAGE_PATH, "shop.test")}"' in product.dom
    assert {seen.headers["user-agent"] for seen in site.seen} == {USER_AGENT}
    assert set(renderer.dns.asked) <= {"shop.test", "other.test", "gone.test"}  # No background traffic.


async def test_http_redirects_refreshes_and_forms_are_hops_too(renderer, site):
    site.serve(redirect("/header", 301, set_cookie="id=1"))
    site.serve(reply("<p>header", refresh="1; url=/meta"), "/header")
    site.serve(reply(f'<meta http-equiv=refresh content="1; {site.url("/form", "other.test")}">'), "/meta")
    site.serve(
        reply("<form method=post action=/end></form><script>document.forms[0].submit()</script>"), "/form"
    )
    site.serve(reply("<p>end", server="shop", set_cookie="id=2"), "/end")
    hops = await renderer.render(site.url())
    assert [hop.url.rpartition("/")[2] for hop in hops] == ["", "header", "meta", "form", "end"]
    assert [(hop.status, bool(hop.dom)) for hop in hops] == [(301, False), *[(200, True)] * 4]
    assert hops[-1].headers == {"content-type": "text/html", "server": "shop"}


async def test_the_dom_is_kept_when_a_script_leaves_for_another_site(renderer, site):
    end = site.url("/end", "other.test")
    site.serve(reply("<p>end"), "/end")
    first, last = await renderer.render(site.serve(script(f"{MARK}; location.href = '{end}'")))
    assert "by script" in first.dom
    assert (last.url, last.dom) == (end, "<html><head></head><body><p>end</p></body></html>")


async def test_a_challenge_that_reloads_into_the_page_is_two_hops(renderer, site):
    challenge = reply("<title>Wait</title><script>location.reload()</script>", 490, set_cookie="pass=1")
    hops = await renderer.render(
        site.serve(lambda seen: reply("<p>in") if "cookie" in seen.headers else challenge)
    )
    assert [(hop.status, "Wait" in hop.dom) for hop in hops] == [(490, True), (200, False)]


@pytest.mark.parametrize(
    ("response", "status", "dom"),
    [
        (reply("<p>no", 403), 403, True),
        (reply(status=404), 404, False),
        (reply(status=204), 204, False),
        (reply("<p>who?", 401, www_authenticate='Basic realm="x"'), 401, True),
    ],
    ids=["403", "empty 404", "204", "401"],
)
async def test_an_error_status_is_reported_without_the_browsers_own_page(
    renderer, site, response, status, dom
):
    (hop,) = await renderer.render(site.serve(response))
    assert (hop.status, bool(hop.dom)) == (status, dom)


@pytest.mark.parametrize("encoding", ["cp949", "utf-8"])
async def test_a_large_compressed_korean_page_arrives_whole(renderer, site, encoding):
    html = f"<meta charset={encoding.replace('cp949', 'euc-kr')}><p hidden>{'가나다 ' * 150_000}</p>끝"
    (hop,) = await renderer.render(
        site.serve(reply(gzip.compress(html.encode(encoding)), content_encoding="gzip"))
    )
    assert hop.body == html
    assert hop.dom.endswith("가나다 </p>끝</body></html>")


async def slow_data(_):
    await asyncio.sleep(1.2)
    return reply("{}")


@pytest.mark.parametrize(
    "source",
    [
        f"setTimeout(() => {MARK}, 1500)",
        f"fetch('/data').then(() => {MARK})",
        f"let n = 0, id = setInterval(() => {{ if (++n == 2) {{ clearInterval(id); {MARK} }} }}, 800)",
        "onload = () => { document.open(); document.write('by ' + 'script'); document.close() }",
        f"alert('hi'); confirm('ok?'); window.open('/popup'); {MARK}",
    ],
    ids=["timer", "request", "countdown", "rewritten", "dialogs"],
)
async def test_late_content_is_waited_for(renderer, site, source):
    site.serve(slow_data, "/data")
    (hop,) = await renderer.render(site.serve(script(source)))
    assert "by script" in hop.dom


async def test_a_page_that_never_rests_is_read_all_the_same(renderer, site):
    (hop,) = await renderer.render(
        site.serve(script("setInterval(() => document.body.append('tick '.repeat(99)), 20)"))
    )
    assert "tick tick" in hop.dom


async def test_a_single_page_site_gives_the_address_it_pushed(renderer, site):
    (hop,) = await renderer.render(site.serve(script("history.pushState(null, '', '/item/7')")))
    assert hop.url == site.url("/item/7")


async def test_frames_are_no_hops_and_media_is_not_fetched(renderer, site):
    site.serve(reply("<img src=/b.png>"), "/frame")
    page = f"""<style>@font-face {{font-family: f; src: url(/f.woff)}} body {{font-family: f}}</style>text
        <img src=/a.png><video src=/v.mp4 autoplay></video>
        <iframe src="{site.url("/frame", "other.test")}">"""
    assert len(await renderer.render(site.serve(reply(page)))) == 1
    assert set(site.targets) - {"/favicon.ico"} == {"/", "/frame"}


@pytest.mark.parametrize("target", ["shopapp://open", "http://gone.test/", "/app.apk", "about:blank"])
async def test_a_page_that_leaves_for_an_app_a_file_or_a_dead_host_is_still_reported(renderer, site, target):
    site.serve(reply("PK", content_type="application/vnd.android.package-archive"), "/app.apk")
    (hop,) = await renderer.render(site.serve(script(f"{MARK}; location.href = '{target}'")))
    assert "by script" in hop.dom


@pytest.mark.parametrize("loop", [redirect("/"), script("location.reload()")], ids=["http", "script"])
async def test_a_loop_ends_at_the_limit(renderer, site, loop):
    assert len(await renderer.render(site.serve(loop))) == MAX_HOPS


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (reply("%PDF", content_type="application/pdf"), Code.UNSUPPORTED_CONTENT),
        (reply(gzip.compress(b" " * (MAX_DOCUMENT_BYTES + 1)), content_encoding="gzip"), Code.TOO_LARGE),
        (script(f"document.body.dataset.x = 'a'.repeat({MAX_DOCUMENT_BYTES})"), Code.TOO_LARGE),
        (Last(), Code.HEADLESS_UPSTREAM),
        (Last(reply("<p>half", content_length=500)), Code.HEADLESS_UPSTREAM),
    ],
    ids=["file", "bomb", "huge dom", "dropped", "cut short"],
)
async def test_what_cannot_be_rendered_has_its_code(renderer, site, response, code):
    error = await failure(renderer.render(site.serve(response)))
    assert error.code is code
    assert "took longer" not in error.message
