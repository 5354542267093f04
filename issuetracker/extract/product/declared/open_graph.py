"""A product in Open Graph and the other `<meta>` tags that shops write."""

from decimal import Decimal

from issuetracker.domain.records import Product
from issuetracker.extract.document.tree import Document
from issuetracker.extract.product.identity import Identity, clean_value
from issuetracker.extract.product.merging import priced
from issuetracker.extract.values.availability import read_availability
from issuetracker.extract.values.currencies import currency_code
from issuetracker.extract.values.money import machine_price

_PREFIXES = ("product:", "og:product:", "og:")
_SELLING_PRICES = ("sale_price:amount", "sale_price", "price:amount", "price")
_CURRENCIES = ("sale_price:currency", "price:currency")
_CODES = ("sku", "retailer_item_id", "retailer_part_no", "productid", "product_id")
_PRODUCT_TYPES = frozenset({"product", "product.item", "product:item", "productpage"})


class ShopTags:
    def __init__(self, document: Document) -> None:
        self._tags: dict[str, str] = {}
        for tag in document.attributes("meta[content]"):
            name = (tag.get("property") or tag.get("name") or "").strip().lower()
            if content := tag["content"].strip():
                self._tags.setdefault(name, content)

    @property
    def page_type(self) -> str:
        return self._tags.get("og:type", "").lower().removeprefix("og:")

    @property
    def declares_product(self) -> bool:
        return self.page_type in _PRODUCT_TYPES

    @property
    def has_price(self) -> bool:
        return any(
            (price := machine_price(value)) and price.amount for value in self._values(_SELLING_PRICES)
        )

    def currency(self, home: str | None) -> str | None:
        return next(filter(None, (currency_code(mark, home) for mark in self._values(_CURRENCIES))), None)

    def product(self, identity: Identity) -> Product:
        home = identity.home_currency
        currency = self.currency(home)
        prices = (machine_price(value, currency, home) for value in self._values(_SELLING_PRICES))
        images = (self._tags.get(name) for name in ("og:image", "og:image:secure_url", "og:image:url"))
        product = Product(
            name=identity.without_site_name(clean_value(self._tags.get("og:title"))),
            image_url=next(filter(None, map(identity.image_url, images)), None),
            currency=currency,
            sku=next(filter(None, map(clean_value, self._values(_CODES))), None),
            brand=next(filter(None, map(clean_value, self._values(("brand",)))), None),
            availability=next(filter(None, map(read_availability, self._values(("availability",)))), None),
        )
        return priced(product, next((price for price in prices if price and price.amount), None))

    def former_prices(self, currency: str | None) -> set[Decimal]:
        """What the tags give as the price before a reduction."""
        has_sale = bool(self._values(("sale_price:amount",)))
        names = ("original_price:amount", "price:standard_amount", *(("price:amount",) if has_sale else ()))
        return {price.amount for value in self._values(names) if (price := machine_price(value, currency))}

    def _values(self, names: tuple[str, ...]) -> list[str]:
        return [value for name in names for prefix in _PREFIXES if (value := self._tags.get(prefix + name))]
