"""Whether an offer's price is for one new item, bought outright, by anyone, today."""

import re
from datetime import UTC, datetime, timedelta

from issuetracker.extract.embedded.jsonld import types_of
from issuetracker.extract.product.declared.graph import Graph, Node
from issuetracker.extract.values.dates.parse import parse_date

_NOT_THE_SELLING_PRICE = re.compile("list|strike|srp|regular|invoice|minimumadvertised")
_FORMER = re.compile("list|strike|srp|regular")
_PART_OF_A_PRICE = re.compile("instal|downpayment|subscription|fee")
_NOT_NEW = re.compile("used|refurb|damaged|open.?box")
_ZONE_MARGIN = timedelta(hours=14)  # A time without an offset may be in any zone.
_YEARS_AHEAD = 100


class Terms:
    def __init__(self, graph: Graph, now: datetime) -> None:
        self._graph = graph
        self._now = now

    def is_sale(self, specification: Node) -> bool:
        return "sale" in self._term(specification, "pricetype")

    def is_former(self, specification: Node) -> bool:
        return _FORMER.search(self._term(specification, "pricetype")) is not None

    def is_no_price(self, specification: Node) -> bool:
        """A former price, a member's price, a delivery charge or an instalment."""
        return bool(
            _NOT_THE_SELLING_PRICE.search(self._term(specification, "pricetype"))
            or self._graph.values(specification, "validformembertier")
            or any("charge" in name for name in types_of(specification))
            or self.is_instalment(specification)
        )

    def is_instalment(self, node: Node) -> bool:
        kinds = self._term(node, "pricecomponenttype") + self._term(node, "pricetype")
        return bool(_PART_OF_A_PRICE.search(kinds) or self._graph.values(node, "billingduration"))

    def is_restricted(self, node: Node) -> bool:
        """Whether it is for a used item, a quantity or another time."""
        return bool(
            _NOT_NEW.search(self._term(node, "itemcondition"))
            or self._is_for_bulk(node)
            or self._is_out_of_date(node)
        )

    def _is_for_bulk(self, node: Node) -> bool:
        least = self._graph.scalars(node, "eligiblequantity", ("minvalue", "value"))
        number = re.match(r"\d{1,9}", str(next(least, "")))
        return number is not None and int(number[0]) > 1

    def _is_out_of_date(self, node: Node) -> bool:
        for name in ("validthrough", "pricevaliduntil", "validfrom"):
            text = self._graph.text(node, name)
            if not text or not (date := parse_date(text, now=self._now, zone=UTC, years_ahead=_YEARS_AHEAD)):
                continue
            last = date.moment + timedelta(days=not date.has_time)
            gap = date.moment - self._now if name == "validfrom" else self._now - last
            if gap > _ZONE_MARGIN:
                return True
        return False

    def _term(self, node: Node, name: str) -> str:
        return str(next(self._graph.scalars(node, name), "")).lower()
