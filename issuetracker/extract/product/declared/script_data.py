"""The page's own product in the state that a shop's scripts start from."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from issuetracker.domain.records import Product
from issuetracker.extract.embedded.scripts import script_objects
from issuetracker.extract.lexicon.names import words_of
from issuetracker.extract.product.identity import NAME_MATCH, Identity, clean_value
from issuetracker.extract.product.merging import merge, priced
from issuetracker.extract.product.shown.markup import OTHER_PRODUCTS
from issuetracker.extract.values.availability import IN_STOCK, OUT_OF_STOCK, read_availability
from issuetracker.extract.values.currencies import currency_code, minor_digits
from issuetracker.extract.values.money import Price, machine_price

MAX_OBJECTS = 50_000
MAX_CANDIDATES = 500
MAX_PRICE_DEPTH = 3

# Keys are compared in lower case, without separators.
_THING = "(?:product|goods|item|prd|prod|deal)"
_NAME = re.compile(rf"{_THING}(?:name|nm|title)|(?:disp(?:lay)?)?name|title")
_IMAGE = re.compile(
    rf"(?:{_THING}|main|featured|primary|represent(?:ative)?)?(?:image|img|photo|thumbnail)s?(?:urls?|src)?|media"
)
_ID = re.compile(rf"i?{_THING}?(?:id|no|code|cd|number)|sku|handle|slug")
SKU = re.compile(rf"sku(?:id|code)?|{_THING}(?:sku|code|cd)|partnumber|articlenumber")
_BRAND = re.compile(rf"{_THING}?brand(?:name|nm)?|vendor")
_CURRENCY = re.compile("(?:price)?currency(?:code|iso)?")
_IN_STOCK = re.compile(
    "(?:is)?(?:available|instock|sal(?:e)?able)(?:forsale)?|availability(?:status)?|stockstatus"
)
_SOLD_OUT = re.compile("(?:is)?(?:soldout|outofstock)(?:yn|fl|icon)?")
_STOCK_COUNT = re.compile("stock(?:quantity|qty|cnt|count)")
# Best first: a price after a discount, then what is called the sale price, then the plain one.
_PRICES = (
    re.compile(rf"{_THING}?(?:discounted(?:sale)?|final|special|current|now|offer|deal)(?:price|prc)"),
    re.compile(rf"{_THING}?(?:sales?|sell|selling)(?:price|prc)"),
    re.compile(rf"{_THING}?(?:price|prc)(?:value|amount)?"),
    re.compile("(?:min|low|lowest)(?:variant)?price|pricemin"),
)
_AMOUNTS = (
    "final",
    "current",
    "now",
    "sale",
    "sales",
    "selling",
    "value",
    "amount",
    "centamount",
    "min",
    "raw",
)
PRICE_HOLDER = re.compile(r"prices?(?:info|range|data|details?|v2)?|pricing|offers?|variants")
_OWN_PLACE = re.compile(
    rf"(?:current|initial|selected)?{_THING}(?:details?|info|data|view|json)?|pdp(?:data)?"
)
_WHOLE_STATE = re.compile("(?:initial|preloaded|page|app)?(?:data|state|props)|result|detail")
_NOT_FOR_SALE = re.compile(r"\b(?:cart|basket|impressions|shipping|delivery|coupons?|banners?|plans?|ads?)\b")


@dataclass(frozen=True, slots=True)
class Embedded:
    product: Product
    is_confirmed: bool  # Both its name and its place or id say that it is this page's.
    objects: tuple[dict[str, Any], ...]  # Those that it was read from.


@lru_cache(maxsize=8192)
def _plain(key: str) -> str:
    return re.sub("[^a-z0-9]", "", key.partition("#")[0][:100].lower())


@lru_cache(maxsize=8192)
def _is_aside(key: str) -> bool:
    words = words_of(key)
    return bool(OTHER_PRODUCTS.search(words) or _NOT_FOR_SALE.search(words))


@lru_cache(maxsize=8192)
def _is_name(key: str) -> bool:
    return _NAME.fullmatch(_plain(key)) is not None


def values_of(data: Mapping[str, Any], keys: re.Pattern[str]) -> Iterator[Any]:
    return (value for key, value in data.items() if keys.fullmatch(_plain(key)))


def embedded_product(identity: Identity) -> Embedded | None:
    candidates = []
    for data, place, is_listed in _named_objects(identity):
        name = max(
            filter(None, map(clean_value, values_of(data, _NAME))), key=identity.name_match, default=None
        )
        ids = filter(None, map(clean_value, values_of(data, _ID)))
        is_addressed = any(identity.in_address(code) for code in ids if len(code) > 1 or not is_listed)
        is_named = identity.name_match(name) >= (0.9 if is_listed else NAME_MATCH)
        is_placed = not is_listed and _is_own_place(data, place)
        signs = is_addressed + is_named + bool(is_placed)
        is_shown = is_named or not identity.headings
        if name and (signs > 1 or (signs and is_shown and not (is_listed and is_addressed))):
            product = _product(data, name, identity)
            if product.price is not None or (is_placed and product.image_url):
                candidates.append((signs + identity.name_match(name) - is_listed / 2, signs, product, data))
    if not candidates:
        return None
    candidates.sort(key=lambda candidate: -candidate[0])
    _, signs, best, _ = candidates[0]
    own = [(product, data) for *_, product, data in candidates if product.name == best.name]
    return Embedded(merge(product for product, _ in own), signs > 1, tuple(data for _, data in own))


def _is_own_place(data: Mapping[str, Any], place: str) -> bool:
    if _OWN_PLACE.fullmatch(_plain(place)):
        return True
    if _WHOLE_STATE.fullmatch(_plain(place)):
        return any(values_of(data, _IMAGE)) and any(any(values_of(data, keys)) for keys in _PRICES)
    # Hosted shops declare `product_name` and `product_price` as a script's variables.
    return not place and any(re.fullmatch(rf"{_THING}(?:name|nm)", _plain(key)) for key in data)


def _named_objects(identity: Identity) -> Iterator[tuple[dict[str, Any], str, bool]]:
    """Objects with a name and a price or an image, each with its key and whether it is one of a list."""
    objects = candidates = 0
    for top in script_objects(identity.document):
        if objects >= MAX_OBJECTS or candidates >= MAX_CANDIDATES:
            return
        waiting: list[tuple[Any, str, bool]] = [(top, "", False)]
        while waiting and objects < MAX_OBJECTS and candidates < MAX_CANDIDATES:
            data, place, is_listed = waiting.pop()
            objects += 1
            if isinstance(data, list):
                waiting += (
                    (item, place, len(data) > 1) for item in reversed(data) if isinstance(item, dict | list)
                )
                continue
            is_named = False
            for key, value in reversed(data.items()):
                if isinstance(value, dict | list):
                    if not _is_aside(key):
                        waiting.append((value, key or "#", is_listed and _is_wrapper(key)))
                elif not is_named:
                    is_named = _is_name(key)
            if is_named and any(map(_is_offer_key, data)):
                candidates += 1
                yield data, place, is_listed


def _is_wrapper(key: str) -> bool:
    """Lists often wrap each of their items: `[{"product": {...}}]`."""
    return key == "node" or _OWN_PLACE.fullmatch(_plain(key)) is not None


@lru_cache(maxsize=8192)
def _is_offer_key(key: str) -> bool:
    return any(keys.fullmatch(_plain(key)) for keys in (*_PRICES, PRICE_HOLDER, _IMAGE))


def _product(data: dict[str, Any], name: str, identity: Identity) -> Product:
    images = (identity.image_url(address) for address in map(_image, values_of(data, _IMAGE)))
    brands = (brand.get("name") if isinstance(brand, dict) else brand for brand in values_of(data, _BRAND))
    variants = data.get("variants")
    variant = variants[0] if isinstance(variants, list) and variants and isinstance(variants[0], dict) else {}
    product = Product(
        name=name,
        image_url=next(filter(None, images), None),
        sku=next(filter(None, map(clean_value, (*values_of(data, SKU), variant.get("sku")))), None),
        brand=next(filter(None, (clean_value(brand) for brand in brands if isinstance(brand, str))), None),
        availability=availability_in(data),
    )
    return priced(product, price_in(data, None, identity.home_currency, 0))


def _image(value: Any) -> str | None:
    for _ in range(MAX_PRICE_DEPTH):
        if isinstance(value, list) and value:
            value = value[0]
        elif isinstance(value, dict):
            value = value.get("url") or value.get("src")
    return value if isinstance(value, str) and "/" in value else None


def availability_in(data: dict[str, Any]) -> str | None:
    for flag in values_of(data, _SOLD_OUT):
        if isinstance(flag, bool | str | int) and flag != "":
            return OUT_OF_STOCK if str(flag).lower() in ("true", "t", "y", "1") else IN_STOCK
    counts = (count > 0 for count in values_of(data, _STOCK_COUNT) if isinstance(count, int))
    return next(filter(None, map(read_availability, (*values_of(data, _IN_STOCK), *counts))), None)


def price_in(data: Any, currency: str | None, home: str | None, depth: int) -> Price | None:
    if isinstance(data, list) and data:
        data = data[0]
    if not isinstance(data, dict):
        price = machine_price(data, currency, home) if depth else None
        return price if price and price.amount else None
    if depth > MAX_PRICE_DEPTH:
        return None
    currency = next(
        filter(None, (currency_code(mark, home) for mark in values_of(data, _CURRENCY))), currency
    )
    inner = [data[key] for name in _AMOUNTS for key in data if _plain(key) == name]
    holders = [holder for holder in values_of(data, PRICE_HOLDER) if isinstance(holder, dict | list)]
    # A discounted price may sit one level down, beside a sale price that it replaces.
    inside = (value for key, value in data.items() if isinstance(value, dict) and not _is_aside(key))
    discounted = [value for holder in inside for value in values_of(holder, _PRICES[0])]
    own = [value for keys in _PRICES for value in values_of(data, keys)]
    values = (*discounted, *own, *(inner if depth else ()), *holders)
    price = next(filter(None, (price_in(value, currency, home, depth + 1) for value in values)), None)
    if price and "centAmount" in data:
        return Price(price.amount.scaleb(-minor_digits(currency)), price.currency)
    if price and isinstance(data.get("price"), int) and "compare_at_price" in data:
        # Shopify counts in hundredths, whatever the currency.
        return machine_price(str(price.amount * Decimal("0.01")), price.currency or home)
    return price
