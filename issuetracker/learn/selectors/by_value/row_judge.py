"""Which selector gives all of a table's rows, and nothing else."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from statistics import fmean
from typing import Any

from lxml.html import HtmlElement

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import Field
from issuetracker.extract.document.text import text_of
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.texts import locate
from issuetracker.learn.selectors.by_value.cases import Candidate, Case, Spec, rule_of
from issuetracker.learn.selectors.by_value.likeness import likeness
from issuetracker.learn.selectors.by_value.wanted import grade_values, values_of, wanted_by
from issuetracker.learn.selectors.names import names_of

MAX_ROWS_JUDGED = 300  # Of one page.
MIN_QUALITY = 0.4
COUNT_WEIGHT = 40


def identity(match: Match) -> int:
    return match.node.mem_id if match.data is None else hash(repr(match.data))


def locate_rows(field: Field, spec: Spec, case: Case) -> list[Match]:
    try:
        rule = rule_of(field, {**spec, "fields": {"": ""}})
        return list(islice(locate(case.sample.document, rule, case.scope), MAX_ROWS_JUDGED))
    except CrawlError:
        return []


def _is_numbered(row: HtmlElement) -> bool:
    return row.tag == "tr" and len(row) > 0 and text_of(row[0]).isdecimal()


def _kind(unit: HtmlElement) -> tuple[str, bool]:
    """A pinned notice has a class of its own, or a word or an icon where the other rows have their number."""
    row = unit if unit.tag in ("tr", "li") else next(unit.iterancestors("tr", "li"), unit)
    return row.get("class", ""), _is_numbered(row)


def _spans_columns(row: HtmlElement) -> bool:
    return row.tag == "tr" and any(cell.get("colspan", "1") != "1" for cell in row)


class RowJudge:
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
        if (key := identity(match)) not in self._qualities:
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
        """The rows, and the strays: what is unlike them, or was passed over by whoever gave the first ones."""
        rows, strays = [], []
        labelled = {identity(row.scope) for row in self._labelled if row.scope}
        own_kinds, unwanted = {_kind(row.top) for row in self._labelled}, set()
        for case in self._cases:  # The labelled ones come first.
            located = locate_rows(self._field, selector.spec, case)
            last = max((n for n, match in enumerate(located) if identity(match) in labelled), default=0)
            if len(labelled) > 1:  # One row does not show how the wanted ones vary, as stripes do.
                unwanted |= {_kind(case.element_of(match)) for match in located[:last]} - own_kinds
            has_none = case.label is not None and case.label.value is None
            for n, match in enumerate(located):
                if (quality := self._quality(case, match)) is None:
                    continue
                is_like = quality >= MIN_QUALITY and not self._is_total(case, match)
                is_like = is_like and not (unwanted and _kind(case.element_of(match)) in unwanted)
                if identity(match) in labelled or (is_like and n >= last and not has_none):
                    rows.append(match)
                else:
                    strays.append((case, match))
        return rows, strays

    def _is_total(self, case: Case, match: Match) -> bool:
        """A sum or a notice runs over several columns, where the labelled rows do not."""
        return _spans_columns(case.element_of(match)) and not any(
            _spans_columns(row.top) for row in self._labelled
        )

    def outcome(self, selector: Candidate) -> tuple[float, int, Candidate]:
        rows, strays = self._sorted(selector)
        has_all = {identity(row.scope) for row in self._labelled if row.scope} <= set(map(identity, rows))
        score = self._base - 0.5 * selector.cost - 3 * bool(strays) - 100 * (not has_all)
        score -= COUNT_WEIGHT * self._splits_rows(selector)
        return score, len(rows) - len(strays), selector

    def _splits_rows(self, selector: Candidate) -> bool:
        """Whether it gives another row between the first two."""
        first = [identity(row.scope) for row in self._labelled[:2] if row.scope]
        case = next(case for case in self._cases if case.sample is self._labelled[0].sample)
        located = locate_rows(self._field, selector.spec, case)
        rows = [identity(match) for match in located if self._quality(case, match) is not None]
        return (
            len(first) == 2
            and set(first) <= set(rows)
            and abs(rows.index(first[1]) - rows.index(first[0])) > 1
        )

    def narrowed(self, selectors: Sequence[Candidate]) -> Iterator[Candidate]:
        """The best selectors, each with a test that may keep its strays out."""
        ranked = sorted(map(self.outcome, selectors), key=lambda outcome: (-outcome[1], outcome[2].cost))
        for _, _, selector in ranked[:4]:
            strays = self._sorted(selector)[1]
            if not strays or selector.spec.keys() != {"css"}:
                continue
            tests = self._tests([case.element_of(match) for case, match in (*strays[:3], strays[-1])])
            yield from (selector.plus(2, css=selector.spec["css"] + test) for test in tests)
            if all(_is_numbered(row.top) for row in self._labelled):
                yield selector.plus(3, regex=r"^\d+\s")

    def _tests(self, strays: Sequence[HtmlElement]) -> list[str]:
        units = [row.top for row in self._labelled]
        own = {name.css for unit in units for name in names_of(unit)}
        tests = [
            f":not({name.css})" for stray in strays for name in names_of(stray)[:2] if name.css not in own
        ]
        around = {name.css for unit in units for up in unit.iterancestors() for name in names_of(up)}
        boxes = [name.css for stray in strays for up in stray.iterancestors() for name in names_of(up)[:1]]
        tests += [f":not({css} *)" for css in boxes if css not in around][:4]
        tests += [':not(:has(> [colspan]:not([colspan="1"])))'] if any(map(_spans_columns, strays)) else []
        parts = [each.spec["css"] for each in self._inner.values() if "css" in each.spec]
        parts += ["a[href]", *(f"{child.tag!s}:nth-child({len(units[0])})" for child in units[0][-1:])]
        return list(dict.fromkeys([*tests, *(f":has({css})" for css in parts if ":scope" not in css)]))
