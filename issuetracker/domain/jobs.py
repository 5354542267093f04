"""A URL that waits to be fetched."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum, StrEnum
from typing import Any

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
    LISTING = "listing"  # A list's next page, an announced feed, or a sitemap's child.
    ITEM = "item"  # Linked from a list. Its own links are not followed.


@dataclass(frozen=True, slots=True)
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

    @property
    def visited_source(self) -> int | None:
        """A source's later pages carry its id too, but are no visit to it."""
        return self.source_id if self.role is Role.SOURCE else None
