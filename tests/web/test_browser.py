"""The console in real Chromium."""

import json
import re
from urllib.parse import urlsplit

from playwright.async_api import expect

from tests.support import bid_site
from tests.support.http_client import Client
from tests.support.news_site import PAGE_RULE, article, body_text, listing, raw_articles, title
from tests.support.product import wait_for


def proposal_for(product, host):
    return wait_for(lambda: product.value(f"SELECT id FROM parsing_rules WHERE host_pattern = '{host}'"))


async def pick(tab, button, text):
    await tab.get_by_role("button", name=button, exact=True).click()
    await tab.frame_locator("iframe").get_by_text(text).last.click()


async def test_proposals_are_reviewed_edited_and_enabled_and_parked_pages_become_records(product, tab):
    url = product.daemon(API_TOKEN="open sesame", SAMPLE_WAIT="1h").url
    ids = []
    for host in ("one.example", "two.example", "three.example"):
        pages = raw_articles(host, range(5), lambda n: article(n, after=f'<i class="k9">{n}번 창구</i>'))
        assert {
            Client(url, {"Authorization": "Bearer open sesame"}).post("/extract", p).status for p in pages
        } == {422}
        ids.append(proposal_for(product, host))

    await tab.goto(url)
    await tab.get_by_label("Your name").fill("밤 근무")
    await tab.get_by_label("Token").fill("open sesame")
    await tab.keyboard.press("Enter")
    await expect(tab.get_by_role("heading", name="3 proposals to review")).to_be_visible()

    async def press(key, lands_on):
        await tab.wait_for_load_state()
        await tab.keyboard.press(key)
        await tab.wait_for_url(re.compile(f"{lands_on}$"))

    await press("r", f"/rules/{ids[0]}")
    preview = tab.frame_locator("iframe")
    await expect(tab.get_by_role("button", name="Enable and release 5 pages")).to_be_visible()
    await expect(preview.locator("[data-excluded]")).to_have_text("구독 신청은 지금 바로")
    await tab.keyboard.press("2")
    second = await tab.locator(".field[data-field=title] .shown .line").inner_text()
    await expect(preview.locator("[data-field=title]")).to_have_text(second)

    await press("m", "/edit")
    await tab.get_by_label("title selector").fill("h1[")
    await expect(tab.locator("[data-part=findings]")).to_contain_text("is not valid CSS")
    await expect(preview.locator("[data-field=title]")).to_have_count(0)
    await tab.get_by_role("button", name="Save for review").click()
    await expect(tab.get_by_role("alert")).to_contain_text("is not valid CSS")
    await tab.get_by_label("title selector").fill("h1.headline")
    await tab.get_by_label("main_content exclusions").fill("")
    await expect(preview.locator("[data-excluded]")).to_have_count(0)
    await pick(tab, "Leave out of main_content", "구독 신청은")
    await expect(tab.get_by_label("main_content exclusions")).to_have_value(".ad")
    await pick(tab, "Pick category", "번 창구")
    await expect(preview.locator("[data-field=category]")).to_contain_text("번 창구")
    await expect(tab.locator("[data-part='category.values'] li")).to_have_count(5)
    await tab.get_by_role("button", name="Save for review").click()
    await expect(tab.get_by_role("status")).to_contain_text("Saved as version 2")
    assert product.records() == []

    await press("e", f"/rules/{ids[1]}")
    await expect(tab.get_by_role("status")).to_contain_text("releasing 5 parked pages")
    await press("x", f"/rules/{ids[2]}")
    await press("g", "/review")
    wait_for(lambda: proposal_for(product, "three.example") != ids[2], "the new proposal")
    product.wait_for_count("records", 5)
    assert [
        (r["title"], r["category"], r["main_content"].split(), r["rule_version"]) for r in product.records()
    ] == [(title(n), f"{n}번 창구", body_text(n).split(), 2) for n in range(5)]
    assert product.value("SELECT count(*) FROM parked_pages WHERE host = 'one.example'") == 0
    assert product.value("SELECT withdrawn_at FROM generations WHERE host = 'one.example'") is None
    assert product.value(f"SELECT review FROM parsing_rules WHERE id = {ids[1]}") == "rejected"
    await tab.goto(f"{url}/hosts/one.example")
    await expect(tab.get_by_text("console:밤 근무 enabled page, version 2")).to_be_visible()
    await expect(tab.get_by_role("link", name=title(3))).to_be_visible()


