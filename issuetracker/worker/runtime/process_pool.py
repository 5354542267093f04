"""Parsing in other processes, so that it stalls no event loop, uses every core and can be cut off."""

import asyncio
import pickle
import signal
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from types import SimpleNamespace
from typing import TypeVar, TypeVarTuple, cast

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.worker.runtime.pool_child import FRAME

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
Call = tuple[Callable[..., object], tuple[object, ...]]
Outcome = tuple[object, Exception | None]

MAX_EXTRA_PROCESSES = 4
MAX_IDLE_SECONDS = 15.0
# A call that has run this long gives up its place, and another process starts for the pages behind it.
_SLOW_SECONDS = 1.5


class CutOff(CrawlError):
    """The call outran its deadline or its memory."""


class _Process:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)
        self._socket.setblocking(False)
        with theirs:
            command = [sys.executable, "-P", "-W", "ignore", "-m", "issuetracker.worker.runtime.pool_child"]
            self._child = subprocess.Popen(command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL)
        self.last_used = time.monotonic()

    async def call(self, request: list[bytes]) -> tuple[list[Outcome], bool]:
        """The outcomes, and whether the process has retired."""
        loop = asyncio.get_running_loop()
        for piece in request:
            await loop.sock_sendall(self._socket, piece)
        reply = bytearray()
        while len(reply) < FRAME.size or len(reply) < FRAME.size + FRAME.unpack_from(reply)[0]:
            if not (chunk := await loop.sock_recv(self._socket, 1 << 18)):
                raise ConnectionError
            reply += chunk
        self.last_used = time.monotonic()
        return cast(tuple[list[Outcome], bool], pickle.loads(memoryview(reply)[FRAME.size :]))

    def end(self) -> int:
        self._socket.close()
        self._child.kill()
        return self._child.wait()


class ProcessPool:
    """Processes start when needed and end when idle, except for `keep_warm` of them."""

    def __init__(self, size: int, deadline: float, keep_warm: int = 0) -> None:
        self._places = asyncio.Semaphore(size)
        self.size, self.deadline = size, deadline
        self._keep_warm = keep_warm
        self._idle: list[_Process] = []
        self._slow = 0
        self._reaper: asyncio.TimerHandle | None = None

    async def run(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """`function` is a module's own, and its arguments and result can be pickled."""
        async with self.place():
            [(value, error)] = await self.call([(function, arguments)], self.deadline)
        if error:
            raise error
        return cast(T, value)

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        await self._places.acquire()
        placed = True

        def give_up_place() -> None:
            nonlocal placed
            if self._slow < MAX_EXTRA_PROCESSES:
                placed, self._slow = False, self._slow + 1
                self._places.release()

        timer = asyncio.get_running_loop().call_later(_SLOW_SECONDS, give_up_place)
        try:
            yield
        finally:
            timer.cancel()
            if placed:
                self._places.release()
            else:
                self._slow -= 1

    async def call(self, calls: Sequence[Call], deadline: float) -> list[Outcome]:
        """The outcomes of the first calls: of all, unless they are slow, and of one at least.

        Hold a `place`. Raises CutOff if any one of the calls outruns the deadline.
        """
        request: list[bytes] = []  # Written to a file, a large page is handed over without being copied.
        pickle.dump((calls, deadline), SimpleNamespace(write=request.append), pickle.HIGHEST_PROTOCOL)
        # A process may have been killed from outside, so a call gets a second, fresh one.
        for fresh in (False, True):
            process = self._idle.pop() if self._idle and not fresh else _Process()
            try:
                outcomes, retiring = await process.call(request)
            except ConnectionError:
                if (status := process.end()) == -signal.SIGPROF:
                    raise CutOff(Code.TOO_LARGE, f"it was cut off after {deadline:g}s of work") from None
                continue
            except BaseException:
                process.end()
                raise
            if retiring:
                process.end()
            else:
                self._idle.append(process)
                self._reaper = self._reaper or asyncio.get_running_loop().call_later(
                    MAX_IDLE_SECONDS, self._reap
                )
            return outcomes
        raise CutOff(Code.TOO_LARGE, f"it ended the parser's process twice (exit status {status})")

    def _reap(self) -> None:
        while (
            len(self._idle) > self._keep_warm
            and time.monotonic() - self._idle[0].last_used > MAX_IDLE_SECONDS / 2
        ):
            self._idle.pop(0).end()
        self._reaper = None
        if len(self._idle) > self._keep_warm:
            self._reaper = asyncio.get_running_loop().call_later(MAX_IDLE_SECONDS / 2, self._reap)

    def close(self) -> None:
        if self._reaper:
            self._reaper.cancel()
        while self._idle:
            self._idle.pop().end()
