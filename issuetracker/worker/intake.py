"""Takes messages off the bus. A handler returns, and its offset is committed, once the input is durable."""

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

from issuetracker.bus.messages import Delivery, Topic
from issuetracker.domain import messages
from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.cheap_values import evolve
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.jobs import Job, Priority
from issuetracker.domain.packing import packed_only
from issuetracker.domain.pages import RawPage
from issuetracker.domain.settlements import MAX_INLINE_ORIGINAL_BYTES, KeptPage, Settlement
from issuetracker.domain.urls import host_of
from issuetracker.store.crawl import frontier
from issuetracker.store.database import Database, Row
from issuetracker.store.pages import failures, raw_pages
from issuetracker.worker.outcomes import Origin, dead_message
from issuetracker.worker.parse.deferring import Deferring
from issuetracker.worker.parse.page_batches import MAX_BATCHED_PAGE_BYTES
from issuetracker.worker.parse.parsing import Parsing
from issuetracker.worker.parse.reader import RuleSources
from issuetracker.worker.publish.writer import Writer
from issuetracker.worker.runtime.loops import retry_on_outage

MAX_JOBS_IN_FLIGHT = 3000
MAX_PAGES_IN_FLIGHT = 192
MAX_TAKEN_BACK_AT_ONCE = 32

_PRIORITIES = {Topic(priority.topic): priority for priority in Priority}


def _ready_to_store(page: RawPage) -> RawPage:
    """Packed while it is in the CPU's cache. A small one keeps its body too, for its parser."""
    packed = packed_only(page)
    return evolve(packed, body=page.body) if len(page.body) <= MAX_BATCHED_PAGE_BYTES else packed


class Intake:
    def __init__(
        self, db: Database, rules: RuleSources, parsing: Parsing, writer: Writer, deferring: Deferring
    ) -> None:
        self._db, self._rules, self._parsing, self._writer = db, rules, parsing, writer
        self._deferring = deferring
        self._gathering: list[Job] = []
        self._batch: asyncio.Task[None] | None = None
        self._one_at_a_time = asyncio.Lock()

    async def handle(self, delivery: Delivery) -> None:
        is_page = delivery.topic is Topic.FETCHED
        with self._deferring.pressure.holding(len(delivery.value)) if is_page else nullcontext():
            await self._handle(delivery)

    async def _handle(self, delivery: Delivery) -> None:
        message: messages.Message = {}
        try:
            message = messages.decode_message(delivery.value)
            if delivery.topic is not Topic.FETCHED:
                await self._enqueue(messages.read_job(message, _PRIORITIES[delivery.topic]))
                return
            if reference := messages.read_reference(message):
                kept = await self._load(reference)
                page = kept.page
                origin = Origin(kept, follow_links=reference.follow_links, source_id=reference.source_id)
            else:
                page = _ready_to_store(messages.read_raw_content(message, delivery.sent_at))
                origin = Origin(received=delivery.value)
                await self._check_type(page.target_type)
        except CrawlError as error:
            url = messages.url_in(message)
            letter = dead_message(delivery.topic, delivery.origin, delivery.value, url, error)
            await self._writer.settle(Settlement(dead_letter=letter))
            return
        is_quoted = not origin.kept and len(delivery.value) <= MAX_INLINE_ORIGINAL_BYTES
        envelope = messages.envelope_of(message, page) if is_quoted else None
        del message  # It holds the page a second time.
        if not origin.kept and await self._deferring.defer(page, envelope):
            return
        await self._deferring.catch_up(host_of(page.url))
        await self._parsing.settle(await self._parsing.read(page), origin)

    async def take_back(self, topics: Sequence[Topic]) -> int:
        """Handles what older workers could not. On the bus, they would get it again."""

        async def handle(letter: Row) -> None:
            await self.handle(
                Delivery(Topic(letter["topic"]), letter["original"], letter["failed_at"], letter["id"])
            )
            await failures.forget(self._db, letter)

        letters = await failures.claim_misjudged(self._db, topics, MAX_TAKEN_BACK_AT_ONCE)
        return len(await asyncio.gather(*map(handle, letters)))

    async def _check_type(self, name: str | None) -> None:
        if name and name not in BUILT_IN_TYPES:
            messages.check_type(name, await retry_on_outage(partial(self._rules.types, [name])))

    async def _enqueue(self, job: Job) -> None:
        """In the frontier, a job waits without holding up a partition."""
        await self._check_type(job.target_type)
        self._gathering.append(job)
        self._batch = self._batch or asyncio.create_task(self._store_batch())
        await asyncio.shield(self._batch)

    async def _store_batch(self) -> None:
        async with self._one_at_a_time:
            jobs, self._gathering, self._batch = self._gathering, [], None
            await retry_on_outage(partial(frontier.enqueue, self._db, jobs))

    async def _load(self, reference: messages.PageReference) -> KeptPage:
        page_id = reference.page_id
        kept = await retry_on_outage(partial(raw_pages.load_one, self._db, page_id, keep_packed=True))
        if kept is None:
            raise CrawlError(Code.INVALID_MESSAGE, f"`page_ref` {page_id!r} is not among the stored pages")
        return kept
