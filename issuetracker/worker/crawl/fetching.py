"""Works through the frontier: one lane for each host whose turn has come."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from uuid import uuid4

from issuetracker.domain.failures import CrawlError, classify
from issuetracker.domain.jobs import DAEMON_CRAWL, Job, Role
from issuetracker.domain.record_types import LIST
from issuetracker.domain.settlements import Settlement
from issuetracker.store.crawl import frontier
from issuetracker.store.crawl.frontier import Lane
from issuetracker.store.database import Database, StorageUnavailable
from issuetracker.store.settlements import Settled
from issuetracker.worker.crawl.discovered_links import is_starting_home_page
from issuetracker.worker.crawl.page_loader import BarredRedirect, PageLoader
from issuetracker.worker.crawl.politeness import HostBusy
from issuetracker.worker.outcomes import Policy, after_barred_redirect, after_busy, after_visit
from issuetracker.worker.parse.health import HealthMonitor
from issuetracker.worker.parse.reader import ReadResult
from issuetracker.worker.publish.writer import Writer
from issuetracker.worker.runtime.loops import Background, repeat, retry_on_outage

MAX_JOBS_A_TURN = 100
MAX_TURN_SECONDS = 5.0  # While other hosts may be waiting for a lane.
MAX_IDLE_LANES = 500
_TURN_DELAY_SECONDS = 0.3  # A turn takes as many jobs as the host's delay lets through in this time.


@dataclass(frozen=True, slots=True)
class FetchOptions:
    concurrency: int
    crawl_id: int = DAEMON_CRAWL
    parse: bool = True  # False hands pages to another process.
    # Asks a model here and now. The daemon parks the page instead, so that no lane waits for a model.
    with_model: Callable[[ReadResult], Awaitable[ReadResult]] | None = None
    conditional: bool = True


class Fetching:
    def __init__(
        self,
        db: Database,
        loader: PageLoader,
        health: HealthMonitor,
        writer: Writer,
        policy: Policy,
        options: FetchOptions,
        stop: asyncio.Event,
    ) -> None:
        self._db, self._loader, self._health, self._writer = db, loader, health, writer
        self._politeness, self._policy, self._options, self._stop = loader.politeness, policy, options, stop
        self._wake = asyncio.Event()
        self._tasks = Background(self._wake.set)
        self._lanes: set[Lane] = set()
        self._renewed = time.monotonic()
        self._crowded = False
        self._arrivals: Counter[int] = Counter()  # Of new jobs, by priority.
        self.drained = asyncio.Event()  # No job waits or is under way.

    async def run(self, grace: float) -> None:
        unlisten = self._db.listen(frontier.JOBS_CHANNEL, self._on_new_jobs)
        try:
            await repeat(self._schedule, self._stop, self._wake)
        except BaseException:
            grace = 0.0
            raise
        finally:
            unlisten()
            await self._tasks.drain(grace)

    def _on_new_jobs(self, priority: str | None) -> None:
        if priority:
            self._arrivals[int(priority)] += 1
        self._wake.set()

    async def _schedule(self) -> float:
        db, crawl_id = self._db, self._options.crawl_id
        if self._lanes and time.monotonic() - self._renewed > frontier.LEASE_SECONDS / 4:
            await frontier.renew_lanes(db, list(self._lanes))
            self._renewed = time.monotonic()
        # A lane that only sits out its host's delay leaves its place to another host.
        idle = min(self._politeness.waiting, MAX_IDLE_LANES)
        room = self._options.concurrency - len(self._tasks) + idle
        if room <= 0:
            self._crowded = True
            return 0.25
        lanes = await frontier.claim_lanes(db, crawl_id, uuid4(), room)
        for lane in lanes:
            self._lanes.add(lane)
            self._tasks.start(self._run_lane(lane))
        self._crowded = len(lanes) == room
        if self._crowded:
            return 0.25
        due_in = await frontier.seconds_until_due(db, crawl_id)
        if due_in is None and not self._tasks:
            self.drained.set()
        return 1.0 if due_in is None else min(max(due_in, 0.005), 1.0)

    async def _run_lane(self, lane: Lane) -> None:
        release = partial(frontier.release_lane, self._db, lane)
        try:
            await self._take_turn(lane)
        except asyncio.CancelledError:
            with suppress(StorageUnavailable):
                await release()
            raise
        except StorageUnavailable:
            await asyncio.sleep(0.5)
            await retry_on_outage(release)
        else:
            await retry_on_outage(release)
        finally:
            # After any other error the lease is left to lapse, which spaces out the next try.
            self._lanes.discard(lane)

    async def _take_turn(self, lane: Lane) -> None:
        delay = await self._politeness.delay_of(lane.host)
        count = max(1, min(MAX_JOBS_A_TURN, int(_TURN_DELAY_SECONDS / max(delay, 1e-6))))
        started, arrivals = time.monotonic(), self._arrivals.copy()
        durable: list[asyncio.Future[Settled]] = []
        try:
            for job in await frontier.due_jobs(self._db, lane, count):
                outranked = any(self._arrivals[higher] > arrivals[higher] for higher in range(job.priority))
                overdue = self._crowded and time.monotonic() - started > MAX_TURN_SECONDS
                if self._stop.is_set() or (durable and (outranked or overdue)):
                    break
                settlement, result = await self._work(job)
                # A future that is done holds its whole page.
                durable = [future for future in durable if not future.done() or future.exception()]
                durable.append(await self._writer.submit(settlement))
                if result:
                    durable[-1].add_done_callback(partial(self._observe, result))
                if settlement.retry and settlement.retry.error is None:
                    break
        except StorageUnavailable:
            await asyncio.gather(*durable)
            raise
        await asyncio.gather(*durable)

    def _observe(self, result: ReadResult, written: asyncio.Future[Settled]) -> None:
        if not written.cancelled() and not written.exception():
            self._health.observe(result, written.result())

    async def _work(self, job: Job) -> tuple[Settlement, ReadResult | None]:
        options, policy = self._options, self._policy
        job = job if options.conditional or not job.validators else replace(job, validators=None)
        # Where a list leads is the frontier's business, so a list is read here whatever the stages are.
        # So is a page that a scope must judge, and a rechecked item, whose source shows its error.
        is_recheck = job.trail.watched and job.role is Role.ITEM
        read = options.parse or job.target_type == LIST or job.trail.scope is not None or is_recheck
        try:
            result = await self._loader.load(job, read=read)
            if options.with_model:
                result = await options.with_model(result)
            settlement = after_visit(job, result, policy, await self._announced_sitemaps(job, result))
            if (kept := settlement.kept) and kept.page is not result.page:
                result = replace(result, page=kept.page)  # Or it would wait for the writer twice over.
            return settlement, result if kept else None
        except BarredRedirect as barred:
            return after_barred_redirect(job, barred.why), None
        except HostBusy as busy:
            return after_busy(job, busy, policy), None
        except StorageUnavailable:
            raise
        except Exception as error:
            return after_visit(job, ReadResult.failed(classify(error), job.target_type), policy), None

    async def _announced_sitemaps(self, job: Job, result: ReadResult) -> tuple[str, ...]:
        if result.page and is_starting_home_page(job):
            with suppress(CrawlError):
                return (await self._politeness.robots(result.page.url)).sitemaps
        return ()
