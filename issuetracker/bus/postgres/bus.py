"""The bus as a PostgreSQL table, for one machine."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from issuetracker.bus.in_flight import share_of
from issuetracker.bus.interface import Handler
from issuetracker.bus.messages import (
    INPUT_TOPICS,
    MAX_MESSAGE_BYTES,
    BusUnavailable,
    Outgoing,
    Topic,
)
from issuetracker.bus.postgres.reader import PostgresReader
from issuetracker.bus.reading import read_until
from issuetracker.domain.text import storable
from issuetracker.store import queue
from issuetracker.store.database import Database, StorageUnavailable

MAX_INSERT_BYTES = 4 * 1024 * 1024
MAX_INSERT_ROWS = 5000


class PostgresBus:
    def __init__(self, db: Database, max_message_bytes: int = MAX_MESSAGE_BYTES) -> None:
        self._db = db
        self._readers: dict[Topic, PostgresReader] = {}
        self._max_message_bytes = max_message_bytes

    async def start(self) -> None:
        await self.ping()

    async def close(self) -> None:
        """The connections belong to the database, which its owner closes."""

    async def publish(self, messages: Sequence[Outgoing]) -> list[int]:
        limit = self._max_message_bytes
        with _outages_named():
            for batch in _batches([message for message in messages if len(message.value) <= limit]):
                await queue.insert(
                    self._db,
                    [message.topic for message in batch],
                    [storable(message.key) for message in batch],
                    [message.value for message in batch],
                )
        return [index for index, message in enumerate(messages) if len(message.value) > limit]

    async def consume(
        self, topics: Sequence[Topic], handler: Handler, stop: asyncio.Event, max_in_flight: int
    ) -> None:
        slots = share_of(max_in_flight, topics)
        readers = {topic: PostgresReader(self._db, topic, handler, slots) for topic in topics}
        self._readers |= readers
        await read_until(stop, readers.values())

    async def lag(self) -> dict[Topic, int]:
        with _outages_named():
            counts = await queue.count(self._db, INPUT_TOPICS)
        return {topic: counts[topic] for topic in INPUT_TOPICS}

    def refusals(self) -> dict[Topic, Exception]:
        return {topic: reader.outage for topic, reader in self._readers.items() if reader.outage}

    async def ping(self) -> None:
        with _outages_named():
            await queue.probe(self._db)


@contextmanager
def _outages_named() -> Iterator[None]:
    try:
        yield
    except StorageUnavailable as error:
        raise BusUnavailable(f"The PostgreSQL queue is unavailable: {error}") from error


def _batches(messages: Sequence[Outgoing]) -> Iterator[list[Outgoing]]:
    batch: list[Outgoing] = []
    size = 0
    for message in messages:
        if batch and (size + len(message.value) > MAX_INSERT_BYTES or len(batch) == MAX_INSERT_ROWS):
            yield batch
            batch, size = [], 0
        batch.append(message)
        size += len(message.value)
    if batch:
        yield batch
