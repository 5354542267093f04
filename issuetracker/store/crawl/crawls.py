"""The jobs of one `crawl` command, which stay with their results until it ends so that it can resume."""

from collections.abc import AsyncIterator
from typing import Any

from issuetracker.domain.jobs import Job, Role
from issuetracker.domain.settlements import DiscoveredLinks
from issuetracker.domain.urls import url_id
from issuetracker.store.crawl import frontier, seen_urls
from issuetracker.store.database import Queries

_BATCH = 200


async def follow(
    db: Queries, crawl_id: int, discovered: DiscoveredLinks, limit: int | None, *, reuse: bool
) -> tuple[int, tuple[str, ...]]:
    """Returns how many jobs it added, and the stored records that finished some of them at once."""
    items, listings = list(discovered.items), discovered.listings
    if not items and not listings:
        return 0, ()
    if limit is not None:
        items, full = await _within_limit(db, crawl_id, items, limit)
        if full:
            listings = ()
            await db.execute(
                "DELETE FROM jobs WHERE crawl_id = $1 AND role = 'listing' AND due_at IS NOT NULL", crawl_id
            )
    added = await frontier.enqueue(db, [*items, *listings])
    new_items = {key: job for job in items if (key := url_id(job.url)) in added}
    stored = await seen_urls.record_ids(db, list(new_items)) if reuse and new_items else {}
    await frontier.finish(db, [(new_items[key], record_id, None) for key, record_id in stored.items()])
    return len(added), tuple(stored.values())


async def _within_limit(db: Queries, crawl_id: int, items: list[Job], limit: int) -> tuple[list[Job], bool]:
    rows = await db.fetch("SELECT url_id, role FROM jobs WHERE crawl_id = $1", crawl_id)
    known = {row["url_id"] for row in rows}
    room = max(0, limit - sum(row["role"] == "item" for row in rows))
    fresh = list({key: job for job in items if (key := url_id(job.url)) not in known}.values())
    return fresh[:room], len(fresh) >= room


async def take_over(db: Queries, crawl_id: int) -> None:
    """Frees what an interrupted run of this crawl still holds."""
    await db.execute("UPDATE host_queues SET lease = NULL, due_at = now() WHERE crawl_id = $1", crawl_id)


async def job_count(db: Queries, crawl_id: int) -> int:
    count: int = await db.fetchval("SELECT count(*) FROM jobs WHERE crawl_id = $1", crawl_id)
    return count


async def results(db: Queries, crawl_id: int) -> AsyncIterator[tuple[dict[str, Any], bool]]:
    """The record or failure of each finished job, and whether its URL was given."""
    after = ""
    while rows := await db.fetch(
        """SELECT url_id, role, coalesce((SELECT data FROM records WHERE id = record_id), failure) AS result FROM jobs
           WHERE crawl_id = $1 AND url_id > $2 AND due_at IS NULL ORDER BY url_id LIMIT $3""",
        crawl_id,
        after,
        _BATCH,
    ):
        after = rows[-1]["url_id"]
        for row in rows:
            if row["result"]:
                yield row["result"], row["role"] == Role.GIVEN


async def close(db: Queries, crawl_id: int) -> None:
    await db.execute(
        "WITH queues AS (DELETE FROM host_queues WHERE crawl_id = $1) DELETE FROM jobs WHERE crawl_id = $1",
        crawl_id,
    )


async def wake_long_pauses(db: Queries, crawl_id: int, patience: float) -> None:
    """Makes a host due if it is paused for longer than a crawl waits, so that its jobs fail and the crawl ends."""
    await db.execute(
        """UPDATE host_queues q SET due_at = now() FROM hosts h
           WHERE q.crawl_id = $1 AND q.lease IS NULL AND h.host = q.host
             AND h.paused_until > now() + make_interval(secs => $2)""",
        crawl_id,
        patience,
    )
