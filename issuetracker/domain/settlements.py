"""What is to become of one input. A settlement is stored whole or not at all."""

import base64
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self

import orjson

from issuetracker.domain.cheap_values import read_only
from issuetracker.domain.failures import CrawlError, failure_json
from issuetracker.domain.jobs import Job
from issuetracker.domain.packing import packed_only
from issuetracker.domain.pages import RawPage
from issuetracker.domain.records import Record
from issuetracker.domain.scope import Outcome
from issuetracker.domain.walls import Trace

MAX_INLINE_ORIGINAL_BYTES = 512 * 1024
# In place of a fingerprint of the rules: read this parked page again, whatever the rules are.
READ_AGAIN = -1


def new_page_id() -> str:
    # Time first: neighbours in time are neighbours in the index, and continuations sort in order.
    return f"{time.time_ns():016x}{os.urandom(8).hex()}"


@read_only
class KeptPage:
    """A raw page in `raw_pages`, or on its way there."""

    page: RawPage
    id: str = field(default_factory=new_page_id)
    is_stored: bool = False
    asked_url: str | None = None  # Before redirects, if we fetched it.

    @classmethod
    def new(cls, page: RawPage, asked_url: str | None = None) -> Self:
        return cls(packed_only(page), asked_url=asked_url)


@dataclass(frozen=True, slots=True)
class Parking:
    error: CrawlError
    target_type: str
    rules_fingerprint: int
    rule_id: int | None = None
    follow_links: bool = False
    blank: bool = False
    model_due_in: float | None = None  # Seconds until a model may read it.
    attempts: int = 0
    wants_rule: bool = False  # A rule of its type is to be written for its host.


@dataclass(frozen=True, slots=True)
class Unread:
    """The kept page is read later."""

    envelope: bytes | None = None  # Its message without the body, if a dead letter would quote that.


@dataclass(frozen=True, slots=True)
class DeadLetter:
    id: str
    url: str | None
    host: str | None
    error: CrawlError
    topic: str
    original: bytes  # Publishing this on `topic` tries again.
    attempts: int = 1
    received: bytes | None = None  # The message as it came, where `original` only refers to its page.
    recurs: bool = False  # Its URL is visited at an interval, and may fail alike each time.

    def to_message(self, *, inline: bool = True) -> bytes:
        message = failure_json(self.url, self.error) | {
            "id": self.id,
            "topic": self.topic,
            "attempts": self.attempts,
            "failed_at": datetime.now(UTC).isoformat(),
        }
        for original in (self.received, self.original):
            if inline and original is not None and len(original) <= MAX_INLINE_ORIGINAL_BYTES:
                try:
                    return orjson.dumps(message | {"original": orjson.loads(original)})
                except (orjson.JSONDecodeError, TypeError):
                    return orjson.dumps(message | {"original_base64": base64.b64encode(original).decode()})
        return orjson.dumps(message | {"original_ref": self.id})


@dataclass(frozen=True, slots=True)
class Retry:
    due_in: float
    error: CrawlError | None = None  # None: the host was busy, and no attempt is spent.


@dataclass(frozen=True, slots=True)
class DiscoveredLinks:
    """Where a list page points."""

    items: tuple[Job, ...] = ()
    listings: tuple[Job, ...] = ()
    listings_if_new: tuple[Job, ...] = ()  # Fetched only if one of the items proves new.
    sources: tuple[str, ...] = ()  # Feeds and sitemaps that a source announced.
    nested: tuple[Job, ...] = ()  # The children of an index below an index, as far as `budget` lasts.
    budget: int = 0  # Of the whole visit.
    left_out: str | None = None  # The limit that kept a link from being followed, in words.
    left_out_if_new: str | None = None
    sections: tuple[Job, ...] = ()  # Within a depth, the links that do not look like items.
    skipped: tuple[tuple[str, Outcome], ...] = ()  # The URL ids of links that a limit left out.


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a page within a scope proved to be."""

    outcome: Outcome
    published_at: datetime | None = None
    stores: bool = False  # Or else it leaves no record, parked page or failure.
    is_thin: bool = False  # It passes for an article, but has hardly any text.


@dataclass(frozen=True, slots=True)
class Presence:
    """Whether a watched page is still there."""

    misses: int = 0  # In a row.
    is_gone: bool = False
    has_just_gone: bool = False
    due_in: float | None = None  # Seconds until it is looked for again, if its interval is longer.
    error: CrawlError | None = None


@read_only
class Settlement:
    job: Job | None = None  # Finished, unless there is a `retry`.
    kept: KeptPage | None = None
    record: Record | None = None
    parking: Parking | None = None
    dead_letter: DeadLetter | None = None
    retry: Retry | None = None
    hand_off: bool = False  # Another process parses the kept page.
    unchanged: bool = False  # The server answered 304.
    validators: Mapping[str, str] | None = None
    discovered: DiscoveredLinks = DiscoveredLinks()
    handed_source: int | None = None  # The source that another process fetched this page for.
    trace: Trace | None = None
    held_back: bool = False  # It is, or may be, a wall.
    verdict: Verdict | None = None
    presence: Presence | None = None
    detected_type: str | None = None  # Of a source that was given none.
    unread: Unread | None = None

    @property
    def is_passed_over(self) -> bool:
        return self.verdict is not None and not self.verdict.stores

    @property
    def url(self) -> str | None:
        if self.dead_letter:
            return self.dead_letter.url
        return self.kept.page.url if self.kept else self.job.url if self.job else None

    @property
    def source_id(self) -> int | None:
        """Of the source whose visit this ends."""
        return self.job.visited_source if self.job and not self.retry else self.handed_source

    @property
    def page_id(self) -> str | None:
        return self.kept.id if self.kept else None

    @property
    def error(self) -> CrawlError | None:
        cause = self.dead_letter or self.parking or self.retry or self.presence
        return cause.error if cause else None
