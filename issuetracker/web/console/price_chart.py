"""The geometry of a product's prices over time, as steps. A template draws it as SVG, 100 units each way."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from itertools import accumulate

from issuetracker.store.database import Row
from issuetracker.web.console.charts import MAX_SERIES

_MARGIN = 6  # Keeps the dots inside the picture.

_Prices = dict[int, Decimal]  # By the version's place.


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    last: str
    path: str
    dots: list[tuple[float, float, str]]  # Where the price changed, with a caption.


@dataclass(frozen=True, slots=True)
class PriceChart:
    currency: str | None
    lowest: str
    highest: str
    start: datetime
    end: datetime
    lines: list[Line]


def _series(rows: Sequence[Row], currency: str | None) -> dict[str, _Prices]:
    """A variant that always cost what the product did gets no line of its own."""
    series: dict[str, _Prices] = defaultdict(dict, {"price": {}, "list price": {}})
    for place, row in enumerate(rows):
        if row["gone_at"] or row["currency"] not in (currency, None):
            continue
        variants = {each.get("name") or each.get("sku"): each.get("price") for each in row["variants"] or ()}
        for name, price in (variants | {"price": row["price"], "list price": row["list_price"]}).items():
            if name and price is not None:
                series[name][place] = Decimal(price)
    main = series["price"].items()
    own = [(name, s) for name, s in series.items() if s and (name == "price" or not s.items() <= main)]
    return dict(own[:MAX_SERIES])


def price_chart(rows: Sequence[Row], last_seen: datetime) -> PriceChart | None:
    """Of the prices in the newest currency. A line breaks where the page was gone or showed no price."""
    currency = next((row["currency"] for row in reversed(rows) if row["currency"]), None)
    if not (series := _series(rows, currency)):
        return None
    times = list(accumulate([*(row["seen_at"] for row in rows), last_seen], max))
    amounts = [price for prices in series.values() for price in prices.values()]
    low, high, period = min(amounts), max(amounts), times[-1] - times[0]

    def x(place: int) -> float:
        return round(100 * ((times[place] - times[0]) / period if period else place / len(rows)), 2)

    def y(price: Decimal) -> float:
        return round(
            _MARGIN + (100 - 2 * _MARGIN) * float((high - price) / (high - low) if high > low else 0.5), 2
        )

    lines = []
    for name, prices in series.items():
        path = "".join(
            f"{'L' if place - 1 in prices else 'M'}{x(place)} {y(price)}H{x(place + 1)}"
            for place, price in prices.items()
        )
        dots = [
            (x(place), y(price), f"{times[place].astimezone(UTC):%Y-%m-%d %H:%M} UTC\n{name}: {price:,}")
            for place, price in prices.items()
            if prices.get(place - 1) != price
        ]
        lines.append(Line(name, f"{prices[max(prices)]:,}", path, dots))
    return PriceChart(currency, f"{low:,}", f"{high:,}", times[0], times[-1], lines)
