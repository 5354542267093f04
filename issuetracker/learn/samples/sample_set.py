"""What the learner is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from issuetracker.domain.pages import RawPage
from issuetracker.domain.record_types import RecordType
from issuetracker.domain.rules import Rule, Selectors
from issuetracker.learn.labels.label import Source
from issuetracker.learn.validate.evidence import Evidence

if TYPE_CHECKING:
    from lxml.html import HtmlElement

MAX_SAMPLES = 8


@dataclass(frozen=True, slots=True)
class Pointers:
    """The elements of the first sample that a source says hold each field. The heuristic finds the others."""

    source: Source
    places: Mapping[str, Sequence["HtmlElement"]]
    excluded: Sequence["HtmlElement"] = ()  # Inside an article's body, and not its text.
    excluded_lines: Sequence[str] = ()  # The same, where it is bare text.

    def at(self, name: str) -> Sequence["HtmlElement"]:
        return self.places.get(name, ())


@dataclass(frozen=True, slots=True)
class SampleSet:
    """Sample pages of one host and type."""

    host: str
    record_type: RecordType
    pages: tuple[RawPage, ...]
    active: Rule | None = None  # The rule to repair.
    # Records stored before a redesign, by `url_id`. They label the new markup of the same pages.
    earlier: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    counter_urls: tuple[str, ...] = ()  # The host's URLs of other types, which a pattern should not match.
    time_zone: str | None = None
    # The `fields` that a person gave for some of the pages, by `url_id`. Those pages come first.
    examples: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # The `fields` of a few records of this type from other sites.
    peers: tuple[Mapping[str, Any], ...] = ()
    max_prompt_bytes: int | None = None

    @property
    def target_type(self) -> str:
        return self.record_type.name


@dataclass(frozen=True, slots=True)
class Proposal:
    """A rule that passed validation."""

    selectors: Selectors
    path_pattern: str
    evidence: Evidence


@dataclass(frozen=True, slots=True)
class Refusal:
    """Why there is no rule, in words for both an operator and a model."""

    reasons: tuple[str, ...]
