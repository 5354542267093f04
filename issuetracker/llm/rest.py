"""How long a failing provider is left alone."""

import math
from collections.abc import Callable

FIRST_REST_SECONDS = 2.0
MAX_REST_SECONDS = 900.0
MAX_RETRY_AFTER_SECONDS = 3600.0


class Rest:
    """Doubles with each failure in a row, and is never shorter than the provider asked for."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._length = 0.0
        self._last_failure = -math.inf
        self._until = -math.inf
        self.reason = ""

    @property
    def remaining(self) -> float:
        return max(0.0, self._until - self._clock())

    def note_failure(self, began: float, reason: str, retry_after: float | None) -> None:
        now = self._clock()
        # Calls that were under way together met the same outage, and count as one failure.
        if began > self._last_failure or not self._length:
            self._length = min(self._length * 2 or FIRST_REST_SECONDS, MAX_REST_SECONDS)
            self._last_failure = now
        asked = min(retry_after or 0.0, MAX_RETRY_AFTER_SECONDS)
        self._until = max(self._until, now + max(self._length, asked))
        self.reason = reason

    def note_success(self) -> None:
        self._length = 0.0
