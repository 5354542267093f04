"""Variants and former prices in a shop's scripts and data attributes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

import orjson

from issuetracker.domain.records import Variant
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.scripts import assigned_string
from issuetracker.extract.product.declared.script_data import (
    PRICE_HOLDER,
    SKU,
    availability_in,
    price_in,
    values_of,
)
from issuetracker.extract.product.identity import clean_value
from issuetracker.extract.product.merging import MAX_VARIANTS
from issuetracker.extract.values.availability import IN_STOCK, OUT_OF_STOCK
from issuetracker.extract.values.money import Price, machine_price

Data = dict[str, Any]

_VARIANTS = re.compile("(?:product)?(?:variants|variations|skus|options|optioncombinations|optionlist|sizes)")
_NAMES = (re.compile("(?:public)?title"), re.compile("(?:option|variant|display)?(?:name|label|value)"))
_CHOICE = re.compile(r"option(?:name|value)?\d|colou?r(?:name)?|size(?:name)?")
_FORMER = re.compile(
    r"(?:compareat|list|original|origin|(?:display)?regular|was|old|retail|consumer|normal|strike\w*)price"
    "|msrp|rrp|was|original|regular|list"
)
_SURCHARGE = re.compile("(?:add|added|additional|extra)price")


def variants_in_state(product: Data, price: Price | None) -> list[Variant]:
    """Rows with a code, a price or a stock of their own. A bare list of sizes is left to the visible page."""
    for rows in map(_rows, values_of(product, _VARIANTS)):
        variants = [_variant(row, price, _scale(rows, price)) for row in rows]
        if any(each.sku or each.price or each.availability for each in variants):
            return variants
    return []


def former_in_state(holders: Iterable[Data], price: Price) -> Iterator[Decimal]:
    """The former prices that stand beside this price, in the same unit."""
    for holder in holders:
        rows = [row for value in values_of(holder, _VARIANTS) for row in _rows(value)]
        inner = [value for value in values_of(holder, PRICE_HOLDER) if isinstance(value, dict)]
        rows.sort(key=lambda row: availability_in(row) == OUT_OF_STOCK)
        for data in (*rows, *inner, holder):
            if formers := _amounts(values_of(data, _FORMER), price):
                beside = _amounts(data.values(), price)
                for scale in (scale for scale in (1, 100) if price.amount * scale in beside):
                    yield from filter(None, (_scaled(amount, scale, price) for amount in formers))


def form_variations(source: str) -> list[Data]:
    """WooCommerce's `data-product_variations`."""
    return _rows(_parsed(source))


def form_variant(row: Data, price: Price | None, labels: Mapping[str, str]) -> Variant:
    """Its choices are the values of the form's options, and `labels` has their text."""
    choices = row.get("attributes")
    values = filter(None, map(clean_value, choices.values() if isinstance(choices, dict) else ()))
    own = machine_price(row.get("display_price"), _currency(price))
    name = " / ".join(labels.get(value, value) for value in values)
    return Variant(
        name or None, clean_value(row.get("sku")), own.amount if own else None, availability_in(row)
    )


def stock_table_variants(document: Document, price: Price | None) -> list[Variant]:
    """Cafe24's `option_stock_data`: JSON in a string, with a row for each item code."""
    scripts = document.sources("script") if b"option_stock_data" in document.markup else ()
    table = _parsed(next(filter(None, (assigned_string(each, "option_stock_data") for each in scripts)), ""))
    rows = list(table.items())[:MAX_VARIANTS] if isinstance(table, dict) else []
    return [
        _stock_row(code, row, price)
        for code, row in rows
        if isinstance(row, dict) and row.get("is_display") != "F"
    ]


def _stock_row(code: str, row: Data, price: Price | None) -> Variant:
    own = machine_price(row.get("option_price"), _currency(price))
    amount = own.amount if own else None
    if not amount and price:
        added = machine_price(row.get("stock_price"), price.currency)
        amount = price.amount + (added.amount if added else 0)
    # A shop may leave its stock uncounted, or go on selling below zero.
    is_counted = row.get("use_stock") in (True, "T") and row.get("use_soldout") != "F"
    is_empty = is_counted and re.fullmatch(r"0|-\d+", str(row.get("stock_number")))
    is_out = is_empty or row.get("is_selling") == "F" or row.get("is_auto_soldout") == "T"
    return Variant(
        clean_value(row.get("option_value")), clean_value(code), amount, OUT_OF_STOCK if is_out else IN_STOCK
    )


def _currency(price: Price | None) -> str | None:
    return price.currency if price else None


def _parsed(source: str) -> Any:
    try:
        return orjson.loads(source)
    except ValueError:
        return None


def _rows(value: Any) -> list[Data]:
    if isinstance(value, dict):  # As GraphQL pages a list.
        value = value.get("nodes") or value.get("edges")
    rows = [row for row in value[:MAX_VARIANTS] if isinstance(row, dict)] if isinstance(value, list) else []
    return [row["node"] if isinstance(row.get("node"), dict) else row for row in rows]


def _amounts(values: Iterable[Any], price: Price) -> list[Decimal]:
    found = (price_in(value, price.currency, None, 1) for value in values if not isinstance(value, list))
    return [each.amount for each in found if each]


def _scale(rows: list[Data], price: Price | None) -> int:
    """100 where the rows count in cents, and `price_in` cannot tell."""
    first = price_in(rows[0], None, None, 0)
    return 100 if first and price and first.amount >= 30 * price.amount else 1


def _scaled(amount: Decimal, scale: int, price: Price | None) -> Decimal | None:
    scaled = machine_price(format(amount.scaleb(-2), "f"), _currency(price)) if scale > 1 else Price(amount)
    return scaled.amount if scaled else None


def _variant(row: Data, price: Price | None, scale: int) -> Variant:
    names = (clean_value(value) for keys in _NAMES for value in values_of(row, keys))
    choices = " / ".join(filter(None, map(clean_value, values_of(row, _CHOICE))))
    own = price_in(row, _currency(price), None, 0)
    amount = _scaled(own.amount, scale, price) if own else None
    if price and amount is None and any(each is not None for each in values_of(row, _SURCHARGE)):
        amount = price.amount + sum(_amounts(values_of(row, _SURCHARGE), price)[:1])
    sku = next(filter(None, map(clean_value, values_of(row, SKU))), None)
    return Variant(next(filter(None, names), choices or None), sku, amount, availability_in(row))
