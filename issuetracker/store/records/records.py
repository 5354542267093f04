"""Reading stored records."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from issuetracker.store.database import Database, Queries, Row
from issuetracker.store.records.title_search import title_search

_BATCH = 200
_BATCH_STORED_BYTES = 2 * 1024 * 1024  # Compressed. A sitemap's record is megabytes.
_RECENT = 10_000
_LISTED = "id, url, host, target_type, via, rule_id, rule_version, title, updated_at, gone_at"
_SELECTED = """($1::text IS NULL OR host = $1) AND ($2::text IS NULL OR target_type = $2)
               AND ($3::bigint IS NULL OR rule_id = $3) AND ($4::timestamptz IS NULL OR updated_at >= $4)
               AND ($5::text IS NULL OR id = $5)"""
_TITLE_MATCHES = "($6::text[] IS NULL OR title ~ ALL ($6))"
_FOUND = (
    f"{_SELECTED} AND {_TITLE_MATCHES} AND ($7::text IS NULL OR title_words(title) @@ lower($7)::tsquery)"
)
_BEFORE = "($8::timestamptz IS NULL OR updated_at <= $8 AND (updated_at, id) < ($8, $9))"
_NEWEST = "ORDER BY updated_at DESC, id DESC"


@dataclass(frozen=True, slots=True)
class RecordFilter:
    host: str | None = None
    target_type: str | None = None
    rule_id: int | None = None
    since: datetime | None = None
    id: str | None = None
    title_words: str = ""

    def arguments(self) -> tuple[object, ...]:
        search = title_search(self.title_words) if self.title_words else None
        words = (search.patterns, search.index_query) if search else (None, None)
        return self.host, self.target_type, self.rule_id, self.since, self.id, *words


async def by_ids(db: Queries, ids: Sequence[str]) -> list[dict[str, Any]]:
    return [row["data"] for row in await db.fetch("SELECT data FROM records WHERE id = ANY ($1)", ids)]


async def count(db: Queries, selection: RecordFilter) -> int:
    total: int = await db.fetchval(f"SELECT count(*) FROM records WHERE {_FOUND}", *selection.arguments())
    return total


async def newest(
    db: Database, selection: RecordFilter, limit: int, before: tuple[datetime, str] | None = None
) -> list[Row]:
    """Without their data. `before` is the `updated_at` and id of the last row of the page before."""
    arguments = (*selection.arguments(), *(before or (None, None)), limit)
    # A common word fills the page from the latest records, where the index would fetch all of its matches.
    rows = await db.fetch(
        f"""SELECT * FROM (SELECT {_LISTED} FROM records WHERE {_SELECTED} AND {_BEFORE} {_NEWEST}
                           LIMIT CASE WHEN $7::text IS NULL THEN $10::int ELSE {_RECENT} END) recent
            WHERE {_TITLE_MATCHES} {_NEWEST} LIMIT $10""",
        *arguments,
    )
    if len(rows) == limit or not selection.title_words:
        return rows
    async with db.transaction() as connection:
        # With less, the index names whole pages, and every title on them is split again.
        await connection.execute("SET LOCAL work_mem = '64MB'")
        return await connection.fetch(
            f"""WITH found AS MATERIALIZED (SELECT {_LISTED} FROM records WHERE {_FOUND} AND {_BEFORE})
                SELECT * FROM found {_NEWEST} LIMIT $10""",
            *arguments,
        )


async def _each(db: Queries, selection: RecordFilter, wanted: str) -> AsyncIterator[Row]:
    # In the order of ids, which an update during the walk does not disturb.
    after = ""
    while rows := await db.fetch(
        f"""SELECT id, {wanted} FROM (
                SELECT *, sum(pg_column_size(data)) OVER (ORDER BY id) - pg_column_size(data) AS before
                FROM (SELECT id, page_id, data FROM records WHERE {_FOUND} AND id > $8 ORDER BY id LIMIT $9) batch
            ) sized WHERE before < {_BATCH_STORED_BYTES} ORDER BY id""",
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


async def each_with_page_id(
    db: Queries, selection: RecordFilter
) -> AsyncIterator[tuple[dict[str, Any], str | None]]:
    async for row in _each(db, selection, "data, page_id"):
        yield row["data"], row["page_id"]


async def each_page_id(db: Queries, selection: RecordFilter) -> AsyncIterator[str]:
    async for row in _each(db, selection, "page_id"):
        yield row["page_id"] or ""
