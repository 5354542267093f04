"""A shop's page as one text in which prices can be searched for, with the element around each character."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborNode

from issuetracker.extract.document.layout import CELL_EDGES, runs_of
from issuetracker.extract.document.text import BREAK
from issuetracker.extract.lexicon.names import MAX_NAME_CHARS
from issuetracker.extract.product.shown.markup import (
    MAX_ANCESTORS,
    Attributes,
    markup_words,
)
from issuetracker.extract.values.availability import BUY, SOLD_OUT
from issuetracker.extract.values.money import plain_text

MAX_LAYOUT_CHARS = 300_000
MAX_LAYOUT_ELEMENTS = 30_000
MAX_BUTTON_CHARS = 30

_EDGES = CELL_EDGES | {"button": BREAK}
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
    """An element, and the span of the text that it holds."""

    node: LexborNode
    tag: str
    attributes: Attributes
    parent: "Box | None"
    start: int = 0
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
class ShopText:
    text: str  # In `plain_text`'s spelling, a line for each block, cell or button.
    boxes: list[Box]  # In document order.
    run_starts: list[int]
    run_boxes: list[Box]

    def box_at(self, offset: int) -> Box:
        return self.run_boxes[max(bisect_right(self.run_starts, offset) - 1, 0)]

    def text_in(self, box: Box) -> str:
        return self.text[box.start : box.end].strip()

    def line_at(self, offset: int) -> tuple[int, int]:
        end = self.text.find("\n", offset)
        return self.text.rfind("\n", 0, offset) + 1, len(self.text) if end < 0 else end


def lay_out(top: LexborNode, excluded: Container[int] = (), never_hidden: Container[int] = ()) -> ShopText:
    """Both containers hold `mem_id`s."""
    boxes = [Box(top, top.tag or "", top.attributes, None)]

    def meet(node: LexborNode, tag: str, parent: Box) -> tuple[Box, str | None] | None:
        box = Box(node, tag, node.attributes, parent)
        if excluded and node.mem_id in excluded:
            return box, " "
        if len(boxes) > MAX_LAYOUT_ELEMENTS or (
            _is_hidden(tag, box.attributes) and node.mem_id not in never_hidden
        ):
            return None
        boxes.append(box)
        return box, f"{BREAK}{caption}{BREAK}" if (caption := _caption(box)) else None

    runs, spans = runs_of(top, boxes[0], meet, _EDGES)
    pieces: list[str] = []
    starts, ends = [], [0]
    for index, run in enumerate(runs):
        if ends[-1] > MAX_LAYOUT_CHARS:
            break
        text = plain_text(run.text[:MAX_LAYOUT_CHARS])
        joint = run.gap.replace(BREAK, "\n") if index else ""
        if index and text and pieces[-1] and run.owner is not runs[index - 1].owner:
            joint = _joint(pieces[-1], joint, text, run.owner)
        pieces.append(joint + text)
        starts.append(ends[-1] + len(joint))
        ends.append(starts[-1] + len(text))
    ends += ends[-1:] * (len(runs) - len(starts))
    for box, span in spans.items():
        box.start, box.end = ends[span.start], ends[span.stop]
    return ShopText("".join(pieces), boxes, starts, [run.owner for run in runs])


def _is_hidden(tag: str, attributes: Attributes) -> bool:
    if "hidden" in attributes or (tag == "dialog" and "open" not in attributes):
        return True
    if (style := attributes.get("style")) and _HIDING_STYLE.search(style):
        return True
    if (name := attributes.get("id")) and _CONSENT_DIALOG.search(name):
        return True  # Its list of vendors can outweigh the page.
    names = attributes.get("class")
    return bool(names and _is_hiding_class(names[:MAX_NAME_CHARS]))


@lru_cache(maxsize=4096)
def _is_hiding_class(names: str) -> bool:
    return bool(_HIDING_CLASS.search(names) and not _SHOWN_ON_WIDE_SCREENS.search(names))


def _joint(before: str, gap: str, text: str, box: Box) -> str:
    """Style sheets set adjacent elements apart, and draw the point before raised cents."""
    if before[-1].isdecimal() and _CENTS.match(text) and _is_fraction(box, gap):
        return "."
    if gap == "\n":
        return gap
    if not gap and len(text) == 2 and text.isdecimal() and _WHOLE_AMOUNT.fullmatch(before):
        return "."
    if before[-1].isdecimal() and re.match(r"[.,](?:\d\d(?!\d)|-|$)", text):
        return ""
    if before[-1] in ".," and _CENTS.match(text) and (len(before) == 1 or before[-2].isdecimal()):
        return ""
    if text[0].isdecimal():
        return " · " if before[-1].isdecimal() else gap or ("" if before[-1] in ".,-/" else " ")
    return gap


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
