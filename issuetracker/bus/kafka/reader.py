"""Reads one Kafka topic as a member of its group, and commits only what is finished."""

import asyncio
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import GroupAuthorizationFailedError, IllegalStateError, KafkaError

from issuetracker.bus.in_flight import InFlight
from issuetracker.bus.interface import Handler
from issuetracker.bus.kafka.clients import DENIALS, client_options, close_consumer
from issuetracker.bus.kafka.config import KafkaConfig
from issuetracker.bus.kafka.offsets import OffsetTracker
from issuetracker.bus.messages import BusRefused, Delivery, Topic

MAX_READ_AHEAD = 2000
MAX_FETCH_BYTES = 4 * 1024 * 1024
MAX_BYTES_BEFORE_YIELDING = 128 * 1024
MAX_SESSION_SECONDS = 15.0
MAX_HANDOVER_SECONDS = 5.0
MAX_REBALANCE_SECONDS = 30.0
MAX_COMMIT_SECONDS = 5.0
MAX_POLL_SECONDS = 1.0
HEARTBEAT_SECONDS = 1.0
COMMIT_SECONDS = 0.2
RECONNECT_SECONDS = 1.0
# A denial comes a moment after joining, so only this long without one shows that the right is there.
PROBATION_SECONDS = 4.0

log = structlog.get_logger(__name__)


