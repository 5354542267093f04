"""Relays the outbox to the bus. Each topic goes by itself, so one that fails holds up and repeats no other."""

import asyncio
import math
from contextlib import suppress
from functools import partial

import structlog

from issuetracker.bus.interface import Bus
from issuetracker.bus.messages import INPUT_TOPICS, Outgoing, Topic
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.messages import decode_message, url_in
from issuetracker.domain.settlements import DeadLetter
from issuetracker.store import outbox
from issuetracker.store.database import Database
from issuetracker.store.pages import failures
from issuetracker.worker.outcomes import dead_message
from issuetracker.worker.runtime.loops import OUTAGES, repeat
from issuetracker.worker.runtime.metrics import Metrics
from issuetracker.worker.runtime.progress import Progress, Queue, stall_from

MAX_BATCH = 500
POLL_SECONDS = 1.0

log = structlog.get_logger()


def outbox_queue(topic: str) -> Queue:
    return Queue("publish", f"the outbox for {topic}")


def _too_large(item: outbox.OutboxMessage) -> DeadLetter:
    url = None
    with suppress(CrawlError):
        url = url_in(decode_message(item.message))
    why = (
        f"it cannot be retried, because the bus refuses a message of {len(item.message):,} bytes; "
        "`failures original` prints it, and `submit` sends a large page by reference"
    )
    return dead_message(item.topic, f"outbox {item.id}", item.message, url, CrawlError(Code.TOO_LARGE, why))


async def publish_some(db: Database, bus: Bus, metrics: Metrics, topic: Topic) -> int | None:
    """How many messages went out, or None if another worker is relaying."""
    async with db.transaction() as connection:
        batch = await outbox.take(connection, topic, MAX_BATCH)
        if not batch:
            return None if batch is None else 0
        with metrics.stage_seconds.labels("publish").time():
            refused = await bus.publish([Outgoing(topic, item.key, item.message) for item in batch])
        if (
            topic in INPUT_TOPICS
        ):  # It has no smaller form, and its failure left the list when it was retried.
            await failures.add(connection, [(_too_large(batch[index]), None) for index in refused])
            refused = []
        smaller = [(batch[index], batch[index].smaller()) for index in refused]
        references = [Outgoing(topic, item.key, value) for item, value in smaller if value]
        if lost := len(smaller) - len(references) + len(await bus.publish(references) if references else ()):
            log.error("the broker refuses even the smallest form of some messages", count=lost)
    metrics.published.labels(topic).inc(len(batch))
    return len(batch)


async def publish_all(db: Database, bus: Bus, metrics: Metrics, seconds: float) -> bool:
    """Whether the outbox was emptied in time. What remains is safe there."""

    async def empty(topic: Topic) -> bool:
        with suppress(*OUTAGES):
            while (count := await publish_some(db, bus, metrics, topic)) != 0:
                await asyncio.sleep(0 if count else 0.05)
            return True
        return False

    with suppress(TimeoutError, *OUTAGES):
        async with asyncio.timeout(seconds):
            topics = await outbox.waiting_topics(db, list(Topic))
            return all(await asyncio.gather(*(empty(Topic(topic)) for topic in topics)))
    return False


async def run_publishing(
    db: Database, bus: Bus, metrics: Metrics, progress: Progress, stop: asyncio.Event
) -> None:
    wake = asyncio.Event()
    db.listen(outbox.OUTBOX_CHANNEL, lambda _: wake.set())
    wakes = {topic: asyncio.Event() for topic in Topic}

    async def look() -> float:
        for topic in await outbox.waiting_topics(db, list(Topic)):
            wakes[Topic(topic)].set()
        return POLL_SECONDS

    async def relay(topic: Topic) -> float:
        queue = outbox_queue(topic)
        try:
            count = await publish_some(db, bus, metrics, topic)
        except OUTAGES as error:
            progress.failing.note(queue, stall_from(queue.stage, error))
            raise
        if count is None:  # Another worker's turn shows nothing of how ours would go.
            return 0.05
        progress.failing.forget(queue)
        if not count:
            return math.inf
        progress.moved(queue)
        return 0.0

    async with asyncio.TaskGroup() as group:
        group.create_task(repeat(look, stop, wake))
        for topic in Topic:
            group.create_task(repeat(partial(relay, topic), stop, wakes[topic]))
