"""One product from several accounts of it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from issuetracker.domain.records import Product
from issuetracker.extract.values.money import Price

MAX_VARIANTS = 1000

# A list price belongs with one price, and variants with one another, so neither is merged.
FIELDS = ("name", "image_url", "price", "currency", "sku", "brand", "availability")


def merge(accounts: Iterable[Product | None]) -> Product:
    """Each field from the first account that has it. A currency is not taken from beside another amount."""
    known = [account for account in accounts if account]
    values: dict[str, Any] = {
        name: next((value for account in known if (value := getattr(account, name)) is not None), None)
        for name in FIELDS
    }
    beside_price = [account for account in known if account.price == values["price"]]
    unpriced = [account for account in known if account.price is None]
    values["currency"] = next(
        (account.currency for account in beside_price + unpriced if account.currency), None
    )
    return Product(**values)


def priced(product: Product, price: Price | None) -> Product:
    if price is None:
        return product
    return replace(product, price=price.amount, currency=price.currency or product.currency)


def is_substantial(product: Product | None) -> bool:
    return product is not None and bool(product.name or product.image_url or product.price is not None)