class KafkaReader(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, config: KafkaConfig, topic: Topic, handler: Handler, slots: int) -> None:
        self.in_flight = InFlight(handler, slots, MAX_READ_AHEAD)
        self.refusal: BusRefused | None = None
        self._config = config
        self._topic = topic
        self._consumer: AIOKafkaConsumer | None = None
        self._trackers: dict[TopicPartition, OffsetTracker] = {}
        self._paused = False
        # The broker keeps whichever commit comes last, even an older one.
        self._one_commit = asyncio.Lock()
        self._last_problem = ""

    async def read(self) -> None:
        while True:
            try:
                await self._take_messages(await self._join())
            except Exception as error:  # Codecs and record parsers raise errors of their own.
                self._report("cannot read from Kafka; trying again", error)
                self.refusal = self._refusal(error) if isinstance(error, DENIALS) else None
            await self.in_flight.give_up(MAX_HANDOVER_SECONDS)
            await self.leave()
            await asyncio.sleep(RECONNECT_SECONDS)

    def _refusal(self, error: Exception) -> BusRefused:
        if isinstance(error, GroupAuthorizationFailedError):
            return BusRefused(f"Kafka denies Read on the group {self._config.group_name(self._topic)}")
        return BusRefused(f"Kafka denies Read on the topic {self._config.topic_name(self._topic)}")

    async def keep_committing(self) -> None:
        while True:
            await asyncio.sleep(COMMIT_SECONDS)
            await self._commit()

    async def leave(self) -> None:
        await self._commit()
        self._trackers = {}
        if self._consumer is not None:
            consumer, self._consumer = self._consumer, None
            await asyncio.shield(close_consumer(consumer))

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        # Every rebalance revokes all partitions. A handler that outlasts the wait runs on, uncommitted.
        if revoked:
            await self.in_flight.give_up(MAX_HANDOVER_SECONDS)
            await self._commit()
        self._trackers = {}

    async def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._trackers = {partition: OffsetTracker() for partition in assigned}
        # A rebalance forgets what was paused.
        if self._paused and self._consumer is not None:
            self._consumer.pause(*assigned)

    async def _join(self) -> AIOKafkaConsumer:
        self._paused = False
        self._consumer = consumer = AIOKafkaConsumer(
            **client_options(self._config),
            group_id=self._config.group_name(self._topic),
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            # A broker sends a larger message all the same, by itself.
            fetch_max_bytes=MAX_FETCH_BYTES,
            session_timeout_ms=int(MAX_SESSION_SECONDS * 1000),
            heartbeat_interval_ms=int(HEARTBEAT_SECONDS * 1000),
            rebalance_timeout_ms=int(MAX_REBALANCE_SECONDS * 1000),
        )
        consumer.subscribe([self._config.topic_name(self._topic)], listener=self)
        await consumer.start()
        return consumer

    async def _take_messages(self, consumer: AIOKafkaConsumer) -> None:
        joined, taken = time.monotonic(), 0
        while True:
            if self.refusal and time.monotonic() - joined > PROBATION_SECONDS:
                self.refusal = None
            # A pause throws away what was prefetched, so a short wait goes without one.
            if not self.in_flight.room and not await self._finds_room():
                await self._pause_until_room(consumer)
            taken += await self._poll(consumer, MAX_POLL_SECONDS)
            # Or a parser that is done would wait for its next pages while a whole fetch is decoded.
            if taken > MAX_BYTES_BEFORE_YIELDING:
                taken = 0
                await asyncio.sleep(0)

    async def _pause_until_room(self, consumer: AIOKafkaConsumer) -> None:
        """Pausing stops the prefetch, and polling meanwhile keeps our place in the group."""
        self._paused = True
        consumer.pause(*consumer.assignment())
        while not await self._finds_room():
            await self._poll(consumer, 0)
        self._paused = False
        consumer.resume(*consumer.assignment())

    async def _finds_room(self) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(MAX_POLL_SECONDS):
                await self.in_flight.wait_for_room()
                return True
        return False

    async def _poll(self, consumer: AIOKafkaConsumer, seconds: float) -> int:
        """Returns the bytes that it took."""
        # One record at a time: a small compressed fetch can unpack to any size.
        batches = await consumer.getmany(timeout_ms=seconds * 1000, max_records=1)
        for partition, records in batches.items():
            tracker = self._trackers[partition]
            for record in records:
                tracker.begin(record.offset)
                self.in_flight.add(self._delivery(record), partial(tracker.finish, record.offset))
        if not batches:
            await self._skip_undeliverable(consumer)
        return sum(len(record.value or b"") for records in batches.values() for record in records)

    async def _skip_undeliverable(self, consumer: AIOKafkaConsumer) -> None:
        """Or the marker that ends a transaction would count as lag for ever."""
        for partition, tracker in self._trackers.items():
            # Asking for a position waits until there is one; a timeout of 0 takes only what is known.
            with suppress(TimeoutError, IllegalStateError):
                async with asyncio.timeout(0):
                    if position := await consumer.position(partition):
                        tracker.skip_to(position)

    def _delivery(self, record: ConsumerRecord) -> Delivery:
        origin = f"{record.topic}/{record.partition}/{record.offset}"
        return Delivery(self._topic, record.value or b"", _sent_at(record.timestamp), origin)

    async def _commit(self) -> None:
        try:
            async with asyncio.timeout(MAX_COMMIT_SECONDS), self._one_commit:
                trackers = self._trackers
                offsets = {
                    partition: offset
                    for partition, tracker in trackers.items()
                    if (offset := tracker.to_commit()) is not None
                }
                if offsets and self._consumer is not None:
                    await self._consumer.commit(offsets)
                    for partition, offset in offsets.items():
                        trackers[partition].committed(offset)
                    self._last_problem = ""
        except (KafkaError, TimeoutError) as error:
            self._report("cannot commit to Kafka; some messages may come again", error)

    def _report(self, event: str, error: Exception) -> None:
        if self._last_problem != repr(error):
            self._last_problem = repr(error)
            log.warning(event, topic=self._topic, error=repr(error))


def _sent_at(timestamp_ms: int | None) -> datetime:
    """Producers set the timestamp, and may leave it out or give nonsense."""
    if timestamp_ms is not None and timestamp_ms > 0:
        with suppress(ValueError, OverflowError, OSError):
            return datetime.fromtimestamp(timestamp_ms / 1000, UTC)
    return datetime.now(UTC)
