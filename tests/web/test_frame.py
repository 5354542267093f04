"""What every screen has, in real Chromium: the tabs, and signing out."""

from playwright.async_api import expect

from tests.support.http_client import Client
from tests.support.news_site import PAGE_RULE


async def sign_in(tab):
    await tab.get_by_label("Token").fill("open sesame")
    await tab.get_by_role("button", name="Sign in").click()
    await expect(tab.get_by_role("button", name="Sign out")).to_be_visible()


async def test_signing_out_ends_that_session_alone_and_a_restart_does_not_bring_it_back(product, tab):
    worker = product.daemon(API_TOKEN="open sesame")
    other = Client(worker.url).submit("/login", {"token": "open sesame"}).headers["Set-Cookie"]
    await tab.goto(worker.url)
    await sign_in(tab)
    copied = await tab.context.cookies()
    await tab.get_by_role("button", name="Sign out").click()
    await expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()
    await tab.context.add_cookies(copied)
    assert (await tab.goto(worker.url)).status == 401

    worker.stop()
    url = product.daemon(API_TOKEN="open sesame").url
    assert (await tab.goto(url)).status == 401
    assert Client(url).get("/", {"Cookie": other.partition(";")[0]}).status == 200
    await sign_in(tab)


async def test_a_phone_shows_every_tab_and_no_screen_scrolls_sideways(product, tab, site):
    url = product.daemon(API_TOKEN="open sesame").url
    api = Client(url, {"Authorization": "Bearer open sesame"})
    api.post("/api/rules", {"host_pattern": site.host, "selectors": PAGE_RULE, "enabled": False})
    api.post("/api/sources", {"url": site.url("/gone/" + "far" * 40)})
    product.wait_for_count("failures", 1)
    await tab.set_viewport_size({"width": 390, "height": 800})
    await tab.goto(url)
    await sign_in(tab)
    for path in ("/", "/hosts", f"/hosts/{site.host}", "/records", "/failures", "/failures/waiting"):
        assert (await tab.goto(url + path)).status == 200
        controls = await tab.locator("header.top :is(nav a, button)").all()
        assert len(controls) == 7
        for control in controls:
            await expect(control).to_be_in_viewport(ratio=0.99)
        assert await tab.evaluate("document.documentElement.scrollWidth") == 390, path