async def test_a_list_rule_is_written_by_clicking_alone(product, client, tab):
    client.post(
        "/extract", {"url": "https://one.example/all", "html": listing(range(8)), "target_type": "list"}
    )
    await tab.goto(f"{client.url}/editor?host=one.example&target_type=list")
    preview = tab.frame_locator("iframe")
    for field in ("item_container", "item_link"):
        await pick(tab, f"Pick {field}", title(3))
        await expect(preview.locator(f"[data-field={field}]")).to_have_count(8)
    await tab.get_by_label("A new field's name").fill("제목")
    await tab.get_by_role("button", name="Add to each item").click()
    await pick(tab, "Pick links.제목", title(3))
    await expect(tab.locator(".field[data-field='links.제목'] .values")).to_contain_text("8 in all")
    await tab.get_by_role("button", name="Save and enable").click()
    await expect(tab.get_by_role("status")).to_contain_text("Enabled version")
    product.wait_for_count("records WHERE via = 'rule'", 1)
    [record] = product.records()
    assert [(link["title"], link["fields"]["제목"]) for link in record["links"]] == [
        (title(n), title(n)) for n in range(8)
    ]
    await tab.goto(f"{client.url}/records/{record['id']}")
    await expect(tab.get_by_role("columnheader")).to_have_text(["Link", "제목"])


async def test_a_users_type_is_pasted_and_its_rule_edited_until_parked_pages_become_records(
    product, client, tab
):
    odd = '발주처 "<i>a.b</i>"]'
    schema = bid_site.SCHEMA | {"properties": bid_site.SCHEMA["properties"] | {odd: {"type": "string"}}}
    await tab.goto(f"{client.url}/types")
    await tab.get_by_label("JSON Schema").fill('{"title": "tender"}')
    await tab.get_by_role("button", name="Store the type").click()
    await expect(tab.get_by_role("alert")).to_contain_text("was not stored")
    await expect(tab.get_by_label("JSON Schema")).to_have_value('{"title": "tender"}')
    await tab.get_by_label("JSON Schema").fill(json.dumps(schema))
    await tab.get_by_role("button", name="Store the type").click()
    await expect(tab.get_by_role("cell", name=odd)).to_be_visible()

    for page in bid_site.raw_tenders("bid.example", range(3), target_type="tender"):
        assert client.post("/extract", page).refusal == (422, "NO_RULE")
    fields = bid_site.RULE["fields"] | {"subject": {"xpath": "//h2", "span": 1, "exlude": ["i"]}}
    rule = {"host_pattern": "bid.example", "target_type": "tender", "selectors": {"fields": fields}}
    await tab.goto(f"{client.url}/rules/{client.post('/api/rules', rule | {'enabled': False}).json['id']}")
    await expect(tab.locator(".callout.warn")).to_contain_text('"exlude" is unknown')
    await tab.get_by_role("link", name="Edit").click()
    preview = tab.frame_locator("iframe")
    await expect(tab.get_by_label("budget label")).to_have_value("예산")
    await expect(tab.locator("[data-part=findings]")).to_contain_text("Fails")
    await pick(tab, "Pick subject", re.compile("보수 공사$"))
    await expect(preview.locator("[data-field=subject]")).to_contain_text("보수 공사")
    await pick(tab, f"Pick {odd}", "갯마을 항만 공사")
    await expect(preview.get_by_text("갯마을 항만 공사")).to_have_attribute("data-field", odd)
    await tab.locator(".field-name").get_by_text(odd).click()
    await tab.get_by_role("button", name="Save and enable").click()
    await expect(tab.get_by_role("status")).to_contain_text("releasing 3 parked pages")
    saved = client.get(f"/api{urlsplit(tab.url).path}").json["selectors"]["fields"]
    assert saved == fields | {"subject": {"css": "h1", "span": 1, "exlude": ["i"]}, odd: saved[odd]}

    product.wait_for_count("records", 3)
    await tab.get_by_role("link", name="Records", exact=True).click()
    await tab.get_by_label("Type", exact=True).select_option("tender")
    await tab.get_by_role("button", name="Search").click()
    await tab.get_by_role("link", name=bid_site.subject(1)).click()
    await expect(tab.get_by_role("row", name=odd)).to_contain_text("갯마을 항만 공사")
    await expect(tab.locator("table table td")).to_have_text(["공고문.pdf", "bid.example/file?id=1"])


