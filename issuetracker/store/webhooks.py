"""The messages that wait for a webhook. Triggers add them, while their topic is on."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from uuid import UUID

from issuetracker.store.database import Queries, Row, rows_changed

MAX_WAITING_SECONDS = 3 * 86400.0
MAX_UNATTENDED_SECONDS = 7 * 86400.0
MAX_ROWS_AT_ONCE = 2000


class WebhookTopic(StrEnum):
    RECORDS = "records"
    ALERTS = "alerts"


@dataclass(frozen=True, slots=True)
class WebhookMessage:
    id: int
    webhook_id: UUID
    record_id: str | None
    attempts: int  # That have failed.
    age: float
    body: bytes
    is_withdrawn: bool  # Its record has been deleted, or taken back as a wall's.


async def turn_on(db: Queries, topic: WebhookTopic) -> None:
    """A webhook that was off starts with the records that are not yet published."""
    if rows_changed(await db.execute("UPDATE webhooks SET seen_at = now() WHERE topic = $1", topic)):
        return
    await db.execute(
        """WITH new AS (INSERT INTO webhooks (topic) VALUES ($1) ON CONFLICT DO NOTHING RETURNING topic)
           INSERT INTO webhook_messages (topic, host, record_id, body)
           SELECT new.topic, o.key, o.record_id, coalesce(o.message, convert_to(r.data::text, 'UTF8'))
           FROM new, outbox o, record_as_of(o.record_id, o.id) r
           WHERE new.topic = 'records' AND o.topic = 'normalized' ORDER BY o.id""",
        topic,
    )


async def turn_off(db: Queries, topic: WebhookTopic) -> int:
    """Returns how many messages were dropped."""
    await db.execute("DELETE FROM webhooks WHERE topic = $1", topic)
    return rows_changed(await db.execute("DELETE FROM webhook_messages WHERE topic = $1", topic))


async def claim(db: Queries, topic: WebhookTopic, limit: int, lease: float) -> list[WebhookMessage]:
    """Each is due again when the lease ends. A record's later version waits for its earlier one."""
    rows = await db.fetch(
        """UPDATE webhook_messages w SET due_at = now() + make_interval(secs => $3) WHERE id = ANY (ARRAY(
               SELECT id FROM webhook_messages m WHERE topic = $1 AND due_at <= now() AND NOT EXISTS (
                   SELECT FROM webhook_messages WHERE record_id = m.record_id AND id < m.id AND due_at IS NOT NULL
                   OFFSET 0)  -- So that it is one probe for each row, and never a join of the whole backlog.
               ORDER BY due_at, id LIMIT $2 FOR UPDATE SKIP LOCKED))
           RETURNING id, webhook_id, record_id, attempts, date_part('epoch', now() - queued_at), body,
                     record_id IS NOT NULL AND (SELECT true FROM records WHERE id = w.record_id) IS NULL""",
        topic,
        limit,
        lease,
    )
    return sorted((WebhookMessage(*row) for row in rows), key=lambda message: message.id)


async def release(db: Queries, ids: Sequence[int]) -> None:
    await db.execute("UPDATE webhook_messages SET due_at = now() WHERE id = ANY ($1)", ids)


async def finish(db: Queries, message: WebhookMessage) -> None:
    """Its record's earlier versions that were set aside go too, since sending one now would undo this one."""
    await db.execute(
        "DELETE FROM webhook_messages WHERE id = $1 OR (record_id = $2 AND id < $1)",
        message.id,
        message.record_id,
    )


async def fail(db: Queries, message: WebhookMessage, error: str, retry_in: float | None) -> None:
    """With no `retry_in`, it is set aside."""
    await db.execute(
        """UPDATE webhook_messages SET attempts = attempts + 1, failed_at = now(), last_error = $2,
               due_at = now() + make_interval(secs => $3) WHERE id = $1""",
        message.id,
        error,
        retry_in,
    )


async def retry(db: Queries) -> int:
    """Makes all that has failed or was set aside due now, and returns how many there were."""
    return rows_changed(
        await db.execute(
            """UPDATE webhook_messages m SET due_at = now(), queued_at = now(), attempts = 0
               WHERE failed_at IS NOT NULL AND (due_at IS NOT NULL OR NOT EXISTS (
                   SELECT FROM webhook_messages  -- A later version may be on its way.
                   WHERE record_id = m.record_id AND id > m.id AND due_at IS NOT NULL))"""
        )
    )


async def has_waiting(db: Queries, topic: WebhookTopic) -> bool:
    return bool(
        await db.fetchval(
            "SELECT true FROM webhook_messages WHERE topic = $1 AND due_at IS NOT NULL LIMIT 1", topic
        )
    )


async def backlog(db: Queries) -> list[Row]:
    """One row for each webhook that is on, or still has messages."""
    return await db.fetch(
        """SELECT t.topic, waiting, set_aside, failed_at, last_error, w.seen_at AS sender_seen_at
           FROM unnest($1::text[]) t (topic) LEFT JOIN webhooks w USING (topic)
           CROSS JOIN LATERAL (SELECT count(due_at) AS waiting, count(*) - count(due_at) AS set_aside
                               FROM webhook_messages WHERE topic = t.topic) counts
           LEFT JOIN LATERAL (SELECT failed_at, last_error FROM webhook_messages
                              WHERE topic = t.topic AND failed_at IS NOT NULL
                              ORDER BY failed_at DESC LIMIT 1) latest ON true
           WHERE w.topic IS NOT NULL OR waiting + set_aside > 0""",
        list(WebhookTopic),
    )


async def failed(db: Queries, limit: int) -> list[Row]:
    """Those that are set aside come first."""
    return await db.fetch(
        """SELECT topic, host, record_id, (SELECT url FROM records WHERE id = m.record_id) AS url, attempts,
                  failed_at, due_at AS retry_at, last_error
           FROM webhook_messages m WHERE failed_at IS NOT NULL ORDER BY due_at IS NOT NULL, id LIMIT $1""",
        limit,
    )


async def expire(db: Queries, retention: float) -> Row:
    """How many messages were `set_aside` and `dropped` for their age, and which topics have `lapsed`."""
    [row] = await db.fetch(
        f"""WITH set_aside AS (
                UPDATE webhook_messages SET due_at = NULL, failed_at = now(),
                                            last_error = coalesce(last_error, 'it was never sent')
                WHERE id = ANY (ARRAY(
                    SELECT id FROM webhook_messages
                    WHERE due_at IS NOT NULL AND queued_at < now() - make_interval(secs => $1)
                    LIMIT {MAX_ROWS_AT_ONCE} FOR UPDATE SKIP LOCKED)) RETURNING 1
            ), dropped AS (
                DELETE FROM webhook_messages WHERE id = ANY (ARRAY(
                    SELECT id FROM webhook_messages WHERE topic = ANY ($4) AND due_at IS NULL
                       AND failed_at < now() - make_interval(secs => $2)
                    LIMIT {MAX_ROWS_AT_ONCE} FOR UPDATE SKIP LOCKED)) RETURNING 1
            ), lapsed AS (DELETE FROM webhooks WHERE seen_at < now() - make_interval(secs => $3) RETURNING topic)
            SELECT (SELECT count(*) FROM set_aside) AS set_aside, (SELECT count(*) FROM dropped) AS dropped,
                   ARRAY(SELECT topic FROM lapsed) AS lapsed""",
        MAX_WAITING_SECONDS,
        retention,
        MAX_UNATTENDED_SECONDS,
        list(WebhookTopic),
    )
    return row
