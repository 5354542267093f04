"""The elements that may be the rows of a table, given the values of its first rows."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from lxml.html import HtmlElement

from issuetracker.domain.record_types import Field
from issuetracker.learn.labels.label import Label
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.by_value.cases import Case
from issuetracker.learn.selectors.by_value.occurrences import occurrences, path_of
from issuetracker.learn.selectors.by_value.wanted import Wanted, wanted_by

MAX_LABELLED_ROWS = 4
MAX_GUESSES = 3

_ROW_TAGS = frozenset({"tr", "li", "article", "dt", "dd"})
_NEVER_ROWS = frozenset({"html", "body", "head"})


def leaf_values(field: Field, row: Label, sample: Sample) -> list[Wanted]:
    """One value for each of the row's fields, at any depth."""
    found = []
    for inner in field.fields if isinstance(row.value, Mapping) else ():
        label = row.value.get(inner.name)
        if label is not None and inner.fields:
            found += leaf_values(inner, label.value[0] if isinstance(label.value, list) else label, sample)
        else:
            found += wanted_by(inner, label, sample)[:1]
    return found


def units_of(field: Field, case: Case, rows: Sequence[Label]) -> Iterator[list[tuple[Label, HtmlElement]]]:
    """Guesses, the likeliest first. Each pairs the labelled rows that it could place with their elements."""
    held = [values_held(field, case, row) for row in rows]
    guesses = []
    for unit in _smallest(held[0]):
        pairs = [(rows[0], unit)]
        for row, counts in zip(rows[1:], held[1:], strict=True):
            taken = [each for _, each in pairs]
            like = [each for each in counts if path_of(each) == path_of(unit) and each not in taken]
            if like:
                pairs.append((row, max(like, key=counts.__getitem__)))
        score = sum(
            counts[each] for counts, row in zip(held, rows, strict=True) for r, each in pairs if r is row
        )
        # What holds the second row as well is the table.
        if len(held) == 1 or held[1][unit] < max(held[1].values(), default=1):
            guesses.append((score, pairs))
    guesses.sort(key=lambda guess: -guess[0])
    yield from (pairs for score, pairs in guesses[:MAX_GUESSES] if 2 * score >= guesses[0][0])


def values_held(field: Field, case: Case, row: Label) -> Counter[HtmlElement]:
    """How many of the row's values each element holds."""
    counts: Counter[HtmlElement] = Counter()
    for wanted in leaf_values(field, row, case.sample):
        places = [place.element for place in occurrences(case.runs, case.top, wanted)]
        counts.update(
            dict.fromkeys((each for place in places for each in (place, *place.iterancestors())), 1)
        )
    return counts


def _smallest(counts: Counter[HtmlElement]) -> list[HtmlElement]:
    """Each element that holds more values than any child of it, widened to the nearest that is repeated."""
    tight = [each for each in counts if all(counts[child] < counts[each] for child in each)]
    units = []
    for element in sorted(tight, key=lambda each: -counts[each])[:40]:
        chain = [element, *(up for up in element.iterancestors() if counts[up] == counts[element])]
        chain = [each for each in chain if each.tag not in _NEVER_ROWS]
        if repeated := [each for each in chain if _is_repeated(each, element)][:1] or chain[:1]:
            units.append(repeated[0])
    return list(dict.fromkeys(units))


def _is_repeated(unit: HtmlElement, inner: HtmlElement) -> bool:
    if unit.tag in _ROW_TAGS or (parent := unit.getparent()) is None:
        return True
    like = (each for each in parent if each is not unit and each.tag == unit.tag)
    return unit.tag not in ("td", "th") and any(
        set(each.get("class", "").split()[:1]) == set(unit.get("class", "").split()[:1])
        and next(each.iter(str(inner.tag)), None) is not None
        for each in like
    )
