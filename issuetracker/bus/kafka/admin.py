"""Rare questions to the cluster. Each has connections of its own, so none goes stale between them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import KafkaError, NoError, TopicAlreadyExistsError, for_code
from aiokafka.protocol.commit import OffsetFetchRequest

from issuetracker.bus.kafka.clients import (
    answered_within,
    client_options,
    close_admin,
    close_consumer,
    connection_options,
)
from issuetracker.bus.kafka.config import KafkaConfig
from issuetracker.bus.messages import INPUT_TOPICS, BusUnavailable, Topic

MAX_PING_SECONDS = 5.0
MAX_ADMIN_SECONDS = 20.0
BROKER_DEFAULT = -1


async def ping(config: KafkaConfig) -> None:
    """Log in to any one server. A client's own start hides why that failed: TLS, the password, the port."""
    failures = []
    for host, port, _ in collect_hosts(config.servers):
        try:
            async with answered_within(config, MAX_PING_SECONDS):
                connection = await create_conn(host, port, **connection_options(config))
                connection.close()
                return
        except BusUnavailable as failure:
            failures.append(failure)
    raise failures[0]


async def create_missing_topics(config: KafkaConfig) -> None:
    async with _admin(config) as admin:
        # Asking first lets an account that may not create topics use those made for it.
        missing = {config.topic_name(topic) for topic in Topic} - set(await admin.list_topics())
        if not missing:
            return
        response = await admin.create_topics([_new_topic(config, name) for name in sorted(missing)])
        for name, code, message in response.topic_errors:
            if for_code(code) not in (NoError, TopicAlreadyExistsError):
                raise BusUnavailable(f"Kafka refused to create {name}: {message or for_code(code).__name__}")
        while not missing <= set(await admin.list_topics()):
            await asyncio.sleep(0.05)


async def lag(config: KafkaConfig) -> dict[Topic, int]:
    lags = dict.fromkeys(INPUT_TOPICS, 0)
    async with _admin(config) as admin:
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
        consumer = AIOKafkaConsumer(**client_options(config), isolation_level="read_committed")
        try:
            await consumer.start()
            starts = await consumer.beginning_offsets(partitions)
            for topic in topics.values():
                for partition, offset in (await _committed(admin, config.group_name(topic))).items():
                    if partition in starts:
                        starts[partition] = max(starts[partition], offset)
            for partition, end in (await consumer.end_offsets(partitions)).items():
                lags[topics[partition.topic]] += max(0, end - starts[partition])
        finally:
            await close_consumer(consumer)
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


def _new_topic(config: KafkaConfig, name: str) -> NewTopic:
    topic = NewTopic(
        name, config.partitions, 1, topic_configs={"max.message.bytes": str(config.max_batch_bytes)}
    )
    # The constructor refuses the value that the protocol has for this.
    topic.replication_factor = config.replication_factor or BROKER_DEFAULT
    return topic


@asynccontextmanager
async def _admin(config: KafkaConfig) -> AsyncIterator[AIOKafkaAdminClient]:
    await ping(config)
    admin = AIOKafkaAdminClient(**client_options(config))
    try:
        async with answered_within(config, MAX_ADMIN_SECONDS):
            await admin.start()
            yield admin
    finally:
        await close_admin(admin)
