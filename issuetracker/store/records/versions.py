"""A record's versions. The current one is its row in `records`; those it replaced are in `record_versions`."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from issuetracker.store.database import Queries, Row

CURRENT = 2**63 - 1  # The id of the current version, which gets its own when it is replaced.

_BATCH = 50
_ALL = f"""(SELECT id, fetched_at, updated_at, data FROM record_versions WHERE record_id = $1
            UNION ALL SELECT {CURRENT}, coalesce(first_fetched_at, fetched_at), updated_at, data
            FROM records WHERE id = $1) versions"""


@dataclass(frozen=True, slots=True)
class Version:
    id: int
    stored_at: datetime
    record: dict[str, Any]  # Its `fetched_at` is that of the first fetch that gave these values.


def _version(row: Row) -> Version:
    record, first = row["data"], row["fetched_at"]
    if datetime.fromisoformat(record["fetched_at"]) != first:
        record["fetched_at"] = first.astimezone(UTC).isoformat()
    return Version(row["id"], row["updated_at"], record)


async def take_turn(db: Queries, record_ids: Sequence[str], twin_keys: Sequence[int | None] = ()) -> None:
    """Until the transaction ends, no other worker writes these records, by any of their addresses."""
    await db.execute(
        """SELECT count(pg_advisory_xact_lock(key)) FROM (
               SELECT hashtextextended(id, 0) FROM unnest($1::text[]) id
               UNION SELECT key FROM unnest($2::bigint[]) key WHERE key IS NOT NULL ORDER BY 1) keys (key)""",
        record_ids,
        twin_keys,
    )


async def keep(db: Queries, record_ids: Sequence[str]) -> None:
    """Call it before these records are replaced and published."""
    if record_ids:
        await db.execute("SELECT keep_versions($1)", record_ids)


async def oldest(db: Queries, record_id: str, after: int, limit: int) -> list[Version]:
    rows = await db.fetch(f"SELECT * FROM {_ALL} WHERE id > $2 ORDER BY id LIMIT $3", record_id, after, limit)
    return [_version(row) for row in rows]


async def newest(db: Queries, record_id: str, up_to: int, limit: int) -> list[Version]:
    rows = await db.fetch(
        f"SELECT * FROM {_ALL} WHERE id <= $2 ORDER BY id DESC LIMIT $3", record_id, up_to, limit
    )
    return [_version(row) for row in rows]


async def each_version(db: Queries, record_id: str) -> AsyncIterator[Version]:
    """Oldest first."""
    after = 0
    while found := await oldest(db, record_id, after, _BATCH):
        after = found[-1].id
        for version in found:
            yield version


async def prices(db: Queries, record_id: str, limit: int) -> list[Row]:
    """Of the newest versions, oldest first. `seen_at` is when each was first fetched, or was found gone."""
    return await db.fetch(
        f"""SELECT coalesce(p.gone_at, fetched_at) AS seen_at, p.*
            FROM (SELECT * FROM {_ALL} ORDER BY id DESC LIMIT $2) newest, json_to_record(data) p (
                price text, list_price text, currency text, variants json, gone_at timestamptz)
            ORDER BY id""",
        record_id,
        limit,
    )


async def count(db: Queries, record_id: str) -> int:
    total: int = await db.fetchval(f"SELECT count(*) FROM {_ALL}", record_id)
    return total


async def record_at(db: Queries, url_id: str, plain_url: str) -> str | None:
    """The address's own record, else the one that it led to, else one whose id was made with a session in it."""
    found: str | None = await db.fetchval(
        """SELECT coalesce(
               (SELECT id FROM records WHERE id = $1),
               (SELECT r.id FROM seen_urls s JOIN records r ON r.id = s.record_id WHERE s.url_id = $1),
               (SELECT id FROM records
                WHERE md5(without_session(url)) = md5($2) AND (url LIKE '%/(%' OR url LIKE '%;%')
                ORDER BY created_at, id LIMIT 1),
               (SELECT record_id FROM record_versions WHERE record_id = $1 LIMIT 1))""",
        url_id,
        plain_url,
    )
    return found
