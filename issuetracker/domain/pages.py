"""A page as it was fetched, received or rendered."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Self

from issuetracker.domain.cheap_values import read_only

MAX_PAGE_BYTES = 20 * 1024 * 1024
MAX_ARTICLE_PARTS = 30


@read_only
class Packed:
    """A body as it came over the wire. Storing that saves compressing the page again."""

    coding: str  # "gzip", "br" or "zstd"
    data: bytes


@read_only
class RawPage:
    url: str  # After redirects.
    body: bytes  # Decompressed, but not yet decoded into text. Empty while `packed` stands in for it.
    fetched_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)  # Names in lower case.
    # The body was text before it reached us, so it is UTF-8 whatever the page declares.
    is_text: bool = False
    target_type: str | None = None  # What was asked for; None leaves it to detection.
    context: Mapping[str, Any] | None = None  # The input's `metadata`.
    packed: Packed | None = None
    continuations: tuple["RawPage", ...] = ()  # The later pages of a multi-page article.
    moved: bool = False  # It was reached by redirects, and all of them were permanent.

    @classmethod
    def from_text(cls, url: str, html: str, **details: Any) -> Self:
        return cls(url, html.encode("utf-8", "replace"), is_text=True, **details)


@dataclass(frozen=True)
class Hop:
    """One main-frame document that the renderer passed through."""

    url: str
    status: int
    headers: Mapping[str, str] = field(default_factory=dict)  # Names in lower case.
    body: str = ""  # As the server sent it.
    dom: str = ""  # As it stood before the browser left it.
