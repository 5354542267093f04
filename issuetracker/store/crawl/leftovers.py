"""Clearing away what a mistaken source or host has left behind. Records and rules stay."""

import asyncpg

from issuetracker.domain.urls import without_credentials
from issuetracker.store.crawl import sources
from issuetracker.store.database import Database, Queries, StorageUnavailable
from issuetracker.store.pages import failures
from issuetracker.store.pages.failures import FailureFilter


async def remove_source(db: Database, source: int | str) -> bool:
    """With the failures and the parked copies of its own address, and of those that it announced."""
    while True:
        try:
            return await _remove_source(db, source)
        except StorageUnavailable as error:
            # A worker that stores visits to several of them takes their rows in any order.
            if not isinstance(error.__cause__, asyncpg.DeadlockDetectedError):
                raise


async def _remove_source(db: Database, source: int | str) -> bool:
    async with db.transaction() as tx:
        removed = await sources.remove(tx, source)
        await failures.dismiss(tx, FailureFilter(ids=[row["url_id"] for row in removed]))
        unparked = await tx.fetch(
            """DELETE FROM parked_pages p WHERE url_id = ANY ($1) OR host = ANY ($2) AND EXISTS (
                   SELECT FROM raw_pages WHERE id = p.page_id AND asked_url = ANY ($3))
               RETURNING host, target_type""",
            [row["url_id"] for row in removed],
            [host for row in removed for host in (row["host"], *row["leads_to"])],
            [without_credentials(row["url"]) for row in removed],
        )
        for host, target_type in sorted({(row[0], row[1]) for row in unparked}):
            await _stop_wanting(tx, host, target_type)
    return bool(removed)


async def discard_parked(db: Database, host: str, target_type: str, code: str) -> int:
    """Their addresses are forgotten too, so a source that lists them has them fetched again."""
    async with db.transaction() as tx:
        count: int = await tx.fetchval(
            """WITH gone AS (DELETE FROM parked_pages WHERE (host, target_type, code) = ($1, $2, $3) RETURNING url_id),
                    unseen AS (DELETE FROM seen_urls WHERE url_id IN (SELECT url_id FROM gone) AND record_id IS NULL)
               SELECT count(*) FROM gone""",
            host,
            target_type,
            code,
        )
        await _stop_wanting(tx, host, target_type)
    return count


async def dismiss_setback(db: Queries, host: str, target_type: str) -> None:
    await db.execute(
        "UPDATE generations SET reason = NULL WHERE (host, target_type) = ($1, $2)", host, target_type
    )


async def _stop_wanting(db: Queries, host: str, target_type: str) -> None:
    """Once no page waits. An attempt that is under way loses its lease, or it would leave a new notice."""
    # Locking first makes the next statement see a page that is being parked.
    await db.execute(
        "SELECT FROM generations WHERE (host, target_type) = ($1, $2) FOR UPDATE", host, target_type
    )
    await db.execute(
        """UPDATE generations SET wanted = false, reason = NULL, setbacks = 0, lease = NULL, leased_until = '-infinity'
           WHERE (host, target_type) = ($1, $2) AND repair_rule_id IS NULL
             AND NOT EXISTS (SELECT FROM parked_pages WHERE (host, target_type) = ($1, $2))""",
        host,
        target_type,
    )
