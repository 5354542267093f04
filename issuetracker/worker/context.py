"""Wires a pipeline to the database, and gives each stage its collaborators."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

from issuetracker.settings import Settings
from issuetracker.store.database import Database, StorageUnavailable
from issuetracker.store.reports import presence
from issuetracker.store.settlements import FollowPolicy
from issuetracker.worker.crawl.fetching import Fetching, FetchOptions
from issuetracker.worker.crawl.page_loader import PageLoader
from issuetracker.worker.generate.generating import Generating
from issuetracker.worker.outcomes import Policy, after_wall
from issuetracker.worker.parse.health import HealthMonitor
from issuetracker.worker.parse.parsing import Parsing
from issuetracker.worker.parse.releasing import Releasing
from issuetracker.worker.pipeline import Pipeline, PipelineOptions, open_pipeline
from issuetracker.worker.publish.webhooks.sending import sending_webhooks
from issuetracker.worker.publish.writer import BY_A_DAEMON, Gathering, Writer
from issuetracker.worker.runtime.loops import held_up
from issuetracker.worker.runtime.progress import Progress


@dataclass(frozen=True)
class Worker(Pipeline):
    """A pipeline that stores what it reads. Commands and the daemon hold it; no stage does."""

    settings: Settings
    db: Database
    loader: PageLoader
    policy: Policy
    writer: Writer
    health: HealthMonitor
    progress: Progress

    @property
    def parsing(self) -> Parsing:
        return Parsing(self.reader, self.health, self.writer, self.policy)

    @property
    def releasing(self) -> Releasing:
        return Releasing(self.db, self.parsing, self.rules, self.stop)

    def fetching(self, options: FetchOptions) -> Fetching:
        return Fetching(self.db, self.loader, self.health, self.writer, self.policy, options, self.stop)

    def generating(self) -> Generating:
        return Generating(self.db, self.generator, self.sites, self.metrics, self.settings, self.stop)

    async def flush_tallies(self, *, is_last: bool = False) -> None:
        await self.health.flush(is_last=is_last)
        counted = self.metrics.activity.copy()
        await presence.add_activity(self.db, counted)
        self.metrics.activity -= counted


def default_policy(settings: Settings, *, generic: bool) -> Policy:
    return Policy(settings.retry_limit, settings.retry_delay, settings.pagination_limit, generic)


@asynccontextmanager
async def open_worker(
    settings: Settings,
    db: Database,
    options: PipelineOptions,
    policy: Policy | None = None,
    follow: FollowPolicy | None = None,
    gathering: Gathering = BY_A_DAEMON,
) -> AsyncIterator[Worker]:
    async with (
        open_pipeline(settings, db, options) as pipeline,
        sending_webhooks(settings, db, pipeline.metrics, pipeline.stop),
    ):
        follow = follow or FollowPolicy(settings.article_revisit)
        policy = policy or default_policy(settings, generic=options.generic)
        hold_back = partial(after_wall, policy)
        writer = Writer(db, follow, hold_back, pipeline.metrics, pipeline.reader.is_busy, gathering)
        worker = Worker(
            **vars(pipeline),
            settings=settings,
            db=db,
            loader=await pipeline.get_loader(),
            policy=policy,
            writer=writer,
            health=HealthMonitor(db),
            progress=Progress(settings.stall_timeout, held_up),
        )
        try:
            yield worker
        finally:
            await writer.close()
            with suppress(StorageUnavailable):
                await worker.flush_tallies(is_last=True)
