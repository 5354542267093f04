"""The daemon: starts the chosen stages, and stops them in order."""

import asyncio
import os
import socket
from collections.abc import Collection, Coroutine, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import partial
from typing import Any
from uuid import uuid4

import structlog

from issuetracker.bus.in_flight import MAX_HELD_BYTES
from issuetracker.bus.interface import Bus
from issuetracker.bus.messages import CRAWL_TOPICS, BusUnavailable, Delivery, Topic
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.store.crawl import sources
from issuetracker.store.reports import presence
from issuetracker.store.settlements import Settled
from issuetracker.worker.context import Worker
from issuetracker.worker.crawl.fetching import FetchOptions
from issuetracker.worker.intake import MAX_JOBS_IN_FLIGHT, MAX_PAGES_IN_FLIGHT, Intake
from issuetracker.worker.parse.deferring import Deferring
from issuetracker.worker.parse.model_reading import run_model_reading
from issuetracker.worker.publish.publishing import publish_all, run_publishing
from issuetracker.worker.publish.webhooks.sending import tidy_webhooks
from issuetracker.worker.runtime.loops import OUTAGES, finish_or_cancel, note_outage, repeat, rest
from issuetracker.worker.runtime.pool_functions import read_page
from issuetracker.worker.runtime.pressure import Pressure
from issuetracker.worker.runtime.progress import FRONTIER, RELEASED, UNREAD
from issuetracker.worker.runtime.upkeep import tidy
from issuetracker.worker.watch import Watch, topic_queue

REPORT_SECONDS = 5.0
_SOURCES_AT_ONCE = 200

log = structlog.get_logger()


class Stage(StrEnum):
    FETCH = "fetch"
    PARSE = "parse"
    GENERATE = "generate"


# The topics that a stage reads, and how many of their messages it handles at once.
_INPUTS = {
    Stage.FETCH: (CRAWL_TOPICS, MAX_JOBS_IN_FLIGHT),
    Stage.PARSE: ((Topic.FETCHED,), MAX_PAGES_IN_FLIGHT),
}


