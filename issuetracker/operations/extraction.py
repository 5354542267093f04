"""One page, read and stored while its caller waits."""

import asyncio
from dataclasses import replace

from issuetracker.domain.failures import Code, CrawlError, classify
from issuetracker.domain.jobs import Job, Role
from issuetracker.domain.pages import RawPage
from issuetracker.domain.records import Record
from issuetracker.domain.settlements import Settlement
from issuetracker.store.database import StorageUnavailable
from issuetracker.worker.context import Worker
from issuetracker.worker.outcomes import Origin, after_reading, after_visit
from issuetracker.worker.parse.reader import ReadResult

MAX_PAUSE_SECONDS = 2.0  # Of a paused host. The caller hears of a longer pause at once.


async def extract_now(worker: Worker, item: Job | RawPage, deadline: float) -> Record:
    """Follows no link and schedules no retry. `deadline` is on the loop's clock. Raises CrawlError."""
    item = replace(item, role=Role.ITEM) if isinstance(item, Job) else item
    result = await _read(worker, item, deadline)
    worker.health.observe(result)
    try:
        async with asyncio.timeout_at(deadline):
            settled = await worker.writer.settle(_settlement(worker, item, result))
    except TimeoutError:
        raise CrawlError(Code.STORAGE_ERROR, "the page was not stored within EXTRACT_TIMEOUT") from None
    record, error = settled.record or result.reading.record, settled.settlement.error
    # A rule that fails says so. The generic reader stands in only where there is none.
    if error and (record is None or error.code is not Code.NO_RULE):
        raise error
    assert record is not None
    return record


async def _read(worker: Worker, item: Job | RawPage, deadline: float) -> ReadResult:
    try:
        async with asyncio.timeout_at(deadline):
            if isinstance(item, Job):
                return await worker.with_model(await worker.visit_now(item, MAX_PAUSE_SECONDS))
            return await worker.with_model(await worker.reader.read(item))
    except TimeoutError:
        late = f"the page was not read within EXTRACT_TIMEOUT ({worker.settings.extract_timeout:g}s)"
        raise CrawlError(Code.UPSTREAM_ERROR, late) from None
    except StorageUnavailable as error:
        raise CrawlError(Code.STORAGE_ERROR, f"the database is away: {error}") from None
    except Exception as error:
        raise classify(error) from error


def _settlement(worker: Worker, item: Job | RawPage, result: ReadResult) -> Settlement:
    policy = replace(worker.policy, attempts=1)
    if isinstance(item, RawPage):
        return after_reading(result, Origin(follow_links=False), policy)
    # The job never was in the frontier, and must not finish a waiting one for the same URL.
    return replace(after_visit(item, result, policy), job=None)
