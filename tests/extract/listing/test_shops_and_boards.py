import pytest

from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.rules import Rule
from tests.support import shop_lists
from tests.support.reading import article_html, headlines, html_page, read
from tests.support.shop_lists import BOARDS, SHOPS, assert_lists_its_items
from tests.support.shops import cards

GENERIC = ReadOptions(generic=True)


def urls_of(reading):
    return [link.url for link in reading.record.content.links]


@pytest.mark.parametrize("build", [*SHOPS, *BOARDS])
def test_a_category_or_board_is_detected_and_gives_its_items_alone(build):
    url, html = build(3)
    reading = read(html, url=url, options=GENERIC)
    assert reading.target_type == LIST
    assert_lists_its_items(reading.record.to_json()["links"], build, 3)


def test_a_category_of_one_product_is_a_list():
    reading = read(
        html_page(f"<h1>Chairs</h1>{cards(1)}{shop_lists.ABOUT * 9}"),
        url="https://post.example/category/4/",
        options=GENERIC,
    )
    assert urls_of(reading) == ["https://post.example/p/100"]


def test_an_empty_category_does_not_give_its_sort_menu():
    orders = "".join(f'<li><a href="?sort_method={n}">{text}</a>' for n, text in enumerate(shop_lists.ORDERS))
    assert read(html_page(f"<ul>{orders}</ul>"), target_type=LIST, options=GENERIC).record is None


def test_a_box_of_products_does_not_displace_a_front_pages_stories():
    reading = read(html_page(headlines(30) + cards(3)), url="https://post.example/", options=GENERIC)
    assert len(urls_of(reading)) == 33


def test_an_article_that_recommends_products_is_an_article():
    story = [
        "The chairs that we tried this winter were all comfortable, and two of them were cheap as well."
    ] * 6
    assert read(article_html(paragraphs=story, after=cards()), options=GENERIC).target_type == PAGE


def test_a_slug_that_starts_like_a_sort_order_is_an_item():
    slugs = ("order-returns-to-the-quay", "filter-beds-to-be-rebuilt", "page-of-history-is-found")
    items = "".join(f'<li><a href="/news/{slug}">{slug}</a></li>' for slug in slugs)
    assert len(urls_of(read(html_page(items), url="https://post.example/news/", options=GENERIC))) == 3


def by_rule(row, item_link, script=""):
    selectors = {"item_container": {"css": "li"}, "item_link": item_link}
    page = html_page(f"<script>{script}</script><ul>{row}</ul>")
    return read(page, Rule("post.example", LIST, selectors), target_type=LIST)


@pytest.mark.parametrize(
    "handler",
    [
        "location.href='/view?no=7'",
        "javascript:document.location = '/view?no=' + '7';",
        "track('row'); window.open('/view?no=7', '_blank'); return false",
        "location.assign(&quot;\\/view?no=7&quot;)",
        "go('notice', '/view?no=7')",
        "show(7)",
    ],
)
@pytest.mark.parametrize(
    "item_link",
    [
        {"css": "a", "attribute": "onclick"},
        {"css": "a", "attribute": "href"},
        "li",
        {"xpath": ".//a/@onclick"},
    ],
    ids=str,
)
def test_a_rule_reads_the_address_in_a_script(handler, item_link):
    script = "function show(no) { location.href = '/view?no=' + no }"
    reading = by_rule(f'<li><a href="#" onclick="{handler}">Ferry</a></li>', item_link, script)
    assert urls_of(reading) == ["https://post.example/view?no=7"]


@pytest.mark.parametrize(
    "handler",
    ["location.href='/view?no=' + no", "location.href='/view?no=' + id(7)", "unknown('7')", "pick(7)"],
)
def test_a_script_whose_address_cannot_be_told_gives_no_link(handler):
    script = "function pick(no) { if (!member) { location.href = '/join?then=' + no } }"
    reading = by_rule(f'<li onclick="{handler}">Ferry</li>', {"css": "li", "attribute": "onclick"}, script)
    assert reading.error and reading.record is None


def test_a_real_link_beats_a_script():
    row = """<li><a href="#" onclick="window.open('/share')">Share</a><a href="/a/1">Ferry</a></li>"""
    assert urls_of(by_rule(row, "a")) == ["https://post.example/a/1"]
