"""Parsing and learning in other processes, which stall no event loop, use every core and can be cut off."""

import asyncio
import copy
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import BinaryIO, Self, TypeVar, TypeVarTuple, cast

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.worker.runtime.places import Place, Places, Work
from issuetracker.worker.runtime.pool_child import FOLLOWS, FRAME, IN_THE_FILE
from issuetracker.worker.runtime.tuning import PARSER_ENVIRONMENT

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
Call = tuple[Callable[..., object], tuple[object, ...]]
Outcome = tuple[object, Exception | None]

MAX_IDLE_SECONDS = 15.0
MAX_KEPT_REQUEST_BYTES = 16 * 1024 * 1024  # The memory of a larger one is given back.
# A call that has used this much CPU time makes way for those behind it. A busy machine makes no call slow.
SLOW_SECONDS = 1.5
_STARTING_SECONDS = 1.0  # Of CPU time, for a new process's imports.
_FROZEN_SECONDS = 30.0  # By the clock.

_in_background = ContextVar("in_background", default=False)


class CutOff(CrawlError):
    """The call outran its deadline or its memory."""


@contextmanager
def in_background() -> Iterator[None]:
    """What this task has the learners do gives way to other work."""
    token = _in_background.set(True)
    try:
        yield
    finally:
        _in_background.reset(token)


def _file_in_memory() -> BinaryIO:
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("requests"), "r+b", buffering=0)
    return tempfile.TemporaryFile(buffering=0)


class _Process:
    """A request lies in a shared file. A socket would take it in pieces, each after a turn of our busy loop."""

    def __init__(self, *modules: str) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        self._requests = _file_in_memory()
        with theirs:
            command = [sys.executable, "-P", "-W", "ignore", "-m", "issuetracker.worker.runtime.pool_child"]
            self._child = subprocess.Popen(
                [*command, str(self._requests.fileno()), *modules],
                stdin=theirs.fileno(),
                pass_fds=[self._requests.fileno()],
                stdout=subprocess.DEVNULL,
                env={**PARSER_ENVIRONMENT, **os.environ},
            )
        self.last_used = time.monotonic()
        self.last_learned = False
        self._cpu_seconds = _STARTING_SECONDS  # Before the call that is under way.

    async def call(self, request: object, on_slow: Callable[[], None]) -> tuple[list[Outcome], bool]:
        """The outcomes, and whether the process has retired."""
        loop, started = asyncio.get_running_loop(), time.monotonic()
        timer: asyncio.TimerHandle

        def look() -> None:
            nonlocal timer
            if self._is_slow() or time.monotonic() - started > _FROZEN_SECONDS:
                on_slow()
            else:
                timer = loop.call_later(SLOW_SECONDS / 4, look)

        message = self._message_for(request)
        timer = loop.call_later(SLOW_SECONDS, look)
        try:
            await loop.sock_sendall(self._socket, message)
            reply = bytearray()
            while len(reply) < FRAME.size or len(reply) < FRAME.size + FRAME.unpack_from(reply)[0]:
                if not (chunk := await loop.sock_recv(self._socket, 1 << 18)):
                    raise ConnectionError
                reply += chunk
        finally:
            timer.cancel()
        if self._requests.tell() > MAX_KEPT_REQUEST_BYTES:
            self._requests.truncate(0)
        self.last_used = time.monotonic()
        outcomes, retiring, self._cpu_seconds = pickle.loads(memoryview(reply)[FRAME.size :])
        return outcomes, retiring

    def _message_for(self, request: object) -> bytes:
        self._requests.seek(0)
        try:
            with open(self._requests.fileno(), "wb", closefd=False) as file:
                pickle.dump(request, file, pickle.HIGHEST_PROTOCOL)
        except OSError:  # Such as a limit on the size of files.
            return FOLLOWS + pickle.dumps(request, pickle.HIGHEST_PROTOCOL)
        return IN_THE_FILE

    def _is_slow(self) -> bool:
        import psutil

        with suppress(psutil.Error):
            used = psutil.Process(self._child.pid).cpu_times()
            return used.user + used.system - self._cpu_seconds > SLOW_SECONDS
        return False

    def end(self) -> int:
        self._socket.close()
        self._requests.close()
        self._child.kill()
        return self._child.wait()


_early: list[_Process] = []


@contextmanager
def early_process(*modules: str) -> Iterator[None]:
    """Starts a pool's first process ahead of the pool. It imports the modules while we get ready."""
    _early.append(_Process(*modules))
    try:
        yield
    finally:
        while _early:
            _early.pop().end()


class _IdleProcesses:
    """They end after a while, except for `keep_warm` of them."""

    def __init__(self, keep_warm: int) -> None:
        self._keep_warm = keep_warm
        self._idle: list[_Process] = []
        self._reaper: asyncio.TimerHandle | None = None

    def take(self, learns: bool) -> _Process:
        """If possible one that did the same work last, and has the code for it loaded."""
        if not self._idle:
            return _early.pop() if _early else _Process()
        process = next((each for each in reversed(self._idle) if each.last_learned == learns), self._idle[-1])
        self._idle.remove(process)
        return process

    def put(self, process: _Process) -> None:
        self._idle.append(process)
        self._reaper = self._reaper or asyncio.get_running_loop().call_later(MAX_IDLE_SECONDS, self._reap)

    def trim(self, count: int) -> None:
        while len(self._idle) > max(0, count):
            self._idle.pop(0).end()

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
        self.trim(0)


class ProcessPool:
    """Processes start when needed, and `Places` says how many may."""

    def __init__(self, size: int, deadline: float, keep_warm: int = 0) -> None:
        self.size, self.deadline = size, deadline
        self._places, self._idle = Places(size), _IdleProcesses(keep_warm)
        self._work = Work.PARSING

    def for_learning(self, deadline: float) -> Self:
        """The same processes, for work that must leave some of them to the pages."""
        learners = copy.copy(self)
        learners.deadline, learners._work = deadline, Work.LEARNING
        return learners

    async def run(
        self, function: Callable[[*Arguments], T], *arguments: *Arguments, is_slow: bool = False
    ) -> T:
        """`function` is a module's own, and its arguments and result can be pickled."""
        async with self.place(is_slow=is_slow) as place:
            [(value, error)] = await self.call(place, [(function, arguments)], self.deadline)
        if error:
            raise error
        return cast(T, value)

    def place(self, *, is_slow: bool = False) -> AbstractAsyncContextManager[Place]:
        """A call that is known to be slow holds up no other from its start."""
        is_background = self._work is Work.LEARNING and _in_background.get()
        return self._places.take(Work.BACKGROUND if is_background else self._work, is_slow=is_slow)

    async def call(self, place: Place, calls: Sequence[Call], deadline: float) -> list[Outcome]:
        """The outcomes of the first calls: of all, unless they are slow, and of one at least.

        Raises CutOff if any one of the calls outruns the deadline.
        """
        request = calls, deadline, place.work is Work.BACKGROUND
        places, learns = self._places, place.work is not Work.PARSING
        # A process may have been killed from outside, so a call gets a second, fresh one.
        for fresh in (False, True):
            process = _Process() if fresh else self._idle.take(learns)
            try:
                outcomes, retiring = await process.call(request, partial(places.note_slow, place))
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
                process.last_learned = learns
                self._idle.put(process)
            if place.is_slow:  # The process that started in its stead is one too many now.
                self._idle.trim(places.free_after(place))
            return outcomes
        raise CutOff(Code.TOO_LARGE, f"it ended the parser's process twice (exit status {status})")

    def close(self) -> None:
        self._idle.close()
