"""An array of objects: the repeated element that holds one labelled row, and the selector for all its kind."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean
from typing import Any

from lxml.html import HtmlElement

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import Field
from issuetracker.extract.document.text import node_of
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.texts import locate
from issuetracker.learn.labels.label import Label
from issuetracker.learn.selectors.by_value.cases import Candidate, Case, Spec, rule_of
from issuetracker.learn.selectors.by_value.json_places import json_rows, leaves_with
from issuetracker.learn.selectors.by_value.likeness import likeness
from issuetracker.learn.selectors.by_value.naming import apt_words
from issuetracker.learn.selectors.by_value.occurrences import path_of
from issuetracker.learn.selectors.by_value.units import MAX_LABELLED_ROWS, leaf_values, units_of, values_held
from issuetracker.learn.selectors.by_value.wanted import grade_values, values_of, wanted_by
from issuetracker.learn.selectors.candidates import selectors_for
from issuetracker.learn.selectors.names import names_of

MAX_UNLABELLED_ROWS = 24
MAX_ROWS_JUDGED = 300  # Of one page.
MAX_ROW_SELECTORS = 40
MIN_QUALITY = 0.4
COUNT_WEIGHT = 40

FitFields = Callable[[Sequence[Case]], Mapping[str, Candidate]]


@dataclass(frozen=True, slots=True)
class _Table:
    """One guess at what a row is."""

    labelled: list[Case]
    selectors: list[Candidate]


def fit_rows(
    field: Field, cases: Sequence[Case], fit_fields: FitFields, known: Spec | None
) -> Candidate | None:
    results = []
    for table in _tables(field, cases):
        selectors = (
            table.selectors + [Candidate(-10, {k: v for k, v in known.items() if k != "fields"})]
            if known
            else table.selectors
        )
        sets = {id(each): [_located(field, each.spec, case) for case in cases] for each in selectors}
        wanted = {_identity(row.scope) for row in table.labelled if row.scope}
        selectors = [
            each for each in selectors if wanted <= {_identity(m) for found in sets[id(each)] for m in found}
        ]
        if not selectors:
            continue
        unlabelled = _like_rows(table.labelled, cases, [sets[id(each)] for each in selectors])
        if inner := fit_fields([*table.labelled, *unlabelled]):
            judge = _Judge(field, inner, table.labelled, cases)
            results += [(*judge.outcome(each), inner) for each in (*selectors, *judge.narrowed(selectors))]
    if not results:
        return None
    most = max(1, *(count for _, count, _, _ in results))
    _, _, rows, inner = max(results, key=lambda result: result[0] + COUNT_WEIGHT * result[1] / most)
    return rows.plus(0, fields={name: each.spec for name, each in inner.items()})


def fit_in_rows(field: Field, cases: Sequence[Case], fit_fields: FitFields, rows: Spec) -> Candidate | None:
    located = [_located(field, rows, case) for case in cases]
    labelled: list[Case] = []
    for case, matches in zip(cases, located, strict=True):
        for label in _rows_of(case) if matches else ():
            held = values_held(field, case, label)
            free = [match for match in matches if all(match is not row.scope for row in labelled)]
            counts = [held[case.element_of(match)] for match in free]
            labelled += [Case(case.sample, label, free[counts.index(max(counts))])] if free else []
    inner = fit_fields([*labelled, *_like_rows(labelled, cases, [located])]) if labelled else {}
    return Candidate(0, {**rows, "fields": {name: c.spec for name, c in inner.items()}}) if inner else None


def _identity(match: Match) -> int:
    return match.node.mem_id if match.data is None else hash(repr(match.data))


def _located(field: Field, spec: Spec, case: Case) -> list[Match]:
    try:
        rule = rule_of(field, {**spec, "fields": {"": ""}})
        return list(islice(locate(case.sample.document, rule, case.scope), MAX_ROWS_JUDGED))
    except CrawlError:
        return []


def _rows_of(case: Case) -> list[Label]:
    given = case.label.value if case.label and isinstance(case.label.value, list) else []
    return [row for row in given if isinstance(row.value, Mapping)][:MAX_LABELLED_ROWS]


def _tables(field: Field, cases: Sequence[Case]) -> Iterator[_Table]:
    labelled = [case for case in cases if _rows_of(case)]
    if not labelled:
        return
    first = labelled[0]
    for units in [] if first.is_json else units_of(field, first, _rows_of(first)):
        rows = [Case(first.sample, label, Match(node_of(unit))) for label, unit in units]
        for other in labelled[1:3]:
            options = (
                each for each in units_of(field, other, _rows_of(other)) if each[0][1].tag == units[0][1].tag
            )
            rows += [Case(other.sample, label, Match(node_of(unit))) for label, unit in next(options, [])]
        yield _Table(rows, _row_selectors(field, first, units[0][1]))
    values = leaf_values(field, _rows_of(first)[0], first.sample)
    hits = [
        hit
        for wanted in sorted(values, key=lambda each: -len(each.text))[:2]
        for hit in leaves_with(first, wanted)[:2]
    ]
    for selector in {
        str(each.spec): each for leaf, _ in hits for each in islice(json_rows(leaf), 2)
    }.values():
        located = _located(field, selector.spec, first)
        yield _Table(
            [Case(first.sample, *pair) for pair in zip(_rows_of(first), located, strict=False)], [selector]
        )


def _row_selectors(field: Field, case: Case, unit: HtmlElement) -> list[Candidate]:
    apt, within = apt_words(field.name), None if case.is_page else case.top
    found = {name.css: name.cost for name in reversed(selectors_for(unit, apt, within)[:MAX_ROW_SELECTORS])}
    found = {css: cost for css, cost in found.items() if not re.search(r":nth-of-type\(\d+\)$", css)}
    tag = str(unit.tag)
    for depth, up in enumerate(islice(unit.iterancestors(), 3)):
        if up is case.top:
            break
        path = " > ".join([*(str(each.tag) for each in islice(unit.iterancestors(), depth))][::-1] + [tag])
        names = selectors_for(up, apt, within)
        for name in [*names[:3], *(name for name in names if ":nth" in name.css)][:5]:
            found.setdefault(f"{name.css} > {path}", name.cost + 2 + depth)
        found.setdefault(f"{up.tag!s} > {path}", 9 + depth)
    return [Candidate(cost, {"css": css}) for css, cost in found.items()]


def _like_rows(
    labelled: Sequence[Case], cases: Sequence[Case], sets: Sequence[list[list[Match]]]
) -> list[Case]:
    """A spread of the other rows that are built as the labelled ones are."""
    taken, rows = {_identity(row.scope) for row in labelled if row.scope}, []
    paths, sizes = {path_of(row.top) for row in labelled}, [len(row.top) for row in labelled]
    for found in sets:
        for case, matches in zip(cases, found, strict=True):
            for match in matches:
                if _identity(match) in taken:
                    continue
                taken.add(_identity(match))
                row = Case(case.sample, None, match)
                if row.is_json or (
                    path_of(row.top) in paths and min(sizes) <= 2 * len(row.top) <= 4 * max(sizes)
                ):
                    rows.append(row)
    return rows[:: len(rows) // MAX_UNLABELLED_ROWS + 1]


class _Judge:
    """Counts the rows that a selector gives whose cells look like the labelled ones, less those that do not."""

    def __init__(
        self, field: Field, inner: Mapping[str, Candidate], labelled: Sequence[Case], cases: Sequence[Case]
    ) -> None:
        self._field, self._inner, self._labelled, self._cases = field, inner, labelled, cases
        fields = [each for each in field.fields if each.name in inner]
        self._rules = [rule_of(each, inner[each.name].spec) for each in fields]
        self._known: dict[str, list[Any]] = {each.name: [] for each in fields}
        grades = []
        for row in labelled:
            for each in field.fields:
                label = row.inner(each.name).label
                found = next((row.read(rule) for rule in self._rules if rule.name == each.name), None)
                values = values_of(found) if found else []
                self._known.get(each.name, []).extend(values)
                if label is not None and label.value is not None:
                    wanted = wanted_by(each, label, row.sample)
                    grades.append(grade_values(wanted, values) if wanted else bool(found and found.is_filled))
        self._base = 100 * fmean(grades or [0]) - fmean(each.cost for each in inner.values())
        self._qualities: dict[int, float | None] = {}

    def _quality(self, case: Case, match: Match) -> float | None:
        """None for a row with no value, which the reader drops."""
        if (key := _identity(match)) not in self._qualities:
            row = Case(case.sample, None, match)
            cells = [row.read(rule) for rule in self._rules]
            fits = [
                max(
                    (likeness(value, self._known[cell.rule.name]) for value in values_of(cell)[:3]),
                    default=0.7,
                )
                for cell in cells
                if cell.is_filled
            ]
            self._qualities[key] = sum(fits) / len(cells) if fits else None
        return self._qualities[key]

    def _sorted(self, selector: Candidate) -> tuple[list[Match], list[tuple[Case, Match]]]:
        """The rows, and the strays: what is unlike them, or stands before the first one that was labelled."""
        rows, strays = [], []
        labelled = {_identity(row.scope) for row in self._labelled if row.scope}
        for case in self._cases:
            located = _located(self._field, selector.spec, case)
            first = next((n for n, match in enumerate(located) if _identity(match) in labelled), 0)
            has_none = case.label is not None and case.label.value is None
            for n, match in enumerate(located):
                if (quality := self._quality(case, match)) is None:
                    continue
                if _identity(match) in labelled or (quality >= MIN_QUALITY and n >= first and not has_none):
                    rows.append(match)
                else:
                    strays.append((case, match))
        return rows, strays

    def outcome(self, selector: Candidate) -> tuple[float, int, Candidate]:
        rows, strays = self._sorted(selector)
        has_all = {_identity(row.scope) for row in self._labelled if row.scope} <= set(map(_identity, rows))
        score = self._base - 0.5 * selector.cost - 3 * bool(strays) - 100 * (not has_all)
        return score, len(rows) - len(strays), selector

    def narrowed(self, selectors: Sequence[Candidate]) -> Iterator[Candidate]:
        """The best selectors, each with a test that may keep its strays out."""
        ranked = sorted(map(self.outcome, selectors), key=lambda outcome: (-outcome[1], outcome[2].cost))
        for _, _, selector in ranked[:4]:
            if (
                (strays := self._sorted(selector)[1])
                and "json" not in selector.spec
                and "css" in selector.spec
            ):
                tests = self._tests([case.element_of(match) for case, match in strays[:3]])
                yield from (selector.plus(2, css=selector.spec["css"] + test) for test in tests)

    def _tests(self, strays: Sequence[HtmlElement]) -> list[str]:
        units = [row.top for row in self._labelled]
        own = {name.css for unit in units for name in names_of(unit)}
        tests = [
            f":not({name.css})" for stray in strays for name in names_of(stray)[:2] if name.css not in own
        ]
        parts = [each.spec["css"] for each in self._inner.values() if "css" in each.spec]
        parts += ["a[href]", *(f"{child.tag!s}:nth-child({len(units[0])})" for child in units[0][-1:])]
        return list(dict.fromkeys([*tests, *(f":has({css})" for css in parts if ":scope" not in css)]))
