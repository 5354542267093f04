"""Whether a page holds the values that a model says it does."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property
from typing import Any

from issuetracker.domain.records import Product
from issuetracker.extract.product.merging import FIELDS
from issuetracker.extract.product.sources import Sources
from issuetracker.extract.values.availability import OUT_OF_STOCK, SOLD_OUT
from issuetracker.extract.values.currencies import currency_code, mark_pattern
from issuetracker.extract.values.images import image_address
from issuetracker.extract.values.money import find_numbers, find_prices, plain_text

MAX_SEARCHED_CHARS = 300_000

_WORD = re.compile(r"[^\W_]+")


def ungrounded(product: Product, sources: Sources) -> list[str]:
    """The names of the fields whose values are not on the page."""
    page = _Holdings(sources, product.currency or sources.identity.home_currency)
    checks: dict[str, Callable[[Any], bool]] = {
        "image_url": page.has_image,
        "price": page.has_amount,
        "sku": lambda code: page.has_words(code) or sources.identity.in_address(code),
        "currency": page.has_currency,
        "availability": page.has_availability,
    }
    values = {name: value for name in FIELDS if (value := getattr(product, name)) is not None}
    return [name for name, value in values.items() if not checks.get(name, page.has_words)(value)]


class _Holdings:
    def __init__(self, sources: Sources, currency: str | None) -> None:
        self._sources = sources
        self._currency = currency
        self._stated = (sources.declared, sources.scripted)

    @cached_property
    def _text(self) -> str:
        """What a visitor could read, and the product's own metadata. Other script text is not a statement."""
        document = self._sources.document
        captions = (image["alt"] for image in document.attributes("img[alt]"))
        descriptions = self._sources.metadata.meta("description", "og:description")
        stated = (value for product in self._stated for value in (product.name, product.sku, product.brand))
        parts = (
            *self._sources.identity.titles,
            *descriptions,
            *filter(None, stated),
            self._sources.region.text,
        )
        lines = "\n".join((*parts, *captions, document.visible_text()))[:MAX_SEARCHED_CHARS].split("\n")
        return "\n".join(map(plain_text, lines))

    def has_words(self, value: str) -> bool:
        """Whole words in that order. Case, spacing and punctuation may differ."""
        letters = "".join(_WORD.findall(plain_text(value)))
        pattern = r"[\W_]{0,5}".join(map(re.escape, letters))
        # Only Latin words and numbers have edges to respect; Korean adds its particles without a space.
        before = "(?<![a-z0-9])" if letters[:1].isascii() else ""
        after = "(?![a-z0-9])" if letters[-1:].isascii() else ""
        return bool(letters and re.search(before + pattern + after, self._text, re.IGNORECASE))

    def has_amount(self, amount: Decimal) -> bool:
        if any(product.price == amount for product in self._stated):
            return True
        money = list(find_prices(self._text, self._currency))
        # A count of reviews or a size is no price, where the page writes its prices as money.
        numbers = self._sources.region.amounts if money else find_numbers(self._text, self._currency)
        return any(found.price.amount == amount for found in (*money, *numbers))

    def has_currency(self, code: str) -> bool:
        if any(product.currency == code for product in self._stated):
            return True
        marks = set(re.findall(rf"(?<![A-Za-z])(?:{mark_pattern(code)})(?![A-Za-z])", self._text))
        return any(currency_code(mark, code) == code for mark in marks)

    def has_image(self, url: str) -> bool:
        identity = self._sources.identity
        tags = identity.document.attributes('img, source, meta[content], a[href], [style*="url("]')
        addresses = {
            address
            for tag in tags
            for address in (image_address(tag), tag.get("src"), tag.get("data-zoom-image"))
        }
        return url in {*map(identity.image_url, addresses), *(product.image_url for product in self._stated)}

    def has_availability(self, availability: str) -> bool:
        """A page that offers a product and does not say it is sold out holds that it is in stock."""
        if any(product.availability == availability for product in self._stated):
            return True
        if availability == OUT_OF_STOCK:
            return SOLD_OUT.search(self._text) is not None
        return self._sources.shown_availability != OUT_OF_STOCK
