"""A page's text with the elements that hold it. `text.node_text` gives the same text alone, faster."""

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from propcache import cached_property
from selectolax.lexbor import LexborNode

from issuetracker.extract.document.text import (
    BREAK,
    EDGES,
    UNSEEN_TAGS,
    key_of,
    node_of,
    one_line,
    visible,
    width,
)
from issuetracker.extract.document.tree import Document

if TYPE_CHECKING:
    from lxml.html import HtmlElement

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
CELL_EDGES = dict.fromkeys(EDGES, BREAK)  # Each cell of a table is a line, where `EDGES` joins a row's cells.
PARAGRAPH_WIDTH = 100  # A line this wide is prose however it ends.
SENTENCE_WIDTH = 12

_SENTENCE_END = re.compile(
    r"""(?:[^.\d][.!?。！？।؟]|\d\.(?<!\.\d\d\.)|[니했었이한된있없]다)["'”’»“」』)]*$"""
)
_Element = TypeVar("_Element")


@dataclass(slots=True)
class Run(Generic[_Element]):
    """The words of one text node, or of one line of it in a `<pre>`."""

    text: str
    owner: _Element
    gap: str  # What parts it from the run before: nothing, a space or `BREAK`.
    in_link: bool


def runs_of(
    top: LexborNode,
    owner: _Element,
    meet: Callable[[LexborNode, str, _Element], tuple[_Element, str | None] | None],
    edges: Mapping[str, str],
) -> tuple[list[Run[_Element]], dict[_Element, range]]:
    """The runs in reading order, and the range of them that each element covers, children before parents.

    `owner` stands for `top`. `meet` is given each node below it, with its tag and its parent. It returns None
    if the node is hidden, or else what stands for it, and any text that replaces its content.
    """
    runs: list[Run[_Element]] = []
    spans: dict[_Element, range] = {}
    gap = BREAK

    def write(text: str, owner: _Element, in_link: bool) -> None:
        nonlocal gap
        for index, part in enumerate(text.split(BREAK)):
            part = visible(part)
            gap = BREAK if index else gap or " " * part[:1].isspace()
            if words := one_line(part):
                runs.append(Run(words, owner, gap, in_link))
                gap = " " * part[-1].isspace()

    node, start, in_pre, in_link = top.first_child, 0, top.tag == "pre", False
    around: list[tuple[LexborNode, str | None, _Element, int, bool, bool]] = []
    while True:
        if node is None:
            spans[owner] = range(start, len(runs))
            if not around:
                return runs, spans
            node, edge, owner, start, in_pre, in_link = around.pop()
            if edge and gap != BREAK:
                gap = edge
        elif (text := node.text_content) is not None:
            if in_pre or not text.isspace():
                write(text.replace("\n", BREAK) if in_pre else text, owner, in_link)
            elif not gap:
                gap = " "
        elif (
            node.is_element_node
            and (tag := node.tag or "") not in UNSEEN_TAGS
            and (met := meet(node, tag, owner))
        ):
            if (edge := edges.get(tag)) and gap != BREAK:
                gap = edge
            around.append((node, edge, owner, start, in_pre, in_link))
            (owner, replacement), start, in_pre = met, len(runs), in_pre or tag == "pre"
            in_link = in_link or (tag == "a" and bool(node.attrs.sget("href")))
            if replacement:
                write(replacement, owner, in_link)
            node = node.first_child if replacement is None else None
            continue
        node = node.next


@dataclass(eq=False)
class Line:
    text: str
    holder: "HtmlElement"  # The innermost element that holds all of it.
    block: "HtmlElement"  # The paragraph, row or box that it is a line of.
    runs: range
    width: int
    linked: float  # The share of it that is in links.

    @property
    def is_link(self) -> bool:
        return self.linked > 0.7

    @cached_property
    def is_prose(self) -> bool:
        if self.linked > 0.8 or self.width < SENTENCE_WIDTH:
            return False
        return self.width >= PARAGRAPH_WIDTH or _SENTENCE_END.search(self.text[-8:]) is not None

    @cached_property
    def key(self) -> str:
        return key_of(self.text)


class Layout:
    """The lines within `top`. An excluded element is read as empty, and one that `hides` accepts as absent."""

    def __init__(
        self,
        document: Document,
        top: "HtmlElement",
        excluded: Container["HtmlElement"] = (),
        hides: Callable[["HtmlElement"], bool] | None = None,
        edges: Mapping[str, str] = EDGES,
    ) -> None:
        elements = document.elements

        def meet(node: LexborNode, _tag: str, _parent: object) -> tuple["HtmlElement", str | None] | None:
            element = elements[node.mem_id]
            return None if hides and hides(element) else (element, "" if element in excluded else None)

        self.top = top
        self._runs, self.spans = runs_of(node_of(top), top, meet, edges)
        starts = [index for index, run in enumerate(self._runs) if run.gap == BREAK]
        self.lines = list(map(self._line, starts, [*starts[1:], len(self._runs)]))

    @cached_property
    def widths(self) -> list[int]:
        """Of each run."""
        return [width(run.text) for run in self._runs]

    def span(self, element: "HtmlElement") -> range:
        return self.spans.get(element, range(0))

    def lines_in(self, element: "HtmlElement") -> list[Line]:
        span = self.span(element)
        first = bisect_left(self.lines, span.start, key=lambda line: line.runs.start)
        return self.lines[first : bisect_left(self.lines, span.stop, key=lambda line: line.runs.start)]

    def _line(self, start: int, stop: int) -> Line:
        first = self._runs[start]
        text, holder, linked = first.text, first.owner, float(first.in_link)
        if stop > start + 1:
            runs = self._runs[start:stop]
            text += "".join([run.gap + run.text for run in runs[1:]])
            linked = sum([len(run.text) for run in runs if run.in_link]) / sum(
                [len(run.text) for run in runs]
            )
            if self.spans[holder].stop < stop:
                holder = next(outer for outer in holder.iterancestors() if self.spans[outer].stop >= stop)
        block = holder
        while block.tag not in EDGES and (parent := block.getparent()) is not None:
            block = parent
        return Line(text, holder, block, range(start, stop), width(text), linked)
