"""Each host's pace and pauses: in PostgreSQL for all workers, or in memory for a command without it."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from issuetracker.store.crawl.hosts import HostState


class HostStates(Protocol):
    """`store.crawl.hosts.SharedHosts` says what each call means."""

    async def state(self, host: str) -> HostState: ...
    async def states(self, hosts: Sequence[str]) -> dict[str, HostState]: ...
    async def begin_request(self, host: str, delay: float) -> float: ...
    async def end_request(self, host: str, delay: float) -> None: ...
    async def note_failure(self, host: str, error: str, pause: float) -> None: ...
    async def note_recovery(self, host: str) -> None: ...
    async def note_plain_fetch(self, host: str, *, needed_browser: bool) -> int: ...
    async def robots(self, origin: str) -> str | None: ...
    async def keep_robots(self, origin: str, body: str) -> None: ...


class LocalHosts:
    def __init__(self) -> None:
        self._last_request: dict[str, float] = {}
        self._pauses: dict[str, tuple[float, str]] = {}
        self._failures: Counter[str] = Counter()
        self._streaks: Counter[str] = Counter()
        self._robots: dict[str, str] = {}

    async def state(self, host: str) -> HostState:
        until, error = self._pauses.get(host, (0.0, None))
        return HostState(max(0.0, until - time.monotonic()), self._failures[host], error, self._streaks[host])

    async def states(self, hosts: Sequence[str]) -> dict[str, HostState]:
        return {host: await self.state(host) for host in hosts}

    async def begin_request(self, host: str, delay: float) -> float:
        return max(0.0, self._last_request.get(host, -delay) + delay - time.monotonic())

    async def end_request(self, host: str, delay: float) -> None:
        self._last_request[host] = time.monotonic()

    async def note_failure(self, host: str, error: str, pause: float) -> None:
        self._failures[host] += 1
        self._pauses[host] = (time.monotonic() + pause, error)

    async def note_recovery(self, host: str) -> None:
        del self._failures[host]

    async def note_plain_fetch(self, host: str, *, needed_browser: bool) -> int:
        self._streaks[host] = self._streaks[host] + 1 if needed_browser else 0
        return self._streaks[host]

    async def robots(self, origin: str) -> str | None:
        return self._robots.get(origin)

    async def keep_robots(self, origin: str, body: str) -> None:
        self._robots[origin] = body
