"""Relays the outbox to the bus."""

import asyncio
from contextlib import suppress

import structlog

from issuetracker.bus.interface import Bus
from issuetracker.bus.messages import Outgoing, Topic
from issuetracker.store import outbox
from issuetracker.store.database import Database
from issuetracker.worker.runtime.loops import OUTAGES, repeat
from issuetracker.worker.runtime.metrics import Metrics

MAX_BATCH = 500
POLL_SECONDS = 1.0

log = structlog.get_logger()


async def publish_some(db: Database, bus: Bus, metrics: Metrics) -> int | None:
    """How many messages went out, or None if another worker is relaying."""
    async with db.transaction() as connection:
        batch = await outbox.take(connection, MAX_BATCH)
        if not batch:
            return None if batch is None else 0
        with metrics.stage_seconds.labels("publish").time():
            refused = await bus.publish(
                [Outgoing(Topic(item.topic), item.key, item.message) for item in batch]
            )
        smaller = [(batch[index], batch[index].smaller()) for index in refused]
        references = [Outgoing(Topic(item.topic), item.key, value) for item, value in smaller if value]
        if lost := len(smaller) - len(references) + len(await bus.publish(references) if references else ()):
            log.error("the broker refuses even the smallest form of some messages", count=lost)
    for item in batch:
        metrics.published.labels(item.topic).inc()
    return len(batch)


async def publish_all(db: Database, bus: Bus, metrics: Metrics, seconds: float) -> bool:
    """Whether the outbox was emptied in time. What remains is safe there."""
    with suppress(TimeoutError, *OUTAGES):
        async with asyncio.timeout(seconds):
            await bus.start()
            while (count := await publish_some(db, bus, metrics)) != 0:
                await asyncio.sleep(0 if count else 0.05)
            return True
    return False


async def run_publishing(db: Database, bus: Bus, metrics: Metrics, stop: asyncio.Event) -> None:
    wake = asyncio.Event()
    db.listen(outbox.OUTBOX_CHANNEL, lambda _: wake.set())

    async def step() -> float:
        count = await publish_some(db, bus, metrics)
        return 0.05 if count is None else 0.0 if count else POLL_SECONDS

    await repeat(step, stop, wake)
