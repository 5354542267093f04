"""The fields that a product rule's own selectors give."""

from collections.abc import Iterator
from dataclasses import replace

from issuetracker.domain.records import Product, Variant
from issuetracker.extract.product.merging import priced
from issuetracker.extract.product.offer import selling_price
from issuetracker.extract.product.shown.options import option_variant, without_price
from issuetracker.extract.product.sources import Sources
from issuetracker.extract.rules.apply import Found, read_field, read_fields
from issuetracker.extract.rules.compiled import CompiledRule
from issuetracker.extract.rules.values import Page
from issuetracker.extract.values.money import Price, plain_text


def ruled_product(sources: Sources, rule: CompiledRule) -> Product:
    page = Page(sources.document, sources.metadata, sources.likely_currency)
    if "currency" in rule.fields:  # It settles how the price is read.
        page.currency = read_field(page, rule.fields["currency"]).value
    others = read_fields(page, (field for name, field in rule.fields.items() if name != "currency"))
    rows = others.pop("variants", None)
    values = {name: found.value for name, found in others.items()}
    price, former = values.pop("price", None), values.pop("list_price", None)
    variants = tuple(_variants(rows, price or selling_price(sources))) if rows else ()
    product = Product(
        **values, currency=page.currency, list_price=former and former.amount, variants=variants
    )
    return priced(product, price and replace(price, currency=page.currency or price.currency))


def _variants(found: Found, base: Price | None) -> Iterator[Variant]:
    """What the rule leaves out of an `<option>`, or takes whole from it, is read as with no rule."""
    for match, row in zip(found.matches, found.rows, strict=True):
        is_option = match.node.tag == "option" and match.data is None
        if (variant := option_variant(match.node, base) if is_option else Variant()) is None:
            continue
        cells = {cell.rule.field.name: cell for cell in row.values() if cell.value is not None}
        values = {name: cell.value for name, cell in cells.items()}
        if is_option:
            whole = plain_text(match.node.text())
            values = {
                name: values[name] for name in cells if plain_text(cells[name].matches[0].value) != whole
            }
        if "price" in values:
            text = plain_text(cells["price"].matches[0].value)
            is_added = base is not None and text.lstrip("([ ").startswith(("+", "-", "−"))
            values["price"] = (
                without_price(f"({text.strip('()[]')})", base)[1] if is_added else values["price"].amount
            )
        if (variant := replace(variant, **values)) != Variant():
            yield variant
