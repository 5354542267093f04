"""Mending a rule that is in use: the editor, the records that it leaves behind, and its versions."""

from dataclasses import replace

import pytest
from playwright.async_api import expect

from issuetracker.domain.rules import Rule
from issuetracker.operations import review
from issuetracker.operations.errors import OperationError
from issuetracker.operations.rule_files import Draft
from issuetracker.store.rules import rules
from tests.support.http_client import Client
from tests.support.news_site import PAGE_RULE, article, body_text, raw_articles

HOST = "one.example"
SIGN_OFF = "오늘도 읽어 주셔서 고맙습니다"
RULE = Rule(HOST, "page", PAGE_RULE)


def signed(number):
    return article(number, more=SIGN_OFF if number else "", head='<meta name="author" content="김바다">')


def add(client, **columns):
    return client.post("/api/rules", {"host_pattern": HOST, "selectors": PAGE_RULE, **columns}).json["id"]


def read(client, numbers):
    assert {client.post("/extract", page).status for page in raw_articles(HOST, numbers, signed)} == {200}


async def test_a_line_is_left_out_the_records_are_read_again_and_the_change_is_taken_back(
    product, client, tab
):
    first = add(client)
    read(client, range(3))
    preview = tab.frame_locator("iframe")

    await tab.goto(f"{client.url}/rules/{first}")
    author = tab.locator(".field[data-field=author]")
    await expect(author.locator(".line")).to_have_text([product.records()[0]["author"]] * 3)
    await expect(author).to_contain_text("from the page's metadata")
    await expect(tab.locator("[data-output=language] .line").first).to_have_text("ko")
    await expect(tab.locator("#empty-fields")).to_contain_text("category")

    await tab.get_by_role("link", name="Edit").click()
    await tab.get_by_role("button", name="Leave out of main_content").click()
    await preview.get_by_text(SIGN_OFF).click()
    await expect(tab.get_by_label("main_content lines to leave out")).to_have_value(f"^{SIGN_OFF}$")
    await expect(tab.get_by_label("main_content exclusions")).to_have_value(".ad")
    await expect(tab.locator(".losses li > div")).to_have_text([SIGN_OFF, SIGN_OFF, "nothing"])
    await expect(preview.locator("[data-excluded]")).to_have_text(["구독 신청은 지금 바로", SIGN_OFF])
    await tab.get_by_role("button", name="Save and enable").click()

    await expect(tab.get_by_text("Another version gave 3 records")).to_be_visible()
    await expect(preview.locator("[data-excluded]")).to_have_count(2)
    second = tab.url
    await tab.get_by_role("button", name="Read them again").click()
    await expect(tab.get_by_role("status")).to_contain_text("Reading 3 records again")
    await expect(tab.get_by_text("Another version gave")).to_have_count(0)
    product.wait_for_count("records WHERE rule_version = 2", 3)
    assert [r["main_content"].split() for r in product.records()] == [body_text(n).split() for n in range(3)]
    assert product.value("SELECT count(*) FROM parked_pages") == 0

    await tab.goto(f"{client.url}/rules/{first}")
    await expect(tab.locator("h1 .badge")).to_have_text("replaced")
    await tab.goto(second)
    await tab.get_by_role("button", name="Go back to version 1").click()
    await expect(tab.locator("h1 .badge")).to_have_text("enabled")
    await tab.get_by_role("button", name="Read them again").click()
    product.wait_for_count("records WHERE rule_version = 1", 3)
    assert SIGN_OFF in product.records()[1]["main_content"]


def test_a_narrower_version_takes_over_only_its_own_records_and_disabling_it_names_its_successor(product):
    client = Client(product.daemon(PARKED_HOST_LIMIT="1").url)
    first = add(client)
    read(client, range(3))
    form = {"host": HOST, "base": first, "title.css": "h1", "main_content.css": "#story", "enable": "yes"}
    saved = client.submit("/editor/save", form | {"path_pattern": "/news/[12]"}).headers["Location"]
    assert client.get(f"/api{saved}").json["version"] == 2
    screen = client.get(saved).text
    assert "<b>2 records</b>" in screen and "Disable, and use version 1" in screen

    client.submit(f"{saved}/reparse")  # Only as many wait as the host may have parked.
    product.wait_for_count("records WHERE rule_version = 2", 1)
    assert "<b>1 record</b>" in client.get(saved).text
    client.submit(f"{saved}/reparse")
    product.wait_for_count("records WHERE rule_version = 2", 2)
    assert [record["rule_version"] for record in product.records()] == [1, 2, 2]
    assert "Another version gave" not in client.get(f"/rules/{first}").text

    disabled = client.submit(f"{saved}/disable")
    assert disabled.headers["Location"] == f"/rules/{first}"
    assert "now%20reads%20its%20pages" in disabled.headers["Set-Cookie"]
    assert "so it reads nothing" in client.submit(f"{saved}/reparse").text

    redesigned = client.get(
        f"/rules/{add(client, selectors={'title': 'h2.tit', 'main_content': '.txt'})}"
    ).text
    assert "fails on the 3 stored pages" in redesigned and "/reparse" not in redesigned


async def test_going_back_passes_over_a_disabled_version_and_keeps_to_the_target_that_was_shown(db):
    first, broken, third = [await rules.insert(db, replace(RULE, version=n)) for n in (1, 2, 3)]
    await review.disable(db, broken.id, "me")
    with pytest.raises(OperationError, match="leads to version 1"):
        await review.roll_back(db, third.id, "me", broken.id)
    assert [rule.id for rule in await review.roll_back(db, third.id, "me")] == [third.id, first.id]

    await review.disable(db, first.id, "me")
    await review.enable(db, third.id, "me")
    with pytest.raises(OperationError, match="Version 2 was disabled"):
        await review.roll_back(db, third.id, "me", broken.id)
    assert [rule.state for rule in await rules.list_rules(db)] == ["disabled", "disabled", "enabled"]


async def test_enabling_a_version_takes_the_proposals_below_it_out_of_the_queue(db):
    proposal = replace(RULE, enabled=False)
    await rules.insert(db, replace(proposal, path_pattern="/video"))
    _, second, _ = [await rules.insert(db, replace(proposal, version=n)) for n in (1, 2, 3)]
    await review.enable(db, second.id, "me")
    stored = await rules.list_rules(db)
    assert [rule.state for rule in stored] == ["pending", "rejected", "enabled", "pending"]
    assert stored[1].description == "Outdated by version 2"

    await review.add(db, [Draft(replace(RULE, version=4), has_version=True)], "me")
    assert [rule.state for rule in await rules.list_rules(db)][3:] == ["rejected", "enabled"]
    assert await db.fetchval("SELECT withdrawn_at FROM generations") is None
