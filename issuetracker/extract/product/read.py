"""A page's own product, from every source that needs no model."""

from collections.abc import Mapping
from dataclasses import dataclass

from issuetracker.extract.metadata import Metadata
from issuetracker.extract.product.identity import Identity
from issuetracker.extract.product.items import read_items
from issuetracker.extract.product.merging import is_substantial, merge
from issuetracker.extract.product.open_graph import ShopTags
from issuetracker.extract.product.rule import ProductRule
from issuetracker.extract.product.schema import own_product
from issuetracker.extract.tree import Document
from issuetracker.model.records import Product, Via
from issuetracker.model.rules import Selectors


@dataclass(frozen=True, slots=True)
class ProductReading:
    product: Product
    via: Via
    from_rule: Mapping[str, str]  # What the rule's own selectors gave, spelled as in the record.


def read_product(
    document: Document, metadata: Metadata, selectors: Selectors | None
) -> ProductReading | None:
    rule = None if selectors is None else ProductRule(selectors)
    identity = Identity.of(document, metadata)
    ruled = rule.read(identity) if rule else Product()
    tags = ShopTags(document)
    described = own_product([*metadata.jsonld, *read_items(document)], identity)
    if not (is_substantial(ruled) or described or tags.has_price):
        if rule:
            raise rule.found_nothing()
        return None
    product = merge([ruled, described and described.product, tags.product(identity)])
    from_rule = {name: value for name, value in ruled.to_json().items() if value is not None}
    return ProductReading(product, Via.RULE if is_substantial(ruled) else Via.STRUCTURED, from_rule)


def is_product_page(document: Document, metadata: Metadata) -> bool:
    described = own_product(metadata.jsonld, Identity.of(document, metadata))
    return ShopTags(document).has_price or bool(described and described.product.price)
