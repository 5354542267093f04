"""An array of objects: the repeated element that holds one labelled row, and the selector for all its kind."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.domain.record_types import Field
from issuetracker.extract.document.text import node_of
from issuetracker.extract.rules.matches import Match
from issuetracker.learn.labels.label import Label
from issuetracker.learn.selectors.by_value.cases import Candidate, Case, Spec
from issuetracker.learn.selectors.by_value.choice import KNOWN_COST
from issuetracker.learn.selectors.by_value.json_places import json_rows, leaves_with
from issuetracker.learn.selectors.by_value.locators import link_kinds
from issuetracker.learn.selectors.by_value.naming import apt_words
from issuetracker.learn.selectors.by_value.occurrences import path_of
from issuetracker.learn.selectors.by_value.row_judge import COUNT_WEIGHT, RowJudge, identity, locate_rows
from issuetracker.learn.selectors.by_value.units import MAX_LABELLED_ROWS, leaf_values, units_of, values_held
from issuetracker.learn.selectors.candidates import selectors_for

MAX_UNLABELLED_ROWS = 24
MAX_ROW_SELECTORS = 40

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
    kept = [Candidate(KNOWN_COST, {key: known[key] for key in known if key != "fields"})] if known else []
    for table in _tables(field, cases):
        selectors = [*table.selectors, *kept]
        sets = {id(each): [locate_rows(field, each.spec, case) for case in cases] for each in selectors}
        wanted = {identity(row.scope) for row in table.labelled if row.scope}
        selectors = [
            each for each in selectors if wanted <= {identity(m) for found in sets[id(each)] for m in found}
        ]
        if not selectors:
            continue
        unlabelled = _like_rows(table.labelled, cases, [sets[id(each)] for each in selectors])
        if inner := fit_fields([*table.labelled, *unlabelled]):
            judge = RowJudge(field, inner, table.labelled, cases)
            results += [(*judge.outcome(each), inner) for each in (*selectors, *judge.narrowed(selectors))]
    if not results:
        return None
    most = max(1, *(count for _, count, _, _ in results))
    _, _, rows, inner = max(results, key=lambda result: result[0] + COUNT_WEIGHT * result[1] / most)
    return rows.plus(0, fields={name: each.spec for name, each in inner.items()})


def fit_in_rows(field: Field, cases: Sequence[Case], fit_fields: FitFields, rows: Spec) -> Candidate | None:
    located = [locate_rows(field, rows, case) for case in cases]
    labelled: list[Case] = []
    for case, matches in zip(cases, located, strict=True):
        for label in _rows_of(case) if matches else ():
            held = values_held(field, case, label)
            free = [match for match in matches if all(match is not row.scope for row in labelled)]
            counts = [held[case.element_of(match)] for match in free]
            labelled += [Case(case.sample, label, free[counts.index(max(counts))])] if free else []
    inner = fit_fields([*labelled, *_like_rows(labelled, cases, [located])]) if labelled else {}
    return Candidate(0, {**rows, "fields": {name: c.spec for name, c in inner.items()}}) if inner else None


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
        located = locate_rows(field, selector.spec, first)
        yield _Table(
            [Case(first.sample, *pair) for pair in zip(_rows_of(first), located, strict=False)], [selector]
        )


def _row_selectors(field: Field, case: Case, unit: HtmlElement) -> list[Candidate]:
    apt, within = apt_words(field.name), None if case.is_page else case.top
    found = {name.css: name.cost for name in reversed(selectors_for(unit, apt, within)[:MAX_ROW_SELECTORS])}
    found = {css: cost for css, cost in found.items() if not re.search(r":nth-of-type\(\d+\)$", css)}
    path = str(unit.tag)
    if unit.tag == "a":  # Attachments are often bare links, among others that preview them.
        found |= {f"a{test}": cost for cost, test in link_kinds(unit)}
    for depth, up in enumerate(islice(unit.iterancestors(), 3)):
        if up is case.top:
            break
        names = selectors_for(up, apt, within)
        for name in [*names[:3], *(name for name in names if ":nth" in name.css)][:5]:
            found.setdefault(f"{name.css} > {path}", name.cost + 2 + depth)
        path = f"{up.tag!s} > {path}"
        found.setdefault(path, 9 + depth)
    return [Candidate(cost, {"css": css}) for css, cost in found.items()]


def _like_rows(
    labelled: Sequence[Case], cases: Sequence[Case], sets: Sequence[list[list[Match]]]
) -> list[Case]:
    """A spread of the other rows that are built as the labelled ones are."""
    taken, rows = {identity(row.scope) for row in labelled if row.scope}, []
    paths, sizes = {path_of(row.top) for row in labelled}, [len(row.top) for row in labelled]
    for found in sets:
        for case, matches in zip(cases, found, strict=True):
            for match in matches:
                if identity(match) in taken:
                    continue
                taken.add(identity(match))
                row = Case(case.sample, None, match)
                if row.is_json or (
                    path_of(row.top) in paths and min(sizes) <= 2 * len(row.top) <= 4 * max(sizes)
                ):
                    rows.append(row)
    return rows[:: len(rows) // MAX_UNLABELLED_ROWS + 1]
