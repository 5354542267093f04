"""Kafka as other people's producers and administrators leave it."""

import asyncio
import sys
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from issuetracker.bus import in_flight as in_flight
from issuetracker.bus.kafka import reader as kafka_reader
from issuetracker.bus.kafka.bus import KafkaBus
from issuetracker.bus.messages import INPUT_TOPICS, BusUnavailable, Outgoing, Topic
from tests.support.consuming import (
    Consumer,
    numbered,
    started_kafka,
    unique_config,
    until,
    until_lag,
    values_of,
)

DOOMED_WORKER = """
import asyncio, sys
from issuetracker.bus.kafka import reader as kafka_reader
from issuetracker.bus.kafka.bus import KafkaBus, KafkaConfig
from issuetracker.bus.messages import Topic

async def hang(delivery):
    print("working", flush=True)
    await asyncio.Event().wait()

kafka_reader.MAX_SESSION_SECONDS = 3
asyncio.run(KafkaBus(KafkaConfig(*sys.argv[1:])).consume([Topic.FETCHED], hang, asyncio.Event(), 4))
"""


@pytest.fixture
def config(kafka_servers):
    return unique_config(kafka_servers)


@pytest.fixture
async def bus(config):
    async with started_kafka(config) as bus:
        yield bus


@asynccontextmanager
async def administering(config):
    admin = AIOKafkaAdminClient(bootstrap_servers=config.bootstrap_servers)
    await admin.start()
    try:
        yield admin
    finally:
        await admin.close()


async def test_workers_that_start_together_create_the_topics_once(config):
    buses = [KafkaBus(config) for _ in range(3)]
    await asyncio.gather(*(bus.start() for bus in buses))
    await asyncio.gather(*(bus.close() for bus in buses))
    async with administering(config) as admin:
        topics = await admin.describe_topics([config.topic_name(topic) for topic in Topic])
    assert [len(topic["partitions"]) for topic in topics] == [2] * 6


async def test_a_topic_that_cannot_be_created_is_reported_with_the_brokers_reason(config):
    with pytest.raises(BusUnavailable, match=r"refused to create .*replication factor"):
        await KafkaBus(replace(config, replication_factor=3)).start()


async def test_a_refused_message_size_falls_back_to_what_the_broker_allows(config):
    # No broker takes a limit beyond 32 bits.
    async with started_kafka(replace(config, max_message_bytes=2**31)) as bus:
        messages = [Outgoing(Topic.FETCHED, "a", b"x" * size) for size in (9_000_000, 7_000_000)]
        assert await bus.publish(messages) == [0]
        assert (await bus.lag())[Topic.FETCHED] == 1


async def test_lag_keeps_its_connections(bus, monkeypatch):
    loop, opened = asyncio.get_running_loop(), []
    await bus.publish(numbered(3))
    await bus.lag()
    connect = loop.create_connection
    monkeypatch.setattr(loop, "create_connection", lambda *a, **k: opened.append(a) or connect(*a, **k))
    assert [(await bus.lag())[Topic.FETCHED] for _ in range(3)] == [3, 3, 3]
    assert opened == []
    await bus.ping()
    assert len(opened) == 1


async def test_ping_and_lag_need_no_start_and_create_nothing(config):
    bus = KafkaBus(config)
    await bus.ping()
    assert await bus.lag() == dict.fromkeys(INPUT_TOPICS, 0)
    await bus.close()
    async with administering(config) as admin:
        assert not [name for name in await admin.list_topics() if name.startswith(config.topic_prefix)]


@pytest.mark.parametrize(
    ("topic_settings", "too_large"), [({}, 2_000_000), ({"max.message.bytes": "1000"}, 5000)]
)
async def test_an_existing_topics_lower_limit_refuses_only_the_large_message(
    config, topic_settings, too_large
):
    async with administering(config) as admin:
        topic = NewTopic(config.topic_name(Topic.FETCHED), 1, 1, topic_configs=topic_settings)
        await admin.create_topics([topic])
    small = numbered(6)
    async with started_kafka(config) as bus:
        large = Outgoing(Topic.FETCHED, "a", b"x" * too_large)
        assert await asyncio.gather(bus.publish([*small[:2], large, small[2]]), bus.publish(small[3:])) == [
            [2],
            [],
        ]
        async with Consumer(bus) as consumer:
            await until_lag(bus, Topic.FETCHED, 0)
    assert values_of(consumer.finished) == values_of(small)


