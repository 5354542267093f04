"""Decomposed Hangul is written composed in every type of record, and left as it is in an address."""

import json
import unicodedata
from urllib.parse import quote

import pytest

from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.rules import Rule
from issuetracker.extract.read import read_page

NAME = "한산 모시 셔츠"
APART = unicodedata.normalize("NFD", NAME)
FILE = APART.split()[0]
PRODUCT = {
    "@type": "Product",
    "name": APART,
    "brand": APART,
    "offers": {"price": 9000, "priceCurrency": "KRW"},
}
OWN = {
    "text": {"css": "h1"},
    "attribute": {"css": "h1", "attribute": "title"},
    "xpath": {"xpath": "//h1/@title"},
    "json": {"json": "name"},
    "regex": {"css": "h1", "regex": "한산.*"},
}
HTML = f"""<meta property="og:title" content="{APART}"><meta name="author" content="{APART}">
<h1 title="{APART}">{APART}</h1><p>{APART}</p><img src="/{FILE}.jpg"><li><a href="/a/1">{APART}</a></li>
<script>var item = {json.dumps({"name": APART})};</script>"""


def record(kind, html, selectors=None):
    page = RawPage.from_text("https://shop.example/item/1", html, target_type=kind)
    rules = {kind: Rule("*", kind, selectors)} if selectors else {}
    return read_page(page, rules, ReadOptions(shells=False, generic=True)).record.to_json()


@pytest.mark.parametrize(
    ("kind", "html", "selectors"),
    [
        ("page", HTML, {"title": "h1", "main_content": "p", "fields": OWN}),
        ("list", HTML, {"item_container": "li", "item_link": "a"}),
        (
            "list",
            f"<rss><channel><item><title>{APART}</title><link>https://a.example/1</link></item></channel></rss>",
            None,
        ),
        ("product", HTML, {"name": "h1"}),
        (
            "product",
            f'<script type="application/ld+json">{json.dumps(PRODUCT)}</script><h1>{APART}</h1>',
            None,
        ),
        (
            "product",
            f'<h1>{APART}</h1><p>브랜드: {APART}</p><b class="price">9,000원</b><button>장바구니</button>',
            None,
        ),
    ],
    ids=["page", "list", "feed", "product by rule", "declared product", "shown product"],
)
def test_every_text_is_composed(kind, html, selectors):
    written = json.dumps(record(kind, html, selectors), ensure_ascii=False)
    assert NAME in written
    assert unicodedata.is_normalized("NFC", written)


def test_a_users_fields_are_composed_and_an_address_is_not():
    found = record(
        "page", HTML, {"title": "h1", "main_content": "p", "images": {"xpath": "//img/@src"}, "fields": OWN}
    )
    assert found["fields"] == dict.fromkeys(OWN, NAME)
    assert found["images"] in ([f"https://shop.example/{name}.jpg"] for name in (FILE, quote(FILE)))
