"""The fields that a product rule's own selectors give."""

from dataclasses import replace

from issuetracker.domain.records import Product
from issuetracker.extract.product.merging import priced
from issuetracker.extract.product.sources import Sources
from issuetracker.extract.rules.apply import read_field, read_fields
from issuetracker.extract.rules.compiled import CompiledRule
from issuetracker.extract.rules.values import Page


def ruled_product(sources: Sources, rule: CompiledRule) -> Product:
    page = Page(sources.document, sources.metadata, sources.likely_currency)
    if "currency" in rule.fields:  # It settles how the price is read.
        page.currency = read_field(page, rule.fields["currency"]).value
    others = read_fields(page, (field for name, field in rule.fields.items() if name != "currency"))
    values = {name: found.value for name, found in others.items()}
    price = values.pop("price", None)
    product = Product(**values, currency=page.currency)
    return priced(product, price and replace(price, currency=page.currency or price.currency))
