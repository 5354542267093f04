"""Whether messages come faster than a worker finishes them."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A backlog arrives in gulps, and the worker is still behind between two of them.
LINGER_SECONDS = 1.0


class Pressure:
    """The worker is behind while it holds more than so many messages, or several of more than so many bytes."""

    def __init__(self, messages: int, size: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._most_messages, self._most_size, self._clock = messages, size, clock
        self._messages = self._size = 0
        self._behind_until = float("-inf")

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        self._messages, self._size = self._messages + 1, self._size + size
        try:
            yield
        finally:
            if self._is_full():
                self._behind_until = self._clock() + LINGER_SECONDS
            self._messages, self._size = self._messages - 1, self._size - size

    def is_behind(self) -> bool:
        return self._is_full() or self._clock() < self._behind_until

    def _is_full(self) -> bool:
        return self._messages > self._most_messages or (self._messages > 1 and self._size > self._most_size)
