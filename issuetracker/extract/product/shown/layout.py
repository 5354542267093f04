"""The visible text of a page, with the element that each character is in."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborNode

from issuetracker.extract.document.text import BLOCK_TAGS, UNSEEN_TAGS
from issuetracker.extract.product.shown.markup import (
    MAX_ANCESTORS,
    MAX_MARKUP_CHARS,
    Attributes,
    markup_words,
)
from issuetracker.extract.values.availability import BUY, SOLD_OUT
from issuetracker.extract.values.money import plain_text

MAX_LAYOUT_CHARS = 300_000
MAX_LAYOUT_ELEMENTS = 30_000
MAX_BUTTON_CHARS = 30

_BREAKING_TAGS = BLOCK_TAGS | {"td", "th", "button"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_HIDING_CLASS = re.compile(
    r"(?:^|\s)(?:[a-z]+-(?<!overflow-)(?<!visually-))?(?:hidden|hide|display-?none|d-none)(?:\s|$)", re.I
)
_SHOWN_ON_WIDE_SCREENS = re.compile(
    r"\bd-(?:sm|md|lg|xl)-(?!none)|\b(?:sm|md|lg|xl):(?:block|flex|inline|grid)|(?:mobile|xs|sm|print|sr)-hid"
)
_CONSENT_DIALOG = re.compile("[Cc]ookie|[Cc]onsent")
_WHOLE_AMOUNT = re.compile(r"\s?[$€£] ?[\d,]*\d")
_CENTS = re.compile(r"\d\d(?![\d%.,])")


@dataclass(eq=False)
class Box:
    """An element, and the span of the layout's text that it holds."""

    node: LexborNode
    tag: str
    attributes: Attributes
    parent: "Box | None"
    start: int
    end: int = 0

    @cached_property
    def words(self) -> str:
        return markup_words(self.attributes)

    def lineage(self) -> Iterator["Box"]:
        box: Box | None = self
        for _ in range(MAX_ANCESTORS):
            if box is None:
                return
            yield box
            box = box.parent


@dataclass(slots=True)
class Layout:
    text: str = ""  # In `plain_text`'s spelling, a line for each block or cell.
    boxes: list[Box] = field(default_factory=list)  # In document order.
    run_starts: list[int] = field(default_factory=list)
    run_boxes: list[Box] = field(default_factory=list)

    def box_at(self, offset: int) -> Box:
        return self.run_boxes[max(bisect_right(self.run_starts, offset) - 1, 0)]

    def text_in(self, box: Box) -> str:
        return self.text[box.start : box.end].strip()

    def line_at(self, offset: int) -> tuple[int, int]:
        end = self.text.find("\n", offset)
        return self.text.rfind("\n", 0, offset) + 1, len(self.text) if end < 0 else end


def lay_out(top: LexborNode, excluded: Container[int] = (), never_hidden: Container[int] = ()) -> Layout:
    """Both containers hold `mem_id`s."""
    writer = _Writer()
    box = writer.open(top, top.tag or "", top.attributes, None)
    node = top.first_child
    while True:
        if node is None or writer.is_full:
            writer.close(box)
            if box.parent is None:
                return writer.finish()
            node, box = box.node.next, box.parent
            continue
        if (text := node.text_content) is not None:
            writer.write(text, box)
        elif node.is_element_node and (tag := node.tag or "") not in UNSEEN_TAGS:
            attributes = node.attributes
            if node.mem_id in excluded:
                writer.write(" ", box)
            elif not _is_hidden(tag, attributes) or node.mem_id in never_hidden:
                box = writer.open(node, tag, attributes, box)
                node = node.first_child
                continue
        node = node.next


def _is_hidden(tag: str, attributes: Attributes) -> bool:
    if "hidden" in attributes or (tag == "dialog" and "open" not in attributes):
        return True
    if (style := attributes.get("style")) and _HIDING_STYLE.search(style):
        return True
    if (name := attributes.get("id")) and _CONSENT_DIALOG.search(name):
        return True  # Its list of vendors can outweigh the page.
    names = attributes.get("class")
    return bool(names and _is_hiding_class(names[:MAX_MARKUP_CHARS]))


@lru_cache(maxsize=4096)
def _is_hiding_class(names: str) -> bool:
    return bool(_HIDING_CLASS.search(names) and not _SHOWN_ON_WIDE_SCREENS.search(names))


class _Writer:
    def __init__(self) -> None:
        self._layout = Layout()
        self._pieces = ["\n"]
        self._length = 0
        self._gap = ""

    @property
    def is_full(self) -> bool:
        return self._length > MAX_LAYOUT_CHARS or len(self._layout.boxes) > MAX_LAYOUT_ELEMENTS

    def open(self, node: LexborNode, tag: str, attributes: Attributes, parent: Box | None) -> Box:
        box = Box(node, tag, attributes, parent, self._length)
        self._layout.boxes.append(box)
        if tag in _BREAKING_TAGS:
            self._gap = "\n"
        elif caption := _caption(box):
            self._gap = "\n"
            self.write(caption, box)
            self._gap = "\n"
        return box

    def close(self, box: Box) -> None:
        box.end = self._length
        if box.tag in _BREAKING_TAGS:
            self._gap = "\n"

    def write(self, raw: str, box: Box) -> None:
        if raw[:1].isspace():
            self._gap = self._gap or " "
        if raw.isspace() or not (text := plain_text(raw[:MAX_LAYOUT_CHARS])):
            return
        joint = self._joint(text, box) if self._length else ""
        self._layout.run_starts.append(self._length + len(joint))
        self._layout.run_boxes.append(box)
        self._pieces.append(joint + text)
        self._length += len(joint) + len(text)
        self._gap = " " if raw[-1].isspace() else ""

    def _joint(self, text: str, box: Box) -> str:
        """Style sheets set adjacent elements apart, and draw the point before raised cents."""
        before = self._pieces[-1]
        is_new_box = box is not self._layout.run_boxes[-1]
        if not is_new_box:
            return self._gap
        if before[-1].isdecimal() and _CENTS.match(text) and _is_fraction(box, self._gap):
            return "."
        if self._gap == "\n":
            return "\n"
        if not self._gap and len(text) == 2 and text.isdecimal() and _WHOLE_AMOUNT.fullmatch(before):
            return "."
        if before[-1].isdecimal() and re.match(r"[.,](?:\d\d(?!\d)|-|$)", text):
            return ""
        if before[-1] in ".," and _CENTS.match(text) and (len(before) == 1 or before[-2].isdecimal()):
            return ""
        if text[0].isdecimal():
            return " · " if before[-1].isdecimal() else self._gap or ("" if before[-1] in ".,-/" else " ")
        return self._gap

    def finish(self) -> Layout:
        self._layout.text = "".join(self._pieces[1:])
        return self._layout


def _is_fraction(box: Box, gap: str) -> bool:
    if re.search(r"\b(?:cents?|decimals?|fraction\w*|pence|sup)\b", box.words):
        return True
    return gap != "\n" and box.tag in ("sup", "small")


def _caption(box: Box) -> str | None:
    """The text of a button that has none between its tags."""
    if box.tag == "input" and box.attributes.get("type") in ("submit", "button", "image"):
        return box.attributes.get("value") or box.attributes.get("alt")
    if box.tag == "img" and len(alt := box.attributes.get("alt") or "") <= MAX_BUTTON_CHARS:
        return alt if BUY.search(alt) or SOLD_OUT.search(alt) else None
    return None
