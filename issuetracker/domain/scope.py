"""How far a `crawl` or a source follows links, and what that leaves out."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import lru_cache

import orjson

from issuetracker.domain.durations import parse_duration
from issuetracker.domain.rules import compile_pattern, path_matches
from issuetracker.domain.urls import host_of, origin_of, site_of

MAX_DEPTH = 100
MAX_PATTERNS_BYTES = 4000  # Each job carries them.


class Outcome(StrEnum):
    """What became of a link. All but the first three are counted for the user."""

    KEPT = "kept"
    LIST = "list"
    FAILED = "failed"
    DEPTH = "depth"
    INCLUDE = "include"
    EXCLUDE = "exclude"
    TOO_OLD = "published_after"
    OLDER_PAGES = "older_pages"
    LIMIT = "limit"
    LIMIT_LISTS = "limit_lists"
    PAGINATION = "pagination_limit"
    OFF_SITE = "off_site"
    TRAP = "trap"
    ROBOTS = "robots"
    NO_RECORD = "no_record"
    UNDATED = "undated"

    @property
    def is_kept(self) -> bool:
        return self in (Outcome.KEPT, Outcome.UNDATED)


# What is counted, and what is said of it.
_WORDING = {
    Outcome.DEPTH: ("link", "beyond the depth; --depth {deeper} follows them"),
    Outcome.INCLUDE: ("link", "that no --include matches"),
    Outcome.EXCLUDE: ("link", "that --exclude matches"),
    Outcome.TOO_OLD: ("page", "older than --published-after"),
    Outcome.OLDER_PAGES: ("list", "paged no further, as the items are older than --published-after"),
    Outcome.LIMIT: ("link", "past --limit"),
    Outcome.LIMIT_LISTS: ("list", "not read once --limit was reached"),
    Outcome.PAGINATION: ("list", "paged no further than PAGINATION_LIMIT"),
    Outcome.OFF_SITE: ("link", "leading off the site"),
    Outcome.TRAP: ("link", "into a likely trap, such as a calendar or a list's filters"),
    Outcome.ROBOTS: ("link", "that robots.txt forbids"),
    Outcome.NO_RECORD: ("page", "with no article, product or list"),
    Outcome.UNDATED: ("page", "with no publication date"),
}
COUNTED = tuple(_WORDING)


def in_words(counts: Mapping[str, int], depth: int | None) -> list[str]:
    """One sentence, with no full stop, for each limit that left something out."""
    return [
        f"{'Kept' if outcome.is_kept else 'Left out'} {count:,} {noun}{'' if count == 1 else 's'} "
        + rest.format(deeper=2 if depth is None else depth + 1)
        for outcome, (noun, rest) in _WORDING.items()
        if (count := counts.get(outcome))
    ]


def site_key(url: str) -> str:
    """Sibling hosts are one site. Another port is another server."""
    _, colon, port = origin_of(url).rpartition(":")
    return site_of(host_of(url)) + (colon + port if port.isdigit() else "")


def _cutoff(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if not text.isdigit():  # 2026 is meant as a year, and not as seconds.
        with suppress(ValueError):
            return datetime.now(UTC) - timedelta(seconds=parse_duration(text))
    raise ValueError(
        f"{text[:40]!r} is no publication date; write it as 2026-03-05, or as an age such as 30d"
    )


@dataclass(frozen=True, slots=True)
class Scope:
    depth: int | None = None  # None: the items of the lists that were given, and no other link.
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    published_after: str | None = None  # As it was typed, since an age moves with the clock.
    recheck: float | None = None  # Seconds between two readings of each of a source's items.
    item_type: str | None = None

    def check(self) -> None:
        """Raises ValueError."""
        if self.depth is not None and not 0 <= self.depth <= MAX_DEPTH:
            raise ValueError(f"the depth must be from 0 to {MAX_DEPTH}")
        patterns = (*self.include, *self.exclude)
        if len("".join(patterns).encode()) > MAX_PATTERNS_BYTES:
            raise ValueError(f"the patterns have over {MAX_PATTERNS_BYTES:,} bytes together")
        for pattern in patterns:
            if not pattern:
                raise ValueError("a pattern is empty, and would match every link")
            if pattern.lstrip("^").startswith(("http://", "https://", "https?://")):
                raise ValueError(f"{pattern!r} names a host; a pattern is searched for in the path and query")
            compile_pattern(pattern)
        if self.published_after is not None:
            _cutoff(self.published_after)
        if self.recheck is not None and self.recheck <= 0:
            raise ValueError("the interval of rechecks must be over 0")

    @property
    def stays_on_site(self) -> bool:
        return self.depth is not None or bool(self.include or self.exclude or self.published_after)

    def includes(self, url: str) -> bool:
        return not self.include or any(path_matches(pattern, url) for pattern in self.include)

    def excludes(self, url: str) -> bool:
        return any(path_matches(pattern, url) for pattern in self.exclude)

    def is_too_old(self, moment: datetime) -> bool:
        """A date with no zone is read in the page's own."""
        if self.published_after is None:
            return False
        cutoff = _cutoff(self.published_after)
        return moment < (cutoff if cutoff.tzinfo else cutoff.replace(tzinfo=moment.tzinfo))


