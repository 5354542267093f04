"""Review by how many pages wait, and many proposals at once."""

import json
import re

from playwright.async_api import expect

from issuetracker.learn.validate.evidence import Evidence, Origin
from tests.support.http_client import Client
from tests.support.news_site import PAGE_RULE

SOUND = Evidence("page")
BORROWED = Evidence("page", borrowed_from=Origin(900, "first.example"))
DOUBTED = Evidence("page", doubts=("the title is odd",))


def propose(product, host, pages, evidence=SOUND, selectors=PAGE_RULE):
    stored = f"'{json.dumps(evidence.to_json())}'" if evidence else "NULL"
    product.sql(
        f"""INSERT INTO parsing_rules (host_pattern, target_type, enabled, selectors, evidence)
            VALUES ('{host}', 'page', false, '{json.dumps(selectors)}', {stored})"""
    )
    park(product, host, range(pages))
    return product.value("SELECT max(id) FROM parsing_rules")


def park(product, host, numbers):
    product.sql(
        f"""INSERT INTO parked_pages (url_id, page_id, url, host, target_type, code, message, stamp, fetched_at)
            SELECT '{host}' || n, '{host}' || n, 'https://{host}/' || n, '{host}', 'page', 'NO_RULE', '', 0, now()
            FROM unnest(ARRAY{list(numbers)}::int[]) n"""
    )


def hosts_where(product, condition):
    return [
        row[0] for row in product.sql(f"SELECT host_pattern FROM parsing_rules WHERE {condition} ORDER BY id")
    ]


async def test_the_console_decides_those_that_were_shown_and_names_those_that_it_skips(product, tab):
    url = product.daemon("--stages", "fetch").url
    few = propose(product, "few.example", 1, BORROWED)
    most = propose(product, "most.example", 9, BORROWED)
    propose(product, "doubted.example", 5, DOUBTED)
    propose(product, "draft.example", 3, None)
    broken = propose(product, "broken.example", 2, BORROWED, PAGE_RULE | {"title": "h1["})

    api = Client(url)

    def listed(query):
        page = api.get(f"/api/rules?review=pending&{query}").json
        return [rule["parked_pages"] for rule in page["items"]], page["next"]

    pages, cursor = listed("limit=3")
    assert (pages, listed(f"cursor={cursor}")) == ([9, 5, 3], ([2, 1], None))
    assert listed("standing=passing")[0] == [9, 5, 2, 1]
    assert listed("standing=no_doubts&min_pages=2")[0] == [9, 2]
    assert api.get("/api/rules?review=pending&standing=good").status == 422
    assert f'href="/rules/{most}" data-key="j"' in api.get(f"/rules/{few}").text

    await tab.goto(f"{url}/review")
    await expect(tab.locator("td.number")).to_have_text(["9", "5", "3", "2", "1"])
    await tab.get_by_label("Tick the page rule for draft.example").check()
    await tab.get_by_role("button", name="Reject ticked").click()
    await tab.get_by_role("button", name="Reject 1 proposal").click()
    await expect(tab.locator(".notice")).to_have_text("Rejected 1 proposal.")

    await tab.get_by_role("link", name="from rule 900").first.click()
    await expect(tab.locator("td.number")).to_have_text(["9", "2", "1"])
    propose(product, "later.example", 20, BORROWED)
    await tab.get_by_role("button", name="Enable all 3 that match").click()
    await expect(tab.get_by_text("12 parked pages will be read again")).to_be_visible()
    product.sql(f"UPDATE parsing_rules SET description = 'edited' WHERE id = {few}")
    await tab.get_by_role("button", name="Enable 3 proposals").click()
    await expect(tab.get_by_role("heading", level=1)).to_have_text("Enabled 1 proposal. Skipped 2.")
    await expect(tab.locator("tbody tr")).to_contain_text(
        [re.compile(f"{broken}.*cannot work"), "changed after"]
    )
    assert hosts_where(product, "enabled") == ["most.example"]
    assert hosts_where(product, "review = 'rejected'") == ["draft.example"]

    outcome = api.post("/api/rules/reject", {"ids": [999, few, most]}).json
    assert (outcome["done"], [each["id"] for each in outcome["skipped"]]) == ([few], [999, most])


def test_the_command_line_counts_first_and_leaves_later_proposals_alone(product):
    product.run("migrate")
    small, _, doubted = (
        propose(product, host, pages, evidence)
        for host, pages, evidence in (
            ("a.example", 1, SOUND),
            ("b.example", 4, SOUND),
            ("c.example", 3, DOUBTED),
        )
    )
    listed = product.run("rules", "list", "--pending", "--json").json
    assert [rule["parked_pages"] for rule in listed] == [4, 3, 1]

    command = ("rules", "reject", "--pending", "--no-doubts", "--min-pages", 2)
    refusal = product.run(*command, expect=2).stderr
    assert "would reject 1 proposal, for 4 parked pages" in refusal
    propose(product, "later.example", 9)
    park(product, "a.example", [1, 2])
    product.run(*command, *refusal.split()[-3:])
    assert hosts_where(product, "review = 'rejected'") == ["b.example"]

    done = product.run("rules", "enable", "--pending", "--yes", small, 10**30, doubted, expect=1)
    assert f"Skipped {10**30}" in done.stderr and "Enabled 2 proposals" in done.stdout
    assert hosts_where(product, "enabled") == ["a.example", "c.example"]
