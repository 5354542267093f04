"""A broker of this module's own, which is away at first, crashes, hangs, and goes for good."""

import asyncio
import gc

import pytest

from issuetracker.bus.kafka import admin as kafka_admin
from issuetracker.bus.kafka import reader as kafka_reader
from issuetracker.bus.kafka import writer as kafka_writer
from issuetracker.bus.kafka.bus import KafkaBus
from issuetracker.bus.messages import BusUnavailable, Topic
from tests.support.consuming import (
    Consumer,
    numbered,
    started_kafka,
    unique_config,
    until,
    until_lag,
    values_of,
)
from tests.support.kafka_broker import KafkaBroker


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    broker = KafkaBroker(tmp_path_factory.mktemp("kafka"))
    yield broker
    broker.kill()


@pytest.fixture(autouse=True)
async def nothing_left_behind():
    loop, complaints = asyncio.get_running_loop(), []
    loop.set_exception_handler(lambda _, context: complaints.append(context))
    yield
    await until(lambda: len(asyncio.all_tasks()) == 1)
    gc.collect()
    # aiokafka shields each commit in a task, whose error nobody can read once we have stopped waiting.
    assert [each for each in complaints if "_do_commit_offsets" not in repr(each)] == []


async def assert_unavailable(bus):
    for call in (lambda: bus.publish(numbered(3, Topic.DLQ)), bus.start, bus.ping, bus.lag):
        with pytest.raises(BusUnavailable, match="Kafka"):
            await call()


def be_impatient(monkeypatch):
    monkeypatch.setattr(kafka_admin, "MAX_PING_SECONDS", 0.3)
    monkeypatch.setattr(kafka_writer, "MAX_SEND_SECONDS", 0.5)
    monkeypatch.setattr(kafka_reader, "MAX_COMMIT_SECONDS", 0.5)


async def test_a_broker_that_comes_late_and_crashes_in_mid_stream_loses_nothing(broker, monkeypatch):
    broker.kill()
    bus = KafkaBus(unique_config(broker.servers))
    release = asyncio.Event()

    async def work(delivery):
        if int(delivery.value) >= 50:
            await release.wait()

    await assert_unavailable(bus)
    async with Consumer(bus, work) as consumer:
        await asyncio.to_thread(broker.start)
        await bus.start()
        await bus.publish(numbered(100))
        await consumer.until_finished(1)
        broker.kill()
        release.set()
        with monkeypatch.context() as patch:
            be_impatient(patch)
            await assert_unavailable(bus)
        await asyncio.to_thread(broker.start)
        await bus.publish(numbered(100, start=100))
        await until(lambda: len(set(values_of(consumer.finished))) == 200)
        await until_lag(bus, Topic.FETCHED, 0)
    await bus.close()
    assert set(values_of(consumer.finished)) == set(values_of(numbered(200)))


@pytest.mark.parametrize("fault", ["freeze", "kill"])
async def test_stopping_with_the_broker_away_ends_cleanly(broker, monkeypatch, fault):
    await asyncio.to_thread(broker.start)
    release = asyncio.Event()
    try:
        async with (
            started_kafka(unique_config(broker.servers)) as bus,
            Consumer(bus, lambda _: release.wait()) as consumer,
        ):
            await bus.publish(numbered(4))
            await until(lambda: len(consumer.started) == 4)
            getattr(broker, fault)()
            be_impatient(monkeypatch)
            release.set()
            await assert_unavailable(bus)
        assert len(consumer.finished) == 4
        await bus.close()
    finally:
        broker.thaw()
