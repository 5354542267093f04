import asyncio
from contextlib import ExitStack
from datetime import timedelta

import asyncpg
import pytest

from issuetracker.bus.messages import BusUnavailable, Topic
from issuetracker.bus.postgres import reader as postgres_reader
from issuetracker.bus.postgres.bus import PostgresBus
from issuetracker.local_postgres.cluster import private_cluster
from issuetracker.store import queue
from issuetracker.store.database import Database
from issuetracker.store.migrate import migrate
from tests.support.consuming import Consumer, numbered, until, until_lag, values_of


@pytest.fixture
def bus(db):
    return PostgresBus(db)


async def test_a_plain_insert_wakes_an_idle_worker_without_a_poll(bus, db, monkeypatch):
    monkeypatch.setattr(postgres_reader, "MAX_POLL_SECONDS", 3600)
    async with Consumer(bus) as consumer:
        for count, value in enumerate(["'{}'", "NULL", "'[]'"], 1):
            await asyncio.sleep(0.2)
            await db.execute(f"INSERT INTO queue_messages (topic, value) VALUES ('fetched', {value})")
            await consumer.until_finished(count)
    assert [delivery.value for delivery in consumer.finished] == [b"{}", b"", b"[]"]


async def test_a_misspelt_topic_is_refused_rather_than_never_read(db):
    with pytest.raises(asyncpg.CheckViolationError, match="known_topic"):
        await db.execute("INSERT INTO queue_messages (topic, value) VALUES ('crawl.hihg', '{}')")


async def test_a_dead_workers_messages_come_again_when_its_lease_lapses(bus, db):
    await bus.publish(numbered(5))
    assert len(await queue.claim(db, "fetched", 3, 1000, timedelta(seconds=0.5))) == 3
    async with Consumer(bus) as consumer:
        await consumer.until_finished(5)
    assert values_of(consumer.finished) == values_of(numbered(5))


async def test_leases_are_renewed_while_a_handler_runs(bus, db, monkeypatch):
    monkeypatch.setattr(postgres_reader, "MAX_LEASE_SECONDS", 1.5)
    release = asyncio.Event()
    await bus.publish(numbered(2))
    # The lane is full, so the lease can move only by renewal, never by another claim.
    async with Consumer(bus, lambda _: release.wait(), max_in_flight=1) as consumer:
        await until(lambda: consumer.started)
        first = await db.fetchval("SELECT max(leased_until) FROM queue_messages")
        await until(lambda: db.fetchval("SELECT min(leased_until) > $1 FROM queue_messages", first))
        release.set()


async def test_a_worker_whose_lease_lapsed_does_not_run_its_own_message_twice(bus, db):
    release = asyncio.Event()
    await bus.publish(numbered(1))
    async with Consumer(bus, lambda _: release.wait()) as consumer:
        await until(lambda: consumer.started)
        await db.execute("UPDATE queue_messages SET leased_until = now()")
        await bus.publish(numbered(1, start=1))
        await until(lambda: len(consumer.started) >= 2)
        release.set()
    assert values_of(consumer.started) == [b"0", b"1"]


async def test_a_stop_in_full_flow_leaves_no_lease_behind(bus, db):
    await bus.publish(numbered(3000))
    for _ in range(5):
        async with Consumer(bus) as consumer:
            await consumer.until_finished(20)
        assert await db.fetchval("SELECT count(*) FROM queue_messages WHERE leased_until > now()") == 0


async def test_a_restart_of_the_database_is_named_and_ridden_out(tmp_path):
    release = asyncio.Event()
    with ExitStack() as server:
        db = await Database.connect(server.enter_context(private_cluster(tmp_path)))
        await migrate(db)
        bus = PostgresBus(db)
        await bus.publish(numbered(50))
        async with Consumer(bus, lambda _: release.wait()) as consumer:
            await until(lambda: consumer.started)
            await asyncio.to_thread(server.close)
            release.set()
            for call in (bus.ping, bus.lag, lambda: bus.publish(numbered(1))):
                with pytest.raises(BusUnavailable):
                    await call()
            await asyncio.to_thread(server.enter_context, private_cluster(tmp_path))
            await until_lag(bus, Topic.FETCHED, 0)
        await db.close()
    assert values_of(consumer.finished) == values_of(numbered(50))


async def test_claims_and_deletes_leave_other_writes_durable(bus, db):
    await bus.publish(numbered(1))
    [message] = await queue.claim(db, "fetched", 1, 1, timedelta(seconds=30))
    await queue.delete(db, [message.id])
    assert await db.fetchval("SHOW synchronous_commit") == "on"


async def test_prune_removes_only_old_messages_of_the_out_topics(bus, db, monkeypatch):
    monkeypatch.setattr(queue, "MAX_PRUNE_ROWS", 2)
    await bus.publish(numbered(5, Topic.NORMALIZED) + numbered(1, Topic.DLQ) + numbered(1))
    await db.execute("UPDATE queue_messages SET sent_at = now() - interval '8 days'")
    await bus.publish(numbered(1, Topic.NORMALIZED, start=9))
    assert await queue.prune(db, timedelta(days=7)) == 6
    rows = await db.fetch("SELECT topic, convert_from(value, 'UTF8') FROM queue_messages ORDER BY id")
    assert [tuple(row) for row in rows] == [("fetched", "0"), ("normalized", "9")]
