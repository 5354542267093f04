"""Messages that wait to be published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import orjson

from issuetracker.store.database import Queries, columns

OUTBOX_CHANNEL = "issuetracker_outbox"
MAX_BATCH_BYTES = 16 * 1024 * 1024

_RELAY_LOCK = 0x69745F6F7574
_IN_A_REFERENCE = ("id", "url", "target_type", "via", "rule_id", "rule_version", "gone_at")


@dataclass(frozen=True, slots=True)
class OutboxMessage:
    topic: str
    key: str
    message: bytes
    fallback: bytes | None = None
    id: int = 0

    def smaller(self) -> bytes | None:
        """What to send if the broker refuses the message for its size."""
        if self.topic != "normalized":
            return self.fallback
        record = orjson.loads(self.message)
        common = {name: record[name] for name in _IN_A_REFERENCE if name in record}
        return orjson.dumps(common | {"record_ref": record["id"]})


async def _insert(db: Queries, rows: Sequence[tuple[object, ...]]) -> None:
    if rows:
        await db.execute(
            f"""WITH added AS (
                    INSERT INTO outbox (topic, key, record_id, message, fallback)
                    SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bytea[], $5::bytea[]))
                SELECT pg_notify('{OUTBOX_CHANNEL}', '')""",
            *columns(rows),
        )


async def add_records(
    db: Queries, hosts_by_id: Mapping[str, str], messages: Mapping[str, bytes] | None = None
) -> None:
    """Each is published as it is stored now, or as its entry in `messages`. A trigger copies it for the webhook."""
    given = messages or {}
    await _insert(db, [("normalized", host, key, given.get(key), None) for key, host in hosts_by_id.items()])


async def add_messages(db: Queries, messages: Sequence[OutboxMessage]) -> None:
    await _insert(db, [(m.topic, m.key, None, m.message, m.fallback) for m in messages])


async def waiting_topics(db: Queries, topics: Sequence[str]) -> list[str]:
    rows = await db.fetch(
        """SELECT name FROM unnest($1::text[]) name, LATERAL (
               SELECT FROM outbox WHERE topic >= name AND topic <= name ORDER BY topic, id LIMIT 1) oldest""",
        topics,
    )
    return [row["name"] for row in rows]


async def take(db: Queries, topic: str, limit: int) -> list[OutboxMessage] | None:
    """Removes a topic's oldest messages; they come back if the transaction fails. None: another relay has it.

    One relay at a time keeps an older version of a record from overtaking a newer one.
    """
    # An older release relays all topics together, and holds the first lock alone.
    if not await db.fetchval(
        "SELECT pg_try_advisory_xact_lock_shared($1::bigint) AND pg_try_advisory_xact_lock($1 + hashtext($2))",
        _RELAY_LOCK,
        topic,
    ):
        return None
    rows = await db.fetch(
        """WITH sized AS (
               SELECT o.id, sum(size) OVER (ORDER BY o.id) - size AS before
               -- With `=`, the planner may walk the primary key through another topic's backlog.
               FROM (SELECT * FROM outbox WHERE topic >= $3 AND topic <= $3 ORDER BY topic, id LIMIT $1) o, LATERAL (
                   SELECT coalesce(octet_length(o.message),
                                   (SELECT 3 * pg_column_size(data) FROM record_as_of(o.record_id, o.id)), 0)) s (size)
           ), taken AS (
               DELETE FROM outbox WHERE id = ANY (ARRAY(SELECT id FROM sized WHERE before < $2)) RETURNING *)
           SELECT topic, key,
                  coalesce(message, (SELECT convert_to(data::text, 'UTF8') FROM record_as_of(t.record_id, t.id))),
                  fallback, id
           FROM taken t ORDER BY id""",
        limit,
        MAX_BATCH_BYTES,
        topic,
    )
    # A record that an operator has deleted meanwhile leaves nothing to publish.
    return [OutboxMessage(*row) for row in rows if row[2] is not None]
