"""What a page may show of a rule that has drifted, and what a type leads us to expect of its fields."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from issuetracker.domain.cheap_values import evolve
from issuetracker.domain.readings import FieldReading, Observation
from issuetracker.domain.record_types import Field, RecordType, ValueType

MIN_PAGES_FOR_USUAL = 3
COLLAPSE_FACTOR = 4
SWELL_FACTOR = 8

FAILED = "failed:"

UsualLengths = Mapping[str, tuple[float, int]]  # By field: (mean logarithm, pages).


@dataclass(frozen=True, slots=True)
class Kind:
    message: str
    min_pages: int
    min_share: float  # Of the run.
    needs_history: bool  # It is a change only if the rule is known to have done better.


# A symptom is "kind:field". The gravest kind comes first.
KINDS = {
    "failed": Kind("the rule failed", 3, 0.5, needs_history=False),
    "same": Kind("{} is the same text", 4, 0.5, needs_history=False),
    "short": Kind("{} is far shorter than usual", 4, 0.75, needs_history=False),
    "long": Kind("{} is far longer than usual", 4, 0.75, needs_history=False),
    "disagrees": Kind("{} disagrees with the page's metadata", 4, 0.75, needs_history=True),
    "missing": Kind("{} is no longer found", 5, 0.9, needs_history=True),
}
# A schema does not say what must vary. One agency may issue every tender, or several in a row.
_STOPPED_VARYING = replace(KINDS["same"], min_pages=8, min_share=0.9, needs_history=True)


@dataclass(frozen=True, slots=True)
class Expectations:
    """What a type leads us to expect of its fields, by path. Any field may go missing."""

    has_items: bool
    sized: frozenset[str]
    must_vary: frozenset[str]
    may_vary: frozenset[str]

    @classmethod
    def of(cls, record_type: RecordType) -> Self:
        own = {each.name: each for each in record_type.fields}
        added = {record_type.path_of(each): each for each in record_type.user_fields}
        return cls(
            record_type.has_items,
            sized=frozenset(path for path, each in (own | added).items() if _has_size(each)),
            must_vary=frozenset(path for path, each in own.items() if each.is_distinctive),
            may_vary=frozenset(path for path, each in added.items() if _may_name_a_record(each)),
        )

    def kind_of(self, symptom: str) -> Kind:
        kind, _, name = symptom.partition(":")
        return _STOPPED_VARYING if kind == "same" and name in self.may_vary else KINDS[kind]

    def watched(self, page: Observation) -> Observation:
        """With a digest only where a repeated value is a symptom."""
        varying = self.must_vary | self.may_vary
        fields = {
            name: reading if name in varying else FieldReading(reading.length, reading.agrees)
            for name, reading in page.fields.items()
        }
        return evolve(page, fields=fields)


def _has_size(field: Field) -> bool:
    """Whether it is the bulk of a record: a body, a list's links, a table's rows."""
    return field.required and (field.value_type is ValueType.BODY or field.per_item or field.repeated)


def _may_name_a_record(field: Field) -> bool:
    is_free_text = field.value_type in (ValueType.TEXT, ValueType.URL) and not field.choices
    return field.required and is_free_text and not field.repeated


def size_symptom(usual: tuple[float, int] | None, length: int) -> str | None:
    """The kind of symptom; empty for an ordinary length, and None while the usual one is unknown."""
    if usual is None or usual[1] < MIN_PAGES_FOR_USUAL:
        return None
    ratio = length / math.exp(usual[0])
    return "short" if ratio < 1 / COLLAPSE_FACTOR else "long" if ratio > SWELL_FACTOR else ""


def symptoms_of(
    window: Sequence[Observation], usual_lengths: UsualLengths, oldest: int | None = None
) -> list[dict[str, bool]]:
    """For each page of the window, or only so many of its oldest, the symptoms that it could show and whether it does."""
    digests = Counter(
        (name, reading.digest)
        for page in window
        for name, reading in page.fields.items()
        if page.ok and reading.digest
    )
    return [dict(_page_symptoms(page, usual_lengths, digests)) for page in window[:oldest]]


def _page_symptoms(
    page: Observation, usual_lengths: UsualLengths, digests: Counter[tuple[str, int]]
) -> Iterator[tuple[str, bool]]:
    yield FAILED, not page.ok
    if not page.ok:
        return
    for name, reading in page.fields.items():
        yield f"missing:{name}", not reading.length
        if not reading.length:
            continue
        if reading.agrees is not None:
            yield f"disagrees:{name}", not reading.agrees
        if reading.digest:
            yield f"same:{name}", digests[name, reading.digest] >= KINDS["same"].min_pages
        if (size := size_symptom(usual_lengths.get(name), reading.length)) is not None:
            yield f"short:{name}", size == "short"
            yield f"long:{name}", size == "long"
