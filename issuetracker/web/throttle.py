"""A limit on guesses at API_TOKEN, for each client address."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network

from issuetracker.web.replies import RequestError
from issuetracker.web.sessions import same_secret

MAX_WRONG_TOKENS = 10
WINDOW_SECONDS = 60.0
MAX_CLIENTS = 10_000


def _client(address: str) -> str:
    """One machine has a whole /64 to choose from."""
    with suppress(ValueError):
        parsed = IPv6Address(address)
        return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return address


class Throttle:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        # By the token's hash: a program that repeats an outdated token must not lock its neighbours out.
        self._wrong: OrderedDict[str, dict[int, float]] = OrderedDict()

    def is_right(self, address: str, offered: str, token: str) -> bool:
        """Over the limit it raises RequestError for the right token too, or the refusal would tell them apart."""
        client, now = _client(address), self._clock()
        wrong = {guess: until for guess, until in self._wrong.get(client, {}).items() if until > now}
        if len(wrong) >= MAX_WRONG_TOKENS:
            wait = math.ceil(min(wrong.values()) - now)
            message = f"too many wrong tokens came from this address; try again in {wait} s"
            raise RequestError(429, "TOO_MANY_ATTEMPTS", message, {"Retry-After": str(wait)})
        if same_secret(offered, token):
            return True
        self._wrong[client] = wrong | {hash(offered): now + WINDOW_SECONDS}
        self._wrong.move_to_end(client)
        if len(self._wrong) > MAX_CLIENTS:
            self._wrong.popitem(last=False)
        return False
