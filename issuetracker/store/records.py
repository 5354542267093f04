"""Reading stored records."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from issuetracker.model.rules import TargetType
from issuetracker.store.database import Queries, Row

_BATCH = 200
_SELECTED = """($1::text IS NULL OR host = $1) AND ($2::text IS NULL OR target_type = $2)
               AND ($3::bigint IS NULL OR rule_id = $3) AND ($4::timestamptz IS NULL OR updated_at >= $4)"""


@dataclass(frozen=True, slots=True)
class RecordFilter:
    host: str | None = None
    target_type: TargetType | None = None
    rule_id: int | None = None
    since: datetime | None = None

    def arguments(self) -> tuple[object, ...]:
        return self.host, self.target_type, self.rule_id, self.since


async def by_ids(db: Queries, ids: Sequence[str]) -> list[dict[str, Any]]:
    return [row["data"] for row in await db.fetch("SELECT data FROM records WHERE id = ANY ($1)", ids)]


async def count(db: Queries, selection: RecordFilter) -> int:
    total: int = await db.fetchval(f"SELECT count(*) FROM records WHERE {_SELECTED}", *selection.arguments())
    return total


async def _each(db: Queries, selection: RecordFilter, column: str) -> AsyncIterator[Row]:
    # In the order of ids, which an update during the walk does not disturb.
    after = ""
    while rows := await db.fetch(
        f"SELECT id, {column} FROM records WHERE {_SELECTED} AND id > $5 ORDER BY id LIMIT $6",
        *selection.arguments(),
        after,
        _BATCH,
    ):
        after = rows[-1]["id"]
        for row in rows:
            yield row


async def each_record(db: Queries, selection: RecordFilter) -> AsyncIterator[dict[str, Any]]:
    async for row in _each(db, selection, "data"):
        yield row["data"]


async def each_page_id(db: Queries, selection: RecordFilter) -> AsyncIterator[str]:
    async for row in _each(db, selection, "page_id"):
        yield row["page_id"] or ""
