"""What a crawl needs to know of a page beside its record."""

from dataclasses import dataclass
from datetime import datetime

from issuetracker.domain.records import Link


@dataclass(frozen=True, slots=True)
class Survey:
    links: tuple[Link, ...] = ()  # The navigation's too, but none to a file or to another page of this list.
    next_url: str | None = None  # Were the page a list.
    published_at: datetime | None = None
    has_story: bool = False  # It holds enough running text for an article.
