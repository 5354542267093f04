"""The bus on Apache Kafka."""

import asyncio
from collections.abc import Sequence

from issuetracker.bus.in_flight import share_of
from issuetracker.bus.interface import Handler
from issuetracker.bus.kafka import admin as kafka_admin
from issuetracker.bus.kafka.clients import answered_within
from issuetracker.bus.kafka.config import KafkaConfig
from issuetracker.bus.kafka.reader import KafkaReader
from issuetracker.bus.kafka.writer import KafkaWriter
from issuetracker.bus.messages import BusUnavailable, Outgoing, Topic
from issuetracker.bus.reading import read_until

__all__ = ["KafkaBus", "KafkaConfig"]

MAX_START_SECONDS = 30.0


class KafkaBus:
    """`ping` and `lag` need no `start`, and create nothing on the broker."""

    def __init__(self, config: KafkaConfig) -> None:
        self._config = config
        self._writer: KafkaWriter | None = None
        self._one_start = asyncio.Lock()

    async def start(self) -> None:
        await self._connected_writer()

    async def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            await writer.close()

    async def publish(self, messages: Sequence[Outgoing]) -> list[int]:
        writer = self._writer or await self._connected_writer()
        try:
            return await writer.publish(messages)
        except BusUnavailable:
            # Some errors end aiokafka's producer for good, so the next call makes a new one.
            if writer is self._writer:
                await self.close()
            raise

    async def consume(
        self, topics: Sequence[Topic], handler: Handler, stop: asyncio.Event, max_in_flight: int
    ) -> None:
        await read_until(
            stop,
            (KafkaReader(self._config, topic, handler, share_of(max_in_flight, topics)) for topic in topics),
        )

    async def lag(self) -> dict[Topic, int]:
        return await kafka_admin.lag(self._config)

    async def ping(self) -> None:
        await kafka_admin.ping(self._config)

    async def _connected_writer(self) -> KafkaWriter:
        async with answered_within(self._config, MAX_START_SECONDS), self._one_start:
            if self._writer is None:
                await kafka_admin.create_missing_topics(self._config)
                writer = KafkaWriter(self._config)
                try:
                    await writer.start()
                except BaseException:
                    await writer.close()
                    raise
                self._writer = writer
            return self._writer
