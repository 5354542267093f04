"""Dead letters: inputs that we have given up on, kept so that an operator can retry them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from issuetracker.domain.failures import Code
from issuetracker.domain.jobs import DAEMON_CRAWL
from issuetracker.domain.settlements import DeadLetter
from issuetracker.store import outbox
from issuetracker.store.crawl import frontier, hosts
from issuetracker.store.database import Queries, Row, columns

_LEASE_SECONDS = 45.0
_SELECTED = """($1::text IS NULL OR code = $1) AND ($2::text IS NULL OR host = $2)
               AND ($3::text[] IS NULL OR id = ANY ($3)) AND ($4::timestamptz IS NULL OR failed_at >= $4)"""


@dataclass(frozen=True, slots=True)
class FailureFilter:
    code: Code | None = None
    host: str | None = None
    ids: Sequence[str] | None = None
    since: datetime | None = None

    def arguments(self) -> tuple[object, ...]:
        return self.code, self.host, self.ids, self.since


async def add(db: Queries, letters: Sequence[tuple[DeadLetter, str | None]]) -> None:
    """Each with the id of its raw page, if it has one. One that recurs is not published while it is listed."""
    latest = {letter.id: (letter, page_id) for letter, page_id in letters}
    rows = [
        (key, f.url, f.host, f.error.code, f.error.message, f.attempts, page_id, f.topic, f.original)
        for key, (f, page_id) in sorted(latest.items())
    ]
    if not rows:
        return
    told = await _listed_codes(db, [key for key, (f, _) in latest.items() if f.recurs])
    await db.execute(
        """INSERT INTO failures (id, url, host, code, message, attempts, page_id, topic, original)
           SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::int[], $7::text[],
                                $8::text[], $9::bytea[])
           ON CONFLICT (id) DO UPDATE SET (code, message, attempts, page_id, topic, original, failed_at)
             = (excluded.code, excluded.message, excluded.attempts, excluded.page_id, excluded.topic,
                excluded.original, now())""",
        *columns(rows),
    )
    messages = [
        outbox.OutboxMessage("dlq", f.host or "", f.to_message(), f.to_message(inline=False))
        for f, _ in letters
        if not (f.recurs and told.get(f.id) == f.error.code)
    ]
    await outbox.add_messages(db, messages)


async def _listed_codes(db: Queries, ids: Sequence[str]) -> dict[str, str]:
    rows = await db.fetch("SELECT id, code FROM failures WHERE id = ANY ($1)", ids) if ids else []
    return {row["id"]: row["code"] for row in rows}


async def clear(db: Queries, url_ids: Sequence[str]) -> set[str]:
    """Returns the hosts of those that stood at a wall."""
    if not url_ids:
        return set()
    rows = await db.fetch("DELETE FROM failures WHERE id = ANY ($1) RETURNING code, host", url_ids)
    return {row["host"] for row in rows if row["code"] == Code.WALL}


async def summary(db: Queries, selection: FailureFilter, limit: int | None = None) -> list[Row]:
    return await db.fetch(
        f"""SELECT code, host, count(*) AS pages, max(failed_at) AS last_failed_at FROM failures
            WHERE {_SELECTED} GROUP BY code, host ORDER BY pages DESC, code, host LIMIT $5""",
        *selection.arguments(),
        limit,
    )


async def count_by_code(db: Queries, selection: FailureFilter) -> dict[str, int]:
    rows = await db.fetch(
        f"SELECT code, count(*) FROM failures WHERE {_SELECTED} GROUP BY 1 ORDER BY 2 DESC",
        *selection.arguments(),
    )
    return {row[0]: row[1] for row in rows}


async def newest(
    db: Queries, selection: FailureFilter, limit: int | None, before: tuple[datetime, str] | None = None
) -> list[Row]:
    return await db.fetch(
        f"""SELECT id, url, host, code, message, attempts, failed_at FROM failures
            WHERE {_SELECTED} AND ($6::timestamptz IS NULL OR (failed_at, id) < ($6, $7))
            ORDER BY failed_at DESC, id DESC LIMIT $5""",
        *selection.arguments(),
        limit,
        *(before or (None, None)),
    )


async def retry(db: Queries, selection: FailureFilter) -> int:
    """Hands the original messages back to the bus, through the outbox. A source is visited as a source."""
    refusals = await db.fetch(
        f"SELECT DISTINCT message FROM failures WHERE {_SELECTED} AND code = $5",
        *selection.arguments(),
        Code.ROBOTS_DISALLOWED,
    )
    await hosts.forget_robots(db, [row["message"] for row in refusals])
    # These still wait in the frontier. Each stays a failure until it is read, which shows that its wall is down.
    rows = await db.fetch(
        f"""SELECT id FROM failures WHERE {_SELECTED} AND code = $5
            AND id IN (SELECT url_id FROM jobs WHERE crawl_id = {DAEMON_CRAWL})""",
        *selection.arguments(),
        Code.WALL,
    )
    await frontier.wake(db, walled := [row["id"] for row in rows])
    count: int = await db.fetchval(
        f"""WITH taken AS (DELETE FROM failures WHERE {_SELECTED} AND id <> ALL($5) RETURNING *), held AS (
                UPDATE raw_pages SET state = 'awaiting', stored_at = now()
                WHERE id IN (SELECT page_id FROM taken WHERE topic = 'fetched')
            ), visited AS (
                -- A message with metadata or another type is a producer's, and a visit would lose that.
                UPDATE sources SET next_visit_at = now() WHERE url_id IN (
                    SELECT id FROM taken WHERE topic <> 'fetched' AND position('"metadata":' IN original) = 0
                        AND (position('"target_type":' IN original) = 0
                             OR position(convert_to('"' || sources.target_type || '"', 'UTF8') IN original) > 0))
                RETURNING url_id
            ), queued AS (
                INSERT INTO outbox (topic, key, message) SELECT topic, coalesce(host, ''), original FROM taken
                WHERE id NOT IN (SELECT url_id FROM visited))
            SELECT count(*), pg_notify('{outbox.OUTBOX_CHANNEL}', '') FROM taken""",
        *selection.arguments(),
        walled,
    )
    return count + len(walled)


async def dismiss(db: Queries, selection: FailureFilter) -> int:
    """A page behind a wall still has its job, which would bring the failure back."""
    count: int = await db.fetchval(
        f"""WITH taken AS (DELETE FROM failures WHERE {_SELECTED} RETURNING id, code), held AS (
                DELETE FROM jobs WHERE crawl_id = {DAEMON_CRAWL} AND url_id IN (SELECT id FROM taken WHERE code = $5))
            SELECT count(*) FROM taken""",
        *selection.arguments(),
        Code.WALL,
    )
    return count


async def claim_misjudged(db: Queries, topics: Sequence[str], limit: int) -> list[Row]:
    """The dead letters that an older worker made only because it knows no user's types, or no segments."""
    return await db.fetch(
        """UPDATE failures SET leased_until = now() + make_interval(secs => $3) WHERE id = ANY (ARRAY(
               SELECT id FROM failures WHERE topic = ANY ($1) AND leased_until < now() AND (
                   was_refused(message) OR met_a_segment(message)
                   OR named_unknown_type(message) AND failed_at >= (SELECT min(created_at) FROM record_types))
               ORDER BY failed_at LIMIT $2 FOR UPDATE SKIP LOCKED))
           RETURNING id, topic, original, failed_at""",
        topics,
        limit,
        _LEASE_SECONDS,
    )


async def forget(db: Queries, letter: Row) -> None:
    """Unless it has failed anew."""
    await db.execute(
        "DELETE FROM failures WHERE (id, failed_at) = ($1, $2)", letter["id"], letter["failed_at"]
    )


async def original(db: Queries, failure_id: str) -> bytes | None:
    message: bytes | None = await db.fetchval("SELECT original FROM failures WHERE id = $1", failure_id)
    return message
