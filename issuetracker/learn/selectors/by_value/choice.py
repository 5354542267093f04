"""Which candidate is the rule: one that gives the labels, reads the other samples alike, and is cheap."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import islice
from math import inf
from statistics import fmean
from typing import Any

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import Field
from issuetracker.extract.rules.apply import Found
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.specs import FieldRule
from issuetracker.extract.rules.texts import each_match
from issuetracker.learn.selectors.by_value.candidates import Place, places, with_cuts
from issuetracker.learn.selectors.by_value.cases import Candidate, Case, Spec, rule_of
from issuetracker.learn.selectors.by_value.likeness import likeness
from issuetracker.learn.selectors.by_value.occurrences import is_around, path_of
from issuetracker.learn.selectors.by_value.trimmings import trimmed
from issuetracker.learn.selectors.by_value.wanted import grade_values, values_of, wanted_by
from issuetracker.learn.validate.selectors import static_fault

MIN_GRADE = 0.5
MAX_SOURCE_CASES = 3
MAX_FINALISTS = 120
MAX_GRADE_BEHIND = 0.15  # Of a finalist.
MAX_TRIMMED = 12
MAX_RIVALS = 3
LABEL_WEIGHT = 100
UNLABELLED_WEIGHT = 20
MAX_GAIN = 15  # What the unlabelled samples can make up for.
PEER_WEIGHT = 4
SECONDED_WEIGHT = 2
AMBIGUITY_COST = 2.5
KNOWN_COST = -10.0  # A rule that still works is not rewritten.
MISS = 0.3  # What no value is worth, beside a likeness: less than a fit one, and more than a stray one.

_JOINERS = {"css": ", ", "xpath": " | ", "json": " || "}


@dataclass(slots=True)
class _Entry:
    candidate: Candidate
    rule: FieldRule
    place: Place
    grades: list[float]

    @property
    def grade(self) -> float:
        return fmean(self.grades)

    @property
    def merit(self) -> float:
        """Before the unlabelled samples are read."""
        return LABEL_WEIGHT * self.grade - self.candidate.cost


class Contest:
    """For one field that is no object."""

    def __init__(self, field: Field, cases: Sequence[Case], peers: Sequence[Any] = ()) -> None:
        self._field, self._peers = field, peers
        self._labelled = [case for case in cases if case.label is not None]
        self._unlabelled = [case for case in cases if case.label is None]
        self._wanted = {case: wanted_by(field, case.label, case.sample) for case in self._labelled}
        self._known_values = [each.value for wanted in self._wanted.values() for each in wanted[:8]]

    def winner(self, known: Spec | None = None) -> Candidate | None:
        entries = self._entries(known)
        if not entries:
            return None
        entries += self._joined(entries)
        best = max(entry.grade for entry in entries)
        finalists = sorted(
            (entry for entry in entries if entry.grade >= best - MAX_GRADE_BEHIND),
            key=lambda entry: -entry.merit,
        )[:MAX_FINALISTS]
        readings = [[case.read(entry.rule) for case in self._unlabelled] for entry in finalists]
        for entry in list(self._trimmed(finalists, readings)):
            finalists.append(entry)
            readings.append([case.read(entry.rule) for case in self._unlabelled])
        seconded = self._seconded(finalists, readings)
        scores = [
            self._score(entry, found) + SECONDED_WEIGHT * share
            for entry, found, share in zip(finalists, readings, seconded, strict=True)
        ]
        return finalists[scores.index(max(scores))].candidate

    def _entries(self, known: Spec | None) -> list[_Entry]:
        """The cheapest are tried first. Once one gives every label, the far dearer ones cannot win."""
        field, sources = self._field, self._sources()
        found = [(case, place) for case in sources for place in places(field, case, self._wanted[case])]
        found += [(case, Place([Candidate(KNOWN_COST, known)])) for case in sources if known]
        reach = MAX_GAIN if self._unlabelled else AMBIGUITY_COST + SECONDED_WEIGHT
        entries: dict[str, _Entry] = {}
        tried: set[tuple[str, Case]] = set()
        bound = inf

        def enter(offers: Iterable[tuple[Candidate, Case, Place]]) -> None:
            nonlocal bound
            for candidate, case, place in sorted(offers, key=lambda offer: offer[0].cost):
                key = json.dumps(candidate.spec, sort_keys=True)
                if candidate.cost > bound or key in entries or (key, case) in tried:
                    continue
                tried.add((key, case))
                if entry := self._entry(candidate, case, place):
                    entries[key] = entry
                    bound = min(bound, candidate.cost + reach) if entry.grade == 1 else bound

        enter((each, case, place) for case, place in found for each in place.locators)
        for case, place in found:
            cheap = [each for each in place.locators if place.spelling and each.cost + 1 <= bound]
            enter(
                (each, case, place)
                for each in with_cuts(field, case, cheap, place.spelling, self._wanted[case])
            )
        return list(entries.values())

    def _sources(self) -> list[Case]:
        return [case for case in self._labelled if self._wanted[case]][:MAX_SOURCE_CASES]

    def _entry(self, candidate: Candidate, source: Case, place: Place) -> _Entry | None:
        try:
            rule = rule_of(self._field, candidate.spec)
        except CrawlError:
            return None
        if (own := self._grade(rule, source)) < MIN_GRADE:
            return None
        if static_fault(rule, may_be_broad=rule.every or source.scope is not None):
            return None
        grades = [own if case is source else self._grade(rule, case) for case in self._labelled]
        return _Entry(candidate, rule, place, grades)

    def _grade(self, rule: FieldRule, case: Case) -> float:
        assert case.label is not None
        found, wanted = case.read(rule), self._wanted[case]
        place = wanted[0].place if wanted else None
        if place is not None and found.matches and not is_around(case.element_of(found.matches[0]), place):
            return 0
        return grade_values(wanted, values_of(found), is_partial=case.label.is_partial)

    def _joined(self, entries: Sequence[_Entry]) -> Iterator[_Entry]:
        """Where the labelled pages differ, a selector for each kind, as alternatives."""
        ranked = sorted(entries, key=lambda entry: -entry.merit)
        for first in ranked[:6] if ranked[0].grade < 1 else ():
            missed = first.grades.index(min(first.grades))
            mending = (entry for entry in ranked if entry.grades[missed] > first.grades[missed])
            for second in islice(mending, 12):
                one, other = first.candidate, second.candidate
                differing = [
                    key for key in {*one.spec, *other.spec} if one.spec.get(key) != other.spec.get(key)
                ]
                if (
                    len(differing) == 1
                    and (key := differing[0]) in _JOINERS.keys() & one.spec & other.spec.keys()
                ):
                    both = one.plus(other.cost + 3, **{key: one.spec[key] + _JOINERS[key] + other.spec[key]})
                    if entry := self._entry(both, self._labelled[missed], first.place):
                        yield entry

    def _trimmed(self, finalists: Sequence[_Entry], readings: Sequence[Sequence[Found]]) -> Iterator[_Entry]:
        for entry, found in zip(finalists[:MAX_TRIMMED], readings, strict=False):
            source = self._labelled[entry.grades.index(max(entry.grades))]
            others = list(zip(self._unlabelled, found, strict=True))
            for candidate in trimmed(self._field, entry.candidate, others, self._known_values):
                if cut := self._entry(candidate, source, entry.place):
                    yield cut

    def _seconded(self, finalists: Sequence[_Entry], readings: Sequence[Sequence[Found]]) -> list[float]:
        """For each, the share of the places that gave its values too."""
        values = [tuple(repr(values_of(each)) for each in found) for found in readings]
        votes = Counter(value for _, value in {(e.place, v) for e, v in zip(finalists, values, strict=True)})
        places = len({entry.place for entry in finalists})
        return [votes[value] / places for value in values]

    def _score(self, entry: _Entry, readings: Sequence[Found]) -> float:
        score = entry.merit
        source = max(self._sources(), key=lambda case: entry.grades[self._labelled.index(case)])
        rivals = [] if self._field.repeated else _rivals(entry.rule, source)
        score -= AMBIGUITY_COST * bool(rivals)
        elsewhere = {path_of(source.element_of(match)) for match in rivals}
        model = source.read(entry.rule)
        if readings:
            fits = (
                self._fit(c, found, source, model, elsewhere)
                for c, found in zip(self._unlabelled, readings, strict=True)
            )
            score += UNLABELLED_WEIGHT * fmean(fits)
        if self._peers and (read := [value for found in readings for value in values_of(found)[:3]]):
            score += PEER_WEIGHT * (fmean(likeness(value, self._peers) for value in read) - 0.5)
        return score

    def _fit(self, case: Case, found: Found, source: Case, model: Found, elsewhere: Set[object]) -> float:
        """How likely it is that this reading of an unlabelled case is right.

        `model` is the reading of the labelled `source`, and `elsewhere` the paths of its rivals there.
        """
        if not (values := values_of(found)):
            return MISS
        if values == values_of(model):  # It may be the template's own text.
            fit = 0.65 if case.is_page else 0.9
        else:
            # A field's values may look unlike each other, so the right place counts for much by itself.
            fit = 0.35 + 0.65 * fmean(
                likeness(value, [*self._known_values, *self._peers]) for value in values[:12]
            )
        if found.matches[0].data is not None or not model.matches:
            return fit
        here, there = case.element_of(found.matches[0]), source.element_of(model.matches[0])
        if path_of(here) in elsewhere and path_of(here) != path_of(
            there
        ):  # Such as a related product's price.
            return 0
        if path_of(here)[:3] != path_of(there)[:3] and not found.rule.label:
            fit *= 0.75
        if not found.rule.label and _has_moved_caption(case, found, source, model):
            fit *= 0.3
        return fit


def _rivals(rule: FieldRule, case: Case) -> list[Match]:
    """The later matches with another value. If there are any, the rule is right only as its match comes first."""
    try:
        matches = list(islice(each_match(case.sample.document, rule, case.scope), MAX_RIVALS + 1))
    except CrawlError:
        return []
    return [match for match in matches if match.value != matches[0].value]


def _caption(case: Case, found: Found) -> str | None:
    """The words before the value, if they are marked as its caption."""
    span = case.runs.spans.get(case.element_of(found.matches[0]))
    run = next(case.runs.before(span.start), None) if span is not None else None
    is_marked = run and (run.text.endswith((":", "：")) or run.element.tag in ("th", "dt", "label"))
    return run.key if run and is_marked else None


def _has_moved_caption(case: Case, found: Found, source: Case, model: Found) -> bool:
    own, known = _caption(case, found), _caption(source, model)
    return bool(own and known and own != known)
