"""The selector of an article's optional field that a source pointed at."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from lxml.html import HtmlElement

from issuetracker.extract.article.generic.byline import names_publisher
from issuetracker.extract.document.text import text_of
from issuetracker.learn.labels.article_fields import date_locations
from issuetracker.learn.labels.roles import Labelled
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.candidates import same_text_as
from issuetracker.learn.selectors.field import FieldLocation, Spec, fit_field
from issuetracker.learn.validate.article_values import implausible, is_declared, loses_precision, wrong_value

MAX_COST = 10.0  # The metadata or the heuristic can fill in, so the field is not worth a position.
MAX_POINTED = 2
MAX_ROW_GAP = 2  # Runs of text between one author or tag and the next.

_SEVERAL = ("author", "tags")  # The next article may have two authors.


def fit_pointed_field(name: str, pages: Sequence[Labelled], pointed: Sequence[HtmlElement]) -> Spec | None:
    """`pointed` are in the first page. None if no lasting selector gives their values."""
    by_sample = {page.sample: page for page in pages}
    first = pages[0].sample
    if name == "tags":
        pointed = [link for each in pointed for link in list(each.iter("a")) or [each]]
    pointed = pointed if name in _SEVERAL else pointed[:1]

    def grade(sample: Sample, spec: Spec) -> float:
        page, values = by_sample[sample], sample.values(name, spec)
        if sample is first and not (values and _finds(name, sample, spec, pointed)):
            return -math.inf
        if not values:
            return 0
        if implausible(name, page, values):
            return -math.inf if sample is first else -2
        if wrong_value(name, page, values):
            return 0.3  # Validation reports the dispute.
        if name == "published_at" and loses_precision(page, values[0]):
            return -2
        return 1 + 0.05 * bool(spec.get("multi"))

    locations = [location for each in pointed[:MAX_POINTED] for location in _locations(name, pages[0], each)]
    is_needed = name in ("author", "published_at") and not is_declared(name, pages[0])
    return fit_field(name, locations, list(by_sample), grade, 2 * MAX_COST if is_needed else MAX_COST)


def _locations(name: str, page: Labelled, pointed: HtmlElement) -> Iterator[FieldLocation]:
    alike = same_text_as(page.sample.layout, pointed)
    if name == "published_at":
        for each in (*pointed.iter("time"), *alike):
            yield from date_locations(page, each)
        return
    # What wraps one author alone will hold two on the next page.
    if name in _SEVERAL:
        yield FieldLocation(page.sample, pointed, multi=True)
    if name != "tags":
        yield from (FieldLocation(page.sample, each) for each in alike)


def _finds(name: str, sample: Sample, spec: Spec, pointed: Sequence[HtmlElement]) -> bool:
    """Whether the selector finds all that was pointed at, and beyond it only the rest of the same row."""
    span = sample.layout.span
    matches = sample.document.select(spec["css"])
    if name == "published_at":
        return span(matches[0]) == span(pointed[0]) or matches[0] in pointed[0].iter("time")
    matches = [each for each in matches if text_of(each)][: None if spec.get("multi") else 1]
    wanted = {text_of(each) for each in pointed}
    if not wanted <= set(map(text_of, matches)) or span(pointed[0]) not in map(span, matches):
        return False
    if not all(text_of(each) in wanted or _is_another(sample, name, each, pointed[0]) for each in matches):
        return False
    return all(
        span(after).start - span(before).stop <= MAX_ROW_GAP or {text_of(before), text_of(after)} <= wanted
        for before, after in pairwise(matches)
    )


def _is_another(sample: Sample, name: str, element: HtmlElement, pointed: HtmlElement) -> bool:
    """Another author or tag, and not the job title, publisher or caption that stands beside them."""
    if (element.tag, element.get("class")) != (pointed.tag, pointed.get("class")):
        return False
    text, declared = text_of(element), sample.metadata.author or ""
    if name != "author" or (text in declared and not names_publisher(text, sample.metadata)):
        return True
    return bool(element.get("class") or element.get("rel"))
