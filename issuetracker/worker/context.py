"""What the stages share: the pipeline, the database and the batch writer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from issuetracker.domain.failures import classify
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Reading
from issuetracker.domain.record_types import PAGE
from issuetracker.settings import Settings
from issuetracker.store.database import Database, StorageUnavailable
from issuetracker.store.reports import presence
from issuetracker.store.settlements import FollowPolicy, Settled
from issuetracker.worker.outcomes import Origin, Policy, after_reading
from issuetracker.worker.parse.health import HealthMonitor
from issuetracker.worker.parse.reader import ReadResult
from issuetracker.worker.pipeline import Pipeline, PipelineOptions, open_pipeline
from issuetracker.worker.publish.writer import Writer
from issuetracker.worker.runtime.loops import retry_on_outage


@dataclass(frozen=True, slots=True)
class Worker:
    settings: Settings
    db: Database
    pipeline: Pipeline
    policy: Policy
    writer: Writer
    health: HealthMonitor

    async def read(self, page: RawPage) -> ReadResult:
        try:
            return await retry_on_outage(lambda: self.pipeline.reader.read(page))
        except Exception as error:
            return ReadResult(Reading(page.target_type or PAGE, error=classify(error)), page)

    async def settle(self, result: ReadResult, origin: Origin) -> Settled:
        self.health.observe(result)
        return await self.writer.settle(after_reading(result, origin, self.policy))

    async def flush_tallies(self) -> None:
        await self.health.flush()
        activity = self.pipeline.metrics.activity
        counted = activity.copy()
        await presence.add_activity(self.db, counted)
        activity -= counted


def default_policy(settings: Settings, *, generic: bool) -> Policy:
    return Policy(settings.retry_limit, settings.retry_delay, settings.pagination_limit, generic)


@asynccontextmanager
async def open_worker(
    settings: Settings,
    db: Database,
    options: PipelineOptions,
    policy: Policy | None = None,
    follow: FollowPolicy | None = None,
) -> AsyncIterator[Worker]:
    async with open_pipeline(settings, db, options) as pipeline:
        follow = follow or FollowPolicy(settings.article_revisit)
        writer = Writer(db, follow, pipeline.metrics, pipeline.reader.is_busy)
        policy = policy or default_policy(settings, generic=options.generic)
        worker = Worker(settings, db, pipeline, policy, writer, HealthMonitor(db))
        try:
            yield worker
        finally:
            await writer.close()
            with suppress(StorageUnavailable):
                await worker.flush_tallies()