async def test_every_codec_a_null_value_and_a_senseless_timestamp_are_read(bus, config):
    topic, values = config.topic_name(Topic.FETCHED), [b"", b"old"]
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        async with AIOKafkaProducer(
            bootstrap_servers=config.bootstrap_servers, compression_type=codec
        ) as producer:
            values.append(codec.encode() * 50_000)
            await producer.send_and_wait(topic, values[-1])
    async with AIOKafkaProducer(bootstrap_servers=config.bootstrap_servers) as producer:
        await producer.send_and_wait(topic, None, key=b"tombstone")
        await producer.send_and_wait(topic, b"old", timestamp_ms=0)
    async with Consumer(bus) as consumer:
        await consumer.until_finished(6)
    assert values_of(consumer.finished) == sorted(values)
    assert all(delivery.sent_at > datetime(2020, 1, 1, tzinfo=UTC) for delivery in consumer.finished)


async def test_only_committed_transactions_are_read_and_their_markers_are_not_lag(bus, config):
    topic = config.topic_name(Topic.FETCHED)
    async with AIOKafkaProducer(
        bootstrap_servers=config.bootstrap_servers, transactional_id=topic
    ) as producer:
        for value in (b"aborted", b"committed", b"aborted"):
            await producer.begin_transaction()
            await producer.send_and_wait(topic, value, partition=0)
            await (producer.abort_transaction() if value == b"aborted" else producer.commit_transaction())
    async with Consumer(bus) as consumer:
        await consumer.until_finished(1)
        await until_lag(bus, Topic.FETCHED, 0)
    assert values_of(consumer.started) == [b"committed"]


async def test_handlers_that_block_for_longer_than_a_session_keep_the_membership(bus, monkeypatch):
    monkeypatch.setattr(kafka_reader, "MAX_SESSION_SECONDS", 6)
    monkeypatch.setattr(kafka_reader, "HEARTBEAT_SECONDS", 0.2)
    monkeypatch.setattr(kafka_reader, "MAX_READ_AHEAD", 4)
    release = asyncio.Event()
    await bus.publish(numbered(40))
    async with Consumer(bus, lambda _: release.wait()) as consumer:
        await until(lambda: consumer.started)
        await asyncio.sleep(7.5)
        release.set()
        await until_lag(bus, Topic.FETCHED, 0)
    assert values_of(consumer.started) == values_of(numbered(40))


async def test_a_stuck_worker_hands_over_partitions_and_stays_within_its_bounds(bus, monkeypatch):
    monkeypatch.setattr(kafka_reader, "MAX_HANDOVER_SECONDS", 0.1)
    monkeypatch.setattr(in_flight, "MAX_HELD_BYTES", 1)
    release = asyncio.Event()
    await bus.publish(numbered(40))
    async with Consumer(bus, lambda _: release.wait()) as stuck:
        await until(lambda: stuck.started)
        async with Consumer(bus) as healthy:
            await healthy.until_finished(1)
            await asyncio.sleep(1.3)
            assert len(stuck.started) == 1
            release.set()
            await until_lag(bus, Topic.FETCHED, 0)
    assert set(values_of(stuck.finished + healthy.finished)) == set(values_of(numbered(40)))


async def test_a_killed_workers_messages_go_to_another(bus, config):
    await bus.publish(numbered(10))
    worker = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", DOOMED_WORKER, config.bootstrap_servers, config.topic_prefix),
        cwd=Path(__file__).parents[2],
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        await worker.stdout.readuntil(b"working\n")
    finally:
        worker.kill()
        await worker.communicate()
    async with Consumer(bus) as successor:
        await successor.until_finished(10)
    assert values_of(successor.finished) == values_of(numbered(10))
