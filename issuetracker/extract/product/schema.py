"""The page's own product among schema.org items, whichever syntax they came in."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from issuetracker.extract.jsonld import as_list, types_of
from issuetracker.extract.product.availability import IN_STOCK, read_availability
from issuetracker.extract.product.currencies import currency_code
from issuetracker.extract.product.identity import NAME_MATCH, Identity, clean_value
from issuetracker.extract.product.items import ASIDE, NAME_LINK, ShownText
from issuetracker.extract.product.labels import without_label
from issuetracker.extract.product.merging import merge, priced
from issuetracker.extract.product.prices import Price, machine_price, parse_price
from issuetracker.model.records import Product

MAX_CANDIDATES = 100
MAX_OFFERS = 200
MAX_NESTING = 4

Node = dict[str, Any]

_PRODUCTS = frozenset(
    "product productgroup productmodel individualproduct someproducts vehicle car motorcycle".split()
)
# These are products only when they are offered for sale.
_SELLABLE = re.compile(r"book|event|application|game|course|album|movie|service|trip|house|apartment|listing")
_OFFERS = frozenset({"offer", "aggregateoffer"})
_NOT_THE_SELLING_PRICE = re.compile("list|strike|msrp|srp|regular|invoice|minimumadvertised", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Described:
    """The page's own product as its structured data has it."""

    product: Product
    other_codes: tuple[str, ...] = ()  # Stand in for a missing SKU, best first.
    is_confirmed: bool = False  # Its name or address is the page's.


def own_product(nodes: Sequence[Node], identity: Identity) -> Described | None:
    """None where there is no product, or only other pages' products."""
    graph = _Graph(nodes, identity)
    candidates = list(graph.products(nodes))[:MAX_CANDIDATES]
    scored = sorted(((graph.ownership(node), node) for node in candidates), key=lambda pair: -pair[0])
    scored = [(score, node) for score, node in scored if score >= 0]
    if not scored:
        return None
    best, first = scored[0]
    name = graph.text(first, "name")
    names = {graph.text(node, "name") for score, node in scored if score > best - 0.05} - {None}
    if best < NAME_MATCH and len({graph.text(node, "name") for _, node in scored} - {None}) > 1:
        return None
    if len(names) > 3 and best < 0.95:
        return None  # A list, whose items all share the words of its title.
    # Review widgets and themes each add their own account of the same product.
    accounts = [first] + [
        node
        for score, node in scored[1:]
        if graph.text(node, "name") in (name, None) or score >= max(best, 1)
    ]
    loose = [node for node in nodes if types_of(node) & _OFFERS and not node.get(ASIDE)]
    products = [graph.product(node) for node in accounts]
    if len(loose) == 1:
        products.append(graph.product({"offers": loose}))
    codes = ("productid", "productgroupid", "identifier", "mpn", "isbn", "gtin13", "gtin", "gtin12", "gtin14")
    other_codes = (graph.code(node, key) for key in codes for node in accounts)
    product = merge(products)
    if any(
        variant.availability == IN_STOCK and variant.sku != product.sku for variant in products if variant.sku
    ):
        product = replace(product, availability=IN_STOCK)  # Each size is given as a product of its own.
    return Described(product, tuple(filter(None, other_codes)), best >= NAME_MATCH)


