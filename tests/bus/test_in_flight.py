import asyncio
from datetime import UTC, datetime

from issuetracker.bus import in_flight as in_flight
from issuetracker.bus.messages import Delivery, Topic
from tests.support.consuming import until

DELIVERY = Delivery(Topic.FETCHED, b"12345", datetime(2026, 1, 1, tzinfo=UTC), "fetched/1")


async def fail(_):
    raise RuntimeError("a bad deploy")


async def test_intake_stops_when_too_many_messages_keep_failing(monkeypatch):
    monkeypatch.setattr(in_flight, "MAX_FAILED_MESSAGES", 3)
    monkeypatch.setattr(in_flight, "FIRST_RETRY_SECONDS", 600)
    done = []
    failing = in_flight.InFlight(fail, slots=2, read_ahead=10)
    for _ in range(3):
        failing.add(DELIVERY, lambda: done.append(1))
    await until(lambda: failing.room == 0)
    await failing.give_up(1)
    assert (failing.room, failing.byte_room, done) == (12, in_flight.MAX_HELD_BYTES, [])


async def test_a_message_that_was_handed_over_is_not_retried_here():
    release = asyncio.Event()

    async def fail_late(delivery):
        await release.wait()
        await fail(delivery)

    handed_over = in_flight.InFlight(fail_late, slots=1, read_ahead=1)
    handed_over.add(DELIVERY, lambda: None)
    await handed_over.give_up(0)
    assert handed_over.room == 1
    release.set()
    await until(lambda: handed_over.room == 2)
    assert handed_over.byte_room == in_flight.MAX_HELD_BYTES