class Daemon:
    """Publishing and upkeep run in every worker, since each stage's results depend on them."""

    def __init__(self, worker: Worker, bus: Bus, stages: Collection[Stage]) -> None:
        self._worker, self._bus, self._stages = worker, bus, stages
        self._stop = worker.stop
        pressure = Pressure(MAX_PAGES_IN_FLIGHT // 3, MAX_HELD_BYTES // 4)
        moved = partial(worker.progress.moved, UNREAD)
        self._deferring = Deferring(worker.db, worker.parsing, worker.rules, pressure, moved)
        self._intake = Intake(worker.db, worker.rules, worker.parsing, worker.writer, self._deferring)
        self._id = uuid4()
        self._watch = Watch(worker, bus, min(REPORT_SECONDS, worker.settings.stall_timeout / 4))
        worker.progress.starting = True
        worker.progress.own_stages = {"store", "bus", "publish", *stages}
        worker.metrics.follow(worker.progress)
        worker.writer.on_settled = self._count_moves

    async def run(self) -> None:
        settings, model = self._worker.settings, self._worker.model
        if Stage.GENERATE in self._stages and not settings.llm_enabled:
            log.info("LLM_ENABLED is off, so the model-free proposer writes the rules")
        bus = "kafka" if settings.kafka_bootstrap_servers else "postgresql"
        log.info("worker started", stages=",".join(self._stages), bus=bus, model=model.usable)
        tasks = [asyncio.create_task(work) for work in self._work()]
        for task in tasks:
            task.add_done_callback(self._stop_if_broken)
        try:
            await self._stop.wait()
            log.info("stopping: finishing the work under way")
        finally:
            self._stop.set()
            await finish_or_cancel(tasks, settings.shutdown_timeout + 2)
            await self._leave()
        for task in tasks:
            if task.done() and not task.cancelled():
                task.result()

    def _stop_if_broken(self, task: asyncio.Task[None]) -> None:
        """Limping on without a stage would look healthy."""
        if not task.cancelled() and task.exception():
            self._stop.set()

    def _work(self) -> list[Coroutine[Any, Any, None]]:
        worker, settings, stop = self._worker, self._worker.settings, self._stop
        work = [
            self._on_the_bus(),
            repeat(self._report, stop),
            repeat(self._watch.measure_database, stop),
            repeat(self._watch.measure_bus, stop),
            repeat(self._tend_rules, stop),
            repeat(self._take_back, stop),
            repeat(partial(tidy, worker.db, settings), stop),
            repeat(partial(tidy_webhooks, worker.db, settings.failure_retention), stop),
        ]
        if Stage.FETCH in self._stages:
            options = FetchOptions(settings.fetch_concurrency, parse=Stage.PARSE in self._stages)
            work += [
                worker.fetching(options).run(settings.shutdown_timeout),
                repeat(self._schedule_sources, stop),
            ]
        if Stage.PARSE in self._stages:
            work += [worker.releasing.run(), repeat(self._deferring.read_some, stop), self._warm_up()]
        if Stage.GENERATE in self._stages:
            reading = run_model_reading(
                worker.db, worker.parsing, worker.model, worker.learners, settings, stop
            )
            work += [worker.generating().run(), reading]
        return work

    async def _on_the_bus(self) -> None:
        worker, bus = self._worker, self._bus
        while not self._stop.is_set():
            try:
                with worker.progress.failing.attempt("bus", "start"):
                    await bus.start()
                break
            except BusUnavailable as error:
                note_outage(error)
                await rest(2.0, self._stop)
        else:
            return
        worker.progress.starting = False
        async with asyncio.TaskGroup() as group:
            group.create_task(run_publishing(worker.db, bus, worker.metrics, worker.progress, self._stop))
            for stage in _INPUTS.keys() & set(self._stages):
                topics, in_flight = _INPUTS[stage]
                group.create_task(bus.consume(topics, self._handle, self._stop, in_flight))

    async def _warm_up(self) -> None:
        """Starts a parser now, so that the first page does not wait for one."""
        await self._worker.parsers.run(read_page, RawPage("http://localhost/", b""), {}, ReadOptions())

    async def _schedule_sources(self) -> float:
        scheduled = await sources.schedule_due(self._worker.db, _SOURCES_AT_ONCE)
        return 0.0 if scheduled == _SOURCES_AT_ONCE else 0.5

    async def _take_back(self) -> float:
        topics = [topic for stage in _INPUTS.keys() & set(self._stages) for topic in _INPUTS[stage][0]]
        return 0.0 if await self._intake.take_back(topics) else 1.0

    async def _tend_rules(self) -> float:
        await self._worker.flush_tallies()
        await self._worker.health.tend_repairs()
        return 1.5

    async def _report(self) -> float:
        db, progress = self._worker.db, self._worker.progress
        name, model = f"{socket.gethostname()}:{os.getpid()}", self._worker.model.usable
        with progress.failing.attempt("store", "report"):
            # Its own failure is over if this is written.
            stalls = progress.stalls(but=("store", "report"))
            await presence.report(
                db, self._id, name, list(self._stages), model=model, moves=progress.moves, stalls=stalls
            )
        return self._watch.interval

    async def _handle(self, delivery: Delivery) -> None:
        await self._intake.handle(delivery)
        self._worker.progress.moved(topic_queue(delivery.topic))

    def _count_moves(self, results: Sequence[Settled]) -> None:
        for result in results:
            self._worker.progress.moved(FRONTIER if result.settlement.job else RELEASED)

    async def _leave(self) -> None:
        worker = self._worker
        await worker.writer.close()
        await publish_all(worker.db, self._bus, worker.metrics, 3.0)
        with suppress(TimeoutError, *OUTAGES):
            async with asyncio.timeout(2.0):
                await presence.leave(worker.db, self._id)
        log.info("worker stopped")
