"""Where an article's page shows its optional fields, found without a model."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.extract.article.generic.byline import names_publisher
from issuetracker.extract.article.generic.topics import section_in_trail
from issuetracker.extract.document.text import key_of, text_of
from issuetracker.extract.lexicon.boilerplate import REPORTER
from issuetracker.learn.labels.roles import Labelled
from issuetracker.learn.labels.vocabulary import is_boilerplate, is_named, is_navigation
from issuetracker.learn.selectors.field import FieldLocation
from issuetracker.learn.validate.article_values import expected_author, wrong_value

MAX_NEARBY = 250
MAX_LOCATIONS = 4
MAX_DATES_TRIED = 12
MAX_LABEL_SIZE = 160
RUNS_BEFORE_TITLE = 8
RUNS_AROUND_BODY = 25

_DATE_ATTRIBUTE = re.compile(r"datetime|content|title|data-.*(?:date|time|publish).*")
_LOOKS_DATED = re.compile(r"(?:19|20)\d\d|\d\d?[./:-]\d\d|\d\s*(?:[월月]|(?:분|시간|일) 전)|\d \w+ ago")
_BYLINE = re.compile(rf"^(?:By|BY|Von|Par|Por) [A-Z]|(?:^|\s)[가-힣]{{2,4}} ?(?:{REPORTER})(?:$|\W)")


def find_locations(name: str, page: Labelled, headline: HtmlElement | None) -> list[FieldLocation]:
    """The likeliest places first. Each reads a value that the page does not contradict."""
    if name == "tags":
        return list(islice(_tag_locations(page, headline), MAX_LOCATIONS))
    finder = {"published_at": _dates, "author": _authors, "summary": _summaries, "category": _categories}[
        name
    ]
    locations = (
        location
        for location in finder(page, _nearby(page, headline))
        if not wrong_value(name, page, [value_at(location)])
    )
    return list(islice(locations, MAX_LOCATIONS))


def value_at(location: FieldLocation) -> str:
    return (
        (location.element.get(location.attribute) or "").strip()
        if location.attribute
        else text_of(location.element)
    )


def date_locations(page: Labelled, element: HtmlElement) -> Iterator[FieldLocation]:
    """The ways to read a date from the element, machine-readable ones first."""
    for attribute, value in element.items():
        if _DATE_ATTRIBUTE.fullmatch(attribute) and _LOOKS_DATED.search(value) and len(value) < 50:
            yield FieldLocation(page.sample, element, attribute)
    if _LOOKS_DATED.search(text_of(element)):
        yield FieldLocation(page.sample, element)


def _nearby(page: Labelled, headline: HtmlElement | None) -> list[HtmlElement]:
    """The elements between the headline and the body, then those just above and just below the article."""
    layout = page.sample.layout
    if page.paragraphs:
        opening, closing = page.paragraphs[0].runs.start, page.paragraphs[-1].runs.stop
    elif page.sample.embedded_body and headline is not None:
        opening = closing = layout.span(headline).stop + RUNS_BEFORE_TITLE
    else:
        return []
    title = range(opening, opening) if headline is None else layout.span(headline)
    near = []
    for element, span in layout.spans.items():
        if element is headline or len(span) > 12 or not (span or element.tag == "time"):
            continue
        if title.stop <= span.start <= opening:
            near.append((span.start - title.stop, element))
        elif 0 <= title.start - span.stop < RUNS_BEFORE_TITLE:
            near.append((10 + title.start - span.stop, element))
        elif closing - 2 <= span.start < closing + RUNS_AROUND_BODY:
            near.append((100 + span.start - closing, element))
    near.sort(key=lambda entry: entry[0])
    return [element for _, element in near[:MAX_NEARBY]]


def _is_label(page: Labelled, element: HtmlElement) -> bool:
    layout = page.sample.layout
    return sum(layout.widths[run] for run in layout.span(element)) <= MAX_LABEL_SIZE


def _is_named(element: HtmlElement, name: str) -> bool:
    return any(is_named(each, name) for each in (element, *islice(element.iterancestors(), 1)))


def _dates(page: Labelled, nearby: list[HtmlElement]) -> Iterator[FieldLocation]:
    styled = {line.block for line in page.paragraphs}
    labels = [element for element in nearby if _is_label(page, element) and element not in styled]
    labels.sort(key=lambda element: not (element.tag == "time" or _is_named(element, "published_at")))
    locations = list(
        islice(
            (location for element in labels for location in date_locations(page, element)), MAX_DATES_TRIED
        )
    )
    if page.sample.metadata.own_date is None:
        # Nothing declares which date is meant, so those that agree with the generic reader are taken.
        read, article = page.sample.metadata.read_date, page.sample.article
        dated = {location: date.moment for location in locations if (date := read(value_at(location)))}
        agreed = [location for location in dated if article and dated[location] == article.published_at]
        locations = agreed or list(dated)[:1]
    yield from locations
    for element in page.sample.document.select(
        'meta[property="article:published_time"], meta[itemprop="datePublished"]'
    ):
        yield FieldLocation(page.sample, element, "content")


def _authors(page: Labelled, nearby: list[HtmlElement]) -> Iterator[FieldLocation]:
    labels = [element for element in nearby if _is_label(page, element)]
    if expected := expected_author(page):
        first = key_of(expected.split(",")[0])
        for element in labels:
            if first in key_of(text_of(element)):
                yield FieldLocation(page.sample, element, multi=True)
                yield FieldLocation(page.sample, element)
        return
    named = [e for e in labels if is_named(e, "author") or _BYLINE.search(text_of(e)[:40])]
    shown = page.sample.article.author if page.sample.article else None
    if not shown and page.paragraphs:  # Below the text, it is then the credit of a widget.
        named = [e for e in named if page.sample.layout.span(e).start < page.paragraphs[-1].runs.stop]
    named = [e for e in named if not wrong_value("author", page, [text_of(e)])][:1]
    if shown and not names_publisher(shown, page.sample.metadata):
        names = {key_of(name) for name in (shown, *shown.split(","))}
        named = [element for element in labels if key_of(text_of(element)) in names][:2] or named
    yield from (FieldLocation(page.sample, element) for element in named)


def _summaries(page: Labelled, nearby: list[HtmlElement]) -> Iterator[FieldLocation]:
    layout = page.sample.layout
    declared = key_of(page.sample.metadata.summary or "")[:60]
    opening = page.paragraphs[0].runs.start if page.paragraphs else 0
    for element in nearby:
        if layout.span(element).stop <= opening and not page.navigation(element):
            key = key_of(text_of(element))
            is_own = len(key) >= 12 and key not in page.repeated
            is_summary = is_own and (is_named(element, "summary") or (declared and key.startswith(declared)))
            if is_summary and not any(each.tag == "img" or is_boilerplate(each) for each in element.iter()):
                yield FieldLocation(page.sample, element)


def _categories(page: Labelled, nearby: list[HtmlElement]) -> Iterator[FieldLocation]:
    sample = page.sample
    declared = key_of(sample.metadata.category or "")
    title = sample.article.title if sample.article else ""
    crumb = None if declared else section_in_trail(sample.document, sample.metadata, title)
    if crumb and crumb[1] is not None and text_of(crumb[1]) == crumb[0]:
        yield FieldLocation(sample, crumb[1])
        return
    declared = declared or key_of(crumb[0] if crumb else "")
    for element in nearby:
        if not _is_label(page, element) or len(page.sample.layout.span(element)) != 1:
            continue
        if declared:
            is_category = key_of(text_of(element)) == declared
        else:
            is_category = _is_named(element, "category") and _is_only_label(page, element)
        if is_category:
            yield FieldLocation(page.sample, element)


def _is_only_label(page: Labelled, element: HtmlElement) -> bool:
    """Not one item of a menu or a trail, which could as well be "Home"."""
    holders = [each for each in (element, *islice(element.iterancestors(), 1)) if is_named(each, "category")]
    layout = page.sample.layout
    around = (element, *islice(element.iterancestors(), 3))
    is_above = bool(page.paragraphs) and layout.span(element).start < page.paragraphs[0].runs.start
    # A section's name is a link that other pages share, as a menu's items are.
    is_own = not page.navigation(element) or (is_above and not any(map(is_navigation, around)))
    return len(layout.span(holders[0])) == 1 and is_own


def _is_hashtag(page: Labelled, element: HtmlElement) -> bool:
    text, article = text_of(element), page.sample.article
    return text.startswith("#") and article is not None and text.strip("# ") in article.tags


def _tag_locations(page: Labelled, headline: HtmlElement | None) -> Iterator[FieldLocation]:
    layout = page.sample.layout
    start = 0 if headline is None else layout.span(headline).start
    end = (page.paragraphs[-1].runs.stop if page.paragraphs else 0) + 2 * RUNS_AROUND_BODY
    for element, span in layout.spans.items():
        if element.tag in ("a", "li", "span") and 0 < len(span) <= 2 and start <= span.start <= end:
            around = [element, *islice(element.iterancestors(), 3)]
            is_leaf = element.tag == "a" or not any(e.tag == "a" for e in (*element.iter(), *around))
            is_tag = is_leaf and (
                any(is_named(each, "tags") for each in around) or _is_hashtag(page, element)
            )
            if is_tag and (element.tag == "a" or len(list(around[1].iterchildren(element.tag))) > 1):
                yield FieldLocation(page.sample, element, multi=True)
