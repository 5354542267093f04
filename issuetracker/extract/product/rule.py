"""The fields that a product rule's own selectors give."""

from collections.abc import Iterator
from itertools import islice

from issuetracker.domain.built_in_types import PRODUCT_TYPE
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.records import Product
from issuetracker.domain.rules import Selectors
from issuetracker.extract.document.text import node_text
from issuetracker.extract.lexicon.captions import without_label
from issuetracker.extract.product.identity import Identity, clean_value
from issuetracker.extract.product.merging import FIELDS, priced
from issuetracker.extract.product.shown.markup import is_struck, lineage, struck_within
from issuetracker.extract.product.shown.text import lay_out
from issuetracker.extract.rules.matches import Match, each_match
from issuetracker.extract.rules.specs import FieldSpec, optional_spec
from issuetracker.extract.values.availability import read_availability
from issuetracker.extract.values.currencies import currency_code
from issuetracker.extract.values.money import Price, find_prices, machine_price, parse_price, plain_text

MAX_MATCHES = 20

_REQUIRED = PRODUCT_TYPE.required_names


class ProductRule:
    def __init__(self, selectors: Selectors) -> None:
        """Raises EMPTY_SELECTOR without a required selector, and PARSE_FAILURE for a faulty one."""
        self._specs = {name: spec for name in FIELDS if (spec := optional_spec(name, selectors.get(name)))}
        if not self._specs.keys() & set(_REQUIRED):
            raise CrawlError(
                Code.EMPTY_SELECTOR, f"a product rule needs a selector for one of {', '.join(_REQUIRED)}"
            )

    def found_nothing(self) -> CrawlError:
        tried = ", ".join(f"{name} ({self._specs[name].css!r})" for name in _REQUIRED if name in self._specs)
        return CrawlError(Code.PARSE_FAILURE, f"the rule found no value for {tried}")

    def read(self, identity: Identity, home: str | None) -> Product:
        """`home` is what a sign such as "$" means on this page."""

        def values(name: str) -> Iterator[str]:
            spec = self._specs.get(name)
            found = (match.value for match in _matches(identity, spec))
            return iter([" ".join(found)]) if spec and spec.multi and name != "image_url" else found

        def first_text(name: str) -> str | None:
            return next(
                filter(None, (without_label(name, clean_value(value)) for value in values(name))), None
            )

        currency = next(filter(None, (_currency(value, home) for value in values("currency"))), None)
        product = Product(
            name=first_text("name"),
            image_url=next(values("image_url"), None),
            currency=currency,
            sku=first_text("sku"),
            brand=first_text("brand"),
            availability=next(filter(None, map(read_availability, values("availability"))), None),
        )
        price = _price(identity, self._specs.get("price"), currency, currency or home)
        return priced(product, price and Price(price.amount, currency or price.currency))


def _matches(identity: Identity, spec: FieldSpec | None) -> list[Match]:
    return list(islice(each_match(identity.document, spec), MAX_MATCHES)) if spec else []


def _currency(text: str, home: str | None) -> str | None:
    in_price = next(find_prices(plain_text(text), home), None)
    return currency_code(text, home) or (in_price.price.currency if in_price else None)


def _price(
    identity: Identity, spec: FieldSpec | None, currency: str | None, home: str | None
) -> Price | None:
    """A selector that also reaches a crossed-out price still means the selling price."""
    matches = _matches(identity, spec)
    matches.sort(
        key=lambda match: any(is_struck(n.tag, n.attributes) for n in islice(lineage(match.node), 2))
    )
    for match in matches:
        if match.value == node_text(match.node, match.excluded):
            texts = (
                lay_out(match.node, {*match.excluded, *struck}).text
                for struck in (struck_within(match.node), ())
            )
            price = next(filter(None, (parse_price(text, home) for text in texts)), None)
        else:
            price = machine_price(match.value, currency, home)
        if price:
            return price
    return None
