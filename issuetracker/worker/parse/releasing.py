"""Reads parked pages again once the rules of their host have changed."""

import asyncio
from collections.abc import Sequence

from issuetracker.domain.settlements import READ_AGAIN
from issuetracker.store.pages import parked, raw_pages
from issuetracker.store.pages.parked import ParkedPage
from issuetracker.store.rules.resolver import RULES_CHANNEL
from issuetracker.store.settlements import Settled
from issuetracker.worker.context import Worker
from issuetracker.worker.outcomes import Origin
from issuetracker.worker.runtime.loops import repeat

MAX_PAGES_AT_ONCE = 48
SWEEP_SECONDS = 2.0


async def read_stored(worker: Worker, pages: Sequence[ParkedPage]) -> list[Settled]:
    """Reads stored pages with today's rules. Those that are no longer kept are left out."""
    stored = await raw_pages.load(worker.db, [page.page_id for page in pages], keep_packed=True)
    loaded = {kept.id: kept for kept in stored}
    await parked.forget(worker.db, [page.page_id for page in pages if page.page_id not in loaded])

    async def read(page: ParkedPage) -> Settled:
        kept = loaded[page.page_id]
        return await worker.settle(await worker.read(kept.page), Origin(kept, follow_links=page.follow_links))

    return await asyncio.gather(*(read(page) for page in pages if page.page_id in loaded))


async def release_some(worker: Worker, hosts: Sequence[str] | None = None) -> int:
    """One batch for each host in turn, so that a large release delays no small one."""
    count = 0
    for host, rules_fingerprint in await parked.outdated(worker.db, hosts):
        if worker.pipeline.stop.is_set():
            break
        if rules_fingerprint == READ_AGAIN and worker.pipeline.reader.has_file_rules:
            continue  # These wait for the table's rules, and the file's would only fail them again.
        if pages := await parked.claim_outdated(worker.db, host, rules_fingerprint, MAX_PAGES_AT_ONCE):
            if worker.pipeline.resolver:
                worker.pipeline.resolver.invalidate(host)
            count += len(await read_stored(worker, pages))
    return count


async def run_releasing(worker: Worker) -> None:
    wake = asyncio.Event()
    worker.db.listen(RULES_CHANNEL, lambda _: wake.set())

    async def step() -> float:
        return 0.0 if await release_some(worker) else SWEEP_SECONDS

    await repeat(step, worker.pipeline.stop, wake)
