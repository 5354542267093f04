"""The kept versions of one record."""

import re

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.urls import public_url, url_id
from issuetracker.operations.errors import OperationError
from issuetracker.operations.listings import Listing, Paging
from issuetracker.store.database import Queries
from issuetracker.store.records import versions

_RECORD_ID = re.compile("[0-9a-f]{32}")


async def find_record(db: Queries, given: str) -> str | None:
    """The id of the record at an address as a person pastes it, with or without its scheme, or of that id."""
    given = given.strip()
    if _RECORD_ID.fullmatch(given):
        return given if await versions.count(db, given) else None
    url = given if "://" in given.partition("?")[0] else f"https://{given.removeprefix('//')}"
    try:
        return await versions.record_at(db, url_id(url), public_url(url))
    except CrawlError as error:
        raise OperationError(error.message) from None


async def list_versions(db: Queries, record_id: str, paging: Paging) -> Listing:
    """Oldest first."""
    found = await versions.oldest(db, record_id, paging.after_id(), paging.wanted)
    shown = found[: paging.limit]
    return Listing([each.record for each in shown], str(shown[-1].id) if len(found) > len(shown) else None)
