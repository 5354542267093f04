"""A product's sizes, colours and other options, from the source that says the most of them."""

from collections.abc import Iterable
from dataclasses import replace

from issuetracker.domain.records import Variant
from issuetracker.extract.document.text import key_of, one_line
from issuetracker.extract.product.declared.script_offers import (
    form_variant,
    stock_table_variants,
    variants_in_state,
)
from issuetracker.extract.product.shown.options import shown_variants
from issuetracker.extract.product.sources import Sources
from issuetracker.extract.values.availability import OUT_OF_STOCK
from issuetracker.extract.values.money import Price


def variants(sources: Sources, price: Price | None, availability: str | None) -> tuple[Variant, ...]:
    """`price` and `availability` are the product's own."""
    document = sources.document
    accounts = [
        sources.described.variants if sources.described else (),
        *(variants_in_state(data, price) for data in (sources.embedded.objects if sources.embedded else ())),
        _in_form(sources, price),
        stock_table_variants(document, price),
    ]
    stated = max(map(_distinct, accounts), key=_detail)
    if any(each.availability for each in stated) or not document.first_node("select"):
        return stated
    shown = _distinct(shown_variants(sources.region, price))
    if availability == OUT_OF_STOCK:  # A shop that has sold out of all of them need not mark each.
        shown = tuple(replace(each, availability=OUT_OF_STOCK) for each in shown)
    stock = {key_of(each.name or ""): each.availability for each in shown}
    return tuple(replace(each, availability=stock.get(key_of(each.name or ""))) for each in stated) or shown


def _in_form(sources: Sources, price: Price | None) -> list[Variant]:
    form, rows = sources.variations
    options = form.css("option") if form else []
    labels = {option.attrs.sget("value"): one_line(option.text()) for option in options}
    return [form_variant(row, price, labels) for row in rows]


def _distinct(variants: Iterable[Variant]) -> tuple[Variant, ...]:
    """Several sellers' offers of one thing are no variants, nor is a shop's only, default one."""
    by_identity: dict[tuple[str | None, str | None], Variant] = {}
    for each in variants:
        if each.name or each.sku:
            by_identity.setdefault((each.name, each.sku), each)
    return tuple(by_identity.values()) if len(by_identity) > 1 else ()


def _detail(variants: tuple[Variant, ...]) -> tuple[bool, ...]:
    has_stock = any(each.availability for each in variants)
    return (
        has_stock,
        len({each.name for each in variants}) > 1,
        any(each.sku for each in variants),
        bool(variants),
    )
