"""Enforces the retention settings."""

from datetime import timedelta

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.messages import PageReference
from issuetracker.settings import Settings
from issuetracker.store import queue, retention
from issuetracker.store.database import Database
from issuetracker.store.pages import failures
from issuetracker.store.segments.sweeping import sweep
from issuetracker.worker.outcomes import dead_page

MAX_INTERVAL_SECONDS = 60.0


async def tidy(db: Database, settings: Settings) -> float:
    """One round. Returns the seconds until the next."""
    keep = retention.Retention(
        settings.raw_retention,
        settings.failure_retention,
        settings.seen_retention,
        settings.parked_retention,
        settings.parked_host_limit,
        settings.version_retention,
    )
    async with db.transaction() as connection:
        overdue = await retention.take_overdue_parked(connection, keep)
        letters = []
        for page in overdue:
            error = CrawlError(
                Code(page["code"]), f"parked past PARKED_RETENTION or PARKED_HOST_LIMIT: {page['message']}"
            )
            reference = PageReference(page["url"], page["page_id"], page["target_type"])
            letters.append((dead_page(reference, error), reference.page_id))
        await failures.add(connection, letters)
    await queue.prune(db, timedelta(seconds=settings.queue_retention))
    more = await retention.enforce(db, keep) or len(overdue) == retention.MAX_ROWS_AT_ONCE
    if await sweep(db, keep.raw) or more:
        return 0.1
    shortest = min(keep.raw, keep.failures, keep.seen, keep.parked, keep.versions)
    return max(1.0, min(MAX_INTERVAL_SECONDS, shortest / 2))
