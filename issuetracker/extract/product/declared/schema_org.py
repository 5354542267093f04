"""The page's own product among schema.org items, whichever syntax they came in."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from issuetracker.domain.records import Product, Variant
from issuetracker.extract.embedded.jsonld import types_of
from issuetracker.extract.embedded.microdata import ASIDE, NAME_LINK
from issuetracker.extract.product.declared.graph import Graph, Node
from issuetracker.extract.product.declared.offers import Offered, ProductReader
from issuetracker.extract.product.identity import NAME_MATCH, Identity
from issuetracker.extract.product.merging import is_substantial, merge
from issuetracker.extract.values.availability import IN_STOCK

MAX_CANDIDATES = 100
MAX_VISITED_NODES = 2000

_PRODUCTS = frozenset(
    {"product", "productgroup", "productmodel", "individualproduct", "someproducts", "vehicle", "car"}
)
# These are products only when they are offered for sale.
_SELLABLE = re.compile(r"book|event|application|game|course|album|movie|service|trip|motorcycle|listing")
_OFFERS = frozenset({"offer", "aggregateoffer"})
_WRAPPERS = frozenset({"webpage", "itempage", "webpageelement", "website", "buyaction"})
_MAKER_CODES = ("mpn", "isbn", "gtin13", "gtin", "gtin12", "gtin14")
_EXACT_MATCH = 0.95


@dataclass(frozen=True, slots=True)
class Described:
    """The page's own product as its structured data has it."""

    product: Product
    product_id: str | None = None
    maker_code: str | None = None
    is_only_an_offer: bool = False  # No product item stands around the price.
    is_confirmed: bool = False  # Its name or address is the page's.
    is_only_reviewed: bool = False  # It has a review and no offer.
    is_restricted: bool = False  # Its only price is for a used item, a quantity or another time.
    is_partly_sold_out: bool = False  # Some variants are in stock and some are not.
    variants: tuple[Variant, ...] = ()


@dataclass(frozen=True, slots=True)
class _Candidate:
    node: Node
    name: str | None
    ownership: float  # Negative for another page's product, and `NAME_MATCH` or more for surely this page's.


def own_product(nodes: Sequence[Node], identity: Identity) -> Described | None:
    """None where there is no product, or only other pages' products."""
    graph = Graph(nodes)
    reader = ProductReader(graph, identity)
    found = [_candidate(node, graph, identity) for node in islice(_products(nodes, graph), MAX_CANDIDATES)]
    ranked = sorted(
        (one for one in found if one.ownership >= 0), key=lambda one: (-one.ownership, not one.name)
    )
    if ranked and _is_a_list(ranked, identity):
        return None
    # Review widgets and themes each add their own account of the same product.
    accounts = [one.node for one in ranked if one.name in (ranked[0].name, None)]
    offered = [reader.read(node) for node in accounts]
    loose = [node for node in nodes if types_of(node) & _OFFERS and not node.keys() & {ASIDE, "name"}]
    if len(loose) == 1 and not graph.values(loose[0], "itemoffered"):
        offered.append(reader.read({"offers": loose}))
    products = [each.product for each in offered]
    best = min(offered, key=lambda each: each.rank, default=Offered(Product()))
    product = merge([Product(price=best.product.price), *products])
    formers = (each.list_price for each in products if each.price == product.price)
    product = replace(product, list_price=next(filter(None, formers), None))
    if not is_substantial(product):
        return None
    if any(other.availability == IN_STOCK and other.sku not in (None, product.sku) for other in products):
        product = replace(product, availability=IN_STOCK)  # Each size is given as a product of its own.

    def code(names: Sequence[str]) -> str | None:
        return next(filter(None, (graph.code(node, name) for name in names for node in accounts)), None)

    return Described(
        product,
        product_id=code(("productid", "productgroupid")),
        maker_code=code(_MAKER_CODES),
        is_only_an_offer=not ranked,
        is_confirmed=bool(ranked) and ranked[0].ownership >= NAME_MATCH,
        is_only_reviewed=product.price is None and any(graph.values(node, "review") for node in accounts),
        is_restricted=best.is_restricted,
        is_partly_sold_out=any(each.is_partly_sold_out for each in offered)
        or len({each.availability for each in products} - {None}) > 1,
        variants=max((each.variants for each in offered), key=len, default=()),
    )


def _products(nodes: Sequence[Node], graph: Graph) -> Iterator[Node]:
    """Products that a page could be about. Those in lists, reviews and relations are not."""
    waiting = deque(nodes)
    for _ in range(MAX_VISITED_NODES):
        if not waiting:
            return
        node = waiting.popleft()
        types = types_of(node)
        if types & _PRODUCTS or (graph.values(node, "offers") and any(map(_SELLABLE.search, types))):
            yield node
        elif types & _OFFERS:
            offered = graph.nodes(node, "itemoffered")
            yield from (item | {"offers": node} for item in offered)
            if not offered and graph.text(node, "name"):
                yield node | {"offers": node}
        elif types & _WRAPPERS or not types:
            names = (key.lower() for key in islice(node, MAX_CANDIDATES) if key.lower() != "mentions")
            waiting += (inner for name in names for inner in graph.nodes(node, name))


def _candidate(node: Node, graph: Graph, identity: Identity) -> _Candidate:
    name = graph.text(node, "name")
    links = [*graph.values(node, "url"), node.get(NAME_LINK)]
    links += [link for offer in graph.nodes(node, "offers")[:1] for link in graph.values(offer, "url")]
    verdicts = set(map(identity.is_here, links))
    match = identity.name_match(name)
    if True in verdicts:
        # A listing may give every item the address of the page itself, so the name still counts.
        return _Candidate(node, name, match + NAME_MATCH)
    if node.get(ASIDE):
        return _Candidate(node, name, match - 0.2 if match >= _EXACT_MATCH and False not in verdicts else -1)
    if False in verdicts:
        is_foreign = match < NAME_MATCH and identity.headings
        return _Candidate(node, name, -1 if is_foreign else max(match - 0.1, 0))
    return _Candidate(node, name, match + 0.01)


def _is_a_list(ranked: Sequence[_Candidate], identity: Identity) -> bool:
    """Several products, of which none stands out as the page's."""
    best = ranked[0].ownership
    if best < NAME_MATCH:
        return len({one.name for one in ranked} - {None}) > (1 if identity.headings else 2)
    rivals = {one.name for one in ranked if one.ownership > best - 0.1} - {None}
    return len(rivals) > 2 and identity.name_match(ranked[0].name) < 0.85
