"""What a rule took from the page that a model saw, and what it dropped, for the model to check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, takewhile

from lxml.html import HtmlElement

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.rules import Selectors, compile_pattern
from issuetracker.domain.urls import url_id
from issuetracker.extract.document.layout import Line
from issuetracker.extract.document.text import text_of
from issuetracker.learn.labels.outline import Outline, as_data, is_telling, tag_of, weight_of
from issuetracker.learn.labels.roles import PROSE_SIZE, TextRole, label_page
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.body import outermost

MAX_REVIEW_WEIGHT = 6_000
MAX_TEXT_CHARS = 80
MAX_LINKS = 8
MIN_DROPPED_LINKS = 3
NEARBY_LINES = 6
ENDS = 3  # Boilerplate gathers in a text's first and last lines.


@dataclass(frozen=True, slots=True)
class Review:
    lines: Sequence[str] = ()
    is_news: bool = False  # Whether it shows the model anything that the outline did not.


@dataclass(frozen=True, slots=True)
class _Entry:
    text: str
    is_taken: bool
    is_plain: bool  # A long paragraph among the taken ones, which is left out first.


def review_of(sample: Sample, kind: str, outline: Outline, selectors: Selectors) -> Review:
    if kind == PAGE:
        return _body(sample, outline, selectors["main_content"])
    return _links(sample, outline, selectors) if kind == LIST else Review()


def _body(sample: Sample, outline: Outline, spec: Selectors) -> Review:
    layout, select = sample.layout, sample.document.select
    found = [each for each in select(spec["css"]) if layout.span(each)]
    parts = outermost(found) if spec.get("multi") else found[:1]
    cuts = outermost(each for css in spec.get("exclude", ()) for part in parts for each in select(css, part))
    cut_at = {run: each for each in cuts for run in layout.span(each)}
    patterns = [compile_pattern(pattern) for pattern in spec.get("exclude_lines", ())]
    inside = {line for part in parts for line in layout.lines_in(part)}
    entries: dict[object, _Entry] = {}
    is_news = False
    for line in _lines_near(sample, inside):
        cut = cut_at.get(line.runs.start) if all(run in cut_at for run in line.runs) else None
        is_taken = line in inside and cut is None and not any(each.search(line.text) for each in patterns)
        is_bare = cut is None and layout.span(line.holder) != line.runs
        element = line.holder if cut is None else cut
        number = outline.line_numbers[line] if is_bare else outline.numbers[element]
        box = _box(element, parts)
        text = as_data(line.text if cut is None else text_of(cut), MAX_TEXT_CHARS)
        is_plain = is_taken and line.width > PROSE_SIZE and not line.is_link and box in ("", "<p>")
        entry = _Entry(
            f"{'+' if is_taken else '-'} [{number}] {box}{' ' * bool(box)}{text}", is_taken, is_plain
        )
        entries.setdefault(number, entry)
        is_news |= line in inside and (not is_taken or number not in outline.elements)
    return Review(_within_budget(list(entries.values())), is_news)


def _lines_near(sample: Sample, inside: set[Line]) -> Iterator[Line]:
    """Those inside, the prose beside them, and what the heuristic takes for the article."""
    lines, roles = sample.layout.lines, label_page(sample, [sample]).roles
    places = [index for index, line in enumerate(lines) if line in inside]
    near = range(places[0] - NEARBY_LINES, places[-1] + NEARBY_LINES) if places else range(0)
    for index, line in enumerate(lines):
        if line in inside or roles[line.runs.start] is TextRole.BODY or (index in near and line.is_prose):
            yield line


def _box(element: HtmlElement, parts: Sequence[HtmlElement]) -> str:
    """The element's tag, after that of the nearest named box that it stands in."""
    if element in parts:
        return ""
    around = takewhile(lambda up: up not in parts, islice(element.iterancestors(), 3))
    return "".join(tag_of(each, PAGE) for each in (*islice(filter(is_telling, around), 1), element))


def _within_budget(entries: list[_Entry]) -> list[str]:
    ends = [index for index, entry in enumerate(entries) if entry.is_taken]
    ends = ends[:ENDS] + ends[-2 * ENDS :]
    order = sorted(
        range(len(entries)), key=lambda n: (n not in ends, entries[n].is_plain, not entries[n].is_taken)
    )
    kept, weight = set(), 0
    for index in order:
        if (weight := weight + weight_of(entries[index].text)) > MAX_REVIEW_WEIGHT:
            break
        kept.add(index)
    lines = []
    for is_kept, run in groupby(enumerate(entries), key=lambda pair: pair[0] in kept):
        texts = [entry.text for _, entry in run]
        lines += texts if is_kept else [f"({len(texts)} more)"]
    return lines


def _links(sample: Sample, outline: Outline, selectors: Selectors) -> Review:
    try:
        taken = sample.links_by(selectors)
    except CrawlError:
        taken = ()
    read = {url_id(link.url) for link in taken}
    dropped = [link for link in sample.item_links if url_id(link.url) not in read]
    anchors = {url_id(url): anchor for anchor, url in sample.anchors.items() if sample.layout.span(anchor)}
    lines = []
    for sign, links in (("+", taken), ("-", dropped)):
        # Spread over the page, so that each of its lists shows.
        shown = [link for link in links[:: len(links) // MAX_LINKS + 1] if url_id(link.url) in anchors]
        for link in shown:
            anchor = anchors[url_id(link.url)]
            title = as_data(link.title or "", MAX_TEXT_CHARS)
            lines.append(f"{sign} [{outline.numbers[anchor]}] {tag_of(anchor, LIST)} {title}")
        lines += [f"{sign} ({len(links) - len(shown)} more)"] * (len(shown) < len(links))
    return Review(lines, len(dropped) >= MIN_DROPPED_LINKS)
