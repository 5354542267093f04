"""One topic's messages inside one worker: how many are held, which run, and what follows a failure.

Each topic has a lane of its own, so a backlog on one neither delays nor starves another.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import structlog

from issuetracker.bus.interface import Handler
from issuetracker.bus.messages import Delivery, Topic

MAX_HELD_BYTES = 32 * 1024 * 1024
MAX_FAILED_MESSAGES = 1000
MAX_RETRY_SECONDS = 60.0
MAX_DRAIN_SECONDS = 15.0
MAX_CANCEL_SECONDS = 2.0
FIRST_RETRY_SECONDS = 0.5

log = structlog.get_logger(__name__)


def share_of(max_in_flight: int, topics: Sequence[Topic]) -> int:
    return max(1, max_in_flight // len(topics))


@dataclass(slots=True, eq=False)
class _Work:
    delivery: Delivery
    on_done: Callable[[], None]
    retry_in: float
    given_up: bool = False


class InFlight:
    """Runs `slots` handlers at once, oldest message first, with up to `read_ahead` messages waiting."""

    def __init__(self, handler: Handler, slots: int, read_ahead: int) -> None:
        self._handler = handler
        self._slots = slots
        self._read_ahead = read_ahead
        self._waiting: deque[_Work] = deque()
        self._running: dict[asyncio.Task[None], _Work] = {}
        self._failed: dict[_Work, asyncio.TimerHandle] = {}
        self._held_bytes = 0
        self._changed = asyncio.Event()

    @property
    def byte_room(self) -> int:
        """While this is positive, one more message of any size is welcome."""
        return MAX_HELD_BYTES - self._held_bytes

    @property
    def room(self) -> int:
        if self.byte_room <= 0 or len(self._failed) >= MAX_FAILED_MESSAGES:
            return 0
        return max(0, self._slots + self._read_ahead - len(self._running) - len(self._waiting))

    async def wait_for_room(self) -> None:
        """Return once there is room for a good batch, so that a busy lane is not fed one by one."""
        while self.room <= self._read_ahead // 2:
            self._changed.clear()
            await self._changed.wait()

    def add(self, delivery: Delivery, on_done: Callable[[], None]) -> None:
        """`on_done` is called once the handler has returned, and never otherwise."""
        self._held_bytes += len(delivery.value)
        self._waiting.append(_Work(delivery, on_done, FIRST_RETRY_SECONDS))
        self._start_waiting()

    async def give_up(self, seconds: float) -> None:
        """Drop what is not running, to be delivered again, and wait a while for what is."""
        for timer in self._failed.values():
            timer.cancel()
        for work in (*self._waiting, *self._failed):
            self._let_go(work)
        self._waiting.clear()
        self._failed.clear()
        for work in self._running.values():
            work.given_up = True
        if self._running:
            await asyncio.wait(list(self._running), timeout=seconds)

    async def drain(self) -> None:
        await self.give_up(MAX_DRAIN_SECONDS)

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await self.give_up(MAX_CANCEL_SECONDS)

    def _start_waiting(self) -> None:
        while self._waiting and len(self._running) < self._slots:
            work = self._waiting.popleft()
            task = asyncio.create_task(self._handle(work.delivery))
            self._running[task] = work
            task.add_done_callback(self._on_handled)

    async def _handle(self, delivery: Delivery) -> None:
        await self._handler(delivery)

    def _on_handled(self, task: asyncio.Task[None]) -> None:
        work = self._running.pop(task)
        error = None if task.cancelled() else task.exception()
        if error is not None or (task.cancelled() and not work.given_up):
            log.error("handler failed; it will run again", origin=work.delivery.origin, exc_info=error)
        if error is None and not task.cancelled():
            work.on_done()
            self._let_go(work)
        elif work.given_up:
            self._let_go(work)
        else:
            # It waits without a slot, or a few poison messages would stop the topic.
            self._failed[work] = task.get_loop().call_later(work.retry_in, self._retry, work)
            work.retry_in = min(work.retry_in * 2, MAX_RETRY_SECONDS)
            self._changed.set()
        self._start_waiting()

    def _retry(self, work: _Work) -> None:
        del self._failed[work]
        self._waiting.appendleft(work)
        self._start_waiting()
        self._changed.set()

    def _let_go(self, work: _Work) -> None:
        self._held_bytes -= len(work.delivery.value)
        self._changed.set()
