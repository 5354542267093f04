"""What Kafka and the PostgreSQL queue both promise."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from issuetracker.bus.messages import Delivery, Outgoing, Topic

Handler = Callable[[Delivery], Awaitable[None]]


class Bus(Protocol):
    async def start(self) -> None:
        """Connect, and create missing topics. Raises BusUnavailable, and may then be called again."""

    async def close(self) -> None:
        """Let go of connections, within a time limit. Safe at any time, and more than once."""

    async def publish(self, messages: Sequence[Outgoing]) -> list[int]:
        """Return once the messages are durable, with the indexes of those refused as too large.

        Raises BusUnavailable, in which case any of them may have been sent.
        """

    async def consume(
        self, topics: Sequence[Topic], handler: Handler, stop: asyncio.Event, max_in_flight: int
    ) -> None:
        """Run `handler` on each message, at least once, until `stop` is set.

        Handlers run concurrently, and each topic has an equal share of `max_in_flight`. A message is
        committed only once its handler has returned; one that raises is run again later. Outages are
        ridden out. After `stop`, handlers under way get a limited time to finish.
        """

    async def lag(self) -> dict[Topic, int]:
        """How many messages of each input topic are not committed yet. Raises BusUnavailable."""

    def refusals(self) -> dict[Topic, Exception]:
        """The topics that `consume` is kept from reading now, each with the error."""

    async def ping(self) -> None:
        """Raise BusUnavailable unless the other side answers."""
