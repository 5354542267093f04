"""The lines of a body that no element sets apart: captions, credits, sign-offs, signposts and a second copy."""

import re
from collections.abc import Collection, Sequence

from selectolax.lexbor import LexborNode

from issuetracker.extract.article.signposts import signposts
from issuetracker.extract.document.text import one_line, width
from issuetracker.extract.lexicon import boilerplate as stock

MAX_STOCK_WIDTH = 300
MAX_CAPTION_WIDTH = 160
MAX_PICTURES = 100
MAX_NODES_TO_CAPTION = 12
MIN_COPY_SIZE = 40  # Shorter lines recur by chance.
MIN_COPIED_SHARE = 0.3  # A pull quote repeats less.
CAPTION_MARKS = ("▲", "△")

_STOCK = stock.phrases(stock.SIGN_OFFS, stock.TIP_LINES, stock.CREDITS)
# Each of those holds one of these, which are much quicker to look for.
_HINT = re.compile("[@©ⓒ▲△]|무단|저작권|제보|사진|그래픽|기자|특파원|责|写真|opyright|COPYRIGHT|oto|mage")
# A stock line speaks to the reader, and a report ends in the plain form.
_NARRATIVE = re.compile(r"(?<!니)다\.$")
_CREDIT = re.compile(stock.PHOTO_CREDIT)
_CONTACT = stock.phrases(stock.CONTACTS)
_NEWSROOM = stock.phrases(stock.NEWSROOM_CONTACTS)
_SIGNED = re.compile(
    rf"(?:(?<=[.!?\"”’])|(?<=[.!?\"”’] ))[/(\[]? ?(?:[가-힣]{{2,8}} ?= ?)?(?P<name>{stock.REPORTERS_NAME})"
    rf"\W{{0,3}}(?:{stock.EMAIL}\W?)?$|(?<=다\.) ?[(\[]?{stock.EMAIL}\W?$"
)


def without_stock_lines(text: str, container: LexborNode) -> str:
    lines = text.split("\n")
    return "\n".join(filter(None, own_texts(lines, container)))


def own_texts(lines: Sequence[str], container: LexborNode | None) -> list[str]:
    """For each line, what is the article's own of it, which may be nothing."""
    has_marks = container is not None and any(line.startswith(CAPTION_MARKS) for line in lines)
    captions = _under_pictures(container) if container is not None and has_marks else ()
    own = [_own_text(line, captions) if _HINT.search(line) else line for line in lines]
    for index in [] if container is None else list(signposts(own, container)):
        own[index] = ""
    for index in (*_tip_block(lines, own), *_copies(own)):
        own[index] = ""
    last = next((index for index in reversed(range(len(own))) if own[index]), None)
    if last is not None and (signed := _signature(own[last])):
        own[last] = own[last][: signed.start()].rstrip()
    return own


def closing_reporter(line: str) -> str | None:
    """The reporter who signs after the line's last sentence."""
    signed = _signature(line)
    return signed["name"] if signed else None


def _signature(line: str) -> re.Match[str] | None:
    return _SIGNED.search(line, max(0, len(line) - stock.MAX_SIGNATURE_WIDTH))


def _own_text(line: str, captions: Collection[str]) -> str:
    size = width(line)
    if size <= MAX_STOCK_WIDTH and (
        (_STOCK.search(line) and not _NARRATIVE.search(line))
        or stock.is_signature(line)
        or any(each.startswith(line) or line.startswith(each) for each in captions)
    ):
        return ""
    credit = _CREDIT.search(line)
    if credit is None:
        return line
    is_caption = size <= MAX_CAPTION_WIDTH and credit.end() >= len(line) - 1
    return "" if is_caption else one_line(_CREDIT.sub(" ", line))


def _under_pictures(container: LexborNode) -> set[str]:
    """The marked texts that come right after a picture. Elsewhere the mark is a bullet, or opens an answer."""
    texts = map(_text_after, container.css("img, amp-img")[:MAX_PICTURES])
    return {text for text in texts if text.startswith(CAPTION_MARKS) and len(text) > 2}


def _text_after(node: LexborNode) -> str:
    text = ""
    for _ in range(MAX_NODES_TO_CAPTION):
        if (following := node.next) is not None:
            text += following.text_content or (following.text() if following.is_element_node else "")
            if len(text.strip()) > 2:
                break
        if (step := following or node.parent) is None:
            break
        node = step
    return one_line(text.strip().partition("\n")[0])


def _tip_block(lines: Sequence[str], own: Sequence[str]) -> list[int]:
    """The ways to reach the newsroom that close the text. A notice's own contacts ask for no tips."""
    start = len(lines)
    while start and (not own[start - 1] or _is_contact(lines[start - 1])):
        start -= 1
    is_newsroom = any(map(_NEWSROOM.search, lines[start:]))
    return list(range(start, len(lines))) if is_newsroom else []


def _is_contact(line: str) -> bool:
    is_call = not line[:1].isalnum() and line[:1] not in '"“' and "제보" in line
    return width(line) <= MAX_CAPTION_WIDTH and (is_call or _CONTACT.match(line) is not None)


def _copies(lines: Sequence[str]) -> list[int]:
    """A second copy, as for print or for reading aloud. It has the same lines, or is all in one."""
    least = MIN_COPIED_SHARE * sum(map(len, lines))
    longest = max(lines, key=len, default="")
    if len(longest) > least and len(lines) > 2:
        inside = [line for line in lines if 0 < len(line) < len(longest) and line in longest]
        if sum(map(len, inside)) > 0.8 * len(longest):
            return [lines.index(longest)]
    first: dict[str, int] = {}
    repeats = [index for index, line in enumerate(lines) if first.setdefault(line, index) != index]
    long = [index for index in repeats if width(lines[index]) >= MIN_COPY_SIZE]
    if sum(len(lines[index]) for index in long) <= least:
        return []
    # A refrain comes back between new lines, and a copy never does.
    start = long[0]
    while start - 1 in repeats:
        start -= 1
    copy = [index for index in repeats if index >= start]
    return copy if long[-1] - long[0] < len(copy) + 2 else []
