"""The walls that stand, and their end."""

from collections.abc import Collection

from issuetracker.domain.failures import Code
from issuetracker.store.crawl import frontier
from issuetracker.store.database import Database, Queries, Row, rows_changed
from issuetracker.store.pages import failures

# A site may free one article and keep the rest, which are then not fetched again for each that it frees.
_WAKE_EVERY_SECONDS = 600.0


async def by_host(db: Queries, limit: int) -> list[Row]:
    return await db.fetch(
        """SELECT host, count(*) AS pages, min(failed_at) AS since, mode() WITHIN GROUP (ORDER BY message) AS message
           FROM failures WHERE code = $1 GROUP BY host ORDER BY pages DESC, host LIMIT $2""",
        Code.WALL,
        limit,
    )


async def note_recovery(db: Queries, hosts: Collection[str]) -> None:
    """A page of each has come through, so the others are tried now."""
    rows = await db.fetch(
        """WITH woken AS (UPDATE walls SET woken_at = now()
                          WHERE host = ANY ($1) AND woken_at < now() - make_interval(secs => $2) RETURNING host)
           SELECT id FROM failures WHERE code = $3 AND host IN (SELECT host FROM woken)""",
        list(hosts),
        _WAKE_EVERY_SECONDS,
        Code.WALL,
    )
    await frontier.wake(db, [row["id"] for row in rows])


async def accept(db: Database, host: str) -> int | None:
    """What was taken for this host's walls is content. Returns the pages to be read again; None if it has none."""
    async with db.transaction() as tx:
        if not rows_changed(await tx.execute("UPDATE walls SET accepted = true WHERE host = $1", host)):
            return None
        return await failures.retry(tx, failures.FailureFilter(Code.WALL, host))
