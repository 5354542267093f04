"""A page's own product, from every source that needs no model."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from issuetracker.domain.built_in_types import PRODUCT_TYPE
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.records import Product, Via
from issuetracker.extract.document.text import key_of
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.product.address_code import address_code
from issuetracker.extract.product.detect import holds_product, looks_like_a_shop
from issuetracker.extract.product.list_price import list_price
from issuetracker.extract.product.merging import is_substantial
from issuetracker.extract.product.offer import availability, selling_price, with_current_offer
from issuetracker.extract.product.rule import ruled_product
from issuetracker.extract.product.shown.details import maker_code, shown_brand, shown_image
from issuetracker.extract.product.sources import Sources
from issuetracker.extract.product.variants import variants
from issuetracker.extract.rules.compiled import CompiledRule
from issuetracker.extract.values.availability import OUT_OF_STOCK
from issuetracker.extract.values.money import Price

MIN_NAME_SHARE = 0.2  # Of a title. A headline that is less of it is a brand or a section.


@dataclass(frozen=True, slots=True)
class ProductReading:
    product: Product
    via: Via
    from_rule: Mapping[str, Any]  # What the rule's own selectors gave, spelled as in the record.


def read_product(document: Document, metadata: Metadata, rule: CompiledRule | None) -> ProductReading | None:
    """None for a page that is not a product's. With a rule that is PARSE_FAILURE."""
    sources = Sources(document, metadata)
    ruled = ruled_product(sources, rule) if rule else Product()
    if rule and rule.checks.current_offer:
        ruled = with_current_offer(ruled, sources)
    if is_substantial(ruled) or holds_product(sources, is_expected=True):
        refused = {name: getattr(ruled, name) for name in (rule.unfilled if rule else ())}
        if is_substantial(product := replace(_completed(ruled, sources), **refused)):
            from_rule = {name: value for name, value in ruled.to_json().items() if value}
            former, own = ruled.list_price, ruled.variants
            product = with_offers(replace(product, list_price=former, variants=own), sources, refused)
            if {each.availability for each in product.variants} == {
                OUT_OF_STOCK
            } and "availability" not in refused:
                product = replace(product, availability=ruled.availability or OUT_OF_STOCK)
            return ProductReading(product, _via(ruled, sources), from_rule)
    if rule:
        tried = ", ".join(str(rule.fields.get(name, name)) for name in PRODUCT_TYPE.required_names)
        raise CrawlError(Code.PARSE_FAILURE, f"the rule found no value for {tried}")
    return None


def with_offers(product: Product, sources: Sources, refused: Collection[str] = ()) -> Product:
    """With the page's list price and variants, where it has none of its own."""
    price = None if product.price is None else Price(product.price, product.currency)
    former, options = product.list_price, product.variants
    if price and former is None and "list_price" not in refused:
        former = list_price(sources, price)
    if not options and "variants" not in refused:
        options = variants(sources, price, product.availability)
    is_higher = price is not None and former is not None and former > price.amount
    return replace(product, list_price=former if is_higher else None, variants=options)


def is_product_page(document: Document, metadata: Metadata) -> bool:
    sources = Sources(document, metadata)
    return looks_like_a_shop(sources) and holds_product(sources, is_expected=False)


def _via(ruled: Product, sources: Sources) -> Via:
    if is_substantial(ruled):
        return Via.RULE
    return Via.STRUCTURED if is_substantial(sources.declared) or sources.embedded else Via.GENERIC


def _completed(ruled: Product, sources: Sources) -> Product:
    """A later source is read only for a field that the earlier ones lack."""
    name = ruled.name or _name(sources)
    price = selling_price(sources) if ruled.price is None else Price(ruled.price)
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
        availability=ruled.availability or availability(sources),
    )


def _name(sources: Sources) -> str | None:
    """A page's title adds a brand, a slogan or the shop to the name, and its headline does not."""
    stated = sources.declared.name or sources.scripted.name
    if stated is None:
        return sources.shown_name
    described = sources.described.product.name if sources.described else None
    if described and not sources.identity.is_decorated_title(described):
        return described
    title = sources.identity.without_site_name(stated) or stated
    shown, whole = key_of(sources.shown_name or ""), key_of(title)
    is_name = shown in whole and len(shown) >= MIN_NAME_SHARE * len(whole)
    is_brand = shown == key_of(sources.declared.brand or "")
    return sources.shown_name if is_name and not is_brand else title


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
