"""What validation makes of one rule on one page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

MAX_QUOTE_CHARS = 80
MAX_ODD_SHARE = 0.25  # Of the samples or rows, those that a rule may get wrong and still go to review.


@dataclass(frozen=True, slots=True)
class Verdict:
    score: float  # From 0 to 1.
    fault: str | None = None  # Completes a sentence that starts with the field's name.
    doubt: str | None = None


@dataclass(frozen=True, slots=True)
class PageResult:
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Only of fields that found something.
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)
    error: str | None = None


def quote(text: str) -> str:
    line = " ".join(text.split())
    return repr(line if len(line) <= MAX_QUOTE_CHARS else line[:MAX_QUOTE_CHARS] + "…")
