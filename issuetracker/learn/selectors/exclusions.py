"""The selectors that take boilerplate out of a body's container without touching the article."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from lxml.html import HtmlElement

from issuetracker.extract.document.layout import Layout
from issuetracker.extract.document.text import key_of, width
from issuetracker.learn.labels.roles import FLOW_TAGS, Labelled
from issuetracker.learn.labels.vocabulary import (
    is_clipped,
    is_pointer,
    is_stock_phrase,
    names_boilerplate,
    stock_phrase_in,
)
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.samples.tally import Tally
from issuetracker.learn.selectors.candidates import same_text_as, selectors_for
from issuetracker.learn.selectors.names import Name, is_plain_tag, last_step, names_of, quoted

MAX_EXCLUSIONS = 14
MAX_CANDIDATES = 150
MAX_NAME_COST = 6.0
MAX_LOSS = 0.15  # Of article text, for each unit of boilerplate removed.
MAX_ASKED_COST = 8.0
MAX_ASKED_SHARE = 0.7
MIN_PHRASE_SIZE = 8

# What is named like text may be the article's own on the next page.
_TEXT_NAME = re.compile(r"body|paragraph|\Wtext\W*$|\Wcontent\W*$|\[align=", re.IGNORECASE)
_PICTURE_BOXES = ("table", "dl", "center")

_Scope = tuple[Labelled, Sequence[HtmlElement]]
_Runs = set[tuple[int, int]]  # (Page, run).


def choose_exclusions(scopes: Sequence[_Scope], body_css: str) -> tuple[str, ...]:
    """`scopes` gives each page with the containers that `body_css` finds on it."""
    costs: dict[str, float] = {}
    for page, containers in scopes:
        for container in containers:
            for name in _candidates(page, container):
                costs[name.css] = name.cost
            if "," not in body_css:
                costs |= {f"{body_css} > {child}": 8 for child in _bare_children(page, container)}
    reach = {}
    for css in sorted(costs, key=costs.__getitem__)[:MAX_CANDIDATES]:
        if runs := _junk_removed(scopes, css):
            reach[css] = runs
    chosen: list[str] = []
    removed: _Runs = set()

    def worth(css: str) -> float:
        size = sum(scopes[page][0].sample.layout.widths[run] for page, run in reach[css] - removed)
        return size / (4 + costs[css])

    while reach and len(chosen) < MAX_EXCLUSIONS and worth(best := max(reach, key=worth)) > 0:
        chosen.append(best)
        removed |= reach[best]
    for css in list(chosen):
        if reach[css] <= set().union(*(reach[other] for other in chosen if other != css)):
            chosen.remove(css)
    return tuple(chosen)


def exclusions_for(
    dropped: Sequence[HtmlElement], page: Labelled, scopes: Sequence[_Scope]
) -> tuple[str, ...]:
    """For what a source pointed at on one page: a name that takes none of the article there, nor much elsewhere."""
    sample, chosen = page.sample, list[str]()
    for element in dropped:
        boxes = takewhile(lambda up: not page.body(up), element.iterancestors())
        alike = list(dict.fromkeys([*same_text_as(sample.layout, element), *boxes]))
        if any(each in alike for css in chosen for each in sample.document.select(css)):
            continue
        names = [name for each in alike for name in (*names_of(each), *_by_content(page, each))]
        names += selectors_for(element)
        lasting = [
            name.css
            for name in sorted(names)
            if name.cost <= MAX_ASKED_COST and not _is_ordinary(sample, name.css)
        ]
        fitting = (css for css in lasting if _spares_article(css, page, scopes) and _is_of_site(css, scopes))
        chosen += islice(fitting, 1)
    return tuple(chosen)


def _is_of_site(css: str, scopes: Sequence[_Scope]) -> bool:
    """A box is the site's. The name of a paragraph, a heading or a list may be a style that any writer can pick."""
    first, *others = (
        [each for container in containers for each in page.sample.document.select(css, container)]
        for page, containers in scopes
    )
    is_flow = any(each.tag in FLOW_TAGS for each in first) and ":has(img)" not in css
    is_style = is_flow or css.rpartition("[")[0].endswith(("span", "font"))
    return not is_style or names_boilerplate(css) or 2 * sum(map(bool, others)) >= max(len(others), 1)


def _spares_article(css: str, first: Labelled, scopes: Sequence[_Scope]) -> bool:
    for page, containers in scopes:
        sample = page.sample
        found = [each for container in containers for each in sample.document.select(css, container)]
        size = Tally(sample.layout, sample.layout.widths)
        if sample is first.sample:
            if any(map(first.body, found)):
                return False
        elif sum(map(size, found)) > MAX_ASKED_SHARE * sum(map(size, containers)):
            return False
    return True


