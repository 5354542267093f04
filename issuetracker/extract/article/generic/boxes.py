"""Boxes beside an article that no tag or class name gives away, known by the line that opens them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.extract.document.layout import Line

MAX_BOX_DEPTH = 6
MAX_TEASER_WIDTH = 600

_FEW = 3
_BOX_TITLE = re.compile(
    r"\W*(?:(?:전체 ?|독자 ?)?댓글(?: ?목록)?|독자 ?의견|(?:관련|추천|인기|주요|최신|많이 ?본) ?(?:기사|뉴스)"
    r"|(?:\d+ )?(?:comments?|kommentare|commentaires|comentarios)|leave a (?:reply|comment)"
    r"|related(?: \w+)?|most (?:read|popular)|you may also like|関連記事|コメント|相关(?:新闻|阅读))[\W\d개건]*",
    re.IGNORECASE,
)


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
        if held[0].width < 40 and _BOX_TITLE.fullmatch(held[0].text) and box.find(".//h1") is None:
            found.update(held)
        elif any(line.linked > 0.8 for line in held[:2]) and _is_teaser(held):
            cards[box.getparent(), box.tag, box.get("class")].append(held)
    return found.union(*(card for run in cards.values() if len(run) >= _FEW for card in run))


def _is_teaser(held: list[Line]) -> bool:
    return not held[0].is_prose and sum(line.width for line in held) <= MAX_TEASER_WIDTH
