"""The selector of one short field: the cheapest that reads the right value on every sample."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lxml.html import HtmlElement

from issuetracker.learn.labels.vocabulary import APT_WORDS
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.candidates import selectors_for

MAX_CANDIDATES = 80
MAX_COST = 22.0
CROWDING_COST = 2.5  # Of a selector that is right only in its first match.

Spec = dict[str, Any]
# How well a spec reads one page: 1 is right, 0 is nothing, and below that is a wrong value.
Grader = Callable[[Sample, Spec], float]


@dataclass(frozen=True, slots=True)
class FieldLocation:
    """Where a page shows a field."""

    sample: Sample
    element: HtmlElement
    attribute: str | None = None
    multi: bool = False


def fit_field(
    name: str,
    locations: Sequence[FieldLocation],
    samples: Sequence[Sample],
    grade: Grader,
    max_cost: float = MAX_COST,
) -> Spec | None:
    """None unless some selector does more good than harm."""
    costs: dict[tuple[str, str | None, bool], float] = {}
    for location in locations:
        for candidate in selectors_for(location.element, APT_WORDS.get(name, frozenset())):
            if candidate.cost <= max_cost:
                # Markup for machines is as right, but drift shows in what readers see.
                costs[candidate.css, location.attribute, location.multi] = candidate.cost + 3 * (
                    location.element.tag == "meta"
                )
    graded = []
    good_enough = math.inf
    for key in sorted(costs, key=costs.__getitem__)[:MAX_CANDIDATES]:
        if costs[key] > good_enough:
            break
        spec = _spec(*key)
        grades = [grade(sample, spec) for sample in samples]
        if max(grades) > 0:
            crowded = not key[2] and any(len(sample.document.nodes(key[0])) > 1 for sample in samples)
            graded.append((sum(grades) - 0.01 * (costs[key] + CROWDING_COST * crowded), spec, grades))
            if min(grades) >= 1:
                good_enough = min(good_enough, costs[key] + CROWDING_COST + 1)
    graded.sort(key=lambda entry: -entry[0])
    if not graded or graded[0][0] <= 0:
        return None
    _, best, grades = graded[0]
    if all(each > 0 for each in grades):
        return best
    return _with_alternative(best, grades, graded[1:], samples, grade)


def _with_alternative(
    best: Spec,
    grades: list[float],
    others: Sequence[tuple[float, Spec, list[float]]],
    samples: Sequence[Sample],
    grade: Grader,
) -> Spec:
    """Adds a second selector for the pages on which the first finds nothing."""
    for _, other, its_grades in others:
        fills = any(mine == 0 < theirs for mine, theirs in zip(grades, its_grades, strict=True))
        if fills and min(its_grades) >= 0 and {**other, "css": ""} == {**best, "css": ""}:
            joined = {**best, "css": f"{best['css']}, {other['css']}"}
            if sum(grade(sample, joined) for sample in samples) > sum(grades):
                return joined
    return best


def _spec(css: str, attribute: str | None, multi: bool) -> Spec:
    spec: Spec = {"css": css}
    if attribute:
        spec["attribute"] = attribute
    if multi:
        spec["multi"] = True
    return spec
