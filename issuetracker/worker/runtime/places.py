"""Which call gets a process next. Parsing and learning share the places, so together they keep to the cores."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from enum import Enum, auto

# A background step is followed by a rest that is this many times the parsing that went on beside it.
REST_FACTOR = 4.0
MAX_REST_SECONDS = 3.0


class Work(Enum):
    PARSING = auto()
    LEARNING = auto()
    BACKGROUND = auto()  # Learning that nobody waits for.


@dataclass(eq=False, slots=True)
class Place:
    work: Work
    is_slow: bool  # Then it does not count against the places of its kind of work.
    granted: asyncio.Event = field(default_factory=asyncio.Event)


class Places:
    """`size` calls at once, in the order of their coming, and half of them at most for learning.

    There are two places at least, so that learning never has them all, and one more while a slow call runs.
    """

    def __init__(self, size: int) -> None:
        self._size, self._for_learning = size, max(1, size // 2)
        self._waiting: list[Place] = []
        self._taken: list[Place] = []
        self._background = asyncio.Semaphore(self._for_learning)
        self._parsing_seconds = 0.0

    @asynccontextmanager
    async def take(self, work: Work, *, is_slow: bool = False) -> AsyncIterator[Place]:
        if work is Work.BACKGROUND:
            await self._background.acquire()
        place = Place(work, is_slow)
        started, parsed = None, self._parsing_seconds
        self._waiting.append(place)
        try:
            self._grant()
            await place.granted.wait()
            started, parsed = time.monotonic(), self._parsing_seconds
            yield place
        finally:
            (self._taken if place.granted.is_set() else self._waiting).remove(place)
            if work is Work.PARSING and started is not None:
                self._parsing_seconds += time.monotonic() - started
            if work is Work.BACKGROUND:
                # Niceness alone would not do: it saves nothing of a container's quota.
                rest = REST_FACTOR * (self._parsing_seconds - parsed) / max(1, self._size - 1)
                asyncio.get_running_loop().call_later(min(rest, MAX_REST_SECONDS), self._background.release)
            self._grant()

    def note_slow(self, place: Place) -> None:
        place.is_slow = True
        self._grant()

    def free_after(self, place: Place) -> int:
        others = [each for each in self._taken if each is not place]
        return self._limit(others) - len(others)

    def _grant(self) -> None:
        for place in [*self._waiting]:
            if len(self._taken) > max(2, self._size):
                break
            if self._fits(place):
                self._waiting.remove(place)
                self._taken.append(place)
                place.granted.set()

    def _limit(self, places: list[Place]) -> int:
        return max(2, self._size) + any(place.is_slow for place in places)

    def _fits(self, place: Place) -> bool:
        places = [*self._taken, place]
        limit = self._limit(places)
        usual = [each.work for each in places if not each.is_slow]
        parsing = usual.count(Work.PARSING)
        if len(places) > limit:
            return False
        if place.work is Work.PARSING and not place.is_slow:
            return parsing <= self._size
        leaves_one_for_pages = len(places) - parsing < limit
        return leaves_one_for_pages and len(usual) - parsing <= self._for_learning
