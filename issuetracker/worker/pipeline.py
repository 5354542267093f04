"""Wires up everything that takes a URL or a page to a reading, with or without a database."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from issuetracker.domain.jobs import Job
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import PAGE, FindTypes, RecordTypes
from issuetracker.domain.rules import Rule
from issuetracker.domain.sites import SiteSettings
from issuetracker.llm.chain import OverBudget
from issuetracker.settings import Settings
from issuetracker.store.database import Database
from issuetracker.store.rules.resolver import Resolver
from issuetracker.worker.crawl.politeness import HostBusy
from issuetracker.worker.crawl.sites import Sites
from issuetracker.worker.generate.borrowing import Borrower
from issuetracker.worker.generate.model_access import Model
from issuetracker.worker.generate.rule_generator import RuleGenerator
from issuetracker.worker.outcomes import wants_model
from issuetracker.worker.parse.reader import Reader, ReadResult, RuleSources
from issuetracker.worker.runtime.metrics import Metrics
from issuetracker.worker.runtime.process_pool import ProcessPool

if TYPE_CHECKING:
    from issuetracker.worker.crawl.page_loader import PageLoader

MAX_LEARNING_SECONDS = 60.0


@dataclass(frozen=True, slots=True)
class PipelineOptions:
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    generic: bool = False
    file_rules: Sequence[Rule] = ()
    file_types: RecordTypes = field(default_factory=dict)  # From `--schema`. They beat the stored ones.
    find_types: FindTypes | None = None  # For a pipeline with no database of its own.
    default_site: SiteSettings = field(default_factory=SiteSettings)
    asked_type: str | None = None  # A command's `--type`.
    few_pages: bool = False  # One process has read them before a second would have started.


@dataclass(frozen=True)
class Pipeline:
    stop: asyncio.Event
    metrics: Metrics
    parsers: ProcessPool
    learners: ProcessPool  # The parsers' processes, of which learning gets half at most.
    rules: RuleSources
    sites: Sites
    reader: Reader
    get_loader: Callable[[], Awaitable["PageLoader"]]  # Made on first use: files need no HTTP client.
    model: Model
    generator: RuleGenerator

    async def visit_now(self, job: Job, patience: float = 0.0) -> ReadResult:
        """For a caller that has no frontier to wait in. It sits out a host's pause only if that is short."""
        loader = await self.get_loader()
        while True:
            try:
                return await loader.load(job)
            except HostBusy as busy:
                if busy.wait > patience or self.stop.is_set():
                    return ReadResult.failed(busy.as_error(), job.target_type)
                await asyncio.sleep(busy.wait)

    async def with_model(self, result: ReadResult) -> ReadResult:
        """Lets the model read a product page that nothing else could, if there is one and it has budget."""
        if wants_model(result) and self.model.usable:
            with suppress(OverBudget):
                return await self.model.read_product(result, self.parsers)
        return result


@asynccontextmanager
async def open_pipeline(
    settings: Settings, db: Database | None, options: PipelineOptions
) -> AsyncIterator[Pipeline]:
    async with AsyncExitStack() as stack:
        stop, metrics = options.stop, Metrics()
        parsers = ProcessPool(
            1 if options.few_pages else settings.parse_processes, settings.parse_timeout, keep_warm=1
        )
        learners = parsers.for_learning(MAX_LEARNING_SECONDS)
        stack.callback(parsers.close)
        model = Model(settings, db, metrics)
        stack.push_async_callback(model.close)
        model.report_problems()

        resolver = Resolver(db, settings.rule_cache_ttl, settings.rule_miss_ttl) if db else None
        if resolver:
            lookups = cache(metrics.cache.labels)
            resolver.on_lookup = lambda result: lookups(result).inc()
        sites = Sites(db, options.default_site)
        # `--type page` follows no link.
        reading = ReadOptions(
            generic=options.generic,
            guess_parts=options.asked_type != PAGE,
            body_formats=settings.body_formats,
        )
        find_types = resolver.types if resolver else options.find_types
        rules = RuleSources(resolver, options.file_rules, options.file_types, find_types)
        reader = Reader(parsers, rules, sites, metrics, reading)
        stack.callback(reader.close)
        loaders: list[PageLoader] = []
        opening = asyncio.Lock()

        async def get_loader() -> "PageLoader":
            from issuetracker.worker.loading import open_loader

            async with opening:
                if not loaders:
                    opened = open_loader(settings, db, sites, reader, metrics, stop)
                    loaders.append(await stack.enter_async_context(opened))
            return loaders[0]

        generator = RuleGenerator(model, learners, Borrower(db, learners) if db else None)
        yield Pipeline(stop, metrics, parsers, learners, rules, sites, reader, get_loader, model, generator)
