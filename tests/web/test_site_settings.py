"""A site's settings, from the console and the API to the requests that the site gets."""

import asyncio
import base64

import pytest
from playwright.async_api import expect

from issuetracker.domain.sites import SiteSettings
from issuetracker.operations.sites import change_site, without_secrets
from issuetracker.worker.crawl.sites import Sites
from tests.support.dns_server import dns_server
from tests.support.http_client import Client
from tests.support.news_site import Reply, Site
from tests.support.product import wait_for

HOST = "www.s.example"


@pytest.fixture
async def client(product, site):
    """Of a daemon that finds the site under a name, which a wildcard can cover."""
    async with dns_server({HOST: [site.host]}) as dns:
        yield Client(product.daemon(DNS_SERVERS=dns.address).url)


async def test_secrets_are_set_in_the_browser_reach_the_site_and_are_never_shown(client, site, tab):
    client.ask("PATCH", "/api/sites/*.s.example", {"cookies": {"wide": "hush1"}})
    url = site.url("/news/1").replace(site.host, HOST)

    async def sent(is_new, to=site):
        """The headers of the first request that shows the change."""

        def fetched():
            client.post("/extract", {"url": url})
            return to.requests and is_new(to.requests[-1].headers) and to.requests[-1].headers

        return await asyncio.to_thread(wait_for, fetched)

    async def save():
        async with tab.expect_navigation():
            await tab.get_by_role("button", name="Save settings").click()
        await expect(tab.get_by_role("status")).to_contain_text("Saved")
        assert "hush" not in await tab.content()

    await tab.goto(f"{client.url}/hosts/{HOST}")
    await tab.get_by_label("Delay between requests").fill("1ms")
    await tab.get_by_label("Add a header").fill("X-Key: hush: 2")
    await save()
    assert (await sent(lambda got: got.get("x-key") == "hush: 2"))["cookie"] == "wide=hush1"
    await expect(tab.locator("p", has_text="wide")).to_contain_text("inherited")

    shown = client.get(f"/api/sites/{HOST}").json["settings"]
    assert client.ask("PATCH", f"/api/sites/{HOST}", shown).status == 200
    await tab.get_by_label("Add cookies").fill("a=hush=3; b=hush4")
    await tab.get_by_label("What is not set here").select_option("no")
    await save()
    assert (await sent(lambda got: got["cookie"] == "a=hush=3; b=hush4"))["x-key"] == "hush: 2"
    await expect(tab.get_by_text("wide", exact=True)).to_have_count(0)

    with Site(pages={url: Reply(status=407)}) as proxy:
        await tab.get_by_label("Remove X-Key").check()
        await tab.get_by_label("Set a proxy").fill(proxy.url("").replace("//", "//me:hush5@"))
        await save()
        through = await sent(bool, proxy)
    assert through["proxy-authorization"] == f"Basic {base64.b64encode(b'me:hush5').decode()}"
    assert "x-key" not in through
    for path in ("/", f"/hosts/{HOST}", "/failures", "/failures/waiting", "/api/sites", "/api/failures"):
        assert "hush" not in client.get(path).text, path
    await tab.get_by_label("Remove http://***@").check()
    await save()
    assert "proxy" not in client.get(f"/api/sites/{HOST}").json["in_effect"]

    for wrong in (
        {"cookies": "hush"},
        {"header": "Bearer hush"},
        {"header": "a hush: 1"},
        {"proxy": "me:hush@x"},
    ):
        refused = client.submit(f"/hosts/{HOST}/settings", wrong)
        assert refused.status == 422 and "hush" not in refused.text, wrong


async def test_a_row_follows_its_wildcards_later_changes_only_if_it_inherits(db):
    await change_site(db, "*.example", {"delay": 9, "headers": {"x-key": "far", "From": "far"}})
    await change_site(db, "*.s.example", {"headers": {"X-Key": "near"}}, inherit=True)
    await change_site(db, "new.s.example", {"delay": 1}, inherit=True)
    await change_site(db, "old.s.example", {"delay": 2})
    await change_site(db, "*.s.example", {"cookies": {"login": "renewed"}})
    sites, wide = Sites(db, SiteSettings()), ({"X-Key": "near", "From": "far"}, {"login": "renewed"})
    assert await sites.of("new.s.example") == SiteSettings(1, *wide)
    assert await sites.of("other.s.example") == SiteSettings(9, *wide)
    assert await sites.of("old.s.example") == SiteSettings(2)


def test_the_command_says_when_a_row_replaces_its_wildcards(product):
    product.run("sites", "set", "*.s.example", "--cookie", "a=1")
    assert "Add --inherit" in product.run("sites", "set", "www.s.example", "--delay", "2s").stderr
    done = product.run("sites", "set", "www.s.example", "--inherit")
    assert done.json == {"delay": "2s", "inherit": True} and "--inherit" not in done.stderr


def test_a_password_after_a_proxys_port_is_hidden():
    assert "secret" not in without_secrets({"proxy": "http://gate.example:8000:user:secret"})["proxy"]