def scope_of(
    depth: int | None,
    include: Sequence[str],
    exclude: Sequence[str],
    published_after: str | None,
    recheck: float | None = None,
) -> Scope | None:
    """From what a user gave. None if that is nothing. Raises ValueError."""
    scope = Scope(depth, tuple(include), tuple(exclude), published_after and published_after.strip(), recheck)
    scope.check()
    return None if scope == Scope() else scope


@dataclass(frozen=True, slots=True)
class Trail:
    """How a job was reached. It is stored with the job, so any worker, or a resumed `crawl`, goes on alike."""

    scope: Scope | None = None
    source_id: int | None = None
    site: str | None = None  # To stay on. None for the start, whose redirects say which site is meant.
    steps: int = 0  # Links from the start. A list's later pages, feeds and sitemaps add none.
    listed: bool = False  # A list gave it as an item.
    # Of a list's page before this one: the URL ids of its items, and a digest of all its links.
    previous_items: tuple[str, ...] = ()
    previous_digest: int | None = None
    detect: bool = False  # A source that was given no type, and may be no list.
    watched: bool = False  # It is read at an interval, for its own sake.
    misses: int = 0  # Readings in a row that did not find a watched page.
    record_id: str | None = None  # Of the record that a watched page gave.

    @property
    def leads_on(self) -> bool:
        """Whether a depth was given that reaches beyond this page."""
        return self.scope is not None and self.scope.depth is not None and self.steps < self.scope.depth

    def bars(self, url: str) -> Outcome | None:
        """Why no request may go there, by a link or by a redirect."""
        if self.scope is None or self.site is None:
            return None
        if site_key(url) != self.site:
            return Outcome.OFF_SITE
        return Outcome.EXCLUDE if self.scope.excludes(url) else None


NO_TRAIL = Trail()


@lru_cache(maxsize=256)  # A list's items share one.
def dump_trail(trail: Trail) -> str:
    """`scope` comes first: the schema tells such a job by that."""
    return orjson.dumps({name: value for name, value in asdict(trail).items() if value}).decode()


def _known(kind: type[Scope | Trail], stored: Mapping[str, object]) -> dict[str, object]:
    names = {field.name for field in fields(kind)}
    return {k: tuple(v) if isinstance(v, list) else v for k, v in stored.items() if k in names}


def load_scope(stored: Mapping[str, object]) -> Scope:
    return Scope(**_known(Scope, stored))  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def load_trail(text: str) -> Trail:
    stored = orjson.loads(text)
    if "scope" in stored:
        stored["scope"] = load_scope(stored["scope"])
    return Trail(**_known(Trail, stored))  # type: ignore[arg-type]
