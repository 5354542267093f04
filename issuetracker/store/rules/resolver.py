"""A host's enabled rules and the known types, through a bounded cache that notifications keep fresh."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Collection
from datetime import datetime

import structlog

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.record_types import RecordType, RecordTypes
from issuetracker.domain.rule_keys import key_warnings
from issuetracker.domain.rules import ANY_HOST, Rule, compile_pattern
from issuetracker.domain.urls import normalize_host
from issuetracker.store.database import Database, StorageUnavailable
from issuetracker.store.rules import record_types, rules
from issuetracker.store.rules.rules import HostRules

RULES_CHANNEL = "issuetracker_rules"
MAX_CACHED_HOSTS = 10_000
MAX_LOOKUP_SECONDS = 5.0
_HOSTS_WORTH_SIFTING = 3

log = structlog.get_logger()


class Resolver:
    def __init__(
        self,
        db: Database,
        hit_ttl: float = 300.0,
        miss_ttl: float = 30.0,
        *,
        capacity: int = MAX_CACHED_HOSTS,
        timeout: float = MAX_LOOKUP_SECONDS,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._db = db
        self._hit_ttl, self._miss_ttl = hit_ttl, miss_ttl
        self._capacity, self._timeout, self._clock = capacity, timeout, clock
        self._cache: OrderedDict[str, tuple[float, HostRules]] = OrderedDict()
        self._lookups: dict[str, asyncio.Task[HostRules]] = {}
        self._gathered: list[str] = []
        self._sifting: asyncio.Task[dict[str, HostRules]] | None = None
        self._checked: set[tuple[int | None, datetime | None]] = set()
        self._types: RecordTypes = {}
        self._types_expire = 0.0
        self._loading_types = asyncio.Lock()
        self.on_lookup: Callable[[str], object] = lambda _: None  # Told "hit" or "miss", of the cache.
        db.listen(RULES_CHANNEL, self.invalidate)

    async def rules_for(self, host: str) -> HostRules:
        """Raises StorageUnavailable, which is never cached."""
        if host not in self._cache:
            host = normalize_host(host)
        cached = self._cache.get(host)
        if cached and cached[0] > self._clock():
            self.on_lookup("hit")
            self._cache.move_to_end(host)
            return cached[1]
        self.on_lookup("miss")
        if host not in self._lookups:
            self._lookups[host] = asyncio.create_task(self._look_up(host))
            # Its error counts as seen even if everyone who waited for it was cancelled.
            self._lookups[host].add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(self._lookups[host])

    async def types(self, wanted: Collection[str]) -> RecordTypes:
        """All of them. If a wanted one is not cached they are loaded again: it may be a moment old."""
        async with self._loading_types:
            is_stale = not self._types or self._types_expire <= self._clock()
            if is_stale or any(name not in self._types for name in wanted):
                # Set first, so that an invalidation during the query stands.
                self._types, self._types_expire = {}, self._clock() + self._miss_ttl
                self._types = await record_types.load_all(self._db)
            return self._types

    def invalidate(self, host_pattern: str | None = None) -> None:
        """Forgets the hosts that a pattern covers, or with none, all."""
        if host_pattern in (None, ANY_HOST):
            self._types_expire = 0.0
        for entries in (self._cache, self._lookups):
            if host_pattern is None:
                entries.clear()
            elif host_pattern.startswith("*"):
                for host in [host for host in entries if host.endswith(host_pattern[1:])]:
                    del entries[host]
            else:
                entries.pop(host_pattern, None)

    async def _look_up(self, host: str) -> HostRules:
        try:
            async with asyncio.timeout(self._timeout):
                found = await self._if_bare(host) or await rules.find_active(self._db, host)
        except TimeoutError:
            raise StorageUnavailable(f"looking up the rules of {host} took over {self._timeout:g}s") from None
        finally:
            # An invalidation during the query took us off the list, and our answer may be stale.
            current = self._lookups.get(host) is asyncio.current_task()
            if current:
                del self._lookups[host]
        for rule in found.rules:
            if (rule.id, rule.updated_at) not in self._checked:
                self._checked.add((rule.id, rule.updated_at))
                _report_faults(rule, found.types.get(rule.target_type) or BUILT_IN_TYPES[rule.target_type])
        if current:
            self._cache[host] = (self._clock() + (self._hit_ttl if found.rules else self._miss_ttl), found)
            self._cache.move_to_end(host)
            if len(self._cache) > self._capacity:
                self._cache.popitem(last=False)
        return found

    async def _if_bare(self, host: str) -> HostRules | None:
        """Of many new hosts at once, most have no rule, and one answer serves for all of those."""
        self._gathered.append(host)
        if self._sifting is None:
            self._sifting = asyncio.create_task(asyncio.wait_for(self._sift(), self._timeout))
            self._sifting.add_done_callback(lambda task: task.cancelled() or task.exception())
        return (await asyncio.shield(self._sifting)).get(host)

    async def _sift(self) -> dict[str, HostRules]:
        hosts, self._gathered, self._sifting = self._gathered, [], None
        if len(hosts) < _HOSTS_WORTH_SIFTING:
            return {}
        rows = await self._db.fetch(
            """SELECT host FROM unnest($1::text[]) host WHERE NOT EXISTS (
                   SELECT FROM parsing_rules WHERE enabled AND host_pattern = ANY (covering_patterns(host)))""",
            hosts,
        )
        if not (bare := [row["host"] for row in rows]):
            return {}
        found = await rules.find_active(self._db, bare[0])
        return {} if found.rules or found.rules_fingerprint else dict.fromkeys(bare, found)


def _report_faults(rule: Rule, record_type: RecordType) -> None:
    """A rule that came by plain SQL has been through no other check."""
    try:
        compile_pattern(rule.path_pattern)
    except ValueError as error:
        log.error("a rule is ignored: its path_pattern is broken", rule_id=rule.id, cause=str(error))
    for warning in key_warnings(rule.selectors, record_type):
        log.warning("a rule has a key with no effect", rule_id=rule.id, cause=warning)
