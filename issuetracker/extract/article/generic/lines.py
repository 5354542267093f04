"""A page as lines of text, each with the element that holds it."""

import re
from collections.abc import Container
from dataclasses import dataclass
from itertools import islice

from lxml import etree
from lxml.html import HtmlElement

from issuetracker.extract.document.text import BLOCK_TAGS, UNSEEN_TAGS, one_line, width

PARAGRAPH_WIDTH = 100  # A line this wide is prose however it ends.
SENTENCE_WIDTH = 12
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_FOLD_PARAGRAPHS = 3
_BLOCKS = BLOCK_TAGS | {"td", "th"}
_COUNTED = ("a", "pre")
_SENTENCE_END = re.compile(
    r"""(?:[^.\d][.!?。！？।؟]|\d\.(?<!\.\d\d\.)|[니했었이한된있없]다)["'”’»“」』)]*$"""
)


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    text: str
    holder: HtmlElement  # The innermost element that holds all of it.
    block: HtmlElement  # The paragraph, row or box that it is a line of.
    width: int
    linked: float  # The share of it that is in links.
    is_prose: bool

    @property
    def kind(self) -> tuple[object, ...]:
        """Alike for the paragraphs of one article."""
        parent = self.block.getparent()
        if parent is not None and is_fold(parent):
            parent = parent.getparent()
        around = () if parent is None else (parent.tag, parent.get("class"))
        # A box of bare text is told by its id; paragraphs often have one each.
        name = None if self.block.tag == "p" else self.block.get("id")
        return self.block.tag, self.block.get("class") or name, *around


def _is_prose(text: str, size: int, linked: float) -> bool:
    if linked > 0.8 or size < SENTENCE_WIDTH:
        return False
    return size >= PARAGRAPH_WIDTH or _SENTENCE_END.search(text[-8:]) is not None


def is_fold(element: HtmlElement) -> bool:
    """Whether it is the rest of a text, boxed so that it can be hidden until the reader asks for more."""
    if element.tag != "div" or not any(
        before.tag == "p" for before in islice(element.itersiblings(preceding=True), 2)
    ):
        return False
    return len(list(islice(element.iterchildren("p"), _FOLD_PARAGRAPHS))) == _FOLD_PARAGRAPHS


class _Typesetter:
    """Gathers text into lines while a tree is walked."""

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self._open: list[HtmlElement] = []
        self._pieces: list[str] = []
        self._holder: HtmlElement | None = None
        self._shallowest = 0  # The fewest elements that were open at once since the line began.
        self._letters = self._linked_letters = self._links = self._pres = 0

    def enter(self, element: HtmlElement, tag: str) -> None:
        self._open.append(element)
        if tag in _COUNTED:
            self._count(element, tag, 1)

    def leave(self, tag: str) -> None:
        element = self._open.pop()
        if tag in _COUNTED:
            self._count(element, tag, -1)
        if len(self._open) < self._shallowest:
            self._shallowest = len(self._open)

    def _count(self, element: HtmlElement, tag: str, step: int) -> None:
        if tag == "pre":
            self._pres += step
        elif element.get("href"):
            self._links += step

    def write(self, text: str) -> None:
        if self._pres and "\n" in text:
            *ended, text = text.split("\n")
            for line in ended:
                self.write(line)
                self.end_line()
        if letters := len(text.strip()):
            if self._holder is None:
                self._shallowest = len(self._open)
            self._holder = self._open[self._shallowest - 1]
            self._letters += letters
            self._linked_letters += letters if self._links else 0
        if self._holder is not None:
            self._pieces.append(text)

    def end_line(self) -> None:
        if (holder := self._holder) is None:
            return
        if text := one_line("".join(self._pieces)):
            block = holder if holder.tag in _BLOCKS else _block_around(holder)
            size, linked = width(text), self._linked_letters / self._letters
            self.lines.append(Line(text, holder, block, size, linked, _is_prose(text, size, linked)))
        self._pieces, self._holder, self._letters, self._linked_letters = [], None, 0, 0


def _block_around(holder: HtmlElement) -> HtmlElement:
    return next((outer for outer in holder.iterancestors() if outer.tag in _BLOCKS), holder)


def lines_of(top: HtmlElement, excluded: Container[HtmlElement] = ()) -> list[Line]:
    """The lines that `text_of` gives, and those of hidden elements too unless they are excluded."""
    setter = _Typesetter()
    walk = etree.iterwalk(top, events=("start", "end"))
    for event, element in walk:
        tag = str(element.tag)
        if tag in BLOCK_TAGS:
            setter.end_line()
        if event == "end":
            setter.leave(tag)
            text = None if element is top else element.tail
        else:
            setter.enter(element, tag)
            if tag in UNSEEN_TAGS or element in excluded:
                walk.skip_subtree()
                continue
            text = f" {element.text or ''}" if tag in ("td", "th") else element.text
        if text:
            setter.write(text)
    setter.end_line()
    return setter.lines


def totals(top: HtmlElement, values: dict[Line, float]) -> dict[HtmlElement, float]:
    """For each element, the sum over the lines within it."""
    sums = dict.fromkeys(top.iter(), 0.0)
    for line, value in values.items():
        sums[line.holder] += value
    for element in reversed(sums):
        if (total := sums[element]) and element is not top and (parent := element.getparent()) is not None:
            sums[parent] += total
    return sums
