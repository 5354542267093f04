"""A URL that waits to be fetched."""

from collections.abc import Mapping
from datetime import datetime
from enum import IntEnum, StrEnum
from typing import Any

from issuetracker.domain.cheap_values import read_only
from issuetracker.domain.record_types import LIST
from issuetracker.domain.scope import NO_TRAIL, Trail

DAEMON_CRAWL = 0


class Priority(IntEnum):
    HIGH = 0
    NORMAL = 1
    LOW = 2

    @property
    def topic(self) -> str:
        return f"crawl.{self.name.lower()}"


class Role(StrEnum):
    """How a URL came to us, which decides whether its links are followed."""

    GIVEN = "given"  # By a producer or on the command line.
    SOURCE = "source"  # A visit to one of the operator's sources.
    LISTING = "listing"  # A list's next page, an announced feed, a sitemap's child, or what may be a section.
    ITEM = "item"  # Linked from a list. Its own links are followed only within a depth that was given.


@read_only
class Job:
    url: str
    priority: Priority = Priority.NORMAL
    target_type: str | None = None
    context: Mapping[str, Any] | None = None
    role: Role = Role.GIVEN
    depth: int = 0  # Listing pages between this one and the starting point.
    crawl_id: int = DAEMON_CRAWL
    source_id: int | None = None
    modified_at: datetime | None = None
    # The next four are known once the job is stored.
    position: int = 0
    attempts: int = 0
    validators: Mapping[str, str] | None = None
    stored_id: str | None = None  # An earlier release may have given its URL another id than we would.
    visit: int | None = None  # Shared by the sitemaps below one index, which have one budget.
    trail: Trail = NO_TRAIL

    @property
    def follows_links(self) -> bool:
        if self.trail.scope and self.trail.scope.depth is not None:
            return self.trail.leads_on
        return self.role is not Role.ITEM and self.target_type in (None, LIST)

    @property
    def needs_reading(self) -> bool:
        """Whether its scope needs the page's links or date, which neither a 304 nor a stored record gives."""
        scope = self.trail.scope
        return scope is not None and (self.follows_links or scope.published_after is not None)

    @property
    def visited_source(self) -> int | None:
        """A source's later pages carry its id too, but are no visit to it."""
        return self.source_id if self.role is Role.SOURCE else None
