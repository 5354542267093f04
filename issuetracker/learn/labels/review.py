"""What a rule took from the page that a model saw, and what it dropped, for the model to check."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, takewhile

from lxml.html import HtmlElement

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.rules import Selectors, compile_pattern
from issuetracker.domain.urls import url_id
from issuetracker.extract.document.layout import Line
from issuetracker.extract.document.text import key_of, text_of
from issuetracker.learn.labels.outline import Outline, as_data, is_telling, tag_of, weight_of
from issuetracker.learn.labels.roles import PROSE_SIZE, TextRole, label_page
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.body import BodyRule, outermost
from issuetracker.learn.selectors.candidates import same_text_as

MAX_REVIEW_WEIGHT = 5_000
MAX_TEXT_CHARS = 80
MAX_PLAIN_CHARS = 50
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
    number: int
    is_taken: bool
    box: str
    text: str
    recurs: bool  # On another sample.


def review_of(samples: Sequence[Sample], kind: str, outline: Outline, selectors: Selectors) -> Review:
    sample, *others = samples
    if kind == PAGE:
        return _body(sample, others, outline, selectors["main_content"])
    return _links(sample, outline, selectors) if kind == LIST else Review()


def _body(sample: Sample, others: Sequence[Sample], outline: Outline, spec: Selectors) -> Review:
    layout = sample.layout
    if "json" in spec:  # The outline has no element for its lines.
        return Review()
    containers, cuts = _containers_and_cuts(sample, spec)
    cut_at = {run: each for each in cuts for run in layout.span(each)}
    patterns = [compile_pattern(pattern) for pattern in spec.get("exclude_lines", ())]
    inside = {line for container in containers for line in layout.lines_in(container)}
    read = {key_of(line) for text in sample.values("main_content", spec) for line in text.split("\n")}
    plain = sample.values("main_content", {**spec, "exclude_boilerplate": False})
    dropped = {key_of(line) for text in plain for line in text.split("\n")} - read
    stock = {line for line in inside if line.key in dropped}
    frames = {each for container in containers for each in same_text_as(layout, container)}
    entries: dict[int, _Entry] = {}
    is_news = False
    for line in _lines_near(sample, inside):
        cut = cut_at[line.runs.start] if all(run in cut_at for run in line.runs) else None
        is_bare = cut is None and layout.span(line.holder) != line.runs
        element = line.holder if cut is None else cut
        number = outline.line_numbers[line] if is_bare else outline.numbers[element]
        if is_bare and element in containers:
            is_taken = line.key in read or not cut_at.keys().isdisjoint(line.runs)
        else:
            is_dropped = any(each.search(line.text) for each in patterns) or line in stock
            is_taken = line in inside and cut is None and not is_dropped
        if number not in entries:
            text = line.text if is_bare else text_of(element, cuts if cut is None else ())
            recurs = is_taken and any(line.key in other.line_keys for other in others)
            entries[number] = _Entry(number, is_taken, _box(element, frames), text, recurs)
            is_news |= line in inside and (not is_taken or number not in outline.elements)
    return Review(_within_budget(list(entries.values())), is_news)


def _containers_and_cuts(sample: Sample, spec: Selectors) -> tuple[list[HtmlElement], list[HtmlElement]]:
    """Where a rule reads only a container's paragraphs, its other children are cut."""

    def matches(css: str) -> list[HtmlElement]:
        found = [each for each in sample.document.select(css) if sample.layout.span(each)]
        return outermost(found) if spec.get("multi") else found[:1]

    parts, containers = matches(spec["css"]), matches(BodyRule(spec["css"], 0).container_css)
    cuts = [
        each
        for css in spec.get("exclude", ())
        for part in parts
        for each in sample.document.select(css, part)
    ]
    cuts += [child for each in containers if each not in parts for child in each if child not in parts]
    return containers, outermost(each for each in cuts if sample.layout.span(each))


def _lines_near(sample: Sample, inside: set[Line]) -> Iterator[Line]:
    """Those inside, the prose beside them, and what the heuristic takes for the article."""
    lines, roles = sample.layout.lines, label_page(sample, [sample]).roles
    places = [index for index, line in enumerate(lines) if line in inside]
    near = range(places[0] - NEARBY_LINES, places[-1] + NEARBY_LINES) if places else range(0)
    for index, line in enumerate(lines):
        if line in inside or roles[line.runs.start] is TextRole.BODY or (index in near and line.is_prose):
            yield line


def _box(element: HtmlElement, frames: set[HtmlElement]) -> str:
    """The element's tag, after that of the nearest named box that it stands in."""
    if element in frames:
        return ""
    around = takewhile(lambda up: up not in frames, islice(element.iterancestors(), 3))
    return "".join(tag_of(each, PAGE) for each in (*islice(filter(is_telling, around), 1), element))


def _within_budget(entries: list[_Entry]) -> list[str]:
    """The paragraphs in the middle of the text are shown briefly, and left out first."""
    taken = [entry for entry in entries if entry.is_taken]
    usual = next((box for box, _ in Counter(entry.box for entry in taken).most_common(1)), "")
    plain = {
        entry
        for entry in taken[ENDS : -2 * ENDS]
        if entry.box == usual and len(entry.text) > PROSE_SIZE and not entry.recurs
    }

    def spelled(entry: _Entry) -> str:
        box = "" if entry.is_taken and entry.box == usual else entry.box
        text = as_data(entry.text, MAX_PLAIN_CHARS if entry in plain else MAX_TEXT_CHARS)
        mark = "(other pages have it too)" * entry.recurs
        return " ".join(filter(None, ("+" if entry.is_taken else "-", f"[{entry.number}]", box, text, mark)))

    ends = {*taken[:ENDS], *taken[-2 * ENDS :]}
    kept, weight = set(), 0
    for entry in sorted(entries, key=lambda entry: (entry not in ends, entry in plain)):
        if (weight := weight + weight_of(spelled(entry))) > MAX_REVIEW_WEIGHT:
            break
        kept.add(entry)
    lines = []
    for is_kept, run in groupby(entries, key=kept.__contains__):
        texts = list(map(spelled, run))
        lines += texts if is_kept else [f"({len(texts)} more)"]
    return lines


def _links(sample: Sample, outline: Outline, selectors: Selectors) -> Review:
    try:
        taken = sample.links_by(selectors)
    except CrawlError:
        taken = ()
    read = {url_id(link.url) for link in taken}
    dropped = [link for link in sample.links if url_id(link.url) not in read]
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
