"""Microdata and RDFa, in the shape of JSON-LD."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from issuetracker.extract.document.text import node_text
from issuetracker.extract.document.tree import Document
from issuetracker.extract.product.shown.markup import (
    OTHER_PRODUCTS,
    is_struck,
    lineage,
    markup_words,
    struck_within,
)
from issuetracker.extract.product.shown.text import lay_out
from issuetracker.extract.values.images import image_address

MAX_PROPERTIES = 3000
MAX_VALUE_ELEMENTS = 60
MAX_VALUES = 50
# Marks an item that stands among recommendations.
ASIDE = "@aside"
# Where the item's name leads, if it is a link.
NAME_LINK = "@link"

Item = dict[str, Any]

_LINKED = frozenset({"url", "contenturl", "image", "availability", "itemcondition", "pricetype"})
_WANTED = _LINKED | {
    *(
        "name",
        "price",
        "lowprice",
        "highprice",
        "minprice",
        "pricecurrency",
        "currency",
        "brand",
        "manufacturer",
    ),
    *("sku", "productid", "identifier", "mpn", "isbn", "gtin", "gtin12", "gtin13", "gtin14"),
}
_OFFER_PROPERTIES = ("price", "pricecurrency", "availability", "sku")


class ShownText(str):
    """A value that was written for people, so "1.299" may have a thousands point."""


@dataclass(frozen=True, slots=True)
class _Syntax:
    scope: str
    type: str
    property: str


_SYNTAXES = (_Syntax("itemscope", "itemtype", "itemprop"), _Syntax("typeof", "typeof", "property"))


def read_items(document: Document) -> list[Item]:
    """The top-level items. Each property holds a list of strings and items."""
    return [item for syntax in _SYNTAXES for item in _items(document, syntax)]


def _items(document: Document, syntax: _Syntax) -> list[Item]:
    scopes = document.nodes(f"[{syntax.scope}], [{syntax.type}]")[:MAX_PROPERTIES]
    if not scopes and syntax.property == "property":
        return []
    around_heading = {part.mem_id for heading in document.nodes("h1")[:3] for part in lineage(heading)}
    items = {node.mem_id: _item(node, syntax, around_heading) for node in scopes}
    referrers = {name: node.mem_id for node in scopes for name in node.attrs.sget("itemref").split()}
    top = dict(items)
    stray: Item = {"@type": "Offer"}
    for node in document.nodes(f"[{syntax.property}], [{syntax.type}]")[:MAX_PROPERTIES]:
        owner = _owner(node, items, referrers) or stray
        item = items.get(node.mem_id)
        for name in _property_names(node, syntax):
            if owner is stray and (item is not None or name not in _OFFER_PROPERTIES):
                continue
            values = owner.setdefault(name, [])
            if item is not None:
                top.pop(node.mem_id, None)
                if name in ("brand", "manufacturer"):
                    item["@value"] = _value(node, name)
                values.append(item)
            elif name in _WANTED and len(values) < MAX_VALUES and not _is_former_price(node, name):
                values.append(_value(node, name))
                if name == "name" and len(values) == 1 and values[0]:
                    owner[NAME_LINK] = _link(node)
    # Themes often keep the properties and lose the scope around them.
    is_one_offer = syntax.property == "itemprop" and len(set(stray.get("price", ()))) == 1
    return [*top.values(), *([stray] if is_one_offer else [])]


def _item(node: LexborNode, syntax: _Syntax, around_heading: set[int]) -> Item:
    item: Item = {"@type": node.attrs.sget(syntax.type).split()}
    regions = (part for part in lineage(node) if part.mem_id not in around_heading and part.tag != "body")
    if any(OTHER_PRODUCTS.search(markup_words(part.attributes)) for part in regions):
        item[ASIDE] = True
    return item


def _property_names(node: LexborNode, syntax: _Syntax) -> list[str]:
    names = node.attrs.sget(syntax.property)
    if not names and syntax.property == "property":
        # RDFa may name the relation on the item or on the element around it.
        names = next(filter(None, (part.attrs.sget("rel") for part in islice(lineage(node), 2))), "")
    return [name for term in names.split() if (name := re.split("[/#:@]", term)[-1].lower())]


def _owner(node: LexborNode, items: dict[int, Item], referrers: dict[str, int]) -> Item | None:
    for part in lineage(node):
        if part is not node and part.mem_id in items:
            return items[part.mem_id]
        if referrers and (referrer := referrers.get(part.attrs.sget("id"))) not in (None, node.mem_id):
            return items[referrer]
    return None


def _is_former_price(node: LexborNode, name: str) -> bool:
    return name == "price" and any(is_struck(part.tag, part.attributes) for part in islice(lineage(node), 2))


def _value(node: LexborNode, name: str) -> str:
    attributes = node.attributes
    for attribute in ("content", "value", *(("href", "resource") if name in _LINKED else ())):
        if value := (attributes.get(attribute) or "").strip():
            return value
    if name in ("image", "contenturl", "url"):
        return image_address(attributes, None) or ""
    if next(islice(node.traverse(), MAX_VALUE_ELEMENTS, None), None) is not None:
        return ""
    if name.endswith("price"):
        return ShownText(lay_out(node, struck_within(node)).text)
    return ShownText(node_text(node) or attributes.get("alt") or "")


def _link(node: LexborNode) -> str | None:
    link = next((part for part in lineage(node) if part.tag == "a"), None) or node.css_first("a")
    return None if link is None or node.tag == "h1" else link.attrs.sget("href")
