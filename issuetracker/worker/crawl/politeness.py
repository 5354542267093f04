"""What every request waits for: robots.txt, the host's delay, and the end of its pause."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Awaitable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakValueDictionary

import structlog

from issuetracker.domain.failures import MAX_RETRY_AFTER_SECONDS, Code, CrawlError
from issuetracker.domain.sites import SiteSettings
from issuetracker.domain.urls import host_of, origin_of
from issuetracker.fetch.robots import Robots, fetch_robots
from issuetracker.store.crawl.hosts import HostState
from issuetracker.worker.crawl.host_state import HostStates
from issuetracker.worker.crawl.sites import Sites
from issuetracker.worker.runtime.loops import rest, retry_on_outage

if TYPE_CHECKING:
    from issuetracker.fetch.client import Fetcher

T = TypeVar("T")

FAILURES_TO_PAUSE = 5
FIRST_PAUSE_SECONDS = 5.0
MAX_PAUSE_SECONDS = 15 * 60.0
MAX_REMEMBERED_HOSTS = 2000

_HOST_FAULTS = (Code.UPSTREAM_ERROR, Code.RATE_LIMITED, Code.RESOLVER_UNAVAILABLE)
_STATE_SECONDS = 2.0
_ROBOTS_SECONDS = 600.0
_RECHECK_SECONDS = 5.0  # The operator may shorten a long delay.

log = structlog.get_logger()


class HostBusy(Exception):
    """No request was made. That is no failure of the page's."""

    def __init__(self, host: str, wait: float, last_error: str | None = None) -> None:
        super().__init__(f"{host} is paused for {wait:.0f}s more, after: {last_error or 'a stop'}")
        self.host, self.wait = host, wait
        self._last_error = last_error or ""

    def as_error(self) -> CrawlError:
        """For a caller that cannot wait."""
        code = next((code for code in _HOST_FAULTS if self._last_error.startswith(code)), Code.UPSTREAM_ERROR)
        return CrawlError(code, str(self), self.wait)


def pause_after(error: CrawlError, failures: int) -> float:
    """When a pause ends, the next request is the probe: one more failure starts a longer pause."""
    if error.retry_after is not None:
        return min(error.retry_after, MAX_RETRY_AFTER_SECONDS)
    excess = failures - (1 if error.code is Code.RATE_LIMITED else FAILURES_TO_PAUSE)
    return min(FIRST_PAUSE_SECONDS * 2.0 ** min(excess, 20), MAX_PAUSE_SECONDS) if excess >= 0 else 0.0


def _remember(cache: OrderedDict[str, tuple[float, T]], key: str, value: T) -> T:
    cache[key] = (time.monotonic(), value)
    cache.move_to_end(key)
    if len(cache) > MAX_REMEMBERED_HOSTS:
        cache.popitem(last=False)
    return value


class _FetchedMeanwhile(Exception):
    """Another worker stored this robots.txt while we waited for the host."""


