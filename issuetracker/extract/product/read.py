"""A page's own product, from every source that needs no model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from issuetracker.domain.built_in_types import PRODUCT_TYPE
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.records import Product, Via
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.product.address_code import address_code
from issuetracker.extract.product.detect import holds_product, looks_like_a_shop
from issuetracker.extract.product.merging import is_substantial
from issuetracker.extract.product.rule import ruled_product
from issuetracker.extract.product.shown.details import maker_code, shown_brand, shown_image
from issuetracker.extract.product.shown.price import CONVINCING
from issuetracker.extract.product.sources import Sources
from issuetracker.extract.rules.compiled import CompiledRule
from issuetracker.extract.values.money import Price

MAX_REDUCTION_DISTANCE = 150  # Characters between a former price and the one that replaces it.


@dataclass(frozen=True, slots=True)
class ProductReading:
    product: Product
    via: Via
    from_rule: Mapping[str, str]  # What the rule's own selectors gave, spelled as in the record.


def read_product(document: Document, metadata: Metadata, rule: CompiledRule | None) -> ProductReading | None:
    """None for a page that is not a product's. With a rule that is PARSE_FAILURE."""
    sources = Sources(document, metadata)
    ruled = ruled_product(sources, rule) if rule else Product()
    if is_substantial(ruled) or holds_product(sources, is_expected=True):
        refused = {name: getattr(ruled, name) for name in (rule.unfilled if rule else ())}
        if is_substantial(product := replace(_completed(ruled, sources), **refused)):
            from_rule = {name: value for name, value in ruled.to_json().items() if value is not None}
            return ProductReading(product, _via(ruled, sources), from_rule)
    if rule:
        tried = ", ".join(str(rule.fields.get(name, name)) for name in PRODUCT_TYPE.required_names)
        raise CrawlError(Code.PARSE_FAILURE, f"the rule found no value for {tried}")
    return None


def is_product_page(document: Document, metadata: Metadata) -> bool:
    sources = Sources(document, metadata)
    return looks_like_a_shop(sources) and holds_product(sources, is_expected=False)


def _via(ruled: Product, sources: Sources) -> Via:
    if is_substantial(ruled):
        return Via.RULE
    return Via.STRUCTURED if is_substantial(sources.declared) or sources.embedded else Via.GENERIC


def _completed(ruled: Product, sources: Sources) -> Product:
    """A later source is read only for a field that the earlier ones lack."""
    name = ruled.name or sources.declared.name or sources.scripted.name or sources.shown_name
    price = _selling_price(sources) if ruled.price is None else Price(ruled.price)
    return Product(
        name=name,
        image_url=ruled.image_url
        or sources.declared.image_url
        or sources.scripted.image_url
        or shown_image(sources.region, name),
        price=price.amount if price else None,
        currency=ruled.currency or _currency(price, sources),
        sku=ruled.sku or _sku(sources),
        brand=ruled.brand or sources.declared.brand or sources.scripted.brand or shown_brand(sources.region),
        availability=ruled.availability
        or sources.declared.availability
        or sources.scripted.availability
        or sources.shown_availability,
    )


def _selling_price(sources: Sources) -> Price | None:
    declared, scripted, shown = sources.declared, sources.scripted, sources.shown_price
    if declared.price is not None:
        return _corrected(Price(declared.price, declared.currency), sources)
    if scripted.price is not None and not (shown and shown.score >= CONVINCING):
        return _corrected(Price(scripted.price, scripted.currency), sources)
    return shown.price if shown else None


def _corrected(stated: Price, sources: Sources) -> Price:
    """Shops' data may have the price before a reduction, in cents, or with a thousands point."""
    tagged, shown = sources.tagged, sources.shown_price
    is_tagged_former = stated.amount in sources.tags.former_prices(stated.currency)
    if is_tagged_former and tagged.price is not None and tagged.price < stated.amount:
        return Price(tagged.price, tagged.currency or stated.currency)
    if shown is None or shown.is_former:
        return stated
    sightings = [price for price in sources.shown_prices if price.price.amount == stated.amount]
    is_replaced = shown.price.amount < stated.amount and any(
        price.is_former and abs(price.start - shown.start) < MAX_REDUCTION_DISTANCE for price in sightings
    )
    is_misscaled = not sightings and shown.price.amount in (stated.amount / 100, stated.amount * 1000)
    return (
        Price(shown.price.amount, stated.currency or shown.price.currency)
        if is_replaced or is_misscaled
        else stated
    )


def _currency(price: Price | None, sources: Sources) -> str | None:
    """A declared code says more than a sign such as "$", unless the sign cannot stand for it."""
    declared = sources.declared
    if price is None:
        return declared.currency
    if declared.currency and (price.currency is None or declared.price == price.amount):
        return declared.currency
    if price.currency:
        return price.currency
    beside = (shown.price.currency for shown in sources.shown_prices if shown.price.amount == price.amount)
    return next(filter(None, beside), None) or sources.scripted.currency


def _sku(sources: Sources) -> str | None:
    described = sources.described
    stated = described.product.sku if described else None
    if stated and not (stated.isdecimal() or " " in stated):
        return stated
    # A bare number that the page never shows is a database key. Customers know the code that it labels.
    if (
        stated
        and (sources.identity.in_address(stated) or stated in sources.region.text)
        and stated.isdecimal()
    ):
        return stated
    return (
        sources.shown_code
        or stated
        or (described.product_id if described else None)
        or sources.tagged.sku
        or sources.scripted.sku
        or address_code(sources.identity)
        or (described.maker_code if described else None)
        or maker_code(sources.region)
    )
