"""The bus on Apache Kafka."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from issuetracker.bus.in_flight import share_of
from issuetracker.bus.interface import Handler
from issuetracker.bus.kafka import admin as kafka_admin
from issuetracker.bus.kafka.clients import answered_within
from issuetracker.bus.kafka.config import KafkaConfig
from issuetracker.bus.kafka.lag import LagMeter
from issuetracker.bus.kafka.reader import KafkaReader
from issuetracker.bus.kafka.writer import KafkaWriter
from issuetracker.bus.messages import INPUT_TOPICS, BusRefused, BusUnavailable, Outgoing, Topic
from issuetracker.bus.reading import read_until

__all__ = ["KafkaBus", "KafkaConfig"]

MAX_START_SECONDS = 30.0


class KafkaBus:
    """`ping` and `lag` need no `start`, and create nothing on the broker."""

    def __init__(self, config: KafkaConfig) -> None:
        self._config = config
        self._lag = LagMeter(config)
        self._readers: dict[Topic, KafkaReader] = {}
        # One for each topic, so that giving up on one breaks off no other's messages.
        self._writers: dict[Topic, KafkaWriter] = {}
        self._one_start = {topic: asyncio.Lock() for topic in Topic}

    async def start(self) -> None:
        await kafka_admin.create_missing_topics(self._config, INPUT_TOPICS)
        with suppress(BusRefused):  # An output holds up no other topic. Its own relay reports it.
            await kafka_admin.create_missing_topics(self._config, Topic)

    async def close(self) -> None:
        writers, self._writers = self._writers, {}
        await asyncio.gather(self._lag.close(), *(writer.close() for writer in writers.values()))

    async def publish(self, messages: Sequence[Outgoing]) -> list[int]:
        by_topic: defaultdict[Topic, dict[int, Outgoing]] = defaultdict(dict)
        for index, message in enumerate(messages):
            by_topic[message.topic][index] = message
        return sorted([index for topic, own in by_topic.items() for index in await self._publish(topic, own)])

    async def consume(
        self, topics: Sequence[Topic], handler: Handler, stop: asyncio.Event, max_in_flight: int
    ) -> None:
        slots = share_of(max_in_flight, topics)
        readers = {topic: KafkaReader(self._config, topic, handler, slots) for topic in topics}
        self._readers |= readers
        await read_until(stop, readers.values())

    async def lag(self) -> dict[Topic, int]:
        return await self._lag.measure()

    def refusals(self) -> dict[Topic, Exception]:
        return {topic: reader.refusal for topic, reader in self._readers.items() if reader.refusal}

    async def ping(self) -> None:
        await kafka_admin.ping(self._config)

    async def _publish(self, topic: Topic, messages: dict[int, Outgoing]) -> list[int]:
        writer = self._writers.get(topic) or await self._connected_writer(topic)
        try:
            return await writer.publish(messages)
        except BusRefused as error:
            raise BusRefused(f"Kafka denies Write on the topic {self._config.topic_name(topic)}") from error
        except BusUnavailable:
            # Some errors end aiokafka's producer for good, so the next call makes a new one.
            if writer is self._writers.get(topic):
                await self._writers.pop(topic).close()
            raise

    async def _connected_writer(self, topic: Topic) -> KafkaWriter:
        async with answered_within(self._config, MAX_START_SECONDS), self._one_start[topic]:
            if topic not in self._writers:
                await kafka_admin.create_missing_topics(self._config, [topic])
                writer = KafkaWriter(self._config)
                try:
                    await writer.start()
                except BaseException:
                    await writer.close()
                    raise
                self._writers[topic] = writer
            return self._writers[topic]
