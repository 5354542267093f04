"""A record's versions, as its screen shows them."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest
from typing import Any

from issuetracker.domain.changes import compare
from issuetracker.domain.record_types import PRODUCT
from issuetracker.store.database import Queries
from issuetracker.store.records import versions
from issuetracker.store.records.versions import Version
from issuetracker.web.console.price_chart import PriceChart, price_chart
from issuetracker.web.console.text_diff import TextDiff, text_diff
from issuetracker.web.console.wording import as_json

VERSIONS_A_PAGE = 10
MAX_VERSIONS_CHARTED = 1000


@dataclass(frozen=True, slots=True)
class Entry:
    at: datetime
    event: str | None  # "gone", "back", "first" or "oldest kept".
    record: Mapping[str, Any]
    differences: dict[str, TextDiff]


@dataclass(frozen=True, slots=True)
class HistoryView:
    gone_at: datetime | None
    count: int
    entries: list[Entry]  # Newest first. Empty for a record that has only its first version.
    next: int | None = None
    chart: PriceChart | None = None


def _gone_at(record: Mapping[str, Any]) -> datetime | None:
    return datetime.fromisoformat(record["gone_at"]) if record.get("gone_at") else None


def _line(value: Any) -> str:
    if isinstance(value, dict):
        return " · ".join(_line(inner) for inner in value.values() if inner not in (None, []))
    return value if isinstance(value, str) else as_json(value)


def _lines(value: Any) -> list[str]:
    if isinstance(value, list):
        return [_line(item) for item in value]
    if isinstance(value, dict):
        return [f"{name}: {_line(inner)}" for name, inner in value.items()]
    return [] if value is None else _line(value).split("\n")


def _entry(version: Version, before: Version | None) -> Entry:
    record = version.record
    at = _gone_at(record) or datetime.fromisoformat(record["fetched_at"])
    if before is None:
        return Entry(at, "oldest kept" if record.get("changes") else "first", record, {})
    changed = compare(before.record, record)
    event = ("gone" if record.get("gone_at") else "back") if changed.pop("gone_at", None) else None
    differences = {name: text_diff(_lines(old), _lines(new)) for name, (old, new) in changed.items()}
    return Entry(at, event, record, differences)


def _entries(found: Sequence[Version]) -> list[Entry]:
    return [_entry(version, before) for version, before in zip_longest(found[:VERSIONS_A_PAGE], found[1:])]


async def history_view(db: Queries, record: Mapping[str, Any], cursor: int) -> HistoryView:
    """From the version whose id is `cursor` backwards, or with 0 from the current one."""
    if (count := await versions.count(db, record["id"])) < 2:
        return HistoryView(_gone_at(record), count, [])
    found = await versions.newest(db, record["id"], cursor or versions.CURRENT, VERSIONS_A_PAGE + 1)
    chart = None
    if record["target_type"] == PRODUCT:
        prices = await versions.prices(db, record["id"], MAX_VERSIONS_CHARTED)
        chart = price_chart(prices, datetime.fromisoformat(record["fetched_at"]))
    # Long texts take a while to compare, and the worker's other tasks should not wait for that.
    entries = await asyncio.to_thread(_entries, found)
    following = found[-1].id if len(found) > VERSIONS_A_PAGE else None
    return HistoryView(_gone_at(record), count, entries, following, chart)