async def test_a_page_full_of_scripts_does_nothing_in_the_preview_or_on_any_screen(
    product, client, site, tab
):
    there = site.url("/beacon")
    call = f"fetch('{there}');top.document.title='ran'"
    head = f"""<base href="{there}"><meta http-equiv="refresh" content="0;url={there}"><script src="{there}"></script>
        <link rel="stylesheet" href="{there}"><link rel="preload" as="image" href="{there}">
        <style>@import "{there}"; body {{ background: url({there}) }}</style>"""
    as_text = f"&lt;img src={there} onerror=alert(1)&gt;"
    body = f"""<script>{call}</script><img src="{there}" srcset="{there} 2x" onerror="{call}" alt="{as_text}">
        <svg onload="{call}"><script>{call}</script><image href="{there}"/></svg><iframe src="{there}"></iframe>
        <object data="{there}"></object><embed src="{there}"><video autoplay poster="{there}" src="{there}"></video>
        <noscript><p title="</noscript><img src={there}>"></noscript><xmp></xmp><img src={there}></xmp>
        <p style="background: url({there})" onclick="{call}" data-field="title">click me</p>
        <a href="javascript:{call}" ping="{there}">follow me</a><form action="{there}"><button>send me</button></form>
        <input autofocus onfocus="{call}"><math><mtext><table><mglyph><style><img src={there}>"""
    html = article(1, head=head, more=as_text, after=body).replace(title(1), as_text)
    rule = product.add_rule("one.example", PAGE_RULE)
    record = client.post("/extract", {"url": "https://one.example/1", "html": html}).json
    asked = []
    tab.context.on("request", lambda request: asked.append(request.url))

    await tab.goto(f"{client.url}/rules/{rule}")
    preview = tab.frame_locator("iframe")
    await expect(preview.locator("[data-field=title]")).to_have_text(record["title"])
    await expect(tab.locator(".field[data-field=title] .line")).to_have_text(record["title"])
    for text in ("click me", "follow me", "send me"):
        await preview.get_by_text(text).click()
    # Even a script that got past the rewriting would not run.
    await tab.evaluate(
        """() => { const page = frames[0].document, script = page.createElement("script");
                   script.textContent = "top.document.title = 'ran'"; page.body.append(script); }"""
    )
    assert await tab.title() != "ran"
    alone = urlsplit(tab.frames[1].url)
    for path in (f"{alone.path}?{alone.query}", "/records", f"/records/{record['id']}", "/hosts/one.example"):
        await tab.goto(client.url + path)
        assert record["title"] in await tab.inner_text("body")
        assert (
            await tab.locator("body :is(script, iframe, object, [onerror], [style]), main img").count() == 0
        )
    assert site.requests == []
    assert {urlsplit(url).netloc for url in asked} == {urlsplit(client.url).netloc}


async def test_the_demo_leads_to_a_proposal_that_fits_a_narrow_window(product, tab):
    demo = product.start("demo", "--keep")
    address = wait_for(lambda: re.search(r"Review it at (\S+)\n", demo.stdout), "the demo", 200)[1]
    await tab.set_viewport_size({"width": 380, "height": 700})
    await tab.goto(address)
    await expect(tab.get_by_text("awaits review")).to_be_visible()
    await expect(tab.frame_locator("iframe").locator("[data-field=main_content]")).to_be_visible()
    for path in ("", "/edit"):
        await tab.goto(address + path)
        assert await tab.evaluate("document.documentElement.scrollWidth") == 380
    screens = ("/", "/review", "/hosts", "/hosts/bada-ilbo.localhost", "/types", "/types/page", "/records")
    for path in (*screens, "/failures"):
        await tab.goto(demo.url + path)
        assert await tab.evaluate("document.documentElement.scrollWidth") == 380, path
    assert demo.stop() == 0
