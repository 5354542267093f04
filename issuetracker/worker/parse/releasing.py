"""Reads parked pages again once the rules of their host have changed."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.messages import PageReference
from issuetracker.domain.settlements import READ_AGAIN
from issuetracker.store.database import Database
from issuetracker.store.pages import failures, parked, raw_pages, unread
from issuetracker.store.pages.parked import ParkedPage
from issuetracker.store.rules.resolver import RULES_CHANNEL
from issuetracker.store.settlements import Settled
from issuetracker.worker.outcomes import Origin, dead_page
from issuetracker.worker.parse.parsing import Parsing
from issuetracker.worker.parse.reader import RuleSources
from issuetracker.worker.runtime.loops import repeat

MAX_PAGES_AT_ONCE = 48
SWEEP_SECONDS = 2.0
MAX_SWEEP_SECONDS = 30.0


async def give_up_on(db: Database, page_ids: Sequence[str]) -> None:
    """For pages that did not load. One whose segment is missing can be retried once that is restored."""
    if not page_ids:
        return
    error = CrawlError(Code.STORAGE_ERROR, "its segment is missing from the store of raw pages")
    async with db.transaction() as tx:
        lost = await raw_pages.urls(tx, page_ids)
        await failures.add(tx, [(dead_page(PageReference(url, key, None), error), key) for key, url in lost])
        await parked.forget(tx, page_ids)
        await unread.forget(tx, page_ids)


@dataclass(frozen=True, slots=True)
class Releasing:
    db: Database
    parsing: Parsing
    rules: RuleSources
    stop: asyncio.Event

    async def run(self) -> None:
        wake = asyncio.Event()
        self.db.listen(RULES_CHANNEL, lambda _: wake.set())

        async def step() -> float:
            started = time.monotonic()
            if await self.release_some():
                return 0.0
            # A sweep looks at every host that has parked pages, so with very many it is made less often.
            return min(max(SWEEP_SECONDS, 20 * (time.monotonic() - started)), MAX_SWEEP_SECONDS)

        await repeat(step, self.stop, wake)

    async def release_some(self, hosts: Sequence[str] | None = None) -> int:
        """One batch for each host in turn, so that a large release delays no small one. Small ones share it."""
        count = 0
        batch: list[ParkedPage] = []
        for host, fingerprint in await parked.outdated(self.db, hosts):
            if self.stop.is_set():
                break
            if fingerprint == READ_AGAIN and (self.rules.from_file or self.rules.file_types):
                continue  # These wait for the table's rules, and the file's would only fail them again.
            if pages := await parked.claim_outdated(
                self.db, host, fingerprint, MAX_PAGES_AT_ONCE - len(batch)
            ):
                if self.rules.resolver:
                    self.rules.resolver.invalidate(host)
                batch += pages
            if len(batch) == MAX_PAGES_AT_ONCE:
                count, batch = count + len(await self.read_stored(batch)), []
        return count + (len(await self.read_stored(batch)) if batch else 0)

    async def read_stored(self, pages: Sequence[ParkedPage]) -> list[Settled]:
        """Reads stored pages with today's rules. Those that are no longer kept are left out."""
        stored = await raw_pages.load(self.db, [page.page_id for page in pages], keep_packed=True)
        loaded = {kept.id: kept for kept in stored}
        await give_up_on(self.db, [page.page_id for page in pages if page.page_id not in loaded])

        async def read(page: ParkedPage) -> Settled:
            kept = loaded[page.page_id]
            result = await self.parsing.read(kept.page)
            return await self.parsing.settle(result, Origin(kept, follow_links=page.follow_links))

        return await asyncio.gather(*(read(page) for page in pages if page.page_id in loaded))
