"""A record's history, as the command, the API and the console give it."""

import json
from datetime import UTC, datetime, timedelta

from issuetracker.web.console.price_chart import price_chart
from issuetracker.web.console.text_diff import MAX_LINES_SHOWN, text_diff
from tests.support.http_client import Client
from tests.support.topics import produce, wait_for_messages

URL = "https://shop.example/goods/1"


def lamp(day, price, name="Lamp"):
    offer = {"@type": "Offer", "price": price, "priceCurrency": "KRW", "availability": "InStock"}
    data = json.dumps({"@type": "Product", "name": name, "offers": offer})
    html = f'<script type="application/ld+json">{data}</script><h1>Lamp</h1><p>{price:,}원</p>'
    return {"url": URL, "html": html, "target_type": "product", "fetched_at": f"2026-03-0{day}T00:00:00Z"}


def test_each_change_of_a_page_is_published_kept_and_shown(product):
    client = Client(product.daemon().url)
    pages = [lamp(1, 12000), lamp(2, 12000), lamp(3, 9900), lamp(4, 11000, "Lamp 1 < 2 & more")]
    for count, page in zip((1, 1, 2, 3), pages, strict=True):
        produce(product, "fetched", [page])
        product.wait_for_count(f"records WHERE fetched_at = '{page['fetched_at']}'", 1)
        messages = wait_for_messages(product, "normalized", count)
    assert [m.get("changes") for m in messages] == [
        None,
        {"price": "12000"},
        {"name": "Lamp", "price": "9900"},
    ]
    assert product.run("history", f"{URL}?utm_source=mail").lines == messages
    unknown = product.run("history", f"{URL}0", expect=1)
    assert not unknown.stdout and "No record" in unknown.stderr

    record_id = messages[0]["id"]
    first = client.get(f"/api/records/{record_id}/history?limit=2").json
    rest = client.get(f"/api/history?url={URL}&cursor={first['next']}").json
    assert (first["items"] + rest["items"], rest["next"]) == (messages, None)
    assert client.get(f"/api/history?url={URL}0").status == client.get("/api/records/0/history").status == 404
    assert client.get("/api/history").status == client.get("/api/history?url=ftp://x/").status == 422

    screen = client.get(f"/records/{record_id}").text
    assert "3 versions" in screen and "9,900 to 12,000 KRW" in screen
    assert "<del>12000</del><ins>9900</ins>" in screen and "Lamp<ins> 1 &lt; 2 &amp; more</ins>" in screen


def test_a_diff_marks_the_words_that_changed_and_leaves_out_equal_lines():
    diff = text_diff(["하나", "배는 아홉 시에 떠난다", "끝"], ["하나", "덧붙임", "배는 열 시에 떠난다", "끝"])
    assert diff.lines == [
        [("ins", "덧붙임")],
        [("same", "배는 "), ("del", "아홉"), ("ins", "열"), ("same", " 시에 떠난다")],
    ]


def test_a_diff_of_huge_texts_stays_small():
    lines = [f"line {n}" for n in range(50_000)]
    assert len(text_diff(lines, ["start", *lines, "end"]).lines) == 2
    rewritten = text_diff(lines, [f"{line}!" for line in lines])
    assert rewritten.is_cut and len(rewritten.lines) == MAX_LINES_SHOWN
    assert len(str(text_diff(["a " * 10**6], ["b " * 10**6]))) < 3000


def test_a_price_line_breaks_while_the_page_is_gone_and_only_a_dearer_variant_gets_its_own():
    start = datetime(2026, 3, 1, tzinfo=UTC)

    def row(day, price, gone_at=None):
        variants = [{"name": "S", "price": price}, {"name": "XL", "price": "30"}]
        values = {"price": price, "list_price": None, "currency": "USD", "variants": variants}
        return values | {"seen_at": start + timedelta(days=day), "gone_at": gone_at}

    chart = price_chart([row(0, "20"), row(1, "10"), row(2, "10", start), row(3, "10")], start + timedelta(4))
    assert [line.name for line in chart.lines] == ["price", "XL"]
    assert chart.lines[0].path == "M0.0 50.0H25.0L25.0 94.0H50.0M75.0 94.0H100.0"
    assert price_chart([row(0, None) | {"variants": None}], start) is None
