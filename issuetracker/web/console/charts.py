"""The geometry of a small chart of stacked bars. A template draws it as SVG, 100 units high."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

MAX_SERIES = 5

_ROUND_TENTHS = (10, 15, 20, 25, 30, 40, 50, 60, 80, 100)

Point = tuple[int, str, int]  # A slot, a series and an amount.


@dataclass(frozen=True, slots=True)
class Span:
    label: str
    step: timedelta
    slots: int

    def start(self, now: datetime) -> datetime:
        """Slots lie on round times, and the last one is under way."""
        seconds = self.step.total_seconds()
        return datetime.fromtimestamp((now.timestamp() // seconds + 1 - self.slots) * seconds, UTC)


SPANS = {
    "1h": Span("1 hour", timedelta(minutes=1), 60),
    "24h": Span("24 hours", timedelta(minutes=30), 48),
    "7d": Span("7 days", timedelta(hours=3), 56),
}


@dataclass(frozen=True, slots=True)
class Bar:
    slot: int
    caption: str
    parts: list[tuple[int, float, float]]  # Each series' place in the legend, its top and its height.


@dataclass(frozen=True, slots=True)
class Chart:
    span: Span
    top: int  # The amount at full height.
    bars: list[Bar]
    totals: dict[str, int]  # In the legend's order.

    @property
    def total(self) -> int:
        return sum(self.totals.values())


def _round_up(amount: int) -> int:
    power: int = 10 ** int(math.log10(max(amount, 1)))
    return next(top for step in _ROUND_TENTHS if (top := step * power // 10) >= amount)


def stacked(points: Iterable[Point], span: Span, start: datetime, series: Sequence[str] = ()) -> Chart:
    """Without `series`, the largest ones are shown, and the rest as one."""
    points = [point for point in points if point[2] and 0 <= point[0] < span.slots]
    totals: Counter[str] = Counter()
    for _, name, amount in points:
        totals[name] += amount
    names = list(series) or [name for name, _ in totals.most_common()]
    if len(names) > MAX_SERIES:
        names[MAX_SERIES - 1 :] = ["other"]
    slots: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for slot, name, amount in points:
        slots[slot][name if name in names else "other"] += amount
    top = _round_up(max((amounts.total() for amounts in slots.values()), default=0))
    bars = []
    for slot, amounts in sorted(slots.items()):
        parts, level = [], 100.0
        for place, name in enumerate(names):
            if height := 100 * amounts[name] / top:
                level -= height
                parts.append((place, round(level, 2), round(height, 2)))
        caption = "".join(f"\n{name}: {amounts[name]:,}" for name in names if amounts[name])
        bars.append(Bar(slot, f"{start + slot * span.step:%b %d, %H:%M} UTC{caption}", parts))
    return Chart(span, top, bars, {name: sum(amounts[name] for amounts in slots.values()) for name in names})
