"""Publishing crawl jobs and raw content for the daemon."""

import base64
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable

import orjson

from issuetracker.bus.interface import Bus
from issuetracker.bus.messages import Outgoing, Topic
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.jobs import Job, Priority
from issuetracker.domain.messages import PageReference, job_message
from issuetracker.domain.pages import RawPage
from issuetracker.domain.settlements import KeptPage
from issuetracker.domain.urls import host_of
from issuetracker.operations.command_types import CommandTypes
from issuetracker.operations.inputs import BadInput, Input, with_known_type
from issuetracker.store.database import Database
from issuetracker.store.pages import raw_pages

MAX_BATCH = 1000
MAX_BATCH_BYTES = 16 * 1024 * 1024


def _raw_content_message(page: RawPage) -> bytes:
    body = (
        {"html": page.body.decode()}
        if page.is_text
        else {"html_base64": base64.b64encode(page.body).decode()}
    )
    fields = {
        "target_type": page.target_type,
        "fetched_at": page.fetched_at,
        "status": page.status,
        "headers": page.headers or None,
        "metadata": page.context,
    }
    return orjson.dumps(
        {"url": page.url, **body, **{name: value for name, value in fields.items() if value is not None}}
    )


def _outgoing(item: Job | RawPage, priority: Priority) -> Outgoing:
    if isinstance(item, Job):
        return Outgoing(Topic(priority.topic), host_of(item.url), job_message(item))
    return Outgoing(Topic.FETCHED, host_of(item.url), _raw_content_message(item))


async def submit(
    bus: Bus,
    database: Callable[[], Awaitable[Database]],
    inputs: Iterable[Input],
    priority: Priority,
    types: CommandTypes | None = None,
) -> AsyncIterator[Input]:
    """Yields each input once it is durable, or as a BadInput. `database` is opened only for an oversize page."""
    batch: list[tuple[Job | RawPage, Outgoing]] = []
    size = 0
    for given in inputs:
        item = await with_known_type(given, types.including) if types else given
        if isinstance(item, BadInput):
            yield item
            continue
        batch.append((item, _outgoing(item, priority)))
        size += len(batch[-1][1].value)
        if len(batch) >= MAX_BATCH or size >= MAX_BATCH_BYTES:
            for sent in await _send(bus, database, batch):
                yield sent
            batch, size = [], 0
    for sent in await _send(bus, database, batch) if batch else ():
        yield sent


async def _send(
    bus: Bus, database: Callable[[], Awaitable[Database]], batch: list[tuple[Job | RawPage, Outgoing]]
) -> list[Input]:
    async def by_reference(page: RawPage) -> Outgoing:
        kept = KeptPage.new(page)
        await raw_pages.keep(await database(), kept, awaiting=True)
        reference = PageReference(page.url, kept.id, page.target_type)
        return Outgoing(Topic.FETCHED, host_of(page.url), reference.to_message())

    results: list[Input] = [item for item, _ in batch]
    # A message cannot carry the later pages of an article.
    messages = [
        await by_reference(item) if isinstance(item, RawPage) and item.continuations else message
        for item, message in batch
    ]
    for index in await bus.publish(messages):
        item = batch[index][0]
        if isinstance(item, RawPage) and not await bus.publish([await by_reference(item)]):
            continue
        results[index] = BadInput(
            item.url, CrawlError(Code.TOO_LARGE, "the broker refuses a message of this size")
        )
    return results
