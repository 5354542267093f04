"""A rule's health over its latest pages: how it is stored, and what it tells an operator."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any, Self

from issuetracker.domain.readings import FieldReading, Observation
from issuetracker.learn.drift.symptoms import FAILED, KINDS, UsualLengths, symptoms_of

LIST_FAILURES_TO_ALARM = 3
MAX_FIELDS_NAMED = 5


@dataclass(frozen=True, slots=True)
class FieldHealth:
    """One field over the window."""

    fill_rate: float
    length: int  # The median, where it was filled.
    agreement: float | None  # With the metadata; None where that was silent.
    usual_fill_rate: float | None  # Before the window.


@dataclass(frozen=True, slots=True)
class Health:
    pages_seen: int = 0
    window: tuple[Observation, ...] = ()  # Oldest first.
    # For each symptom, the pages before the window: (how many showed it, how many could have).
    history: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    usual_lengths: UsualLengths = field(default_factory=dict)
    failing_lists: Mapping[str, int] = field(default_factory=dict)  # Failed visits in a row, by page id.
    raised: tuple[str, ...] = ()  # The symptoms behind the alarm, gravest first.

    @property
    def alarm(self) -> str | None:
        """What has gone wrong, or None while the rule is well."""
        rows = self.symptoms() if self.raised else []
        messages = []
        for symptom in self.raised:
            kind, _, name = symptom.partition(":")
            count = sum(row.get(symptom, False) for row in rows)
            message = f"{KINDS[kind].message.format(name)} on {count} of the last {len(rows)} pages"
            messages.append(message + _lacking(self.window) if symptom == FAILED else message)
        if not messages and (visits := max(self.failing_lists.values(), default=0)) >= LIST_FAILURES_TO_ALARM:
            failing = [page for page in self.window if self.failing_lists.get(page.page_id) == visits]
            messages.append(f"the rule failed on the last {visits} visits to a list page{_lacking(failing)}")
        return "; ".join(messages) or None

    @property
    def suspect_page_ids(self) -> tuple[str, ...]:
        """The pages behind the alarm, newest first: the samples for a repair."""
        suspects = [
            observation.page_id
            for observation, row in zip(self.window, self.symptoms(), strict=True)
            if any(row.get(symptom) for symptom in self.raised)
        ]
        lists = [page for page, visits in self.failing_lists.items() if visits >= LIST_FAILURES_TO_ALARM]
        return tuple(dict.fromkeys([*reversed(suspects), *lists]))

    @property
    def ailing_fields(self) -> frozenset[str]:
        """Those behind the alarm. A nested field counts as the one around it."""
        paths = (symptom.partition(":")[2] for symptom in self.raised)
        return frozenset(path.partition(".")[0] for path in paths if path)

    def symptoms(self, oldest: int | None = None) -> list[dict[str, bool]]:
        return symptoms_of(self.window, self.usual_lengths, oldest)

    def by_field(self) -> dict[str, FieldHealth]:
        names = dict.fromkeys(name for observation in self.window for name in observation.fields)
        return {name: self._field_health(name) for name in names}

    def _field_health(self, name: str) -> FieldHealth:
        readings = [page.fields[name] for page in self.window if name in page.fields]
        lengths = [reading.length for reading in readings if reading.length]
        verdicts = [reading.agrees for reading in readings if reading.agrees is not None]
        missing, pages = self.history.get(f"missing:{name}", (0, 0))
        return FieldHealth(
            fill_rate=len(lengths) / len(self.window),
            length=round(median(lengths)) if lengths else 0,
            agreement=sum(verdicts) / len(verdicts) if verdicts else None,
            usual_fill_rate=1 - missing / pages if pages else None,
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "pages_seen": self.pages_seen,
            "window": [
                [page.page_id, page.ok, {name: _pack(read) for name, read in page.fields.items()}]
                for page in self.window
            ],
            # Apart from the window, whose shape the workers of earlier releases rely on.
            "lacking": {str(at): list(page.lacking) for at, page in enumerate(self.window) if page.lacking},
            "history": {symptom: list(counts) for symptom, counts in self.history.items()},
            "usual_lengths": {name: list(usual) for name, usual in self.usual_lengths.items()},
            "failing_lists": dict(self.failing_lists),
            "raised": list(self.raised),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> Self:
        stored = stored or {}
        lacking = stored.get("lacking", {})
        return cls(
            pages_seen=stored.get("pages_seen", 0),
            window=tuple(
                Observation(
                    page_id,
                    ok,
                    {name: FieldReading(*packed) for name, packed in fields.items()},
                    tuple(lacking.get(str(at), ())),
                )
                for at, (page_id, ok, fields) in enumerate(stored.get("window", ()))
            ),
            history={symptom: tuple(counts) for symptom, counts in stored.get("history", {}).items()},
            usual_lengths={name: tuple(usual) for name, usual in stored.get("usual_lengths", {}).items()},
            failing_lists=dict(stored.get("failing_lists", {})),
            raised=tuple(stored.get("raised", ())),
        )


def _lacking(pages: Sequence[Observation]) -> str:
    counts = Counter(path for page in pages for path in page.lacking)
    paths = [path for path, _ in counts.most_common(MAX_FIELDS_NAMED)]
    return f", for lack of {', '.join(paths)}" if paths else ""


def _pack(reading: FieldReading) -> list[Any]:
    if reading.digest:
        return [reading.length, reading.agrees, reading.digest]
    return [reading.length] if reading.agrees is None else [reading.length, reading.agrees]
