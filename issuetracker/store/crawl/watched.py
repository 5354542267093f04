"""Pages that are read at an interval for their own sake: a source that is no list, and a list's rechecked items."""

from collections.abc import Sequence
from typing import Any

from issuetracker.domain.jobs import Job, Priority, Role
from issuetracker.domain.record_types import LIST
from issuetracker.domain.scope import Trail
from issuetracker.domain.settlements import Settlement
from issuetracker.domain.urls import host_of, url_id
from issuetracker.store.crawl import frontier
from issuetracker.store.database import Queries, columns

MAX_UNLISTED_SECONDS = 30 * 86400.0  # How long an item is rechecked after its source last listed it.


def records_of(key: str) -> str:
    """A query for the ids of a URL's records: the one that it last led to, unless that is a list, then its own."""
    return f"""SELECT id FROM records
               WHERE id IN ({key}, (SELECT record_id FROM seen_urls WHERE url_id = {key}))
                 AND (id = {key} OR target_type <> '{LIST}') ORDER BY id = {key}"""


async def watch(db: Queries, source_id: int, urls: Sequence[str]) -> None:
    """An item of two sources is rechecked once, at the shorter interval."""
    if rows := sorted({url_id(url): url for url in urls}.items()):
        await db.execute(
            """INSERT INTO watched_items AS w (url_id, url, host, source_id, every, due_at)
               SELECT listed.*, id, every, now() + make_interval(secs => every)
               FROM (SELECT id, (scope ->> 'recheck')::float AS every FROM sources WHERE id = $1) source,
                    unnest($2::text[], $3::text[], $4::text[]) listed WHERE every IS NOT NULL
               ON CONFLICT (url_id) DO UPDATE SET listed_at = now(), every = least(w.every, excluded.every),
                   source_id = CASE WHEN excluded.every < w.every THEN excluded.source_id ELSE w.source_id END,
                   due_at = least(w.due_at, excluded.due_at)
               WHERE excluded.every < w.every OR w.listed_at < now() - interval '1 hour'""",
            source_id,
            *columns([(key, url, host_of(url)) for key, url in rows]),
        )


async def unwatch(db: Queries, source_id: int, key: str) -> None:
    await db.execute("DELETE FROM watched_items WHERE url_id = $2 AND source_id = $1", source_id, key)


async def change_interval(db: Queries, source_ids: Sequence[int], every: float | None) -> None:
    """None ends the rechecks."""
    if every is None:
        await db.execute("DELETE FROM watched_items WHERE source_id = ANY ($1)", source_ids)
        return
    await db.execute(
        """UPDATE watched_items SET every = $2, due_at = least(due_at, now() + make_interval(secs => $2))
           WHERE source_id = ANY ($1)""",
        source_ids,
        every,
    )


async def schedule_due(db: Queries, limit: int) -> int:
    """Turns each due item into one job. Their low priority lets a host's new items go first."""
    rows = await db.fetch(
        f"""WITH due AS (SELECT url_id, listed_at < now() - make_interval(secs => $2) AS lapsed FROM watched_items
                        WHERE due_at <= now() LIMIT $1 FOR UPDATE SKIP LOCKED),
                lapsed AS (DELETE FROM watched_items WHERE url_id IN (SELECT url_id FROM due WHERE lapsed))
           UPDATE watched_items w SET due_at = now() + make_interval(secs => every)
           WHERE url_id = ANY (ARRAY(SELECT url_id FROM due WHERE NOT lapsed))
           RETURNING url, misses, ({records_of("w.url_id")} LIMIT 1) AS record_id""",
        limit,
        MAX_UNLISTED_SECONDS,
    )
    trails = (Trail(watched=True, misses=row["misses"], record_id=row["record_id"]) for row in rows)
    jobs = [
        Job(row["url"], Priority.LOW, role=Role.ITEM, trail=trail)
        for row, trail in zip(rows, trails, strict=True)
    ]
    await frontier.enqueue(db, jobs)
    return len(rows)


async def note_readings(db: Queries, batch: Sequence[Settlement]) -> None:
    """Keeps the count of misses, and a rechecked item's error. Call it once the sources' visits are noted."""
    items: list[tuple[Any, ...]] = []
    for settlement in batch:
        job, presence = settlement.job, settlement.presence
        if job is None or presence is None:
            continue
        state = (presence.misses, presence.is_gone, presence.due_in)
        if not job.visited_source:
            items.append((url_id(job.url), *state, str(settlement.error) if settlement.error else None))
        elif presence.misses or job.trail.misses:
            await db.execute(
                """UPDATE sources SET misses = $2, gone_at = CASE WHEN $3 THEN coalesce(gone_at, now()) END,
                       next_visit_at = least(next_visit_at, now() + make_interval(secs => $4)) WHERE id = $1""",
                job.visited_source,
                *state,
            )
    if items:
        await db.execute(
            """UPDATE watched_items w SET misses = r.misses, last_error = r.error,
                   gone_at = CASE WHEN r.is_gone THEN coalesce(gone_at, now()) END,
                   due_at = least(now() + make_interval(secs => every), now() + make_interval(secs => r.due_in))
               FROM unnest($1::text[], $2::int[], $3::bool[], $4::float[], $5::text[])
                    r (url_id, misses, is_gone, due_in, error) WHERE w.url_id = r.url_id""",
            *columns(items),
        )


async def gone_records(db: Queries, batch: Sequence[Settlement]) -> list[str]:
    """A record that the URL only led to may live on at its own, so it is named just once."""
    gone = [
        (url_id(s.job.url), s.presence.has_just_gone)
        for s in batch
        if s.job and s.presence and s.presence.is_gone
    ]
    if not gone:
        return []
    rows = await db.fetch(
        f"""SELECT DISTINCT id FROM unnest($1::text[], $2::bool[]) gone (key, is_news),
                LATERAL ({records_of("gone.key")}) r WHERE is_news OR id = key ORDER BY 1""",
        *columns(gone),
    )
    return [row[0] for row in rows]


async def summaries(db: Queries, source_ids: Sequence[int]) -> dict[int, dict[str, Any]]:
    """For each source that has rechecked items: how many, how many are gone or failing, and one's error."""
    rows = await db.fetch(
        """SELECT source_id, count(*) AS items, count(gone_at) AS gone,
                  count(last_error) FILTER (WHERE gone_at IS NULL) AS failing,
                  min(last_error) FILTER (WHERE gone_at IS NULL) AS error
           FROM watched_items WHERE source_id = ANY ($1) GROUP BY 1""",
        source_ids,
    )
    return {row[0]: {name: row[name] for name in ("items", "gone", "failing", "error")} for row in rows}
