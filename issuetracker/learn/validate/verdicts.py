"""What validation makes of one rule on one page."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from issuetracker.learn.labels.label import Source

MAX_QUOTE_CHARS = 80
MAX_ODD_SHARE = 0.25  # Of the samples or rows, those that a rule may get wrong and still go to review.


@dataclass(frozen=True, slots=True)
class Opinion:
    """One source's own reading of a field, beside the rule's."""

    source: Source
    reading: str
    agrees: bool | None  # None where it settles nothing.


@dataclass(frozen=True, slots=True)
class Verdict:
    score: float  # From 0 to 1.
    fault: str | None = (
        None  # What is wrong on its face. Completes a sentence that starts with the field's name.
    )
    doubt: str | None = None
    # The value is not what the page itself suggests. That is a fault only if no source pointed at it.
    objection: str | None = None
    agreeing: frozenset[Source] = frozenset()
    rivals: Mapping[Source, str] = field(default_factory=dict)  # The readings that differ.

    def with_opinions(self, opinions: Iterable[Opinion]) -> Self:
        given = list(opinions)
        return replace(
            self,
            agreeing=frozenset(each.source for each in given if each.agrees),
            rivals={each.source: each.reading for each in given if each.agrees is False},
        )


@dataclass(frozen=True, slots=True)
class PageResult:
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Only of fields that found something.
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)
    error: str | None = None


def quote(text: str) -> str:
    line = " ".join(text.split())
    return repr(line if len(line) <= MAX_QUOTE_CHARS else line[:MAX_QUOTE_CHARS] + "…")
