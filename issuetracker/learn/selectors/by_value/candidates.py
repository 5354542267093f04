"""Every rule for one field that might give a labelled case's value."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import Field, ValueType
from issuetracker.extract.document.text import key_of
from issuetracker.extract.rules.texts import each_match
from issuetracker.learn.labels.vocabulary import is_navigation
from issuetracker.learn.selectors.by_value.cases import Candidate, Case, rule_of
from issuetracker.learn.selectors.by_value.cuts import cuts, literal, script_link, span_in
from issuetracker.learn.selectors.by_value.json_places import (
    MAX_HITS,
    json_locators,
    json_mixtures,
    leaves_with,
)
from issuetracker.learn.selectors.by_value.locators import locators, outside_row
from issuetracker.learn.selectors.by_value.occurrences import Occurrence, occurrences, unlike
from issuetracker.learn.selectors.by_value.runs import Runs
from issuetracker.learn.selectors.by_value.wanted import Wanted

MAX_PLACES = 10
MAX_CUT_LOCATORS = 4  # For one place.
MAX_CUTS = 14
MAX_PASSED_OVER = 8  # Matches that a pattern may have to skip.
NAVIGATION_COST = 3.0
MENTION_COST = 3.0
DISTANCE_COST = 3.0
UNSEEN_REMOTENESS = 0.5


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """One place that holds the value, with the ways to reach it."""

    locators: list[Candidate]
    spelling: str = ""  # Set where a pattern may cut it out of what they read.


def places(field: Field, case: Case, wanted: Sequence[Wanted]) -> Iterator[Place]:
    """Of an array, those of its first and last items."""
    unseen = DISTANCE_COST * UNSEEN_REMOTENESS * (_headline(case) is not None)
    for each in dict.fromkeys((wanted[0], wanted[-1])):
        for leaf, spelling in leaves_with(case, each)[:MAX_HITS]:
            found = json_locators(field, leaf, case.sample.page.target_type or "?")
            yield Place([locator.plus(unseen) for locator in found], spelling)
        own = [] if case.is_json else occurrences(case.runs, case.top, each)
        for place in islice(unlike(own), MAX_PLACES):
            yield _of_place(field, case, place, list(locators(field, case, place)), wanted)
        if not (case.is_page or case.is_json) and all(place.surplus for place in own):
            for place in _near_row(case, each):
                yield _of_place(field, case, place, list(outside_row(case.top, place)), wanted)
    if len(wanted) > 1 and (
        leaves := [hits[0][0] for each in wanted[:8] if (hits := leaves_with(case, each))]
    ):
        yield Place([locator.plus(unseen) for locator in json_mixtures(leaves)])


def _near_row(case: Case, wanted: Wanted) -> list[Occurrence]:
    root, row = case.sample.document.root, case.top
    runs = case.sample.once(Runs, root)
    at = runs.spans.get(row, range(0)).start
    outside = (
        place
        for place in occurrences(runs, root, wanted)
        if place.element is not row and row not in place.element.iterancestors()
    )
    return sorted(outside, key=lambda p: abs((p.span or runs.spans.get(p.element, range(0))).start - at))[:4]


def _of_place(
    field: Field, case: Case, place: Occurrence, found: list[Candidate], wanted: Sequence[Wanted]
) -> Place:
    element = place.element
    cost = NAVIGATION_COST * any(map(is_navigation, (element, *element.iterancestors()))) * case.is_page
    cost += DISTANCE_COST * _remoteness(case, element)
    found = [each.plus(cost) for each in found]
    if field.value_type is ValueType.URL and place.attribute:
        written = element.get(place.attribute, "")
        if wanted[0].spelling_in(written) is None:
            links = islice(filter(None, (script_link(place.attribute, written, w.value) for w in wanted)), 1)
            return Place([each.plus(3, regex=link[0], template=link[1]) for link in links for each in found])
        if (place.attribute, place.spelling) == ("href", written.strip()):  # It is read by default.
            return Place(
                [Candidate(c.cost, {k: c.spec[k] for k in c.spec if k != "attribute"}) for c in found]
            )
    return Place(found, place.spelling)


def _headline(case: Case) -> range | None:
    spans = (case.runs.spans.get(h1) for h1 in case.top.iter("h1"))
    return next(filter(None, spans), None) if case.is_page else None


def _remoteness(case: Case, element: HtmlElement) -> float:
    """From 0 to 1. A page's own facts stand near its headline, and other records' further off."""
    if (headline := _headline(case)) is None:
        return 0
    if (start := case.runs.spans.get(element, range(-1, 0)).start) not in case.runs.shown:
        return UNSEEN_REMOTENESS
    return abs(start - headline.start) / (abs(start - headline.start) + 60)


def with_cuts(
    field: Field, case: Case, found: Iterable[Candidate], spelling: str, wanted: Sequence[Wanted]
) -> Iterator[Candidate]:
    """The cheapest locators whose text holds the value among other words, each with its patterns."""
    as_text, taken = replace(field, value_type=ValueType.TEXT, choices=()), 0
    seen: dict[str, int] = {}
    for locator in sorted(found, key=lambda each: each.cost):
        try:
            matches = each_match(case.sample.document, rule_of(as_text, locator.spec), case.scope)
            texts = [match.value for match in islice(matches, 40 if field.repeated else MAX_PASSED_OVER)]
        except CrawlError:
            continue
        skipped, text = next(((n, text) for n, text in enumerate(texts) if span_in(text, spelling)), (0, ""))
        seen[text] = seen.get(text, 0) + 1
        if not text or seen[text] > MAX_CUT_LOCATORS or len(text) > 20 * len(spelling) + 400:
            continue
        patterns = cuts(text, spelling)
        # Its looks may tell it from the matches before it.
        if not patterns and skipped and not field.repeated:
            patterns = [(cost + 1, f"^{pattern}") for cost, pattern in cuts(f"{text} ", spelling)]
        # The more else the text holds, the likelier it is that it only mentions the value.
        mention = MENTION_COST * min(1, (len(text) - len(spelling)) / 80)
        yield from (locator.plus(cost + mention, regex=pattern) for cost, pattern in patterns[:MAX_CUTS])
        if field.repeated and (separator := _separator(text, wanted)):
            yield locator.plus(1, split=separator)
            start, end = span_in(text, wanted[0].text), span_in(text, wanted[-1].text)
            for cost, pattern in cuts(text, text[start[0] : end[1]])[:4] if start and end else ():
                yield locator.plus(1 + cost, regex=pattern, split=separator)
        if (taken := taken + 1) >= 3 * MAX_CUT_LOCATORS:
            return


def _separator(text: str, wanted: Sequence[Wanted]) -> str | None:
    """What stands between an array's first two items, where one text holds them."""
    if len(wanted) < 2 or not (first := span_in(text, wanted[0].text)):
        return None
    rest = text[first[1] :]
    if not (second := span_in(rest, wanted[1].text)) or key_of(between := rest[: second[0]]):
        return None
    return literal(between.strip(" ") or between) or None
