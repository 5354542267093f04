"""Boxes beside an article that no tag or class name gives away, known by the line that opens them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.extract.document.layout import Line
from issuetracker.extract.lexicon.boilerplate import COMMENTS_TITLES, OTHER_ARTICLES_TITLES, whole_label

MAX_BOX_DEPTH = 6
MAX_TEASER_WIDTH = 600

_FEW = 3
_BOX_TITLE = whole_label(COMMENTS_TITLES, OTHER_ARTICLES_TITLES)


def lines_in_side_boxes(lines: Sequence[Line]) -> set[Line]:
    """Those of boxes with a title such as "Comments", and of runs of cards that each open with a link."""
    contents: dict[HtmlElement, list[Line]] = defaultdict(list)
    for line in lines:
        for holder in (line.holder, *islice(line.holder.iterancestors(), MAX_BOX_DEPTH)):
            contents[holder].append(line)
    found: set[Line] = set()
    cards: dict[tuple[object, ...], list[list[Line]]] = defaultdict(list)
    for box, held in contents.items():
        if len(held) < 2 or box.tag in ("html", "body", "main"):
            continue
        if held[0].width < 40 and _BOX_TITLE.match(held[0].text) and box.find(".//h1") is None:
            found.update(held)
        elif any(line.linked > 0.8 for line in held[:2]) and _is_teaser(held):
            cards[box.getparent(), box.tag, box.get("class")].append(held)
    return found.union(*(card for run in cards.values() if len(run) >= _FEW for card in run))


def _is_teaser(held: list[Line]) -> bool:
    return not held[0].is_prose and sum(line.width for line in held) <= MAX_TEASER_WIDTH
