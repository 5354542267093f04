"""The life of `consume`, the same on both buses: read and commit until told to stop, then drain."""

import asyncio
from collections.abc import Iterable
from typing import Protocol

from issuetracker.bus.in_flight import InFlight


class TopicReader(Protocol):
    @property
    def in_flight(self) -> InFlight: ...

    async def read(self) -> None:
        """Feed the lane until cancelled."""

    async def keep_committing(self) -> None:
        """Commit what the lane finishes, until cancelled."""

    async def leave(self) -> None:
        """Commit for the last time and hand back the rest, within a time limit."""


async def read_until(stop: asyncio.Event, readers: Iterable[TopicReader]) -> None:
    async with asyncio.TaskGroup() as group:
        for reader in readers:
            group.create_task(_run(reader, stop))


async def _run(reader: TopicReader, stop: asyncio.Event) -> None:
    try:
        async with asyncio.TaskGroup() as group:
            reading = group.create_task(reader.read())
            committing = group.create_task(reader.keep_committing())
            await stop.wait()
            reading.cancel()
            await reader.in_flight.drain()
            committing.cancel()
    finally:
        await reader.in_flight.cancel()
        await reader.leave()
