"""Running a bus's consumer inside a test."""

import asyncio
import inspect
import uuid
from contextlib import asynccontextmanager

from issuetracker.bus.kafka.bus import KafkaBus, KafkaConfig
from issuetracker.bus.messages import Outgoing, Topic

MAX_WAIT_SECONDS = 90


async def until(condition):
    async with asyncio.timeout(MAX_WAIT_SECONDS):
        while not (await result if inspect.isawaitable(result := condition()) else result):
            await asyncio.sleep(0.02)


async def until_lag(bus, topic, expected):
    async def reached():
        return (await bus.lag())[topic] == expected

    await until(reached)


def numbered(count, topic=Topic.FETCHED, start=0, key=None):
    return [Outgoing(topic, key or f"host{n}.example", b"%d" % n) for n in range(start, start + count)]


def values_of(messages):
    return sorted(message.value for message in messages)


def unique_config(servers, **settings):
    return KafkaConfig(
        servers, **{"topic_prefix": f"test-{uuid.uuid4().hex[:12]}", "partitions": 2} | settings
    )


@asynccontextmanager
async def started_kafka(config):
    bus = KafkaBus(config)
    try:
        await bus.start()
        yield bus
    finally:
        await bus.close()


class Consumer:
    """Consumes inside `async with`, and stops cleanly on leaving. `work` is awaited for each delivery."""

    def __init__(self, bus, work=None, topics=(Topic.FETCHED,), max_in_flight=8):
        self.started = []
        self.finished = []
        self.stop = asyncio.Event()
        self._work = work
        self._consume = lambda: bus.consume(topics, self._handle, self.stop, max_in_flight)

    async def __aenter__(self):
        self.task = asyncio.create_task(self._consume())
        return self

    async def __aexit__(self, *_):
        self.stop.set()
        async with asyncio.timeout(MAX_WAIT_SECONDS):
            await self.task

    async def until_finished(self, count):
        await until(lambda: len(self.finished) >= count or self.task.done())

    async def _handle(self, delivery):
        self.started.append(delivery)
        if self._work:
            await self._work(delivery)
        self.finished.append(delivery)
