"""What both buses promise."""

import asyncio
import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from structlog.testing import capture_logs

from issuetracker.bus import in_flight as in_flight
from issuetracker.bus.messages import CRAWL_TOPICS, INPUT_TOPICS, MAX_MESSAGE_BYTES, Outgoing, Topic
from issuetracker.bus.postgres.bus import PostgresBus
from tests.support.consuming import (
    Consumer,
    numbered,
    started_kafka,
    unique_config,
    until,
    until_lag,
    values_of,
)


@pytest.fixture
async def kafka_bus(kafka_servers):
    async with started_kafka(unique_config(kafka_servers)) as bus:
        yield bus


@pytest.fixture
async def postgres_bus(db):
    bus = PostgresBus(db)
    await bus.start()
    yield bus
    await bus.close()


@pytest.fixture(params=["postgres_bus", "kafka_bus"])
def bus(request):
    return request.getfixturevalue(request.param)


async def test_a_backlog_and_later_messages_each_arrive_once(bus):
    backlog, later = numbered(3000), numbered(50, start=3000)
    assert await bus.publish(backlog) == []
    async with Consumer(bus) as consumer:
        await consumer.until_finished(3000)
        await bus.publish(later)
        await consumer.until_finished(3050)
    assert values_of(consumer.started) == values_of(backlog + later)
    assert len({delivery.origin for delivery in consumer.started}) == 3050
    assert await bus.lag() == dict.fromkeys(INPUT_TOPICS, 0)


@pytest.mark.parametrize("topic", [Topic.CRAWL_LOW, Topic.DLQ])
async def test_any_bytes_under_any_key_arrive_unchanged(bus, topic):
    values = [b"", b"\x00\xff\\x00", "한국어".encode(), b"{broken"]
    keys = ["", "nul\x00", "\ud800한.kr", "k" * 100_000]
    await bus.publish([Outgoing(topic, key, value) for key, value in zip(keys, values, strict=True)])
    async with Consumer(bus, topics=[topic]) as consumer:
        await consumer.until_finished(4)
    assert values_of(consumer.finished) == sorted(values)
    for delivery in consumer.finished:
        assert delivery.topic is topic
        assert abs(datetime.now(UTC) - delivery.sent_at) < timedelta(hours=1)


async def test_one_key_keeps_its_order_whatever_the_sizes(bus):
    messages = numbered(20, key="news.example")
    messages[10] = Outgoing(Topic.FETCHED, "news.example", b"x" * 2_000_000)
    await bus.publish(messages)
    async with Consumer(bus, max_in_flight=1) as consumer:
        await consumer.until_finished(20)
    assert [d.value[:9] for d in consumer.finished] == [message.value[:9] for message in messages]


async def test_the_largest_message_fits_and_a_larger_one_spares_its_neighbours(bus):
    largest = random.Random(1).randbytes(MAX_MESSAGE_BYTES)
    messages = [Outgoing(Topic.FETCHED, "a", value) for value in (b"1", largest + b"!", largest, b"2")]
    assert await bus.publish(messages) == [1]
    async with Consumer(bus) as consumer:
        await consumer.until_finished(3)
    assert {delivery.value for delivery in consumer.finished} == {b"1", largest, b"2"}


async def test_lag_counts_input_topics_with_nobody_consuming(bus):
    await bus.ping()
    await bus.start()
    assert await bus.publish([]) == []
    await bus.publish(numbered(3, Topic.CRAWL_HIGH) + numbered(5) + numbered(2, Topic.NORMALIZED))
    assert await bus.lag() == dict(zip(INPUT_TOPICS, (3, 0, 0, 5), strict=True))


async def test_handlers_run_side_by_side_up_to_the_limit(bus):
    release = asyncio.Event()
    await bus.publish(numbered(40))
    async with Consumer(bus, lambda _: release.wait(), max_in_flight=5) as consumer:
        await until(lambda: len(consumer.started) >= 5)
        await asyncio.sleep(0.3)
        assert len(consumer.started) == 5
        assert (await bus.lag())[Topic.FETCHED] == 40
        release.set()
        await consumer.until_finished(40)