def _is_ordinary(sample: Sample, css: str) -> bool:
    """The next article has a list or a heading of its own, and links in its sentences that look like any other."""
    step = last_step(css)
    if is_plain_tag(step) or step.startswith(("[rel=", "a[rel=")):
        return True
    links = (each for each in sample.document.select(css) if each.tag == "a")
    return not names_boilerplate(css) and any(_shares_its_line(sample.layout, link) for link in links)


def _shares_its_line(layout: Layout, element: HtmlElement) -> bool:
    span, lines = layout.span(element), layout.lines_in(element)
    return bool(span) and (not lines or range(lines[0].runs.start, lines[-1].runs.stop) != span)


def _is_junk(page: Labelled, element: HtmlElement) -> bool:
    junk = page.junk(element)
    return junk > 0 and page.body(element) <= MAX_LOSS * junk


def _bare_children(page: Labelled, container: HtmlElement) -> Iterator[str]:
    """Other articles' headlines, set as lines among the text, and this one's own."""
    if sum(_is_junk(page, link) for link in container.iterchildren("a")) > 1:
        yield "a"
    title = key_of(page.sample.article.title) if page.sample.article else None
    for heading in islice(container.iterchildren("h2", "h3", "h4"), 1):
        if key_of(heading.text_content()) == title:
            yield f"{heading.tag!s}:first-of-type"


def _candidates(page: Labelled, container: HtmlElement) -> Iterator[Name]:
    waiting = [(container, 0)]
    while waiting:
        element, depth_in_junk = waiting.pop()
        if not page.junk(element) or depth_in_junk > 2:
            continue
        is_junk = _is_junk(page, element)
        waiting += [(child, depth_in_junk + is_junk) for child in element]
        if not is_junk:
            continue
        yield from _by_content(page, element)
        if element is container:  # Read by paragraphs, a label and the links under it are no one stock line.
            yield from _by_phrase(page, element)
        for name in names_of(element)[:5]:
            if names_boilerplate(name.css):
                yield Name(name.cost - (2.5 if name.css == element.tag else 1.5), name.css)
            elif name.cost <= MAX_NAME_COST and not (
                _TEXT_NAME.search(name.css) or _is_ordinary(page.sample, name.css)
            ):
                yield name


def _by_content(page: Labelled, element: HtmlElement) -> Iterator[Name]:
    """For boilerplate that has no name of its own."""
    if is_clipped(element):
        yield Name(3, '[style*="clip"]')
    if element.tag in _PICTURE_BOXES and element.find(".//img") is not None:
        yield Name(4, f"{element.tag!s}:has(img)")
    elif element.tag == "div" and element.find("img") is not None:
        yield Name(7, "div:has(> img)")
    elif element.tag != "p" and _is_stock_box(page, element):
        yield from (name for name in names_of(element) if "[style=" in name.css)
    if not is_pointer(element.text_content().strip()):  # That goes with its links, as a stock line.
        yield from _by_phrase(page, element)


def _by_phrase(page: Labelled, element: HtmlElement) -> Iterator[Name]:
    lines = page.sample.layout.lines_in(element) if element.tag == "p" else []
    phrase = stock_phrase_in(lines[0].text) if len(lines) == 1 else None
    if phrase and width(phrase) >= MIN_PHRASE_SIZE and phrase in element.text_content():
        yield Name(12, f"p:contains({quoted(phrase)})")


def _is_stock_box(page: Labelled, element: HtmlElement) -> bool:
    """The site's own markup, which unlike a writer's keeps its inline style from page to page."""
    lines = page.sample.layout.lines_in(element) if element.get("style") else []
    return bool(lines) and (is_stock_phrase(lines[0].text) or lines[0].key in page.repeated)


def _junk_removed(scopes: Sequence[_Scope], css: str) -> _Runs:
    """The runs that the selector would remove, or none if that would cost article text."""
    runs: _Runs = set()
    lost = junk = 0.0
    for index, (page, containers) in enumerate(scopes):
        inside = set(containers)
        for element in page.sample.document.select(css):
            if element in inside or any(up in inside for up in element.iterancestors()):
                lost += page.body(element)
                junk += page.junk(element)
                if page.junk(element):
                    runs.update((index, run) for run in page.sample.layout.span(element))
    return runs if lost <= MAX_LOSS * junk else set()
