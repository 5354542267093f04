"""When to try a message again, and when to leave the whole endpoint alone."""

import math
import random
import time
from collections.abc import Callable

from issuetracker.store.webhooks import WebhookMessage
from issuetracker.worker.publish.webhooks.endpoint import Failure

MAX_IN_FLIGHT = 8
MAX_BACKOFF_SECONDS = 600.0
MAX_PAUSE_SECONDS = 30.0
MAX_RETRY_AFTER_SECONDS = 3600.0
MAX_REFUSALS = 6


def _backoff(failures: int, longest: float) -> float:
    return min(2.0 ** min(failures, 20), longest) * random.uniform(0.8, 1.0)


class Pacing:
    """An endpoint is down once many different messages fail in a row. One bad message never shows that."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._failed: set[int] = set()
        self._probes = 0
        self._paused_until = self.delivered_at = -math.inf

    @property
    def is_down(self) -> bool:
        return len(self._failed) >= 2 * MAX_IN_FLIGHT

    def allowed(self) -> int:
        """How many may be in flight now."""
        if self._clock() < self._paused_until:
            return 0
        return 1 if self.is_down else MAX_IN_FLIGHT

    def delivered(self) -> None:
        self._failed.clear()
        self._probes, self.delivered_at = 0, self._clock()

    def failed(self, message: WebhookMessage, failure: Failure) -> float | None:
        """The seconds until its next attempt, or None to set it aside."""
        now = self._clock()
        pause = asked = min(failure.retry_after or 0.0, MAX_RETRY_AFTER_SECONDS)
        if not self.is_down:
            self._failed.add(message.id)
        elif now >= self._paused_until:  # Else it was in flight with the one that began the pause.
            pause = max(asked, _backoff(self._probes, MAX_PAUSE_SECONDS))
            self._probes += 1
        self._paused_until = max(self._paused_until, now + pause)
        # An endpoint that refuses everything has the wrong secret, say, and no message is to blame.
        others_pass = now - self.delivered_at < message.age
        if failure.is_refusal and others_pass and message.attempts + 1 >= MAX_REFUSALS:
            return None
        return max(asked, _backoff(message.attempts, MAX_BACKOFF_SECONDS))
