"""What the unlabelled samples show that a selector needs, though the labelled ones had no need of it."""

import re
from collections.abc import Iterator, Sequence

from lxml.html import HtmlElement

from issuetracker.domain.record_types import Field, ValueType
from issuetracker.extract.document.text import text_of
from issuetracker.extract.rules.apply import Found
from issuetracker.learn.selectors.by_value.cases import Candidate, Case
from issuetracker.learn.selectors.by_value.wanted import values_of
from issuetracker.learn.selectors.names import names_of

MAX_BADGED_CHARS = 200
MAX_ITEM_WORDS = 2
BADGE_COST = -2.5  # A gain, which must outweigh the many selectors that agree on keeping the badge.

_BADGE = re.compile(r"[\[(]\d+[\])]|\+\d+|n|new|hot|새\s?글", re.IGNORECASE)


def trimmed(
    field: Field, candidate: Candidate, readings: Sequence[tuple[Case, Found]], known: Sequence[object]
) -> Iterator[Candidate]:
    """`known` are the labelled values. The caller checks that each result still gives them."""
    if "regex" in candidate.spec:
        return
    values = [values_of(found) for _, found in readings]
    if any(" | " in str(value) for each in values for value in each):  # The line runs on, as in `… | Map`.
        yield candidate.plus(0.3, regex="^[^|]+")
    if field.value_type is not ValueType.TEXT or candidate.spec.keys() & {"attribute", "json", "split"}:
        return
    if field.repeated:
        if len(known) == 1 and all(len(each) < 2 for each in values) and any(map(_is_list, values)):
            yield candidate.plus(-1, split=r",\s")
        return
    if "text()" in candidate.spec.get("xpath", ""):
        return
    holders = [case.element_of(found.matches[0]) for case, found in readings if found.is_filled]
    badges = {names_of(badge)[0].css for holder in holders for badge in _badges(holder)}
    if badges and not any(_BADGE.fullmatch(str(value).split()[-1]) for value in known if str(value).strip()):
        yield candidate.plus(BADGE_COST, exclude=sorted({*candidate.spec.get("exclude", ()), *badges}))


def _is_list(values: Sequence[str]) -> bool:
    """As `Busan, Daegu` is, and a sentence with a comma is not."""
    items = [item for value in values for item in value.split(", ")]
    return len(items) > 1 and all(len(item.split()) <= MAX_ITEM_WORDS for item in items)


def _badges(holder: HtmlElement) -> Iterator[HtmlElement]:
    """The count of comments or the "new" after a title, each in an element of its own."""
    text = text_of(holder)
    for element in reversed(list(holder.iterdescendants())) if len(text) <= MAX_BADGED_CHARS else ():
        mark = text_of(element)
        if _BADGE.fullmatch(mark) and text.endswith(mark) and text != mark and names_of(element):
            text = text.removesuffix(mark).rstrip()
            yield element
