"""Pages that need a browser, and products that need the model, through the real commands."""

import asyncio
import json

import pytest

from tests.support import shop_site
from tests.support.model_server import ModelServer
from tests.support.news_site import PAGE_RULE, Reply, Site, article, title
from tests.support.ports import free_port
from tests.support.product import wait_for
from tests.support.topics import wait_until_idle
from tests.support.wire_server import reply, wire_server

SHELL = '<title>갯마을신문</title><script src="/app.js"></script><div id="app"></div>'
UNMARKED_PRODUCT = """<title>공방</title><div>손으로 깎은 참나무 의자입니다. 다리는 셋이고, 기름으로 마감했습니다.
주문을 받은 뒤에 만들기 때문에 보름쯤 걸립니다. 나뭇결은 의자마다 다르고, 쓸수록 빛깔이 짙어집니다.
물이 묻으면 마른 천으로 닦아 주세요. 해마다 한 번 기름을 먹이면 오래 씁니다.
값은 129000, 배송비는 따로 받지 않습니다.</div>"""


async def test_a_share_link_gives_its_product_through_chromium_with_no_model_call(product):
    address = f"127.0.0.1:{free_port()}"
    renderer = product.start("renderer", RENDERER_ADDR=address, RENDERER_TOKEN="between-us")
    await asyncio.to_thread(wait_for, lambda: address in renderer.log, "the renderer")
    async with shop_site.shop_site() as shop:
        with ModelServer() as model:
            settings = model.environment() | {
                "RENDERER_URL": f"http://{address}",
                "RENDERER_TOKEN": "between-us",
            }
            done = await asyncio.to_thread(product.run, "crawl", shop.url(shop_site.SHARE_PATH), **settings)
    [record] = done.lines
    assert (record["name"], record["price"], record["currency"]) == (shop_site.NAME, "48900", "KRW")
    assert (record["image_url"], record["via"]) == (shop.url(shop_site.IMAGE_PATH), "structured")
    assert record["url"] == shop.url(shop_site.PRODUCT_PATH) and model.calls == []
    assert renderer.stop() == 0


@pytest.fixture
async def stand_in_renderer():
    """Speaks the older reply, and shows /news/N as that article."""

    def render(seen):
        url = json.loads(seen.body)["url"]
        page = {"html": article(int(url.rpartition("/")[2])), "final_url": url, "status": 200}
        return reply(json.dumps(page), content_type="application/json")

    async with wire_server() as server:
        server.serve(render, "/render")
        server.rendered = lambda: [json.loads(seen.body)["url"].rpartition("/")[2] for seen in server.seen]
        yield server


async def test_only_what_a_browser_could_cure_is_escalated(product, site, stand_in_renderer):
    site.pages = {
        "/robots.txt": "User-agent: *\nDisallow: /news/4",
        "/news/1": SHELL,
        "/news/2": Reply(status=403),
        "/news/3": Reply(status=404),
        "/news/5": Reply(status=429, headers={"Retry-After": "3600"}),
    }
    product.add_rule(site.host, PAGE_RULE)
    urls, settings = site.article_urls(range(1, 6)), {"RENDERER_URL": stand_in_renderer.url()}
    lines = (await asyncio.to_thread(product.run, "crawl", *urls, expect=1, **settings)).lines
    assert [line.get("title") or line["error"]["code"] for line in lines] == [
        *(title(1), title(2)),
        *("NOT_FOUND", "ROBOTS_DISALLOWED", "RATE_LIMITED"),
    ]
    assert stand_in_renderer.rendered() == ["1", "2"]


async def test_a_host_is_switched_to_the_browser_tried_without_it_later_and_can_be_pinned(
    product, stand_in_renderer
):
    def story(site):
        def submit(*numbers):
            product.run("submit", *site.article_urls(numbers))
            wait_until_idle(product)

        product.add_rule(site.host, PAGE_RULE)
        product.daemon(RENDERER_URL=stand_in_renderer.url())
        site.pages["/news/0"] = article(0).replace("story", "filled-in-by-a-script")
        submit(0)
        product.wait_for_count("parked_pages", 1)
        submit(1, 2, 3)
        product.wait_for_count("records", 4)
        submit(4)
        assert sorted(stand_in_renderer.rendered()) == list("01234") and not site.hits("/news/4")

        product.sql("UPDATE hosts SET plain_tried_at = now() - interval '2 hours'")
        site.pages.clear()
        wait_for(lambda: submit(5) or site.hits("/news/5"))
        assert product.value("SELECT render_streak FROM hosts") == 0

        product.run("sites", "set", site.host, "--render", "always")
        submit(6)
        assert "6" in stand_in_renderer.rendered() and not site.hits("/news/6")

        product.run("sites", "set", site.host, "--render", "never")
        site.pages["/news/7"] = SHELL
        submit(7)
        assert product.value("SELECT code FROM failures") == "EMPTY_SHELL"

    with Site(pages={f"/news/{number}": SHELL for number in range(5)}) as site:
        await asyncio.to_thread(story, site)


def test_the_model_reads_a_product_once_never_a_shell_and_is_not_believed_beyond_the_page(product):
    def script(call):
        invented = "invented" in call.user
        return json.dumps({"is_product": True, "name": "참나무 의자", "price": "5" if invented else "129000"})

    pages = [
        {"url": "https://shop.example/chair", "html": UNMARKED_PRODUCT},
        {"url": "https://shop.example/other", "html": UNMARKED_PRODUCT + "<p>invented</p>"},
        {"url": "https://shop.example/shell", "html": SHELL},
    ]
    with ModelServer(script) as model:
        product.daemon(SAMPLE_WAIT="1h", **model.environment())
        for _ in range(2):
            product.submit_pages(pages, "--type", "product")
            wait_until_idle(product)
            product.wait_for_count("parked_pages", 0)
    [record] = product.records()
    assert (record["via"], record["name"], record["price"]) == ("llm", "참나무 의자", "129000")
    assert [row[0] for row in product.sql("SELECT code FROM failures ORDER BY url")] == [
        "UNTRUSTWORTHY_VALUE",
        "EMPTY_SHELL",
    ]
    assert len(model.calls) == 2