class Politeness:
    def __init__(
        self, hosts: HostStates, sites: Sites, fetcher: "Fetcher", delay: float, stop: asyncio.Event
    ) -> None:
        self._hosts, self._sites, self._fetcher = hosts, sites, fetcher
        self._delay, self._stop = delay, stop
        self._states: OrderedDict[str, tuple[float, HostState]] = OrderedDict()
        self._asked: set[str] = set()
        self._loading_states = asyncio.Lock()
        self._robots: OrderedDict[str, tuple[float, tuple[int, Robots]]] = OrderedDict()
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.waiting = 0  # Requests that wait for their host's turn.

    def turn(self, url: str) -> AbstractAsyncContextManager[SiteSettings]:
        """Raises ROBOTS_DISALLOWED or HostBusy."""
        return self._turn(url, obeys_robots=True)

    async def _delay_if_allowed(self, url: str) -> float:
        robots = await self.robots(url)
        if not robots.allows(url):
            # A retry drops the stored copy, and another worker may have fetched a new one since.
            robots = await self._load_robots(origin_of(url))
            if not robots.allows(url):
                why = f"{origin_of(url)}/robots.txt does not allow this URL"
                raise CrawlError(Code.ROBOTS_DISALLOWED, why)
        return robots.delay or 0.0

    async def delay_of(self, host: str) -> float:
        site = await self._sites.of(host)
        return self._delay if site.delay is None else site.delay

    async def robots(self, url: str) -> Robots:
        origin = origin_of(url)
        loaded, known = self._robots.get(origin, (0.0, None))
        if known and time.monotonic() - loaded < _ROBOTS_SECONDS:
            return known[1]
        return await self._load_robots(origin)

    async def _load_robots(self, origin: str) -> Robots:
        async with self._locks.setdefault(origin, asyncio.Lock()):
            if (text := await self._hosts.robots(origin)) is None:
                text = await self._fetch_robots(origin)
            _, known = self._robots.get(origin, (0.0, None))
            if not known or known[0] != hash(text):
                known = hash(text), Robots(text, self._fetcher.config.user_agent)
            return _remember(self._robots, origin, known)[1]

    async def _fetch_robots(self, origin: str) -> str:
        @asynccontextmanager
        async def turn(url: str) -> AsyncIterator[SiteSettings]:
            async with self._turn(url, obeys_robots=False) as site:
                if (stored := await self._hosts.robots(origin)) is not None:
                    raise _FetchedMeanwhile(stored)
                yield site

        try:
            text = await fetch_robots(self._fetcher, origin, turn)
        except _FetchedMeanwhile as other:
            return str(other)
        await self._hosts.keep_robots(origin, text)
        return text

    async def state(self, host: str) -> HostState:
        """One query serves every host that was asked about since the last."""
        self._asked.add(host)
        if state := self._known_state(host):
            return state
        async with self._loading_states:
            if state := self._known_state(host):
                return state
            hosts, self._asked = [*self._asked | {host}], set()
            states = await self._hosts.states(hosts)
            for name, state in states.items():
                _remember(self._states, name, state)
            return states[host]

    async def note_plain_fetch(self, host: str, *, needed_browser: bool) -> int:
        streak = await self._hosts.note_plain_fetch(host, needed_browser=needed_browser)
        await self._forget_state(host)
        return streak

    async def _forget_state(self, host: str) -> None:
        async with self._loading_states:  # A query under way may bring back what it was before.
            self._states.pop(host, None)

    def _known_state(self, host: str) -> HostState | None:
        loaded, state = self._states.get(host, (0.0, None))
        is_fresh = state and not state.paused_for and time.monotonic() - loaded < _STATE_SECONDS
        return state if is_fresh else None

    @asynccontextmanager
    async def _turn(self, url: str, *, obeys_robots: bool) -> AsyncIterator[SiteSettings]:
        """One request at a time, and the delay runs from the end of one to the start of the next."""
        least_delay = await self._delay_if_allowed(url) if obeys_robots else 0.0
        host = host_of(url)
        site, lock = await self._sites.of(host), self._locks.setdefault(host, asyncio.Lock())
        await self._idly(lock.acquire())
        try:
            state, delay = await self._wait(host, least_delay)
            try:
                yield site
            except CrawlError as error:
                await self._note(host, state, error)
                raise
            else:
                await self._note(host, state, None)
            finally:
                if delay:
                    await asyncio.shield(retry_on_outage(lambda: self._hosts.end_request(host, delay)))
        finally:
            lock.release()

    async def _idly(self, wait: Awaitable[object]) -> None:
        self.waiting += 1
        try:
            await wait
        finally:
            self.waiting -= 1

    async def _wait(self, host: str, least_delay: float) -> tuple[HostState, float]:
        while True:
            state, delay = await self.state(host), max(least_delay, await self.delay_of(host))
            if state.paused_for:
                raise HostBusy(host, state.paused_for, state.last_error)
            wait = await self._hosts.begin_request(host, delay) if delay else 0.0
            if not wait:
                return state, delay
            await self._idly(rest(min(wait, _RECHECK_SECONDS), self._stop))
            if self._stop.is_set():
                raise HostBusy(host, 0.0)

    async def _note(self, host: str, state: HostState, error: CrawlError | None) -> None:
        if error and error.code in _HOST_FAULTS:
            failures = (await self._hosts.state(host)).failures + 1
            pause = pause_after(error, failures)
            await self._hosts.note_failure(host, str(error), pause)
            if pause:
                log.warning("host paused", host=host, seconds=round(pause), cause=str(error))
        elif state.failures:
            await self._hosts.note_recovery(host)
        else:
            return
        await self._forget_state(host)
