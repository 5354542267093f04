"""Wires up the part of a pipeline that fetches."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from issuetracker.domain.jobs import Job
from issuetracker.fetch.client import FetchConfig, Fetcher
from issuetracker.fetch.render_client import RenderClient
from issuetracker.settings import Settings
from issuetracker.store.crawl import frontier
from issuetracker.store.crawl.hosts import SharedHosts
from issuetracker.store.database import Database
from issuetracker.store.pages import parked
from issuetracker.worker.crawl.host_state import LocalHosts
from issuetracker.worker.crawl.page_loader import PageLoader
from issuetracker.worker.crawl.politeness import Politeness
from issuetracker.worker.crawl.sites import Sites
from issuetracker.worker.parse.reader import Reader
from issuetracker.worker.runtime.metrics import Metrics


async def _refetch_parked(db: Database, host: str) -> None:
    """What was parked before the host's switch is probably not what a browser would see."""
    waiting = await parked.urls_of(db, host)
    jobs = [Job(url, target_type=kind, context=context) for url, kind, context in waiting]
    await frontier.enqueue(db, jobs)


@asynccontextmanager
async def open_loader(
    settings: Settings,
    db: Database | None,
    sites: Sites,
    reader: Reader,
    metrics: Metrics,
    stop: asyncio.Event,
) -> AsyncIterator[PageLoader]:
    async with AsyncExitStack() as stack:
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
        politeness = Politeness(
            SharedHosts(db) if db else LocalHosts(), sites, fetcher, settings.crawl_delay, stop
        )
        on_switch = partial(_refetch_parked, db) if db else None
        yield PageLoader(fetcher, politeness, sites, reader, metrics, renderer, on_switch)
