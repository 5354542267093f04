"""Every account that one page gives of its product, each read when first asked for."""

from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from issuetracker.domain.records import Product
from issuetracker.extract.document.text import node_text
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.embedded.microdata import Item, read_items
from issuetracker.extract.product.declared.open_graph import ShopTags
from issuetracker.extract.product.declared.schema_org import Described, own_product
from issuetracker.extract.product.declared.script_data import Embedded, embedded_product
from issuetracker.extract.product.declared.script_offers import Data, form_variations
from issuetracker.extract.product.identity import NAME_MATCH, Identity, clean_value, likeness
from issuetracker.extract.product.merging import merge
from issuetracker.extract.product.shown.details import ShownStock, shop_code, shown_stock
from issuetracker.extract.product.shown.markup import OTHER_PRODUCTS, lineage, markup_words
from issuetracker.extract.product.shown.price import PLAUSIBLE, ShownPrice, shown_prices
from issuetracker.extract.product.shown.region import ProductRegion


class Sources:
    def __init__(self, document: Document, metadata: Metadata) -> None:
        self.document = document
        self.metadata = metadata
        self.tags = ShopTags(document)

    @cached_property
    def identity(self) -> Identity:
        return Identity.of(self.document, self.metadata)

    @cached_property
    def items(self) -> list[Item]:
        return [*self.metadata.jsonld, *read_items(self.document)]

    @cached_property
    def described(self) -> Described | None:
        return own_product(self.items, self.identity)

    @cached_property
    def tagged(self) -> Product:
        """Without the title and picture where they are the whole shop's, as many shops have them."""
        product = self.tags.product(self.identity)
        if self.described or self.tags.declares_product or self.tags.has_price or not product.name:
            return product
        names = list(filter(None, (self.shown_name, self.scripted.name)))
        if names and all(likeness(name, product.name) < NAME_MATCH / 2 for name in names):
            return replace(product, name=None, image_url=None)
        return product

    @cached_property
    def likely_currency(self) -> str | None:
        """What a sign such as "$" means on this page."""
        home = self.identity.home_currency
        return (
            (self.described.product.currency if self.described else None) or self.tags.currency(home) or home
        )

    @cached_property
    def declared(self) -> Product:
        """JSON-LD, microdata, RDFa and Open Graph together."""
        return merge([self.described.product if self.described else None, self.tagged])

    @cached_property
    def embedded(self) -> Embedded | None:
        return embedded_product(self.identity)

    @cached_property
    def scripted(self) -> Product:
        return self.embedded.product if self.embedded else Product()

    @cached_property
    def variations(self) -> tuple[LexborNode | None, list[Data]]:
        """The product's own order form, with the variants that it lists for its script."""
        for form in self.document.nodes("[data-product_variations]"):
            if not any(
                OTHER_PRODUCTS.search(markup_words(node.attributes)) for node in islice(lineage(form), 6)
            ):
                return form, form_variations(form.attrs.sget("data-product_variations"))
        return None, []

    @cached_property
    def region(self) -> ProductRegion:
        return ProductRegion(
            self.identity, self.described.product.name if self.described else None, self.likely_currency
        )

    @cached_property
    def shown_prices(self) -> list[ShownPrice]:
        amounts: list[Decimal] = list(filter(None, (self.declared.price, self.scripted.price)))
        return shown_prices(self.region, {*amounts, *(amount / 100 for amount in amounts)})

    @cached_property
    def shown_price(self) -> ShownPrice | None:
        return next((price for price in self.shown_prices[:1] if price.score >= PLAUSIBLE), None)

    @cached_property
    def shown_name(self) -> str | None:
        headline = self.region.headline
        return clean_value(node_text(headline.node)) if headline else None

    @cached_property
    def shown_code(self) -> str | None:
        return shop_code(self.region)

    @cached_property
    def shown_stock(self) -> ShownStock:
        return shown_stock(self.region)

    @property
    def shown_availability(self) -> str | None:
        return self.shown_stock.availability