class _Graph:
    def __init__(self, nodes: Sequence[Node], identity: Identity) -> None:
        self._identity = identity
        self._by_id = {
            node["@id"]: node for node in nodes if isinstance(node.get("@id"), str) and len(node) > 1
        }

    def values(self, node: Node, name: str) -> list[Any]:
        """A property's values, whatever its case or prefix, with references followed."""
        values = [
            value for key in node if key.rpartition(":")[2].lower() == name for value in as_list(node[key])
        ]
        values = [inner for value in values for inner in as_list(value)]
        return [
            self._by_id.get(str(value.get("@id")), value)
            if isinstance(value, dict) and len(value) <= 2
            else value
            for value in values
        ]

    def nodes(self, node: Node, name: str) -> list[Node]:
        return [value for value in self.values(node, name) if isinstance(value, dict)]

    def scalars(
        self, node: Node, name: str, inner: Sequence[str] = ("name", "@value", "@id")
    ) -> Iterator[Any]:
        for value in self.values(node, name):
            if isinstance(value, dict):
                yield from (part for key in inner for part in self.values(value, key))
            else:
                yield value

    def text(self, node: Node, name: str) -> str | None:
        return next(filter(None, map(clean_value, self.scalars(node, name, ("name", "@value")))), None)

    def code(self, node: Node, name: str) -> str | None:
        return without_label("sku", self.text(node, name))

    def products(self, nodes: Sequence[Node], depth: int = 0) -> Iterator[Node]:
        """Products that a page could be about. Those in lists, reviews and relations are not."""
        for node in nodes if depth < MAX_NESTING else ():
            types = types_of(node)
            is_offered = bool(self.values(node, "offers"))
            if types & _PRODUCTS or (is_offered and any(map(_SELLABLE.search, types))):
                yield node
            elif types & _OFFERS:
                offered = self.nodes(node, "itemoffered")
                yield from ({**item, "offers": node} for item in offered)
                if not offered and self.text(node, "name"):
                    yield {**node, "offers": node}
            elif "itemlist" not in types:
                yield from self.products(self.nodes(node, "mainentity")[:MAX_CANDIDATES], depth + 1)
                if "buyaction" in types:
                    yield from self.products(self.nodes(node, "object")[:MAX_CANDIDATES], depth + 1)

    def ownership(self, node: Node) -> float:
        """Negative for another page's product, and `NAME_MATCH` or more for surely this page's."""
        links = [*self.values(node, "url"), node.get(NAME_LINK)]
        links += [link for offer in self.nodes(node, "offers")[:1] for link in self.values(offer, "url")]
        verdicts = set(map(self._identity.is_here, links))
        match = self._identity.name_match(self.text(node, "name"))
        if node.get(ASIDE) and True not in verdicts:
            return -1
        if False in verdicts and True not in verdicts:
            has_title = self._identity.titles or self._identity.headings
            return -1 if has_title and match < NAME_MATCH else max(match - 0.1, 0)
        # A listing may give every item the address of the page itself, so the name still counts.
        return match + (NAME_MATCH if True in verdicts else 0)

    def product(self, node: Node) -> Product:
        variants = self.nodes(node, "hasvariant")[:MAX_OFFERS]
        images = self.scalars(node, "image", ("url", "contenturl", "@id"))
        own = Product(
            name=self.text(node, "name"),
            image_url=next(filter(None, map(self._identity.image_url, images)), None),
            sku=self.code(node, "sku"),
            brand=without_label("brand", self.text(node, "brand") or self.text(node, "manufacturer")),
        )
        offers = [(offer, holder) for holder in (node, *variants) for offer in self._offers(holder)]
        if not offers:
            return merge([own, self._offer(node)])
        exact = [pair for pair in offers if self._is_selected(*pair)]
        if not exact and own.sku:
            # A shop that gives its first variant's SKU as the product's has not selected that variant.
            exact = [
                pair
                for pair in offers[1:]
                if self.code(pair[0], "sku") == own.sku != self.code(offers[0][0], "sku")
            ]
        readings = [(self._offer(offer), holder) for offer, holder in exact or offers]
        # The product can be bought if any variant can, and then at that variant's price.
        readings.sort(key=lambda pair: (not pair[0].price, pair[0].availability not in (IN_STOCK, None)))
        chosen, holder = readings[0]
        variant = None if holder is node else self.product({**holder, "hasvariant": None, "hasVariant": None})
        stock = [Product(availability=offer.availability) for offer, _ in readings]
        return merge([own, chosen, variant, *stock, self._offer(node)])

    def _is_selected(self, offer: Node, holder: Node) -> bool:
        """Whether the page's address picks this variant."""
        links = [
            link
            for link in (*self.values(offer, "url"), *self.values(holder, "url"))
            if isinstance(link, str)
        ]
        query = self._identity.addresses[0].partition("?")[2].split("&")
        wanted = links[0].partition("?")[2].partition("#")[0] if links else ""
        return bool(wanted) and set(wanted.split("&")) <= set(query)

    def _offers(self, node: Node) -> list[Node]:
        offers = []
        for offer in (self.nodes(node, "offers") + self.nodes(node, "offerdetails"))[:MAX_OFFERS]:
            shared = {key: value for key, value in offer.items() if key.lower() == "pricecurrency"}
            offers += [offer, *({**shared, **inner} for inner in self.nodes(offer, "offers")[:MAX_OFFERS])]
        return offers[:MAX_OFFERS]

    def _offer(self, offer: Node) -> Product:
        stock = next(filter(None, map(read_availability, self.scalars(offer, "availability"))), None)
        currency = self._currency(offer)
        specifications = [
            specification
            for specification in self.nodes(offer, "pricespecification")
            if not _NOT_THE_SELLING_PRICE.search(str(self.values(specification, "pricetype")))
            and not self.values(specification, "validformembertier")
            and not any("charge" in name for name in types_of(specification))
        ]
        sales = [part for part in specifications if "sale" in str(self.values(part, "pricetype")).lower()]
        places = [(part, "price") for part in (*sales, offer, *specifications)]
        places += [
            (offer, "lowprice"),
            *((part, "minprice") for part in specifications),
            (offer, "highprice"),
        ]
        prices = (self._price(part, key, self._currency(part) or currency) for part, key in places)
        product = Product(currency=currency, sku=self.code(offer, "sku"), availability=stock)
        return priced(product, next(filter(None, prices), None))

    def _currency(self, node: Node) -> str | None:
        marks = (*self.scalars(node, "pricecurrency"), *self.scalars(node, "currency"))
        return next(filter(None, (currency_code(mark, self._identity.home_currency) for mark in marks)), None)

    def _price(self, node: Node, key: str, currency: str | None) -> Price | None:
        home = self._identity.home_currency
        for value in self.scalars(node, key, ("@value", "value", "amount")):
            if isinstance(value, ShownText):
                price = parse_price(value, currency or home)
            else:
                price = machine_price(value, currency, home)
            if price and price.amount:  # Shops write 0 for "ask us" and "not on sale".
                return Price(price.amount, currency or price.currency)
        return None
