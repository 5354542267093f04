"""The records that a change of rules has left as they were, and having the workers read them again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.rules import Rule, choose_rules
from issuetracker.operations.errors import OperationError
from issuetracker.store.database import Queries, Row
from issuetracker.store.pages import raw_pages
from issuetracker.store.records import outdated
from issuetracker.store.rules import rules
from issuetracker.worker.runtime.pool_functions import read_page
from issuetracker.worker.runtime.process_pool import CutOff

if TYPE_CHECKING:
    from issuetracker.worker.context import Worker

BATCH = 3000
MAX_TRIED = 8


@dataclass(frozen=True, slots=True)
class Offer:
    records: int
    tried: int
    failed: int  # Of those tried. A rule for a new layout cannot read the pages from before it.

    @property
    def is_useful(self) -> bool:
        return self.failed < self.tried


async def _taken_over(db: Queries, rule: Rule, rows: Sequence[Row]) -> list[Row]:
    active = {host: (await rules.find_active(db, host)).rules for host in {row["host"] for row in rows}}
    winners = ((row, choose_rules(active[row["host"]], row["url"]).get(rule.target_type)) for row in rows)
    return [row for row, winner in winners if winner and winner.id == rule.id]


async def count(db: Queries, rule: Rule) -> int:
    """How many records this rule would read, that another rule gave. Past one batch it is an estimate."""
    rows = await outdated.candidates(db, rule, "", BATCH) if rule.enabled else []
    found = len(await _taken_over(db, rule, rows))
    return found if len(rows) < BATCH else found * await outdated.count_candidates(db, rule) // BATCH


async def offer(worker: "Worker", rule: Rule) -> Offer | None:
    """Tries the rule on a few of their pages, spread by their ids, which are hashes."""
    if not (records := await count(worker.db, rule)):
        return None
    rows = await _taken_over(worker.db, rule, await outdated.candidates(worker.db, rule, "", BATCH))
    pages = [
        kept.page for kept in await raw_pages.load(worker.db, [row["page_id"] for row in rows[:MAX_TRIED]])
    ]
    options = ReadOptions(
        observe=False, types={rule.target_type: await worker.rules.type_named(rule.target_type)}
    )
    try:
        failed = await worker.learners.run(_failures, rule, pages, options)
    except CutOff:
        failed = len(pages)
    return Offer(records, len(pages), failed)


def _failures(rule: Rule, pages: Sequence[RawPage], options: ReadOptions) -> int:
    typed = (replace(page, target_type=rule.target_type) for page in pages)
    return sum(read_page(page, {rule.target_type: rule}, options).error is not None for page in typed)


async def read_again(db: Queries, rule: Rule, most_per_host: int) -> int:
    """Parks their pages, so the work outlasts this process. Returns how many."""
    if not rule.enabled:
        raise OperationError(f"rule {rule.id} is {rule.state}, so it reads nothing; enable it first")
    parked, after = 0, ""
    while rows := await outdated.candidates(db, rule, after, BATCH):
        parked += await outdated.park(
            db, [row["id"] for row in await _taken_over(db, rule, rows)], most_per_host
        )
        after = rows[-1]["id"]
    return parked
