"""Which records an export holds."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from issuetracker.domain.record_types import RecordTypes
from issuetracker.domain.scope import Scope
from issuetracker.operations.type_files import known_type
from issuetracker.store.database import Database
from issuetracker.store.records import records
from issuetracker.store.records.records import RecordFilter
from issuetracker.store.rules import record_types


def _published_at(record: Mapping[str, Any]) -> datetime | None:
    """An article's own, or else a user's field of that name."""
    try:
        moment = datetime.fromisoformat(record.get("published_at") or record["fields"]["published_at"])
    except (KeyError, TypeError, ValueError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@dataclass
class Selection:
    stored: RecordFilter
    # As they were typed, and read as `crawl` reads its own.
    published_after: str | None = None
    published_before: str | None = None
    file_types: RecordTypes = field(default_factory=dict)
    undated: int = 0  # How many the last walk left out for want of a publication date.

    async def check_type(self, db: Database) -> None:
        """A type that has been removed is still a name for its records."""
        name, types = self.stored.target_type, await self.types(db)
        if name and name not in types and not (await record_types.usage(db, name))["records"]:
            known_type(types, name)

    async def types(self, db: Database) -> RecordTypes:
        return {**await record_types.load_all(db), **self.file_types}

    async def each(self, db: Database) -> AsyncIterator[tuple[dict[str, Any], str | None]]:
        """Each record, with the id of its raw page."""
        self.undated = 0
        async for record, page_id in records.each_with_page_id(db, self.stored):
            if not (self.published_after or self.published_before):
                yield record, page_id
            elif (moment := _published_at(record)) is None:
                self.undated += 1
            elif self._spans(moment):
                yield record, page_id

    def _spans(self, moment: datetime) -> bool:
        start, end = Scope(published_after=self.published_after), Scope(published_after=self.published_before)
        return not start.is_too_old(moment) and (not self.published_before or end.is_too_old(moment))