async def test_large_messages_are_bounded_by_their_bytes(bus, monkeypatch):
    monkeypatch.setattr(in_flight, "MAX_HELD_BYTES", 250_000)
    release = asyncio.Event()
    await bus.publish([Outgoing(Topic.FETCHED, str(n), bytes([n]) * 100_000) for n in range(12)])
    async with Consumer(bus, lambda _: release.wait(), max_in_flight=100) as consumer:
        await until(lambda: len(consumer.started) >= 3)
        await asyncio.sleep(1.3)
        assert len(consumer.started) == 3
        release.set()
        await consumer.until_finished(12)
    assert sorted(delivery.value[0] for delivery in consumer.finished) == list(range(12))


@pytest.mark.parametrize(
    ("busy", "other"), [(Topic.CRAWL_LOW, Topic.CRAWL_HIGH), (Topic.CRAWL_HIGH, Topic.CRAWL_LOW)]
)
async def test_a_backlog_on_one_priority_holds_up_no_other(bus, busy, other):
    release = asyncio.Event()

    async def work(delivery):
        if delivery.topic is busy:
            await release.wait()

    await bus.publish(numbered(3000, busy))
    async with Consumer(bus, work, CRAWL_TOPICS, max_in_flight=6) as consumer:
        await until(lambda: len(consumer.started) == 2)
        await bus.publish(numbered(10, other))
        await consumer.until_finished(10)
        assert Counter(delivery.topic for delivery in consumer.started) == {busy: 2, other: 10}
        release.set()


@pytest.mark.parametrize(
    "error", [RuntimeError("a bug"), asyncio.CancelledError()], ids=["error", "cancelled"]
)
async def test_a_failing_handler_runs_again_uncommitted_and_blocks_nobody(bus, error):
    cured = False

    async def work(delivery):
        if delivery.value == b"0" and not cured:
            raise error

    await bus.publish(numbered(10, key="news.example"))
    with capture_logs() as logs:
        async with Consumer(bus, work, max_in_flight=1) as consumer:
            await consumer.until_finished(9)
            await until(lambda: values_of(consumer.started).count(b"0") >= 2)
            assert (await bus.lag())[Topic.FETCHED] >= 1
            cured = True
            await until_lag(bus, Topic.FETCHED, 0)
    assert values_of(consumer.finished) == values_of(numbered(10))
    assert any(entry.get("origin") == consumer.started[0].origin for entry in logs)


async def test_stop_finishes_what_runs_and_leaves_the_rest_to_a_successor(bus):
    release = asyncio.Event()
    await bus.publish(numbered(30))
    async with Consumer(bus, lambda _: release.wait(), max_in_flight=4) as first:
        await until(lambda: len(first.started) == 4)
        first.stop.set()
        await asyncio.sleep(0.1)
        release.set()
    assert len(first.finished) == 4
    assert (await bus.lag())[Topic.FETCHED] == 26
    async with Consumer(bus) as second:
        await second.until_finished(26)
    assert values_of(first.finished + second.finished) == values_of(numbered(30))


async def test_a_handler_that_outlasts_the_drain_is_cancelled_and_its_message_comes_again(bus, monkeypatch):
    monkeypatch.setattr(in_flight, "MAX_DRAIN_SECONDS", 0.1)

    async def work(delivery):
        if delivery.value == b"2":
            await asyncio.Event().wait()

    await bus.publish(numbered(6, key="news.example"))
    async with Consumer(bus, work) as first:
        await first.until_finished(5)
    async with Consumer(bus) as second:
        await until_lag(bus, Topic.FETCHED, 0)
    assert second.finished[0] == first.started[2]


async def test_cancelling_consume_cancels_handlers_and_commits_none_of_them(bus):
    cancelled = []

    async def work(delivery):
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.append(delivery)

    await bus.publish(numbered(3))
    consumer = await Consumer(bus, work).__aenter__()
    await until(lambda: len(consumer.started) == 3)
    consumer.task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await consumer.task
    assert len(cancelled) == 3
    assert (await bus.lag())[Topic.FETCHED] == 3


async def test_workers_that_come_and_go_share_the_work_without_loss_or_repeats(bus):
    published = []

    async def publish_until(condition):
        async def step():
            published.extend(batch := numbered(20, start=len(published)))
            await bus.publish(batch)
            return condition()

        await until(step)

    async with Consumer(bus, lambda _: asyncio.sleep(0.01)) as first:
        await publish_until(lambda: first.finished)
        async with Consumer(bus, lambda _: asyncio.sleep(0.01)) as second:
            await publish_until(lambda: len(second.finished) > 20)
        await until_lag(bus, Topic.FETCHED, 0)
    assert values_of(first.finished + second.finished) == values_of(published)
