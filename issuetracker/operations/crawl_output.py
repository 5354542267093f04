"""Keeps a `crawl`'s lines for a moment, since the next pages may show that one was a wall."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from issuetracker.domain.walls import Trace
from issuetracker.operations.crawl_learning import Line

MAX_WAITING_LINES = 2000


@dataclass(slots=True)
class _Waiting:
    line: Line
    given: bool
    marks: frozenset[int]
    due_at: float


def _marks(trace: Trace | None) -> frozenset[int]:
    return frozenset(mark.key for mark in trace.marks) if trace else frozenset()


class WaitingLines:
    def __init__(self, emit: Callable[[Line, bool], None], seconds: float) -> None:
        self._emit, self._seconds = emit, seconds
        self._lines: dict[str, _Waiting] = {}  # By the id of the URL that was asked for.
        self._doubted: set[int] = set()

    def add(self, key: str, line: Line, given: bool, trace: Trace | None) -> None:
        marks = _marks(trace)
        self._doubted -= marks  # Its like was read again, and is no wall.
        self._lines[key] = _Waiting(line, given, marks, time.monotonic() + self._seconds)
        if len(self._lines) > MAX_WAITING_LINES:
            self._release(next(iter(self._lines)))

    def withdraw(self, key: str, trace: Trace | None) -> None:
        """This URL is to be fetched again. Lines that look like its page wait for the outcome."""
        self._lines.pop(key, None)
        self._doubted |= _marks(trace)

    def release(self, *, everything: bool = False) -> None:
        now = time.monotonic()
        for key, waiting in list(self._lines.items()):
            if everything or (waiting.due_at <= now and self._doubted.isdisjoint(waiting.marks)):
                self._release(key)

    def _release(self, key: str) -> None:
        waiting = self._lines.pop(key)
        self._emit(waiting.line, waiting.given)
