"""One schema.org product's fields, with the offer that a visitor to this page would get."""

import re

from issuetracker.domain.records import Product
from issuetracker.extract.embedded.jsonld import types_of
from issuetracker.extract.embedded.microdata import ShownText
from issuetracker.extract.lexicon.captions import without_label
from issuetracker.extract.product.declared.graph import Graph, Node
from issuetracker.extract.product.identity import Identity
from issuetracker.extract.product.merging import merge, priced
from issuetracker.extract.values.availability import OUT_OF_STOCK, read_availability
from issuetracker.extract.values.currencies import currency_code
from issuetracker.extract.values.money import Price, machine_price, parse_price

MAX_OFFERS = 200

_NOT_THE_SELLING_PRICE = re.compile("list|strike|srp|regular|invoice|minimumadvertised", re.IGNORECASE)


class ProductReader:
    def __init__(self, graph: Graph, identity: Identity) -> None:
        self._graph = graph
        self._identity = identity

    def read(self, node: Node) -> Product:
        own = self._description(node)
        holders = (node, *self._graph.nodes(node, "hasvariant"))
        offers = [(offer, holder) for holder in holders for offer in self._offers(holder)][:MAX_OFFERS]
        if not offers:
            return merge([own, self._offer(node)])
        readings = [(self._offer(offer), holder) for offer, holder in self._selected(offers, own.sku)]
        # The product can be bought if any variant can, and then at that variant's price.
        readings.sort(key=lambda pair: (pair[0].price is None, pair[0].availability == OUT_OF_STOCK))
        chosen, holder = readings[0]
        stock = [Product(availability=offer.availability) for offer, _ in readings]
        stock.sort(key=lambda offer: offer.availability == OUT_OF_STOCK)
        return merge([own, *stock, chosen, self._description(holder), self._offer(node)])

    def _description(self, node: Node) -> Product:
        graph = self._graph
        images = graph.scalars(node, "image", ("url", "contenturl", "@id"))
        return Product(
            name=graph.text(node, "name"),
            image_url=next(filter(None, map(self._identity.image_url, images)), None),
            sku=graph.code(node, "sku"),
            brand=without_label("brand", graph.text(node, "brand") or graph.text(node, "manufacturer")),
        )

    def _offers(self, node: Node) -> list[Node]:
        offers: list[Node] = []
        for offer in self._graph.nodes(node, "offers") + self._graph.nodes(node, "offerdetails"):
            shared = {key: value for key, value in offer.items() if key.lower() == "pricecurrency"}
            offers += [offer, *(shared | inner for inner in self._graph.nodes(offer, "offers"))]
            if len(offers) >= MAX_OFFERS:
                break
        return offers

    def _selected(self, offers: list[tuple[Node, Node]], sku: str | None) -> list[tuple[Node, Node]]:
        """The variant that the page's address or the product's SKU picks, else all of them."""
        addressed = [pair for pair in offers if self._is_addressed(*pair)]
        # A shop that gives its first variant's SKU as the product's has not selected that variant.
        if addressed or sku in (None, self._graph.code(offers[0][0], "sku")):
            return addressed or offers
        return [pair for pair in offers if self._graph.code(pair[0], "sku") == sku] or offers

    def _is_addressed(self, offer: Node, holder: Node) -> bool:
        links = (*self._graph.values(offer, "url"), *self._graph.values(holder, "url"))
        link = next((link for link in links if isinstance(link, str)), "")
        wanted = link.partition("#")[0].partition("?")[2]
        query = self._identity.addresses[0].partition("?")[2]
        return bool(wanted) and set(wanted.split("&")) <= set(query.split("&"))

    def _offer(self, offer: Node) -> Product:
        graph = self._graph
        currency = self._currency(offer)
        parts = [part for part in graph.nodes(offer, "pricespecification") if self._is_for_everyone(part)]
        sales = [part for part in parts if "sale" in self._price_type(part)]
        places = [(part, "price") for part in (*sales, offer, *parts)]
        places += [(offer, "lowprice"), *((part, "minprice") for part in parts), (offer, "highprice")]
        prices = (self._price(part, key, self._currency(part) or currency) for part, key in places)
        stock = next(filter(None, map(read_availability, graph.scalars(offer, "availability"))), None)
        product = Product(currency=currency, sku=graph.code(offer, "sku"), availability=stock)
        return priced(product, next(filter(None, prices), None))

    def _is_for_everyone(self, specification: Node) -> bool:
        """Not a former price, a member's price or a delivery charge."""
        return not (
            _NOT_THE_SELLING_PRICE.search(self._price_type(specification))
            or self._graph.values(specification, "validformembertier")
            or any("charge" in name for name in types_of(specification))
        )

    def _price_type(self, specification: Node) -> str:
        return str(next(self._graph.scalars(specification, "pricetype"), "")).lower()

    def _currency(self, node: Node) -> str | None:
        marks = (*self._graph.scalars(node, "pricecurrency"), *self._graph.scalars(node, "currency"))
        return next(filter(None, (currency_code(mark, self._identity.home_currency) for mark in marks)), None)

    def _price(self, node: Node, key: str, currency: str | None) -> Price | None:
        home = self._identity.home_currency
        for value in self._graph.scalars(node, key, ("@value", "value", "amount")):
            if isinstance(value, ShownText):
                price = parse_price(value, currency or home)
            else:
                price = machine_price(value, currency, home)
            if price and price.amount:  # Shops write 0 for "ask us" and "not on sale".
                return Price(price.amount, currency or price.currency)
        return None
