"""Teaching by clicks, in real Chromium."""

import json
import re

from playwright.async_api import expect

from issuetracker.domain.built_in_types import PAGE_TYPE
from issuetracker.web.console.example_form import slots_of
from tests.support.news_site import article, raw_articles
from tests.support.notice_site import (
    BOARD_SCHEMA,
    SCHEMA,
    all_values,
    board,
    raw_notices,
    shown,
    stored_values,
    values,
)
from tests.support.product import wait_for

HOST = "bid.example"


async def click_values(tab, *texts):
    for text in texts:
        await tab.frame_locator("iframe").get_by_text(text, exact=True).click()


async def shown_number(tab):
    return int((await tab.locator(".address a").get_attribute("href")).rpartition("/")[2])


async def test_a_host_that_needs_one_example_is_taught_by_clicking_one_pages_values(product, client, tab):
    client.post("/api/types", SCHEMA)
    for page in raw_notices(HOST, range(5), target_type="notice"):
        client.post("/extract", page)
    wait_for(lambda: "It needs one example" in client.get("/").text, "the overview")
    await tab.goto(f"{client.url}/hosts/{HOST}")
    await tab.get_by_role("link", name="Give an example").click()
    await expect(tab.locator("#hint")).to_contain_text("Click the subject")
    number = await shown_number(tab)

    await tab.get_by_label("subject", exact=True).fill("<b>어디에도 없는 공사</b>")
    await expect(tab.locator("#evidence")).to_contain_text("No rule yet")
    await tab.get_by_role("button", name="Propose this rule").click()
    await expect(tab.get_by_role("alert")).to_contain_text("subject")

    await click_values(tab, *shown(number).values())
    await expect(tab.get_by_label("closes", exact=True)).to_have_value(shown(number)["closes"])
    await expect(tab.locator("#evidence [data-field=closes] li")).to_have_count(5)
    await tab.get_by_role("link", name="2", exact=True).click()
    other = await shown_number(tab)
    await expect(tab.get_by_label("subject", exact=True)).to_have_value("")
    await expect(tab.frame_locator("iframe").locator("[data-field=budget]")).to_have_text(
        shown(other)["budget"]
    )
    await expect(tab.locator("#evidence [data-field=budget] .shown")).to_contain_text(
        str(values(other)["budget"])
    )
    await tab.set_viewport_size({"width": 390, "height": 800})
    await tab.get_by_role("link", name="1", exact=True).click()
    await expect(tab.frame_locator("iframe").locator("[data-field=budget]")).to_have_text(
        shown(number)["budget"]
    )
    assert await tab.evaluate("document.documentElement.scrollWidth") == 390
    assert (
        product.value("SELECT count(*) FROM examples")
        == product.value("SELECT count(*) FROM parsing_rules")
        == 0
    )

    await tab.get_by_role("button", name="Propose this rule").click()
    await tab.get_by_role("button", name="Enable and release 5 pages").click()
    wait_for(lambda: stored_values(product) == all_values(range(5)), "the records")

    await tab.goto(f"{client.url}/records/{product.records()[number]['id']}")
    await tab.get_by_role("link", name="Teach from this page").click()
    await expect(tab.get_by_label("buyer", exact=True)).to_have_value(shown(number)["buyer"])


async def test_two_rows_of_a_table_teach_the_rest(product, client, tab):
    client.post("/api/types", BOARD_SCHEMA)
    client.post("/extract", {"url": f"https://{HOST}/list", "html": board(range(6))})
    await tab.goto(f"{client.url}/teach?target_type=board&url=https://{HOST}/list")
    await expect(tab.locator("#hint")).to_contain_text("Click the subject of rows, row 1")
    await click_values(tab, *(shown(n)[name] for n in (0, 1) for name in ("subject", "subject", "budget")))
    await expect(tab.get_by_label("url of rows, row 2", exact=True)).to_have_value(f"https://{HOST}/bid/1")
    await expect(tab.frame_locator("iframe").locator("[data-field='rows.budget']")).to_have_count(6)
    await tab.get_by_role("button", name="Propose this rule").click()
    await tab.get_by_role("button", name=re.compile("^Enable")).click()
    [record] = wait_for(lambda: product.records("target_type = 'board'"), "the record")
    assert record["fields"]["rows"] == [
        {"subject": values(n)["subject"], "url": f"https://{HOST}/bid/{n}", "budget": values(n)["budget"]}
        for n in range(6)
    ]


def test_a_page_that_is_not_stored_and_a_stale_form_are_refused_in_words(product, client):
    client.post("/api/types", SCHEMA)
    assert "No page to show" in client.get(f"/teach?host={HOST}&target_type=notice").text
    assert "is not stored" in client.get(f"/teach?target_type=notice&url=https://{HOST}/bid/1").text
    client.post("/extract", raw_notices(HOST, [1], target_type="notice")[0])
    assert f"host={HOST}" in client.get("/teach?host=*.example&target_type=notice").headers["Location"]
    page_id = product.value("SELECT id FROM raw_pages")
    form = {"host": HOST, "target_type": "notice", "sample": page_id, "shown": page_id}
    for texts in (
        "[",
        "[]",
        json.dumps({page_id: ["x"]}),
        json.dumps({page_id: [1] * 4}),
        json.dumps({"x": [""] * 4}),
    ):
        answer = client.submit("/teach/trial", form | {"texts": texts})
        assert answer.status == 422 and "reload this screen" in answer.text


def test_an_articles_own_field_is_taught_too(product, client):
    for page in raw_articles(HOST, range(4), lambda n: article(n, after=f'<i class="k9">{n}번 창구</i>')):
        client.post("/extract", page)
    page_id = product.value("SELECT id FROM raw_pages WHERE url LIKE '%/2'")
    texts = ["2번 창구" if slot.field.name == "category" else "" for slot in slots_of(PAGE_TYPE)]
    form = {"host": HOST, "sample": page_id, "shown": page_id, "texts": json.dumps({page_id: texts})}
    assert "3번 창구" in client.submit("/teach/trial", form).json["html"]
    rule_id = client.submit("/teach/save", form).headers["Location"].rpartition("/")[2]
    client.post(f"/api/rules/{rule_id}/enable")
    product.wait_for_count("records", 4)
    assert [record["category"] for record in product.records()] == [f"{n}번 창구" for n in range(4)]
