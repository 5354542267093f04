"""What reading one page came to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from issuetracker.domain.cheap_values import read_only
from issuetracker.domain.failures import Code, CrawlError, FailureClass, failure_class
from issuetracker.domain.pages import RawPage
from issuetracker.domain.record_types import RecordTypes
from issuetracker.domain.records import Link, Record
from issuetracker.domain.rules import Rule
from issuetracker.domain.surveys import Survey


@dataclass(frozen=True)
class ReadOptions:
    time_zone: str | None = None  # The site's IANA zone. None infers it from the page and its host.
    generic: bool = False  # Give a provisional record for a page that waits for a rule.
    generic_links: bool = False  # As `generic`, for list pages only.
    guess_parts: bool = True  # Look for an article's later pages even if its rule has no `next_page`.
    observe: bool = True  # Compare each field with the page's metadata, for the rule's health.
    types: RecordTypes = field(default_factory=dict)  # A user's, and built-in ones that a schema extends.
    shells: bool = True  # Blame a page with almost no text, and not the rule, for a field that is missed.
    body_formats: tuple[str, ...] = ()  # "markdown" and "html": how else to give an article's body.
    survey: bool = False  # Also give all of the page's links, and its date.


@read_only
class FieldReading:
    """What a rule's own selector gave for one field. Metadata that filled a gap is not counted."""

    length: int  # 0 for a miss. Characters of text, or the number of items.
    agrees: bool | None = None  # With the page's metadata; None where that is silent.
    digest: int = 0  # CRC-32 of the value, which shows a selector that reads the same thing on every page.


@read_only
class Observation:
    """How a rule did on one page. Error and block pages give none."""

    page_id: str  # The `url_id` of the page.
    ok: bool
    fields: Mapping[str, FieldReading] = field(default_factory=dict)
    lacking: tuple[str, ...] = ()  # The paths of the user's fields that failed the page.


@read_only
class Reading:
    """A record, a failure, or a needs-a-rule failure together with a provisional record."""

    target_type: str  # As asked for, or as detected.
    record: Record | None = None
    error: CrawlError | None = None
    rule: Rule | None = None  # The rule that was tried, whether or not it read the page.
    observation: Observation | None = None
    next_url: str | None = None  # The next page of this list, or of this same article.
    feeds: tuple[str, ...] = ()  # Feeds that a list or home page announces.
    sitemaps: tuple[Link, ...] = ()  # The children of a sitemap index.
    has_refresh: bool = False  # A `<meta>` of the page may send a browser on.
    frame_url: str | None = None  # The page is only a shell around this one.
    text_digest: int | None = None  # Equal where two addresses show the same page.
    survey: Survey | None = None

    def __post_init__(self) -> None:
        if self.error:
            self.error.__traceback__ = None  # Its frames would keep the page's tree in memory.


def outcome_of(reading: Reading) -> Record | CrawlError:
    """A rule that fails says so. The generic reader stands in only where there is none."""
    if reading.record and (reading.error is None or reading.error.code is Code.NO_RULE):
        return reading.record
    return reading.error or CrawlError(Code.NO_EXTRACTABLE_CONTENT, "the page gave nothing")


def can_be_sample(page: RawPage, error: CrawlError | None) -> bool:
    """A page that the rule in use fails on is just the one to try another rule on."""
    return not error or (failure_class(error) is FailureClass.NEEDS_RULE and bool(page.body.strip()))
