"""The daemon's jobs that have failed, and wait for their next attempt."""

from collections.abc import Sequence

from issuetracker.domain.jobs import DAEMON_CRAWL
from issuetracker.store.crawl import frontier
from issuetracker.store.database import Queries, Row

_SELECTED = f"crawl_id = {DAEMON_CRAWL} AND last_error IS NOT NULL AND ($1::text IS NULL OR host = $1)"


async def count(db: Queries, host: str | None = None) -> int:
    total: int = await db.fetchval(f"SELECT count(*) FROM jobs WHERE {_SELECTED}", host)
    return total


async def waiting(db: Queries, host: str | None, after: str, limit: int) -> list[Row]:
    """In the order of their ids. None is due before its host's pause ends."""
    return await db.fetch(
        f"""SELECT url_id AS id, url, host, priority, target_type, attempts, last_error, created_at,
                   greatest(due_at, (SELECT paused_until FROM hosts WHERE host = j.host)) AS due_at
            FROM jobs j WHERE {_SELECTED} AND url_id > $2 ORDER BY url_id LIMIT $3""",
        host,
        after,
        limit,
    )


async def hurry(db: Queries, host: str | None, ids: Sequence[str] | None) -> int:
    """Makes them due now, and ends their hosts' pauses. A host that fails again is paused again at once."""
    rows = await db.fetch(
        f"SELECT url_id, host FROM jobs WHERE {_SELECTED} AND ($2::text[] IS NULL OR url_id = ANY ($2))",
        host,
        ids,
    )
    hosts = sorted({row["host"] for row in rows})
    await db.execute("UPDATE hosts SET paused_until = '-infinity' WHERE host = ANY ($1)", hosts)
    await frontier.wake(db, [row["url_id"] for row in rows])
    await db.execute(
        "UPDATE host_queues SET due_at = now() WHERE host = ANY ($1) AND lease IS NULL AND due_at > now()",
        hosts,
    )
    return len(rows)
