"""What a rule read from its sample pages and how well, and whether that is enough to skip review."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.record_types import PAGE, RecordType
from issuetracker.domain.text import storable

MAX_VALUE_CHARS = 600

AUTO_ENABLE_MIN_SCORE = 0.9
AUTO_ENABLE_MIN_SOURCES = 2


def excerpt(value: str) -> str:
    """A long value's start and end, since boilerplate and a missing tail show at the ends."""
    if len(value) > MAX_VALUE_CHARS:
        tail = MAX_VALUE_CHARS // 3
        value = f"{value[: MAX_VALUE_CHARS - tail - 3]} … {value[-tail:]}"
    return storable(value)


@dataclass(frozen=True, slots=True)
class SampleResult:
    """What the rule's own selectors gave on one page."""

    url: str
    unseen: bool = False  # The proposer never saw this page.
    values: Mapping[str, str] = field(default_factory=dict)  # Excerpts; the items of a list, one a line.
    lengths: Mapping[str, int] = field(default_factory=dict)  # Characters, or items, before shortening.
    error: str | None = None
    # The active rule on the same page: its values where they differ, or why it failed.
    active_values: Mapping[str, str] = field(default_factory=dict)
    active_error: str | None = None


@dataclass(frozen=True, slots=True)
class SelectorChange:
    """One field whose selector differs from the active rule's. None stands for an absent field."""

    field: str
    before: Any
    after: Any


@dataclass(frozen=True, slots=True)
class Dispute:
    """Two sources read one field of one page otherwise."""

    field: str
    url: str
    readings: Mapping[str, str]  # Excerpts, by source. The rule gives the first.


@dataclass(frozen=True, slots=True)
class Origin:
    """The rule of another host that a proposal was borrowed from."""

    rule_id: int
    host: str  # Empty once it has been purged.


@dataclass(frozen=True, slots=True)
class Evidence:
    target_type: str
    samples: tuple[SampleResult, ...] = ()
    scores: Mapping[str, float] = field(default_factory=dict)  # From 0 to 1, for each field of the rule.
    faults: tuple[str, ...] = ()  # Why the rule fails validation. A proposal has none.
    field_faults: Mapping[str, str] = field(default_factory=dict)  # Optional fields that read wrongly.
    doubts: tuple[str, ...] = ()  # Not enough to refuse the rule, but a person should look.
    notes: tuple[str, ...] = ()
    active_version: int | None = None  # Of the rule that `changes` compares with.
    changes: tuple[SelectorChange, ...] = ()
    # For each learned field, the independent sources whose reading the rule gives. The one that pointed is first.
    sources: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    disputes: tuple[Dispute, ...] = ()
    borrowed_from: Origin | None = None

    @property
    def passed(self) -> bool:
        return not self.faults

    @property
    def sample_urls(self) -> tuple[str, ...]:
        return tuple(sample.url for sample in self.samples)

    @property
    def unseen_urls(self) -> tuple[str, ...]:
        return tuple(sample.url for sample in self.samples if sample.unseen)

    def auto_enable_objections(self) -> list[str]:
        """Why a person must review this rule. Empty if it passes the strict policy."""
        objections = [*self.faults, *self.field_faults.values(), *self.doubts]
        record_type = BUILT_IN_TYPES.get(self.target_type) or RecordType(self.target_type)
        needed = 2 if record_type.has_items else 3  # Each item is a test of its own.
        if len(self.samples) < needed:
            objections.append(f"it needs {needed} sample pages and has {len(self.samples)}")
        if not self.unseen_urls:
            objections.append("it was not tested on a page that the proposer had not seen")
        objections += [f"it fails on {sample.url}" for sample in self.samples if sample.error]
        objections += [
            f"{name} scores {self.scores[name]:.2f}, under {AUTO_ENABLE_MIN_SCORE}"
            for name in record_type.required_names
            if name in self.scores and self.scores[name] < AUTO_ENABLE_MIN_SCORE
        ]
        needed_fields = record_type.required_names if self.target_type in BUILT_IN_TYPES else self.sources
        objections += [
            f"{name} needs two independent sources that agree, and has {' and '.join(sources) or 'none'}"
            for name, sources in self.sources.items()
            if name in needed_fields and len(set(sources)) < AUTO_ENABLE_MIN_SOURCES
        ]
        return objections

    def to_json(self) -> dict[str, Any]:
        return {
            "target_type": self.target_type,
            "samples": [asdict(sample) for sample in self.samples],
            "scores": dict(self.scores),
            "faults": list(self.faults),
            "field_faults": dict(self.field_faults),
            "doubts": list(self.doubts),
            "notes": list(self.notes),
            "active_version": self.active_version,
            "changes": [asdict(change) for change in self.changes],
            "sources": {name: list(sources) for name, sources in self.sources.items()},
            "disputes": [asdict(dispute) for dispute in self.disputes],
            **({"borrowed_from": asdict(self.borrowed_from)} if self.borrowed_from else {}),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            target_type=stored.get("target_type", PAGE),
            samples=tuple(SampleResult(**sample) for sample in stored.get("samples", ())),
            scores=dict(stored.get("scores", {})),
            faults=tuple(stored.get("faults", ())),
            field_faults=dict(stored.get("field_faults", {})),
            doubts=tuple(stored.get("doubts", ())),
            notes=tuple(stored.get("notes", ())),
            active_version=stored.get("active_version"),
            changes=tuple(SelectorChange(**change) for change in stored.get("changes", ())),
            sources={name: tuple(sources) for name, sources in stored.get("sources", {}).items()},
            disputes=tuple(Dispute(**dispute) for dispute in stored.get("disputes", ())),
            borrowed_from=Origin(**origin) if (origin := stored.get("borrowed_from")) else None,
        )
