"""Reading stored pages again with today's rules."""

from collections import Counter
from collections.abc import Callable, Sequence

from issuetracker.store.pages import parked
from issuetracker.store.pages.parked import ParkedPage
from issuetracker.store.records import records
from issuetracker.store.records.records import RecordFilter
from issuetracker.store.settlements import Settled
from issuetracker.worker.context import Worker
from issuetracker.worker.parse.releasing import MAX_PAGES_AT_ONCE
from issuetracker.worker.publish.writer import outcome_of


def _tally(worker: Worker, advance: Callable[[int], None]) -> Counter[str]:
    outcomes: Counter[str] = Counter()

    def count(results: Sequence[Settled]) -> None:
        outcomes.update(map(outcome_of, results))
        advance(len(results))

    worker.writer.on_settled = count
    return outcomes


async def release(worker: Worker, advance: Callable[[int], None]) -> Counter[str]:
    """Reads the parked pages whose rules have changed, as a daemon would. Returns the pages by outcome."""
    outcomes = _tally(worker, advance)
    while await worker.releasing.release_some():
        pass
    return outcomes


async def reparse(worker: Worker, selection: RecordFilter, advance: Callable[[int], None]) -> Counter[str]:
    """The parked pages, then those behind the selected records. Only records that change are published."""
    outcomes = _tally(worker, advance)
    await parked.ask_again(worker.db, selection.host, selection.target_type, selection.rule_id)
    seen: set[str] = set()
    for host, rules_fingerprint in await parked.outdated(
        worker.db, [selection.host] if selection.host else None
    ):
        while pages := await parked.claim_outdated(worker.db, host, rules_fingerprint, MAX_PAGES_AT_ONCE):
            seen.update(page.page_id for page in pages)
            await worker.releasing.read_stored(pages)

    async def read(page_ids: list[str]) -> None:
        done = await worker.releasing.read_stored(
            [ParkedPage(page_id, follow_links=False, attempts=0) for page_id in page_ids]
        )
        outcomes.update(["expired"] * (len(page_ids) - len(done)))

    batch: list[str] = []
    async for page_id in records.each_page_id(worker.db, selection):
        if worker.stop.is_set():
            break
        batch += [] if page_id in seen else [page_id]
        if len(batch) == MAX_PAGES_AT_ONCE:
            await read(batch)
            batch = []
    await read(batch)
    return outcomes
