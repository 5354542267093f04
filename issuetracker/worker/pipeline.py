"""Wires up everything that takes a URL or a page to a reading, with or without a database."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from issuetracker.fetch.client import FetchConfig, Fetcher
from issuetracker.fetch.render_client import RenderClient
from issuetracker.llm.chain import OverBudget
from issuetracker.model.jobs import Job
from issuetracker.model.readings import ReadOptions
from issuetracker.model.rules import Rule, TargetType
from issuetracker.model.sites import SiteSettings
from issuetracker.settings import Settings
from issuetracker.store import frontier, parked
from issuetracker.store.database import Database
from issuetracker.store.hosts import SharedHosts
from issuetracker.store.resolver import Resolver
from issuetracker.worker.host_book import LocalHosts
from issuetracker.worker.manners import HostBusy, Manners
from issuetracker.worker.metrics import Metrics
from issuetracker.worker.model_access import Model
from issuetracker.worker.outcomes import wants_model
from issuetracker.worker.parsers import Parsers
from issuetracker.worker.reader import Reader, Result, RuleBook
from issuetracker.worker.sites import Sites
from issuetracker.worker.tutor import Tutor
from issuetracker.worker.visitor import Visitor

MAX_LEARNING_SECONDS = 60.0


@dataclass(frozen=True, slots=True)
class PipelineOptions:
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    generic: bool = False
    file_rules: Sequence[Rule] = ()
    default_site: SiteSettings = field(default_factory=SiteSettings)
    asked_type: TargetType | None = None  # A command's `--type`.


@dataclass(frozen=True, slots=True)
class Pipeline:
    stop: asyncio.Event
    metrics: Metrics
    parsers: Parsers
    learners: Parsers  # Apart from the parsers, so that learning never holds up parsing.
    resolver: Resolver | None
    sites: Sites
    manners: Manners
    reader: Reader
    visitor: Visitor
    model: Model
    tutor: Tutor

    async def visit_now(self, job: Job, patience: float = 0.0) -> Result:
        """For a caller that has no frontier to wait in. It sits out a host's pause only if that is short."""
        while True:
            try:
                return await self.visitor.visit(job)
            except HostBusy as busy:
                if busy.wait > patience or self.stop.is_set():
                    return Result.failed(busy.as_error(), job.target_type)
                await asyncio.sleep(busy.wait)

    async def with_model(self, result: Result) -> Result:
        """Lets the model read a product page that nothing else could, if there is one and it has budget."""
        if wants_model(result) and self.model.usable:
            with suppress(OverBudget):
                return await self.model.read_product(result, self.parsers)
        return result


async def _refetch_parked(db: Database, host: str) -> None:
    """What was parked before the host's switch is probably not what a browser would see."""
    waiting = await parked.urls_of(db, host)
    jobs = [
        Job(url, target_type=TargetType(kind) if kind else None, context=context)
        for url, kind, context in waiting
    ]
    await frontier.enqueue(db, jobs)


@asynccontextmanager
async def open_pipeline(
    settings: Settings, db: Database | None, options: PipelineOptions
) -> AsyncIterator[Pipeline]:
    async with AsyncExitStack() as stack:
        stop, metrics = options.stop, Metrics()
        parsers = Parsers(settings.parse_processes, settings.parse_timeout, keep_warm=1)
        learners = Parsers(max(1, settings.parse_processes // 2), MAX_LEARNING_SECONDS)
        stack.callback(parsers.close)
        stack.callback(learners.close)
        config = FetchConfig(
            settings.user_agent, settings.allow_networks, settings.fetch_timeout, settings.dns_servers
        )
        fetcher = await stack.enter_async_context(Fetcher(config))
        renderer = None
        if settings.renderer_url:
            token = settings.renderer_token.get_secret_value() if settings.renderer_token else None
            renderer = await stack.enter_async_context(
                RenderClient(settings.renderer_url, token, fetcher.guard)
            )
        model = Model(settings, db, metrics)
        stack.push_async_callback(model.close)
        model.report_problems()

        resolver = Resolver(db, settings.rule_cache_ttl, settings.rule_miss_ttl) if db else None
        if resolver:
            resolver.on_lookup = lambda result: metrics.cache.labels(result).inc()
        sites = Sites(db, options.default_site)
        manners = Manners(SharedHosts(db) if db else LocalHosts(), sites, fetcher, settings.crawl_delay, stop)
        # `--type page` follows no link.
        reading = ReadOptions(generic=options.generic, guess_parts=options.asked_type is not TargetType.PAGE)
        reader = Reader(parsers, RuleBook(resolver, options.file_rules), sites, metrics, reading)
        stack.callback(reader.close)
        on_switch = partial(_refetch_parked, db) if db else None
        visitor = Visitor(fetcher, manners, sites, reader, metrics, renderer, on_switch)
        tutor = Tutor(model, learners)
        yield Pipeline(
            stop, metrics, parsers, learners, resolver, sites, manners, reader, visitor, model, tutor
        )
