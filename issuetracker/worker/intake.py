"""Takes messages off the bus. A handler returns, and its offset is committed, once the input is durable."""

import asyncio
from functools import partial

from issuetracker.bus.interface import Bus
from issuetracker.bus.messages import CRAWL_TOPICS, Delivery, Topic
from issuetracker.domain import messages
from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.jobs import Job, Priority
from issuetracker.domain.settlements import KeptPage, Settlement
from issuetracker.store.crawl import frontier
from issuetracker.store.pages import raw_pages
from issuetracker.worker.context import Worker
from issuetracker.worker.outcomes import Origin, dead_message
from issuetracker.worker.runtime.loops import retry_on_outage

MAX_JOBS_IN_FLIGHT = 3000
MAX_PAGES_IN_FLIGHT = 128

_PRIORITIES = {Topic(priority.topic): priority for priority in Priority}


async def _refuse(worker: Worker, delivery: Delivery, message: messages.Message, error: CrawlError) -> None:
    letter = dead_message(delivery.topic, delivery.origin, delivery.value, messages.url_in(message), error)
    await worker.writer.settle(Settlement(dead_letter=letter))


async def _check_type(worker: Worker, name: str | None) -> None:
    if name and name not in BUILT_IN_TYPES:
        messages.check_type(name, await retry_on_outage(partial(worker.pipeline.reader.types, [name])))


class JobIntake:
    """Moves crawl jobs into the frontier, where they wait without holding up a partition."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._gathering: list[Job] = []
        self._batch: asyncio.Task[None] | None = None
        self._one_at_a_time = asyncio.Lock()

    async def run(self, bus: Bus) -> None:
        await bus.consume(CRAWL_TOPICS, self._handle, self._worker.pipeline.stop, MAX_JOBS_IN_FLIGHT)

    async def _handle(self, delivery: Delivery) -> None:
        message: messages.Message = {}
        try:
            message = messages.decode_message(delivery.value)
            job = messages.read_job(message, _PRIORITIES[delivery.topic])
            await _check_type(self._worker, job.target_type)
        except CrawlError as error:
            await _refuse(self._worker, delivery, message, error)
            return
        self._gathering.append(job)
        self._batch = self._batch or asyncio.create_task(self._store_batch())
        await asyncio.shield(self._batch)

    async def _store_batch(self) -> None:
        async with self._one_at_a_time:
            jobs, self._gathering, self._batch = self._gathering, [], None
            await retry_on_outage(partial(frontier.enqueue, self._worker.db, jobs))


class PageIntake:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    async def run(self, bus: Bus) -> None:
        await bus.consume([Topic.FETCHED], self._handle, self._worker.pipeline.stop, MAX_PAGES_IN_FLIGHT)

    async def _handle(self, delivery: Delivery) -> None:
        message: messages.Message = {}
        try:
            message = messages.decode_message(delivery.value)
            if reference := messages.read_reference(message):
                kept = await self._load(reference)
                page, origin = (
                    kept.page,
                    Origin(kept, follow_links=reference.follow_links, source_id=reference.source_id),
                )
            else:
                page, origin = (
                    messages.read_raw_content(message, delivery.sent_at),
                    Origin(received=delivery.value),
                )
                await _check_type(self._worker, page.target_type)
        except CrawlError as error:
            await _refuse(self._worker, delivery, message, error)
            return
        del message  # It holds the page a second time.
        await self._worker.settle(await self._worker.read(page), origin)

    async def _load(self, reference: messages.PageReference) -> KeptPage:
        kept = await retry_on_outage(
            partial(raw_pages.load_one, self._worker.db, reference.page_id, keep_packed=True)
        )
        if kept is None:
            raise CrawlError(
                Code.INVALID_MESSAGE, f"`page_ref` {reference.page_id!r} is not in this database"
            )
        return kept
