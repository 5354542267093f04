"""One `crawl`: the daemon's pipeline and storage, on its own jobs, until they are done."""

import asyncio
import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import IO

import orjson
import structlog

from issuetracker.domain.cheap_values import evolve
from issuetracker.domain.failures import failure_json
from issuetracker.domain.jobs import Job, Priority, Role
from issuetracker.domain.record_types import LIST, RecordType
from issuetracker.domain.rules import Rule
from issuetracker.domain.scope import NO_TRAIL, Scope, Trail
from issuetracker.domain.settlements import Settlement
from issuetracker.domain.text import storable
from issuetracker.domain.urls import host_of, url_id, without_credentials
from issuetracker.operations.crawl_learning import CrawlLearning, Held, Line
from issuetracker.operations.crawl_output import WaitingLines
from issuetracker.operations.example_files import Examples
from issuetracker.operations.inputs import BadInput, job_for
from issuetracker.operations.type_files import TypeDraft
from issuetracker.settings import Settings
from issuetracker.store.crawl import crawls, frontier, seen_urls, walks
from issuetracker.store.database import Database
from issuetracker.store.pages import samples
from issuetracker.store.records import records
from issuetracker.store.segments import segments
from issuetracker.store.settlements import FollowPolicy, Settled
from issuetracker.worker.context import Worker, default_policy, open_worker
from issuetracker.worker.crawl.fetching import FetchOptions
from issuetracker.worker.pipeline import PipelineOptions
from issuetracker.worker.publish.publishing import publish_all
from issuetracker.worker.publish.writer import BY_A_CRAWL
from issuetracker.worker.runtime.buses import open_bus
from issuetracker.worker.runtime.loops import repeat, rest, retry_on_outage
from issuetracker.worker.runtime.upkeep import tidy

# A person is waiting, so a crawl gives up sooner than the daemon does.
MAX_ATTEMPTS = 3
MAX_RETRY_DELAY_SECONDS = 2.0
MAX_PAUSE_SECONDS = 60.0
MAX_PUBLISH_SECONDS = 60.0
_GRACE_SECONDS = 3.0
_LEAST_LINE_WAIT_SECONDS = 2.0
_JOBS_AT_ONCE = 2000

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class CrawlRequest:
    urls: Iterable[str]
    target_type: str | None = None
    rules: Sequence[Rule] = ()
    limit: int | None = None
    restart: bool = False  # Forget an interrupted run of this same crawl.
    schema: TypeDraft | None = None
    examples: Examples | None = None
    scope: Scope | None = None

    @property
    def overrides_stored(self) -> bool:
        """Whether a page may read otherwise than when its record was stored."""
        return bool(self.rules or self.schema or self.examples)

    @property
    def type_to_learn(self) -> str | None:
        """Of the rules that the crawl learns for itself, and applies with no review."""
        if self.examples:
            return self.examples.target_type
        name = self.schema.record_type.name if self.schema else None
        return None if any(rule.target_type == name for rule in self.rules) else name


@dataclass(frozen=True, slots=True)
class Audience:
    emit: Callable[[Line], None]
    progress: Callable[[int], None] = lambda total: None  # Told how many pages the crawl knows of.
    left_out: Callable[[Mapping[str, int]], None] = lambda counts: None  # Told at the end, for each limit.


async def crawl(
    settings: Settings, db: Database, request: CrawlRequest, audience: Audience, stop: asyncio.Event
) -> bool:
    """False if it was stopped. The same request then resumes it."""
    generic = settings.generic_fallback is not False
    policy = replace(
        default_policy(settings, generic=generic),
        attempts=min(settings.retry_limit, MAX_ATTEMPTS),
        retry_delay=min(settings.retry_delay, MAX_RETRY_DELAY_SECONDS),
        patience=MAX_PAUSE_SECONDS,
    )
    follow = FollowPolicy(settings.article_revisit, request.limit, reuse_stored=not request.overrides_stored)
    async with AsyncExitStack() as stack:
        spool = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n"))  # noqa: SIM115
        crawl_id = _identify(request, spool)
        if not await stack.enter_async_context(db.session_lock(crawl_id)):
            crawl_id = int.from_bytes(os.urandom(7)) + 1  # The same crawl is running right now.
        types = {request.schema.record_type.name: request.schema.record_type} if request.schema else {}
        rules = list(request.rules)
        options = PipelineOptions(stop, generic, rules, types, asked_type=request.target_type)
        await segments.check_access(db)
        worker = await stack.enter_async_context(
            open_worker(settings, db, options, policy, follow, BY_A_CRAWL)
        )
        run = _Run(worker, crawl_id, request, audience)
        if name := request.type_to_learn:
            run.learn(await worker.rules.type_named(name), rules)
        await run.begin(spool)
        return await run.complete()


