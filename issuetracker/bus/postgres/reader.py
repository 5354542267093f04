"""Reads one topic of the PostgreSQL queue: claims rows, keeps their leases, deletes them when done."""

import asyncio
import time
from contextlib import suppress
from datetime import timedelta
from functools import partial

import structlog

from issuetracker.bus.in_flight import InFlight
from issuetracker.bus.interface import Handler
from issuetracker.bus.messages import Delivery, Topic
from issuetracker.store import queue
from issuetracker.store.database import Database, StorageUnavailable

MAX_LEASE_SECONDS = 30.0
MAX_POLL_SECONDS = 1.0
MAX_LEAVE_SECONDS = 5.0
COMMIT_SECONDS = 0.05

log = structlog.get_logger(__name__)


class PostgresReader:
    def __init__(self, db: Database, topic: Topic, handler: Handler, slots: int) -> None:
        # Little is read ahead: what waits here, an idle worker cannot take.
        self.in_flight = InFlight(handler, slots, read_ahead=slots)
        self._db = db
        self._topic = topic
        self._lease = timedelta(seconds=MAX_LEASE_SECONDS)
        self._leased: set[int] = set()
        self._finished: set[int] = set()
        self._inserted = asyncio.Event()
        self._has_leases = asyncio.Event()
        self._claiming: asyncio.Task[list[queue.Claimed]] | None = None
        self.outage: StorageUnavailable | None = None

    async def read(self) -> None:
        stop_listening = self._db.listen(queue.CHANNEL, self._on_notification)
        try:
            while True:
                await self.in_flight.wait_for_room()
                self._inserted.clear()
                if not await self._take_messages():
                    # Nothing announces a lapsed lease, and notifications can be lost.
                    with suppress(TimeoutError):
                        async with asyncio.timeout(MAX_POLL_SECONDS):
                            await self._inserted.wait()
        finally:
            stop_listening()

    async def keep_committing(self) -> None:
        renewed_at = time.monotonic()
        while True:
            await self._has_leases.wait()
            await asyncio.sleep(COMMIT_SECONDS)
            try:
                await self._delete_finished()
                if self._leased and time.monotonic() - renewed_at > MAX_LEASE_SECONDS / 3:
                    await queue.renew(self._db, list(self._leased), self._lease)
                    renewed_at = time.monotonic()
            except StorageUnavailable as error:
                self._report_outage(error)
                await asyncio.sleep(MAX_POLL_SECONDS)
            if not self._leased:
                self._has_leases.clear()

    async def leave(self) -> None:
        try:
            async with asyncio.timeout(MAX_LEAVE_SECONDS):
                if self._claiming is not None:
                    await self._claiming
                await self._delete_finished()
                if self._leased:
                    await queue.release(self._db, list(self._leased))
        except (StorageUnavailable, TimeoutError) as error:
            log.warning(
                "last commit failed; some messages will come again", topic=self._topic, error=repr(error)
            )

    def _on_notification(self, topic: str | None) -> None:
        if topic is None or topic == self._topic:
            self._inserted.set()

    async def _take_messages(self) -> bool:
        # A claim that a stop interrupts may still go through, and `leave` must hand those rows back.
        self._claiming = asyncio.create_task(self._claim())
        messages = await asyncio.shield(self._claiming)
        self._claiming = None
        for message in messages:
            delivery = Delivery(self._topic, message.value, message.sent_at, f"{self._topic}/{message.id}")
            self.in_flight.add(delivery, partial(self._finished.add, message.id))
        return bool(messages)

    async def _claim(self) -> list[queue.Claimed]:
        try:
            claimed = await queue.claim(
                self._db, self._topic, self.in_flight.room, self.in_flight.byte_room, self._lease
            )
        except StorageUnavailable as error:
            self._report_outage(error)
            return []
        self.outage = None
        # After an outage longer than a lease, we meet messages that we are still working on.
        messages = [message for message in claimed if message.id not in self._leased]
        if messages:
            self._leased.update(message.id for message in messages)
            self._has_leases.set()
        return messages

    async def _delete_finished(self) -> None:
        if ids := list(self._finished):
            await queue.delete(self._db, ids)
            self._finished.difference_update(ids)
            self._leased.difference_update(ids)

    def _report_outage(self, error: StorageUnavailable) -> None:
        if not self.outage:
            log.warning("the queue is unavailable; waiting for it", topic=self._topic, error=str(error))
        self.outage = error
