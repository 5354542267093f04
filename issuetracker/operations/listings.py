"""Long lists, a page at a time. A cursor names the last row seen, so rows that arrive meanwhile shift nothing."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.jobs import Priority
from issuetracker.domain.rules import Review
from issuetracker.domain.urls import url_id
from issuetracker.operations.errors import OperationError
from issuetracker.operations.sites import source_row
from issuetracker.store.crawl import retries, sources
from issuetracker.store.database import Database, Row
from issuetracker.store.pages import failures
from issuetracker.store.pages.failures import FailureFilter
from issuetracker.store.records import records
from issuetracker.store.records.records import RecordFilter
from issuetracker.store.reports import backlog, host_reports
from issuetracker.store.rules import proposals, rules
from issuetracker.store.rules.proposals import ProposalFilter

MAX_SEARCH_CHARS = 200

Item = dict[str, Any]

_EPOCH, _TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_CREDENTIALS = re.compile(r"(?<=://)[^/?#\s]*@")
_BARE_ADDRESS = re.compile(r"(//)?[^\s/.:]*[.:][^\s/]+(/|$)")
_BAD_CURSOR = "`cursor` must be the `next` of an earlier page of this list"


@dataclass(frozen=True, slots=True)
class Paging:
    limit: int
    cursor: str = ""

    @property
    def wanted(self) -> int:
        """One more than is shown, which tells whether there is a next page."""
        return self.limit + 1

    def after_id(self) -> int:
        if not re.fullmatch(r"[0-9]{0,18}", self.cursor):
            raise OperationError(_BAD_CURSOR)
        return int(self.cursor or 0)

    def after_rank(self) -> tuple[int, int] | None:
        """A proposal's parked pages and id."""
        if not self.cursor:
            return None
        if not (parts := re.fullmatch(r"([0-9]{1,9})-([0-9]{1,18})", self.cursor)):
            raise OperationError(_BAD_CURSOR)
        return int(parts[1]), int(parts[2])

    def before(self) -> tuple[datetime, str] | None:
        if not self.cursor:
            return None
        if not (parts := re.fullmatch(r"([0-9]{1,17})-(.+)", self.cursor)):
            raise OperationError(_BAD_CURSOR)
        return _EPOCH + int(parts[1]) * _TICK, parts[2]


@dataclass(frozen=True, slots=True)
class Listing:
    items: list[Item]
    next: str | None


def _listing(rows: Sequence[Row | Item], paging: Paging, cursor: Callable[[Item], object]) -> Listing:
    items = [dict(row.items()) for row in rows[: paging.limit]]
    return Listing(items, str(cursor(items[-1])) if len(rows) > paging.limit else None)


def _by_id(item: Item) -> object:
    return item["id"]


def _by_time(column: str) -> Callable[[Item], str]:
    return lambda item: f"{(item[column] - _EPOCH) // _TICK}-{item['id']}"


def _without_logins(row: Row) -> Item:
    """A failure's URL may be no URL at all, and its message may quote it."""
    return {
        name: _CREDENTIALS.sub("", value) if isinstance(value, str) else value for name, value in row.items()
    }


async def searching(db: Database, selection: RecordFilter, text: str) -> RecordFilter:
    """For an address, or for words of a title."""
    if text.lower().startswith(("http://", "https://")):
        try:
            return replace(selection, id=url_id(text))
        except CrawlError as error:
            raise OperationError(error.message) from None
    if _BARE_ADDRESS.match(text):
        # Only a record tells an address from words such as Node.js/Deno.
        with suppress(CrawlError):
            record_id = url_id(f"https://{text.removeprefix('//')}")
            if await records.count(db, RecordFilter(id=record_id)):
                return replace(selection, id=record_id)
    if len(text) > MAX_SEARCH_CHARS:
        raise OperationError(f"a search is at most {MAX_SEARCH_CHARS} characters")
    return replace(selection, title_words=text)


async def list_records(db: Database, selection: RecordFilter, paging: Paging) -> Listing:
    rows = await records.newest(db, selection, paging.wanted, paging.before())
    return _listing(rows, paging, _by_time("updated_at"))


async def list_failures(db: Database, selection: FailureFilter, paging: Paging) -> Listing:
    rows = await failures.newest(db, selection, paging.wanted, paging.before())
    return _listing([_without_logins(row) for row in rows], paging, _by_time("failed_at"))


async def list_jobs(db: Database, host: str | None, paging: Paging, *, retrying: bool = False) -> Listing:
    rows = await (retries.waiting if retrying else backlog.waiting_jobs)(
        db, host, paging.cursor, paging.wanted
    )
    jobs = [_without_logins(row) | {"priority": Priority(row["priority"]).name.lower()} for row in rows]
    return _listing(jobs, paging, _by_id)


async def list_rules(db: Database, host: str | None, review: Review | None, paging: Paging) -> Listing:
    found = await rules.list_rules(
        db, host_pattern=host, review=review, after=paging.after_id(), limit=paging.wanted
    )
    return _listing([rule.to_row() for rule in found], paging, _by_id)


def _ranked_page(ranked: Sequence[Row], paging: Paging) -> Listing:
    if after := paging.after_rank():
        ranked = [row for row in ranked if (-row["parked_pages"], row["id"]) > (-after[0], after[1])]
    return _listing(ranked, paging, lambda item: f"{item['parked_pages']}-{item['id']}")


async def list_pending(db: Database, selection: ProposalFilter, paging: Paging | None = None) -> Listing:
    """Whole rules, by how many pages wait for them."""
    ranked = await proposals.ranked(db, selection)
    page = _ranked_page(ranked, paging or Paging(len(ranked)))
    found = await rules.get_many(db, [item["id"] for item in page.items])
    items = [found[item["id"]].to_row() | item for item in page.items if item["id"] in found]
    return replace(page, items=items)


async def page_of_proposals(db: Database, ranked: Sequence[Row], paging: Paging) -> Listing:
    """With what a table shows of their evidence."""
    page = _ranked_page(ranked, paging)
    found = await proposals.summaries(db, [item["id"] for item in page.items])
    return replace(
        page, items=[item | dict(found[item["id"]].items()) for item in page.items if item["id"] in found]
    )


async def list_proposals(db: Database, paging: Paging) -> Listing:
    return await page_of_proposals(db, await proposals.ranked(db, ProposalFilter()), paging)


async def list_sources(db: Database, host: str | None, paging: Paging) -> Listing:
    rows = await sources.list_sources(db, host, paging.after_id(), paging.wanted)
    return _listing([source_row(row) for row in rows], paging, _by_id)


async def list_hosts(db: Database, containing: str, paging: Paging) -> Listing:
    rows = await host_reports.list_hosts(db, paging.cursor, containing, paging.wanted)
    return _listing(rows, paging, lambda item: item["host"])
