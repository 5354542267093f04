"""One schema.org product's fields, with the offer that a visitor to this page would get."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal

from issuetracker.domain.records import Product, Variant
from issuetracker.extract.embedded.microdata import ShownText
from issuetracker.extract.lexicon.captions import without_label
from issuetracker.extract.product.declared.graph import Graph, Node
from issuetracker.extract.product.declared.terms import Terms
from issuetracker.extract.product.identity import Identity
from issuetracker.extract.product.merging import merge, priced
from issuetracker.extract.values.availability import IN_STOCK, OUT_OF_STOCK, read_availability
from issuetracker.extract.values.currencies import currency_code
from issuetracker.extract.values.money import Price, machine_price, parse_price

MAX_OFFERS = 200


@dataclass(frozen=True, slots=True)
class Offered:
    product: Product
    is_restricted: bool = False  # Its price is for a used item, a quantity or another time.
    is_partly_sold_out: bool = False
    variants: tuple[Variant, ...] = ()

    @property
    def rank(self) -> tuple[bool, bool]:
        """The lowest has the price to believe."""
        return self.product.price is None, self.is_restricted


class ProductReader:
    def __init__(self, graph: Graph, identity: Identity) -> None:
        self._graph = graph
        self._identity = identity
        self._terms = Terms(graph, identity.document.page.fetched_at)

    def read(self, node: Node) -> Offered:
        own, bare = self._description(node), self._offer(node)
        holders = (node, *self._graph.nodes(node, "hasvariant"))
        offers = [(offer, holder) for holder in holders for offer in self._offers(holder)][:MAX_OFFERS]
        if not offers:
            variants = tuple(self._variant(Product(), {}, holder, node) for holder in holders[1:])
            return replace(bare, product=merge([own, bare.product]), variants=variants)
        read = {id(offer): self._offer(offer, holder) for offer, holder in offers}
        readings = [(read[id(offer)], holder) for offer, holder in self._selected(offers, own.sku)]
        # The product can be bought if any variant can, and then at that variant's price.
        readings.sort(key=lambda pair: (*pair[0].rank, pair[0].product.availability == OUT_OF_STOCK))
        chosen, holder = readings[0]
        peers = [offer for offer, _ in readings if offer.is_restricted <= chosen.is_restricted]
        states = {offer.product.availability for offer in peers} - {None}
        stock = Product(availability=IN_STOCK if IN_STOCK in states else next(iter(states), None))
        product = merge([own, stock, chosen.product, self._description(holder), bare.product])
        variants = tuple(
            self._variant(read[id(offer)].product, offer, holder, node)
            for offer, holder in offers
            if read[id(offer)].is_restricted <= chosen.is_restricted
            and (holder is not node or not (holders[1:] or self._graph.nodes(offer, "offers")))
        )
        product = replace(product, list_price=chosen.product.list_price)
        return Offered(product, chosen.is_restricted, len(states) > 1, variants)

    def _variant(self, offered: Product, offer: Node, holder: Node, product: Node) -> Variant:
        graph = self._graph
        nodes = [*([] if holder is product else [holder]), *graph.nodes(offer, "itemoffered")[:1], offer]
        names = (name for node in nodes if (name := graph.text(node, "name")) != graph.text(product, "name"))
        traits = (
            graph.text(node, trait) for node in nodes for trait in ("color", "size", "material", "pattern")
        )
        sku = next(filter(None, (graph.code(node, "sku") for node in nodes)), None)
        is_a_sellers = graph.text(offer, "name") and graph.text(offer, "name") == graph.text(offer, "seller")
        name = None if is_a_sellers else next(filter(None, names), " / ".join(filter(None, traits)) or None)
        return Variant(name, sku, offered.price, offered.availability)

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

    def _offer(self, offer: Node, holder: Node | None = None) -> Offered:
        graph, terms = self._graph, self._terms
        currency = self._currency(offer)
        specifications = graph.nodes(offer, "pricespecification")
        parts = [part for part in specifications if not terms.is_no_price(part)]
        places = [(part, "price") for part in (*filter(terms.is_sale, parts), offer, *parts)]
        places += [(offer, "lowprice"), *((part, "minprice") for part in parts), (offer, "highprice")]
        prices = [
            price
            for part, key in places
            if (price := self._price(part, key, self._currency(part) or currency))
        ]

        def amounts(nodes: Iterable[Node]) -> set[Decimal]:
            found = (self._price(node, "price", self._currency(node) or currency) for node in nodes)
            return {price.amount for price in found if price}

        # An offer's own price repeats one of its specifications or inner offers, and has that one's terms.
        details = [*specifications, *graph.nodes(offer, "offers")]
        ordinary = amounts(
            node for node in details if not (terms.is_restricted(node) or terms.is_instalment(node))
        )
        instalments = amounts(filter(terms.is_instalment, (offer, *details))) - ordinary
        restricted = amounts(filter(terms.is_restricted, details)) - ordinary
        prices = [price for price in prices if price.amount not in instalments]
        price = min(prices, key=lambda price: price.amount in restricted, default=None)
        stock = next(filter(None, map(read_availability, graph.scalars(offer, "availability"))), None)
        product = Product(currency=currency, sku=graph.code(offer, "sku"), availability=stock)
        product = replace(
            product, list_price=min(amounts(filter(terms.is_former, specifications)), default=None)
        )
        is_restricted = any(map(terms.is_restricted, (offer, holder or {})))
        return Offered(priced(product, price), is_restricted or bool(price and price.amount in restricted))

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
