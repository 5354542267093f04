"""Turns a batch of settlements into the one that may be written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.jobs import DAEMON_CRAWL
from issuetracker.domain.messages import PageReference
from issuetracker.domain.settlements import Settlement
from issuetracker.domain.urls import url_id
from issuetracker.domain.walls import Finding
from issuetracker.store.crawl import frontier
from issuetracker.store.database import Queries
from issuetracker.store.pages import parked
from issuetracker.store.walls import marks, undoing
from issuetracker.store.walls.marks import Case

# What becomes of a page that is held back. It may leave a doubted one as it is.
HoldBack = Callable[[Settlement, PageReference, Finding], Settlement]


@dataclass(frozen=True, slots=True)
class Screened:
    batch: list[Settlement]  # As given, then one for each earlier reading that is taken back.
    cases: dict[int, Case] = field(default_factory=dict)  # By their place in the batch.
    new_walls: dict[int, CrawlError] = field(default_factory=dict)  # By the place of the page that showed it.


async def screen(db: Queries, given: Sequence[Settlement], hold_back: HoldBack) -> Screened:
    batch = list(given)
    cases = {place: Case(s, s.trace) for place, s in enumerate(batch) if s.trace}
    if not cases:
        return Screened(batch)
    walls = await marks.judge(db, list(cases.values()))
    held = {place: case for place, case in cases.items() if case.finding}
    for place, case in held.items():
        kept = case.settlement.kept
        assert kept is not None and case.finding is not None
        page = PageReference(case.trace.url, kept.id, kept.page.target_type)
        batch[place] = hold_back(case.settlement, page, case.finding)
    walled = {place: case for place, case in held.items() if case.wall}
    if not walled:
        return Screened(batch, cases)

    crawls = {DAEMON_CRAWL, *(s.job.crawl_id for s in given if s.job)}
    in_batch = {url_id(url) for s in given if (url := s.job.url if s.job else s.url)}
    for taken in await undoing.take_back(db, walls) if walls else ():
        if url_id(taken.page.url) not in in_batch:
            job = taken.job
            if job and job.crawl_id not in crawls:  # That `crawl` has probably ended.
                job = replace(job, crawl_id=DAEMON_CRAWL)
            batch.append(hold_back(Settlement(job), taken.page, Finding(walls[taken.mark][1].error)))
    await _clear_away(db, list(walled.values()))
    # A job that had finished waits again.
    again = [s.job for s in batch if s.job and s.retry and not s.job.position]
    await frontier.enqueue(db, again)
    first = {case.wall: place for place, case in walled.items() if case.wall and case.wall.key in walls}
    return Screened(batch, cases, {place: wall.error for wall, place in first.items()})


async def _clear_away(db: Queries, cases: Sequence[Case]) -> None:
    """The wall's own pages that are parked, and records that already say what it says."""
    await parked.forget(db, [page_id for case in cases if (page_id := case.settlement.page_id)])
    same = [case for case in cases if case.is_known and not case.earlier and not case.trace.redirected]
    await undoing.drop_records(db, [case.settlement.record.id for case in same if case.settlement.record])
