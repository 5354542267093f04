"""Publishes to Kafka, and finds out exactly which messages are too large."""

import asyncio
from collections.abc import Mapping
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.errors import MessageSizeTooLargeError, RecordListTooLargeError
from aiokafka.partitioner import DefaultPartitioner

from issuetracker.bus.kafka.clients import answered_within, client_options, close_producer
from issuetracker.bus.kafka.config import KafkaConfig
from issuetracker.bus.messages import Outgoing

MAX_REQUEST_SECONDS = 15.0
MAX_SEND_SECONDS = 20.0
MAX_SHARED_BATCH_BYTES = 512 * 1024
MAX_SENDS_AT_ONCE = 500
MAX_KEY_CHARS = 1000

_TOO_LARGE = (MessageSizeTooLargeError, RecordListTooLargeError)


class KafkaWriter:
    def __init__(self, config: KafkaConfig) -> None:
        self._config = config
        # Not idempotent: readers expect repeats anyway, and that producer retries for ever and does not
        # survive a refused batch. Not compressed: any client can then read our topics.
        self._producer = AIOKafkaProducer(
            **client_options(config),
            acks="all",
            max_batch_size=MAX_SHARED_BATCH_BYTES,
            max_request_size=config.max_batch_bytes,
            request_timeout_ms=int(MAX_REQUEST_SECONDS * 1000),
        )
        # A request holds a batch for each partition, and a broker hangs up on one over 100 MB.
        self._one_large_message = asyncio.Lock()

    async def start(self) -> None:
        async with answered_within(self._config, MAX_SEND_SECONDS):
            await self._producer.start()

    async def close(self) -> None:
        await close_producer(self._producer)

    async def publish(self, messages: Mapping[int, Outgoing]) -> list[int]:
        refused: list[int] = []
        small: dict[int, Outgoing] = {}
        for index, message in messages.items():
            is_large = len(message.value) > min(MAX_SHARED_BATCH_BYTES, self._config.max_message_bytes)
            if is_large or len(small) == MAX_SENDS_AT_ONCE:
                refused += await self._send_together(small)
                small = {}
            if not is_large:
                small[index] = message
            elif not await self._send_alone(message):
                refused.append(index)
        return refused + await self._send_together(small)

    async def _send_together(self, messages: dict[int, Outgoing]) -> list[int]:
        receipts: dict[int, asyncio.Future[Any]] = {}
        suspects = []
        try:
            async with answered_within(self._config, MAX_SEND_SECONDS):
                for index, message in messages.items():
                    topic = self._config.topic_name(message.topic)
                    receipts[index] = await self._producer.send(topic, message.value, _key(message))
                for index, receipt in receipts.items():
                    try:
                        await receipt
                    except _TOO_LARGE:
                        suspects.append(index)
        finally:
            _discard(*receipts.values())
        # A broker refuses a whole batch, the innocent with the guilty.
        return [index for index in suspects if not await self._send_alone(messages[index])]

    async def _send_alone(self, message: Outgoing) -> bool:
        if len(message.value) > self._config.max_message_bytes:
            return False
        topic, key = self._config.topic_name(message.topic), _key(message)
        async with answered_within(self._config, MAX_SEND_SECONDS), self._one_large_message:
            partitions = sorted(await self._producer.partitions_for(topic))
            batch = self._producer.create_batch()
            batch.append(key=key, value=message.value, timestamp=None)
            batch.close()
            partition = DefaultPartitioner()(key, partitions, partitions)
            try:
                await (await self._producer.send_batch(batch, topic, partition=partition))
            except _TOO_LARGE:
                return False
        return True


def _key(message: Outgoing) -> bytes | None:
    """Messages without a key spread over the partitions."""
    return message.key[:MAX_KEY_CHARS].encode(errors="replace") or None


def _discard(*receipts: asyncio.Future[Any]) -> None:
    """Or asyncio would log each unread error of a publish that has already failed."""
    for receipt in receipts:
        if not receipt.cancel() and not receipt.cancelled():
            receipt.exception()
