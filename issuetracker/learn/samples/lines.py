"""A page's visible text, cut into runs and lines, so that any element's share of it can be summed."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from lxml.html import HtmlElement

from issuetracker.extract.document.text import BLOCK_TAGS, UNSEEN_TAGS, is_hidden, key_of, one_line, width

_CELLS = frozenset({"td", "th"})


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    text: str
    key: str
    width: int
    link_size: int
    block: HtmlElement  # The nearest block around it.
    holder: HtmlElement  # The innermost element that holds all of it.
    runs: range

    @property
    def is_link(self) -> bool:
        return self.link_size > 0.7 * self.width


class Layout:
    """A run is one text node. Runs are numbered in reading order, so an element covers a range of them."""

    def __init__(self, root: HtmlElement) -> None:
        self.lines: list[Line] = []
        self.sizes: list[int] = []  # Of each run.
        self.spans: dict[HtmlElement, range] = {}  # Of each visible element; children come before parents.
        self._pieces: list[str] = []
        self._owners: list[HtmlElement] = []
        self._link_size = 0
        body = root.find("body")
        self.body = root if body is None else body
        self._walk()

    def span(self, element: HtmlElement) -> range:
        return self.spans.get(element, range(0))

    def lines_in(self, element: HtmlElement) -> list[Line]:
        span = self.span(element)
        first, end = (bisect_left(self.lines, run, key=_first_run) for run in (span.start, span.stop))
        return self.lines[first:end]

    def _walk(self) -> None:
        paragraphs = sum(1 for _ in self.body.iter("p"))
        blocks, links = [self.body], 0
        self._add(self.body.text, self.body, False)
        stack = [(self.body, iter(self.body), 0)]
        while stack:
            element, children, start = stack[-1]
            child = next(children, None)
            if child is None:
                stack.pop()
                self.spans[element] = range(start, len(self.sizes))
                if element is blocks[-1]:
                    self._end_line(blocks.pop())
                links -= _is_link(element)
                if stack:
                    self._add(element.tail, stack[-1][0], links > 0)
            elif is_hidden(child) and not _awaits_script(child, paragraphs):
                self._add(child.tail, element, links > 0)
            else:
                if child.tag in BLOCK_TAGS or child.tag in _CELLS:
                    self._end_line(blocks[-1])
                    blocks.append(child)
                links += _is_link(child)
                stack.append((child, iter(child), len(self.sizes)))
                self._add(child.text, child, links > 0)

    def _add(self, text: str | None, owner: HtmlElement, in_link: bool) -> None:
        if not text:
            return
        self._pieces.append(text)
        if size := width(one_line(text)):
            self.sizes.append(size)
            self._owners.append(owner)
            self._link_size += size * in_link

    def _end_line(self, block: HtmlElement) -> None:
        if self._owners:
            text = one_line("".join(self._pieces))
            runs = range(len(self.sizes) - len(self._owners), len(self.sizes))
            holder = common_ancestor([self._owners[0], self._owners[-1]])
            size = sum(self.sizes[runs.start :])
            self.lines.append(Line(text, key_of(text), size, self._link_size, block, holder, runs))
        self._pieces, self._owners, self._link_size = [], [], 0


class Tally:
    """Sums of a width for each run, over any element, in constant time."""

    def __init__(self, layout: Layout, weights: Iterable[float]) -> None:
        self._spans = layout.spans
        self._sums = [0.0, *accumulate(weights)]
        self.total = self._sums[-1]

    def __call__(self, element: HtmlElement) -> float:
        span = self._spans.get(element)
        return self._sums[span.stop] - self._sums[span.start] if span else 0.0


def common_ancestor(elements: Sequence[HtmlElement]) -> HtmlElement:
    """The innermost element that is, or holds, every one of them."""
    if all(element is elements[0] for element in elements):
        return elements[0]
    chain = [elements[0], *elements[0].iterancestors()]
    heights = {element: height for height, element in enumerate(chain)}
    highest = 0
    for element in elements[1:]:
        meeting = (
            element if element in heights else next(up for up in element.iterancestors() if up in heights)
        )
        highest = max(highest, heights[meeting])
    return chain[highest]


def _first_run(line: Line) -> int:
    return line.runs.start


def _is_link(element: HtmlElement) -> bool:
    return element.tag == "a" and element.get("href") is not None


def _awaits_script(element: HtmlElement, paragraphs: int) -> bool:
    """A hidden wrapper of most of the page is shown once loaded, and a rule can read inside it."""
    return element.tag not in UNSEEN_TAGS and sum(1 for _ in element.iter("p")) * 2 > paragraphs > 0
