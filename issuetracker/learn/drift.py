"""A rule's health over its latest pages, and the alarm that opens a repair.

Each page shows or lacks a few symptoms. A symptom raises the alarm when the latest pages show it far more
often than the rule's own past explains, so a site where one page in five is a video stays quiet.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Any, Self

from issuetracker.domain.readings import FieldReading, Observation
from issuetracker.domain.record_types import Field, RecordType, ValueType

MAX_WINDOW_PAGES = 16
MAX_HISTORY_PAGES = 200  # Older pages fade, so that the usual rates follow the site.
MAX_FAILING_LISTS = 16
MAX_COINCIDENCE = 2e-4  # How likely a run may be, at the usual rate, and still raise the alarm.
MIN_USUAL_RATE = 0.03
MIN_PAGES_FOR_USUAL = 3
PAGES_TO_CLEAR = 4
LIST_FAILURES_TO_ALARM = 3
COLLAPSE_FACTOR = 4
SWELL_FACTOR = 8
MAX_FIELDS_NAMED = 5

_FAILED = "failed:"


@dataclass(frozen=True, slots=True)
class _Kind:
    message: str
    min_pages: int
    min_share: float  # Of the run.
    needs_history: bool  # It is a change only if the rule is known to have done better.


# A symptom is "kind:field". The gravest kind comes first.
_KINDS = {
    "failed": _Kind("the rule failed", 3, 0.5, needs_history=False),
    "same": _Kind("{} is the same text", 4, 0.5, needs_history=False),
    "short": _Kind("{} is far shorter than usual", 4, 0.75, needs_history=False),
    "long": _Kind("{} is far longer than usual", 4, 0.75, needs_history=False),
    "disagrees": _Kind("{} disagrees with the page's metadata", 4, 0.75, needs_history=True),
    "missing": _Kind("{} is no longer found", 5, 0.9, needs_history=True),
}
# A schema does not say what must vary. One agency may issue every tender, or several in a row.
_STOPPED_VARYING = replace(_KINDS["same"], min_pages=8, min_share=0.9, needs_history=True)


@dataclass(frozen=True, slots=True)
class _Expectations:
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

    def kind_of(self, symptom: str) -> _Kind:
        kind, _, name = symptom.partition(":")
        return _STOPPED_VARYING if kind == "same" and name in self.may_vary else _KINDS[kind]

    def watched(self, page: Observation) -> Observation:
        """With a digest only where a repeated value is a symptom."""
        varying = self.must_vary | self.may_vary
        fields = {
            name: reading if name in varying else FieldReading(reading.length, reading.agrees)
            for name, reading in page.fields.items()
        }
        return replace(page, fields=fields)


def _has_size(field: Field) -> bool:
    """Whether it is the bulk of a record: a body, a list's links, a table's rows."""
    return field.required and (field.value_type is ValueType.BODY or field.per_item or field.repeated)


def _may_name_a_record(field: Field) -> bool:
    is_free_text = field.value_type in (ValueType.TEXT, ValueType.URL) and not field.choices
    return field.required and is_free_text and not field.repeated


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
    usual_lengths: Mapping[str, tuple[float, int]] = field(default_factory=dict)  # (Mean logarithm, pages).
    failing_lists: Mapping[str, int] = field(default_factory=dict)  # Failed visits in a row, by page id.
    raised: tuple[str, ...] = ()  # The symptoms behind the alarm, gravest first.

    @property
    def alarm(self) -> str | None:
        """What has gone wrong, or None while the rule is well."""
        rows = _symptoms(self)
        messages = []
        for symptom in self.raised:
            kind, _, name = symptom.partition(":")
            count = sum(row.get(symptom, False) for row in rows)
            message = f"{_KINDS[kind].message.format(name)} on {count} of the last {len(rows)} pages"
            messages.append(message + _lacking(self.window) if symptom == _FAILED else message)
        if not messages and (visits := max(self.failing_lists.values(), default=0)) >= LIST_FAILURES_TO_ALARM:
            failing = [page for page in self.window if self.failing_lists.get(page.page_id) == visits]
            messages.append(f"the rule failed on the last {visits} visits to a list page{_lacking(failing)}")
        return "; ".join(messages) or None

    @property
    def suspect_page_ids(self) -> tuple[str, ...]:
        """The pages behind the alarm, newest first: the samples for a repair."""
        suspects = [
            observation.page_id
            for observation, row in zip(self.window, _symptoms(self), strict=True)
            if any(row.get(symptom) for symptom in self.raised)
        ]
        lists = [page for page, visits in self.failing_lists.items() if visits >= LIST_FAILURES_TO_ALARM]
        return tuple(dict.fromkeys([*reversed(suspects), *lists]))

    @property
    def ailing_fields(self) -> frozenset[str]:
        """Those behind the alarm. A nested field counts as the one around it."""
        paths = (symptom.partition(":")[2] for symptom in self.raised)
        return frozenset(path.partition(".")[0] for path in paths if path)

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


def advance(health: Health, observations: Sequence[Observation], record_type: RecordType) -> Health:
    """The health after these pages, oldest first."""
    expected = _Expectations.of(record_type)
    # The type may have changed since the health was stored.
    health = replace(
        health,
        window=tuple(map(expected.watched, health.window)),
        usual_lengths={name: usual for name, usual in health.usual_lengths.items() if name in expected.sized},
    )
    for start in range(0, len(observations), PAGES_TO_CLEAR):
        # Judging every few pages costs a busy host little, and no run slips through the window unjudged.
        health = _judge(_admit(health, observations[start : start + PAGES_TO_CLEAR], expected), expected)
    return health


def _admit(health: Health, observations: Sequence[Observation], expected: _Expectations) -> Health:
    window, pages_seen = list(health.window), health.pages_seen
    usual_lengths, failing_lists = dict(health.usual_lengths), dict(health.failing_lists)
    for observation in map(expected.watched, observations):
        page_id = observation.page_id
        earlier = next((index for index, page in enumerate(window) if page.page_id == page_id), None)
        if expected.has_items:
            # A list page is new at every visit.
            visits = failing_lists.pop(page_id, 0)
            if not observation.ok:
                failing_lists[page_id] = visits + 1
        elif earlier is not None:
            window[earlier] = observation
            continue
        window.append(observation)
        pages_seen += 1
        if observation.ok and not health.raised:
            _learn_lengths(usual_lengths, observation, expected.sized)
    health = replace(
        health,
        pages_seen=pages_seen,
        window=tuple(window),
        usual_lengths=usual_lengths,
        failing_lists=dict(list(failing_lists.items())[-MAX_FAILING_LISTS:]),
    )
    return _retire_oldest(health)


def _size_symptom(usual: tuple[float, int] | None, length: int) -> str | None:
    """The kind of symptom; empty for an ordinary length, and None while the usual one is unknown."""
    if usual is None or usual[1] < MIN_PAGES_FOR_USUAL:
        return None
    ratio = length / math.exp(usual[0])
    return "short" if ratio < 1 / COLLAPSE_FACTOR else "long" if ratio > SWELL_FACTOR else ""


def _learn_lengths(
    usual_lengths: dict[str, tuple[float, int]], observation: Observation, sized: Collection[str]
) -> None:
    for name in sized:
        reading = observation.fields.get(name)
        if reading and reading.length and not _size_symptom(usual_lengths.get(name), reading.length):
            mean, pages = usual_lengths.get(name, (0.0, 0))
            pages = min(pages + 1, MAX_HISTORY_PAGES)
            usual_lengths[name] = (round(mean + (math.log(reading.length) - mean) / pages, 4), pages)


def _retire_oldest(health: Health) -> Health:
    excess = len(health.window) - MAX_WINDOW_PAGES
    if excess <= 0:
        return health
    history = dict(health.history)
    for row in _symptoms(health)[:excess]:
        for symptom, shown in row.items():
            if symptom not in health.raised:  # A fault must not become the usual.
                count, pages = history.get(symptom, (0.0, 0.0))
                fade = min(1.0, (MAX_HISTORY_PAGES - 1) / max(pages, 1))
                history[symptom] = (round(count * fade + shown, 3), round(pages * fade + 1, 3))
    return replace(health, window=health.window[excess:], history=history)


def _symptoms(health: Health) -> list[dict[str, bool]]:
    """For each page of the window, the symptoms that it could show and whether it does."""
    digests = Counter(
        (name, reading.digest)
        for page in health.window
        for name, reading in page.fields.items()
        if page.ok and reading.digest
    )
    return [dict(_page_symptoms(page, health, digests)) for page in health.window]


def _page_symptoms(
    page: Observation, health: Health, digests: Counter[tuple[str, int]]
) -> Iterator[tuple[str, bool]]:
    yield _FAILED, not page.ok
    if not page.ok:
        return
    for name, reading in page.fields.items():
        yield f"missing:{name}", not reading.length
        if not reading.length:
            continue
        if reading.agrees is not None:
            yield f"disagrees:{name}", not reading.agrees
        if reading.digest:
            yield f"same:{name}", digests[name, reading.digest] >= _KINDS["same"].min_pages
        if (size := _size_symptom(health.usual_lengths.get(name), reading.length)) is not None:
            yield f"short:{name}", size == "short"
            yield f"long:{name}", size == "long"


def _judge(health: Health, expected: _Expectations) -> Health:
    rows = _symptoms(health)
    shown = {symptom for row in rows for symptom, present in row.items() if present}
    raised, cleared = [], []
    for symptom in shown.union(health.raised):
        series = [row[symptom] for row in rows if symptom in row]
        if symptom not in health.raised:
            if _is_unusual(expected.kind_of(symptom), series, health.history.get(symptom, (0, 0))):
                raised.append(symptom)
        elif any(series[-PAGES_TO_CLEAR:]):
            raised.append(symptom)
        else:
            cleared.append(symptom)
    # The pages behind a cleared alarm leave, or they would raise it again.
    window = tuple(
        page
        for page, row in zip(health.window, rows, strict=True)
        if not any(row.get(symptom) for symptom in cleared)
    )
    raised.sort(key=lambda symptom: (list(_KINDS).index(symptom.partition(":")[0]), symptom))
    return replace(health, window=window, raised=tuple(raised))


def _is_unusual(kind: _Kind, series: Sequence[bool], history: tuple[float, float]) -> bool:
    """Whether some run of the latest pages shows the symptom too often for chance."""
    if not any(series[-PAGES_TO_CLEAR:]):
        return False
    for start, present in enumerate(series):
        count, pages = sum(series[start:]), len(series) - start
        if count < kind.min_pages:
            break
        if not present or count < kind.min_share * pages:
            continue
        past_count, past_pages = history[0] + sum(series[:start]), history[1] + start
        if kind.needs_history and past_pages - past_count < MIN_PAGES_FOR_USUAL:
            continue
        # A rule passed validation, which counts as a few good pages.
        rate = max(MIN_USUAL_RATE, (past_count + 0.25) / (past_pages + 5))
        chance = sum(
            math.comb(pages, k) * rate**k * (1 - rate) ** (pages - k) for k in range(count, pages + 1)
        )
        if chance < MAX_COINCIDENCE:
            return True
    return False
