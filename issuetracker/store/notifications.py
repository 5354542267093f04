"""LISTEN on a connection of its own, which is replaced when it is lost."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

import asyncpg
import structlog

Callback = Callable[[str | None], None]

_PROBE_SECONDS = 5.0
_RECONNECT_SECONDS = 0.5

log = structlog.get_logger()


class Notifications:
    def __init__(self, url: str, timeout: float) -> None:
        self._url = url
        self._timeout = timeout
        self._callbacks: dict[str, list[Callback]] = defaultdict(list)
        self._changed = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    def listen(self, channel: str, callback: Callback) -> Callable[[], None]:
        self._callbacks[channel].append(callback)
        self._changed.set()
        self._task = self._task or asyncio.create_task(self._stay_connected())
        return lambda: self._callbacks[channel].remove(callback)

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _stay_connected(self) -> None:
        while True:
            try:
                connection = await asyncpg.connect(
                    self._url,
                    timeout=self._timeout,
                    command_timeout=self._timeout,
                    server_settings={"application_name": "issuetracker-listener"},
                )
                try:
                    await self._follow(connection)
                finally:
                    connection.terminate()
            except (
                OSError,
                asyncpg.PostgresError,
                asyncpg.InterfaceError,
                asyncpg.InternalClientError,
            ) as error:
                log.debug("notification connection lost", cause=str(error))
            await asyncio.sleep(_RECONNECT_SECONDS)

    async def _follow(self, connection: "asyncpg.Connection[asyncpg.Record]") -> None:
        connection.add_termination_listener(lambda _: self._changed.set())
        followed: set[str] = set()
        while True:
            self._changed.clear()
            for channel in self._callbacks.keys() - followed:
                await connection.add_listener(channel, self._on_notification)
                followed.add(channel)
                self._deliver(channel, None)
            with suppress(TimeoutError):
                async with asyncio.timeout(_PROBE_SECONDS):
                    await self._changed.wait()
            # A connection that a firewall dropped looks idle until it is used.
            await connection.execute("SELECT 1")

    def _on_notification(self, connection: object, pid: int, channel: str, payload: object) -> None:
        self._deliver(channel, str(payload))

    def _deliver(self, channel: str, payload: str | None) -> None:
        for callback in tuple(self._callbacks[channel]):
            callback(payload)
