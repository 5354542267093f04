"""Whose rule is written next, among the hosts that no operator has asked about."""

import time
from dataclasses import replace
from uuid import uuid4

from issuetracker.store.database import Queries
from issuetracker.store.rules import generations
from issuetracker.store.rules.generations import ClaimPolicy, Generation, Shortlist

SHORTLIST_HOSTS = 200
OVERDUE_TURN = 4  # One turn in so many goes to the host that has waited longest, however few its pages.
# A shortlist is kept for this many times as long as it took to make, so it costs little for any number of hosts.
_KEEP_FACTOR = 20
_MAX_KEEP_SECONDS = 30.0


class Turns:
    def __init__(self, db: Queries) -> None:
        self._db = db
        self._listed = Shortlist([], [])
        self._has_more = False
        self._fresh_until = 0.0
        self._count = 0

    async def claim(self, policy: ClaimPolicy) -> Generation | None:
        if time.monotonic() >= self._fresh_until or (self._has_more and not self._listed.busiest):
            started = time.monotonic()
            self._listed = await generations.shortlist(self._db, policy, SHORTLIST_HOSTS)
            self._has_more = len(self._listed.busiest) == SHORTLIST_HOSTS
            now = time.monotonic()
            self._fresh_until = now + min(_KEEP_FACTOR * (now - started), _MAX_KEEP_SECONDS)
        busiest, overdue = self._listed
        while busiest:
            hosts = overdue if overdue and self._count % OVERDUE_TURN == OVERDUE_TURN - 1 else busiest
            # Another worker may have had it since.
            if claimed := await generations.claim(
                self._db, uuid4(), replace(policy, hosts=[hosts.pop(0)]), 1
            ):
                self._count += 1
                return claimed[0]
        return None
