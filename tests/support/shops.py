"""Small shop pages, and reading them."""

import json

from issuetracker.domain.built_in_types import PRODUCT_TYPE
from issuetracker.domain.pages import RawPage
from issuetracker.extract.document.tree import parse_document
from issuetracker.extract.embedded.metadata import read_metadata
from issuetracker.extract.product.read import is_product_page, read_product
from issuetracker.extract.rules.compiled import compile_rule

URL = "https://shop.example/p/7"


def page(body="", head="", url=URL, lang="en", **details):
    html = f'<!DOCTYPE html><html lang="{lang}"><head>{head}</head><body>{body}</body></html>'
    return RawPage.from_text(url, html, **details)


def reading(raw, selectors=None):
    document = parse_document(raw)
    rule = None if selectors is None else compile_rule(selectors, PRODUCT_TYPE)
    return read_product(document, read_metadata(document), rule)


def read(*parts, selectors=None, **details):
    """The record's fields and `via`, or None."""
    found = reading(page(*parts, **details), selectors)
    return found and {**found.product.to_json(), "via": found.via.value}


def is_detected(*parts, **details):
    document = parse_document(page(*parts, **details))
    return is_product_page(document, read_metadata(document))


def assert_has(record, **expected):
    assert record is not None
    assert {name: record[name] for name in expected} == expected


def jsonld(data):
    return (
        f'<script type="application/ld+json">{data if isinstance(data, str) else json.dumps(data)}</script>'
    )


def product(name="Oak stool", price="49.90", currency="EUR", **more):
    offer = {"@type": "Offer", "price": price, "priceCurrency": currency}
    return {"@type": "Product", "name": name, "offers": offer, **more}


def meta(tags):
    return "".join(f'<meta property="{name}" content="{value}">' for name, value in tags.items())


def cards(count=4, button=""):
    items = (
        f'<li><a href="/p/{100 + n}"><img src="/i/{n}.jpg">Chair no. {n}</a>'
        f'<span class="price">${n + 5}.00</span>{button}</li>'
        for n in range(count)
    )
    return f"<ul>{''.join(items)}</ul>"
