"""Measures the groups' lag. It is asked every few seconds, so it keeps its connections until one fails."""

import asyncio

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import GroupAuthorizationFailedError, KafkaError, for_code
from aiokafka.protocol.commit import OffsetFetchRequest

from issuetracker.bus.kafka.admin import MAX_ADMIN_SECONDS, ping
from issuetracker.bus.kafka.clients import answered_within, client_options, close_admin, close_consumer
from issuetracker.bus.kafka.config import KafkaConfig
from issuetracker.bus.messages import INPUT_TOPICS, BusRefused, Topic

_Clients = tuple[AIOKafkaAdminClient, AIOKafkaConsumer]


class LagMeter:
    def __init__(self, config: KafkaConfig) -> None:
        self._config = config
        self._clients: _Clients | None = None
        self._one_at_a_time = asyncio.Lock()

    async def measure(self) -> dict[Topic, int]:
        async with self._one_at_a_time:
            try:
                async with answered_within(self._config, MAX_ADMIN_SECONDS):
                    return await self._lags(*(self._clients or await self._connect()))
            except BusRefused:
                raise
            except BaseException:
                await self.close()
                raise

    async def close(self) -> None:
        clients, self._clients = self._clients, None
        if clients:
            await asyncio.gather(close_admin(clients[0]), close_consumer(clients[1]))

    async def _connect(self) -> _Clients:
        await ping(self._config)
        options = client_options(self._config)
        self._clients = clients = (
            AIOKafkaAdminClient(**options),
            AIOKafkaConsumer(**options, isolation_level="read_committed"),
        )
        for client in clients:
            await client.start()
        return clients

    async def _lags(self, admin: AIOKafkaAdminClient, consumer: AIOKafkaConsumer) -> dict[Topic, int]:
        config, lags = self._config, dict.fromkeys(INPUT_TOPICS, 0)
        # Naming a topic that does not exist would make some brokers create it, with their own defaults.
        existing = await admin.list_topics()
        topics = {name: topic for topic in INPUT_TOPICS if (name := config.topic_name(topic)) in existing}
        if not topics:
            return lags
        partitions = [
            TopicPartition(described["topic"], partition["partition"])
            for described in await admin.describe_topics(list(topics))
            for partition in described["partitions"]
        ]
        starts = await consumer.beginning_offsets(partitions)
        for name, topic in topics.items():
            try:
                committed = await _committed(admin, config.group_name(topic))
            except BusRefused:  # The group may be another worker's. A reader says so if it is denied its own.
                partitions = [partition for partition in partitions if partition.topic != name]
                continue
            for partition, offset in committed.items():
                if partition in starts:
                    starts[partition] = max(starts[partition], offset)
        for partition, end in (await consumer.end_offsets(partitions) if partitions else {}).items():
            lags[topics[partition.topic]] += max(0, end - starts[partition])
        return lags


async def _committed(admin: AIOKafkaAdminClient, group: str) -> dict[TopicPartition, int]:
    """The client's own method ignores the reply's error, and so takes a loading group for an empty one."""
    while True:
        try:
            response = await admin._send_request(
                OffsetFetchRequest(group, None), await admin.find_coordinator(group)
            )
            if response.error_code:
                raise for_code(response.error_code)()
        except GroupAuthorizationFailedError as error:
            raise BusRefused(f"Kafka denies Describe on the group {group}") from error
        except KafkaError as error:
            # A new or restarted cluster takes a moment to load its groups.
            if not error.retriable:
                raise
            await asyncio.sleep(0.1)
        else:
            return {
                TopicPartition(topic, partition): offset
                for topic, partitions in response.topics
                for partition, offset, *_ in partitions
            }
