"""The bus on Apache Kafka."""

import asyncio
from collections.abc import Sequence

from issuetracker.bus import kafka_admin
from issuetracker.bus.interface import Handler
from issuetracker.bus.kafka_config import KafkaConfig
from issuetracker.bus.kafka_reader import KafkaReader
from issuetracker.bus.kafka_writer import KafkaWriter
from issuetracker.bus.lane import share_of
from issuetracker.bus.messages import BusUnavailable, Outgoing, Topic
from issuetracker.bus.reading import read_until

__all__ = ["KafkaBus", "KafkaConfig"]


class KafkaBus:
    """`ping` and `lag` need no `start`, and create nothing on the broker."""

    def __init__(self, config: KafkaConfig) -> None:
        self._config = config
        self._writer: KafkaWriter | None = None

    async def start(self) -> None:
        await kafka_admin.create_missing_topics(self._config)
        if self._writer is None:
            self._writer = KafkaWriter(self._config)
            try:
                await self._writer.start()
            except BaseException:
                await self.close()
                raise

    async def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            await writer.close()

    async def publish(self, messages: Sequence[Outgoing]) -> list[int]:
        if self._writer is None:
            raise BusUnavailable("Kafka is not connected")
        return await self._writer.publish(messages)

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
