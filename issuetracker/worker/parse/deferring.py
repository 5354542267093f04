"""While messages pile up, pages of hosts with no rule are stored unread, so that the others need not wait.

Each is read later, with the outcome that it would have had, and before any later page of its host.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from issuetracker.domain.pages import RawPage
from issuetracker.domain.settlements import KeptPage, Settlement, Unread
from issuetracker.domain.urls import host_of
from issuetracker.store.database import Database
from issuetracker.store.pages import raw_pages, unread
from issuetracker.store.pages.unread import UnreadPage
from issuetracker.worker.outcomes import Origin
from issuetracker.worker.parse.parsing import Parsing
from issuetracker.worker.parse.reader import RuleSources
from issuetracker.worker.parse.releasing import give_up_on
from issuetracker.worker.runtime.loops import retry_on_outage
from issuetracker.worker.runtime.pressure import Pressure

MAX_UNREAD = 10_000
MAX_UNREAD_OF_HOST = 64
MAX_HOSTS_CATCHING_UP = 8
PAGES_AT_ONCE = 16  # A page that comes meanwhile is committed with them.
PAGES_A_ROUND_WHILE_BEHIND = 8
ROUND_SECONDS = 1.0


@dataclass(eq=False)
class Deferring:
    db: Database
    parsing: Parsing
    rules: RuleSources
    pressure: Pressure
    on_read: Callable[[], object] = lambda: None
    clock: Callable[[], float] = time.monotonic
    # Never fewer than wait. Each round corrects it by the table, which other workers change too.
    _waiting: Counter[str] = field(default_factory=Counter)
    _total: int = 0
    _counted: asyncio.Event = field(default_factory=asyncio.Event)
    _count_due: float = float("-inf")
    _maybe_uncounted: list[str] = field(default_factory=list)
    _caught_up: set[str] = field(default_factory=set)  # Their pages are not deferred again in this rush.
    _under_way: dict[asyncio.Event, Sequence[str]] = field(default_factory=dict)  # With the hosts concerned.
    _catching_up: asyncio.Semaphore = field(default_factory=partial(asyncio.Semaphore, MAX_HOSTS_CATCHING_UP))

    async def defer(self, page: RawPage, envelope: bytes | None) -> bool:
        """Whether the page is now stored unread."""
        await self._counted.wait()
        await asyncio.sleep(0)  # The messages that came with this one add to the pressure.
        host = host_of(page.url)
        if not self.pressure.is_behind() or (await retry_on_outage(partial(self.rules.stored, host))).rules:
            return False
        has_room = self._total < MAX_UNREAD and self._waiting[host] < MAX_UNREAD_OF_HOST
        if not has_room or host in self._caught_up:
            return False
        self._waiting[host] += 1
        self._total += 1
        self._maybe_uncounted.append(host)
        with self._working_on([host]):
            await self.parsing.writer.settle(Settlement(kept=KeptPage.new(page), unread=Unread(envelope)))
        return True

    async def catch_up(self, host: str) -> None:
        """Reads the host's unread pages. After a newer version of a page, an older one would be dropped."""
        await self._counted.wait()
        if host not in self._waiting:
            return
        self._caught_up.add(host)
        while work := [done for done, hosts in self._under_way.items() if host in hosts]:
            await work[0].wait()
        if host in self._waiting:
            with self._working_on([host]):
                async with self._catching_up:
                    pages = await retry_on_outage(partial(unread.claim_host, self.db, host))
                    for start in range(0, len(pages), PAGES_AT_ONCE):
                        await self._read(pages[start : start + PAGES_AT_ONCE])
                self._total -= self._waiting.pop(host, 0)

    async def read_some(self) -> float:
        """One round, oldest first: a few pages even while behind. Returns the seconds until the next."""
        if self.clock() >= self._count_due:
            await self._count()
        is_behind = self.pressure.is_behind()
        if not (is_behind or self._under_way) or len(self._caught_up) > MAX_UNREAD:
            self._caught_up.clear()
        if not self._waiting:
            return ROUND_SECONDS
        pages = await unread.claim_oldest(self.db, PAGES_A_ROUND_WHILE_BEHIND if is_behind else PAGES_AT_ONCE)
        # A host that began to catch up meanwhile reads its own.
        begun = self._caught_up.intersection(self._hosts_under_way())
        pages = [page for page in pages if page.host not in begun]
        with self._working_on([page.host for page in pages]):
            await self._read(pages)
        return 0.0 if pages and not is_behind else ROUND_SECONDS

    async def _count(self) -> None:
        self._maybe_uncounted = self._hosts_under_way()
        self._waiting = await unread.count_by_host(self.db) + Counter(self._maybe_uncounted)
        self._total, self._count_due = self._waiting.total(), self.clock() + ROUND_SECONDS
        self._counted.set()

    def _hosts_under_way(self) -> list[str]:
        return [host for hosts in self._under_way.values() for host in hosts]

    @contextmanager
    def _working_on(self, hosts: Sequence[str]) -> Iterator[None]:
        done = asyncio.Event()
        self._under_way[done] = hosts
        try:
            yield
        finally:
            del self._under_way[done]
            done.set()

    async def _read(self, pages: Sequence[UnreadPage]) -> None:
        if not pages:
            return
        envelopes = {page.page_id: page.envelope for page in pages}
        stored = await retry_on_outage(partial(raw_pages.load, self.db, [*envelopes], keep_packed=True))
        await give_up_on(self.db, [*envelopes.keys() - {kept.id for kept in stored}])
        results = await asyncio.gather(*(self.parsing.read(kept.page) for kept in stored))
        # Settled in the order of their coming, whichever was read first.
        await asyncio.gather(
            *(
                self.parsing.settle(result, Origin(kept, envelope=envelopes[kept.id]))
                for kept, result in zip(stored, results, strict=True)
            )
        )
        self.on_read()
