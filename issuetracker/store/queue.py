"""The PostgreSQL queue's SQL. A consumer leases rows while it works, and deletes them when done."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from issuetracker.store.database import Queries, rows_changed

CHANNEL = "queue_messages"
"""A trigger notifies it of every insert, with the topic as the payload."""

OUT_TOPICS = ("normalized", "dlq")
MAX_PRUNE_ROWS = 5000

# Only the oldest rows are looked at, so a sweep with nothing to do is cheap in a large table.
_PRUNE = """
DELETE FROM queue_messages
WHERE sent_at < now() - $2::interval
  AND id = ANY (ARRAY(SELECT id FROM queue_messages WHERE topic = $1 ORDER BY id LIMIT $3))
"""


@dataclass(frozen=True, slots=True)
class Claimed:
    id: int
    value: bytes
    sent_at: datetime


async def insert(db: Queries, topics: Sequence[str], keys: Sequence[str], values: Sequence[bytes]) -> None:
    await db.execute(
        "INSERT INTO queue_messages (topic, key, value)"
        " SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[])",
        topics,
        keys,
        values,
    )


async def claim(db: Queries, topic: str, count: int, size: int, lease: timedelta) -> list[Claimed]:
    """Lease the oldest free messages: at most `count`, and no more once they add up to `size` bytes."""
    rows = await db.fetch(
        "SELECT id, value, sent_at FROM queue_claim($1, $2, $3, $4)", topic, count, size, lease
    )
    claimed = (Claimed(row["id"], row["value"] or b"", row["sent_at"]) for row in rows)
    return sorted(claimed, key=lambda message: message.id)


async def renew(db: Queries, ids: Sequence[int], lease: timedelta) -> None:
    await db.execute(
        "UPDATE queue_messages SET leased_until = now() + $2::interval WHERE id = ANY ($1)", ids, lease
    )


async def release(db: Queries, ids: Sequence[int]) -> None:
    await renew(db, ids, timedelta(0))


async def delete(db: Queries, ids: Sequence[int]) -> None:
    await db.execute("SELECT queue_delete($1)", ids)


async def count(db: Queries, topics: Sequence[str]) -> dict[str, int]:
    rows = await db.fetch(
        "SELECT topic, count(*) AS messages FROM queue_messages WHERE topic = ANY ($1) GROUP BY topic", topics
    )
    return dict.fromkeys(topics, 0) | {row["topic"]: row["messages"] for row in rows}


async def probe(db: Queries) -> None:
    await db.execute("SELECT FROM queue_messages LIMIT 0")


async def prune(db: Queries, older_than: timedelta) -> int:
    """Remove old records and dead letters, and say how many. Work that is still to do is never removed."""
    total = 0
    for topic in OUT_TOPICS:
        while removed := rows_changed(await db.execute(_PRUNE, topic, older_than, MAX_PRUNE_ROWS)):
            total += removed
    return total
