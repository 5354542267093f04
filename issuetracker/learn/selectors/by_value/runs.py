"""An element's pieces of text in order, searchable as one string whatever tags lie between them."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from lxml.html import HtmlElement

from issuetracker.extract.document.text import UNSEEN_TAGS, is_hidden, key_of, one_line

_READABLE = frozenset({"head", "title"})


@dataclass(frozen=True, slots=True)
class Run:
    element: HtmlElement  # Whose own text it is.
    text: str
    key: str


class Runs:
    def __init__(self, top: HtmlElement) -> None:
        self.runs: list[Run] = []
        self.spans: dict[HtmlElement, range] = {}
        # Hidden text comes last, so that it does not interrupt the value around it.
        tops = [top]
        for each in tops:
            tops += self._walk(each)
        self.shown = self.spans[top]
        self._starts = [0, *accumulate(len(run.key) for run in self.runs)]
        self._joined = "".join(run.key for run in self.runs)

    def _walk(self, top: HtmlElement) -> list[HtmlElement]:
        hidden = []
        waiting: list[tuple[HtmlElement, int | None]] = [(top, None)]
        while waiting:
            element, start = waiting.pop()
            if start is not None:
                self.spans[element] = range(start, len(self.runs))
            elif element is top or not is_hidden(element):
                waiting += [(element, len(self.runs)), *((child, None) for child in reversed(element))]
                self._add(element, element.text)
                continue
            elif element.tag in _READABLE or element.tag not in UNSEEN_TAGS:
                hidden.append(element)
            if element is not top and (parent := element.getparent()) is not None:
                self._add(parent, element.tail)
        return hidden

    def _add(self, element: HtmlElement, text: str | None) -> None:
        if text and (line := one_line(text)):
            self.runs.append(Run(element, line, key_of(line)))

    def find(self, text: str) -> Iterator[range]:
        """The runs that hold each occurrence of the text's letters and digits."""
        if not (key := key_of(text)):
            yield from (range(n, n + 1) for n, run in enumerate(self.runs) if run.text == text)
            return
        at = self._joined.find(key)
        while at >= 0:
            found = range(bisect_right(self._starts, at) - 1, bisect_right(self._starts, at + len(key) - 1))
            yield found
            at = self._joined.find(key, max(at + 1, self._starts[found.stop - 1]))

    def size(self, span: range) -> int:
        return self._starts[span.stop] - self._starts[span.start]

    def holder(self, span: range) -> HtmlElement | None:
        """The smallest element that holds these runs."""
        first = self.runs[span.start].element
        for element in (first, *first.iterancestors()):
            own = self.spans.get(element, range(0))
            if span.start in own and span.stop <= own.stop:
                return element
        return None

    def before(self, index: int) -> Iterator[Run]:
        """The runs with words in them, going back from this one."""
        return (self.runs[n] for n in range(index - 1, -1, -1) if self.runs[n].key)
