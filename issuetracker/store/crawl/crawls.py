"""The jobs of one `crawl` command, which stay with their results until it ends so that it can resume."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from issuetracker.domain.jobs import Job, Role
from issuetracker.domain.scope import Outcome
from issuetracker.domain.settlements import DiscoveredLinks
from issuetracker.domain.urls import url_id
from issuetracker.store.crawl import frontier, seen_urls, walks
from issuetracker.store.database import Queries

_BATCH = 200


async def follow(
    db: Queries, crawl_id: int, discovered: DiscoveredLinks, limit: int | None, *, reuse: bool
) -> tuple[int, dict[str, str]]:
    """Returns how many jobs it added, and by URL id the stored records that finished some of them at once."""
    items, listings = list(discovered.items), discovered.listings
    if not items and not listings:
        return 0, {}
    if limit is not None:
        rows = await db.fetch("SELECT url_id, role FROM jobs WHERE crawl_id = $1", crawl_id)
        known = {row["url_id"] for row in rows}
        room = max(0, limit - sum(row["role"] == Role.ITEM for row in rows))
        items = list({key: job for job in items if (key := url_id(job.url)) not in known}.values())
        if len(items) >= room:
            unread = [job for job in listings if url_id(job.url) not in known]
            await end_at_limit(db, crawl_id, [*items[room:], *unread], (Role.LISTING,))
            items, listings = items[:room], ()
    added = await frontier.enqueue(db, [*items, *listings])
    new_items = {key: job for job in items if not job.follows_links and (key := url_id(job.url)) in added}
    # A list is fetched again, since the links that the depth leaves out are counted.
    stored = await seen_urls.record_ids(db, list(new_items), lists=False) if reuse and new_items else {}
    await frontier.finish(db, [(new_items[key], record_id, None) for key, record_id in stored.items()])
    return len(added), stored


async def end_at_limit(
    db: Queries, crawl_id: int, refused: Sequence[Job], roles: Sequence[Role] = (Role.ITEM, Role.LISTING)
) -> None:
    """Drops the waiting jobs of these roles, and counts them and the refused ones as left out."""
    rows = await db.fetch(
        "DELETE FROM jobs WHERE crawl_id = $1 AND role = ANY ($2) AND due_at IS NOT NULL RETURNING url_id, role",
        crawl_id,
        roles,
    )
    dropped = {row["url_id"]: row["role"] for row in rows} | {url_id(job.url): job.role for job in refused}
    for role, outcome in ((Role.ITEM, Outcome.LIMIT), (Role.LISTING, Outcome.LIMIT_LISTS)):
        keys = [key for key in dropped if dropped[key] == role]
        await walks.leave_out(db, crawl_id, [(key, outcome) for key in keys])
        await walks.note_outcome(db, crawl_id, keys, outcome)


async def drop(db: Queries, crawl_id: int, url_ids: Sequence[str]) -> None:
    """So that they can be queued anew."""
    if url_ids:
        await db.execute("DELETE FROM jobs WHERE crawl_id = $1 AND url_id = ANY ($2)", crawl_id, url_ids)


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
    """With the links of any crawl whose jobs retention has removed."""
    await db.execute(
        """WITH queues AS (DELETE FROM host_queues WHERE crawl_id = $1), links AS (
               DELETE FROM walk_links w WHERE walk > 0
                  AND (walk = $1 OR NOT EXISTS (SELECT FROM jobs WHERE crawl_id = w.walk)))
           DELETE FROM jobs WHERE crawl_id = $1""",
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