def _identify(request: CrawlRequest, spool: IO[str]) -> int:
    """The same request has the same id. The URLs go to `spool`, so that a long list stays out of memory."""
    rules = [rule.to_file_json() for rule in request.rules]
    schemas = [json.dumps(request.schema.schema)] if request.schema else []
    examples = (
        [json.dumps([e.url, e.fields]) for e in request.examples.by_id.values()] if request.examples else []
    )
    scopes = [request.scope] if request.scope else []
    digest = hashlib.blake2b(
        orjson.dumps([request.target_type, rules, request.limit, *schemas, *examples, *scopes]), digest_size=7
    )
    for url in request.urls:
        line = orjson.dumps(storable(url)) + b"\n"
        digest.update(line)
        spool.write(line.decode())
    spool.seek(0)
    return int.from_bytes(digest.digest()) + 1


class _Run:
    def __init__(self, worker: Worker, crawl_id: int, request: CrawlRequest, audience: Audience) -> None:
        self._worker, self._db, self._id = worker, worker.db, crawl_id
        self._request, self._audience = request, audience
        self._total = 0
        self._printed: set[str] = set()
        self._to_load: list[tuple[str, bool]] = []  # Stored records to print, and whether each was given.
        self._parked_hosts: set[str] = set()
        self._held: dict[str, Line] = {}  # Lines of parked pages that a rule may yet read, by URL id.
        self._output_error: Exception | None = None
        self._learning: CrawlLearning | None = None
        wait = max(_LEAST_LINE_WAIT_SECONDS, 3 * worker.settings.crawl_delay)
        self._waiting = WaitingLines(self._print, wait)

    def learn(self, record_type: RecordType, rules: list[Rule]) -> None:
        self._learning = CrawlLearning(self._worker, record_type, self._request.examples, rules, self._print)

    async def begin(self, spool: IO[str]) -> None:
        if self._request.restart:
            await crawls.close(self._db, self._id)
        if await crawls.job_count(self._db, self._id):
            log.info("resuming an interrupted crawl; give --restart to begin again")
            await crawls.take_over(self._db, self._id)
            async for line, given in crawls.results(self._db, self._id):
                await self._print_or_hold_stored(line, given)
        for jobs in self._given_jobs(spool):
            await frontier.enqueue(self._db, jobs)
        self._total = await crawls.job_count(self._db, self._id)
        self._audience.progress(self._total)

    async def _print_or_hold_stored(self, line: Line, given: bool) -> None:
        if self._learning and (url := line["url"]):
            key = url_id(url)
            copy = (await samples.newest_copies(self._db, [key])).get(key)
            if copy and self._learning.hold(Held(line, given, *copy, url)):
                return
        self._print(line, given)

    def _given_jobs(self, spool: IO[str]) -> Iterator[list[Job]]:
        jobs: list[Job] = []
        scope, target_type = self._request.scope, self._request.target_type
        if scope and scope.depth and target_type not in (None, LIST):
            # The start is only the way to the pages of that type.
            scope, target_type = replace(scope, item_type=target_type), None
        trail = Trail(scope) if scope else NO_TRAIL
        for line in spool:
            job = job_for(orjson.loads(line), target_type)
            if isinstance(job, BadInput):
                self._audience.emit(job.to_json())
                continue
            if self._learning and self._learning.is_example(job.url):
                job = replace(job, priority=Priority.HIGH)
            jobs.append(evolve(job, crawl_id=self._id, trail=trail))
            if len(jobs) == _JOBS_AT_ONCE:
                yield jobs
                jobs = []
        yield jobs

    async def complete(self) -> bool:
        worker, stop = self._worker, self._worker.stop
        worker.writer.on_settled = self._on_settled
        fetching = worker.fetching(
            FetchOptions(
                worker.settings.fetch_concurrency,
                self._id,
                with_model=worker.with_model,
                conditional=not self._request.overrides_stored,
            )
        )
        tasks = [
            asyncio.create_task(fetching.run(_GRACE_SECONDS)),
            asyncio.create_task(repeat(self._tend, stop)),
        ]
        try:
            if self._learning:
                await self._learning.run(fetching.drained)
            await rest(float("inf"), fetching.drained, stop)
            if stop.is_set():
                await asyncio.wait(tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        await worker.writer.close()
        self._waiting.release(everything=True)
        if self._output_error:
            raise self._output_error
        if stop.is_set():
            return False
        await retry_on_outage(self._print_stored)
        await self._learn()
        if stop.is_set():
            return False
        self._audience.left_out((await walks.left_out(self._db, [self._id]))[self._id])
        await crawls.close(self._db, self._id)
        await self._hand_over()
        return True

    async def _tend(self) -> float:
        self._waiting.release()
        await self._print_stored()
        await crawls.wake_long_pauses(self._db, self._id, MAX_PAUSE_SECONDS)
        await self._worker.flush_tallies()
        return 1.0

    def _on_settled(self, results: Sequence[Settled]) -> None:
        for result in results:
            settlement, job = result.settlement, result.settlement.job
            if job and settlement.held_back:
                self._withdraw(job, settlement)
            if job is None or job.crawl_id != self._id or settlement.retry:
                continue
            self._total += result.jobs_added
            self._to_load += [(record_id, False) for record_id in result.reused_ids]
            if settlement.parking and settlement.kept:
                self._parked_hosts.add(host_of(settlement.kept.page.url))
            given = job.role is Role.GIVEN
            if self._is_held(result, job, given):
                continue
            if result.data:
                line = result.data
            elif result.record_id:
                self._to_load.append((result.record_id, given))
                continue
            elif settlement.error:
                line = failure_json(without_credentials(job.url), settlement.error)
            else:
                continue
            if settlement.parking and settlement.kept and self._worker.settings.auto_enable:
                self._held[url_id(settlement.kept.page.url)] = line
            else:
                self._waiting.add(url_id(job.url), line, given, settlement.trace)
        self._audience.progress(self._total)

    def _withdraw(self, job: Job, settlement: Settlement) -> None:
        self._waiting.withdraw(url_id(job.url), settlement.trace)
        self._held.pop(url_id(job.url), None)
        if self._learning:
            self._learning.withdraw(job.url)

    def _is_held(self, result: Settled, job: Job, given: bool) -> bool:
        """It goes by this reading, whatever an earlier crawl has stored."""
        kept, parking = result.settlement.kept, result.settlement.parking
        if self._learning is None or kept is None:
            return False
        if record := result.record or result.settlement.record:
            line = record.to_json()
        elif parking:
            line = failure_json(without_credentials(job.url), parking.error)
        else:
            return False
        return self._learning.hold(Held(line, given, kept.id, kept.page.url, job.url, kept.page.fetched_at))

    def _print(self, line: Line, given: bool) -> None:
        """An article that two links lead to is printed once."""
        if "id" in line and (self._request.target_type in (None, LIST) or self._request.scope):
            if line["id"] in self._printed and not given:
                return
            self._printed.add(line["id"])
        try:
            self._audience.emit(line)
        except OSError as error:
            self._output_error = error
            self._worker.stop.set()

    async def _print_stored(self) -> None:
        while batch := self._to_load[:100]:
            found = {line["id"]: line for line in await records.by_ids(self._db, [key for key, _ in batch])}
            del self._to_load[: len(batch)]
            for key, given in batch:
                if key in found:
                    self._print(found[key], given)

    async def _learn(self) -> None:
        worker, hosts = self._worker, sorted(self._parked_hosts)
        await worker.flush_tallies(is_last=True)
        if not hosts:
            return
        await worker.health.tend_repairs()
        await worker.generating().catch_up(hosts)
        while await worker.releasing.release_some(hosts):
            pass
        read_since = await seen_urls.record_ids(self._db, list(self._held))
        self._to_load += [(record_id, True) for record_id in read_since.values()]
        await self._print_stored()
        for key, line in self._held.items():
            if key not in read_since:
                self._print(line, given=True)

    async def _hand_over(self) -> None:
        """Does what a daemon would, for those who run none."""
        settings = self._worker.settings
        await tidy(self._db, settings)
        if settings.kafka_bootstrap_servers:
            async with open_bus(settings, self._db) as bus:
                if not await publish_all(self._db, bus, self._worker.metrics, MAX_PUBLISH_SECONDS):
                    log.warning(
                        "some records are stored but not yet published; the next worker will send them"
                    )
