"""Whether a rule's body is the whole article, on a page whose template its author may never have seen.

A short walk around the body finds the prose that the rule left. Nearly always there is none. Where there is much,
the generic reader, which costs many times as much, says whether it is the article's.
"""

from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborNode

from issuetracker.extract.article.generic.read import read_generic_article
from issuetracker.extract.document.text import UNSEEN_TAGS, one_line
from issuetracker.extract.lexicon import names
from issuetracker.extract.rules.apply import Found
from issuetracker.extract.rules.values import Page

MAX_HEIGHT = 5
MAX_NODES = 600
MIN_PIECE_BYTES = 50  # Of UTF-8, in which a Korean sentence and an English one are about as long.
MIN_MISSED_BYTES = 200
MAX_MISSED_SHARE = 0.25

_OTHER_TAGS = UNSEEN_TAGS | names.NAVIGATION_TAGS | {"a", "button", "figure", "h1", "header", "label"}
_OTHER_NAME = names.any_of(
    *(names.NAVIGATION_BARS, names.MENUS, names.FOOTERS, names.SIDEBARS, names.OVERLAYS, names.PROMPTS),
    *(names.COMMENTS, names.RELATED, names.RECOMMENDED, names.POPULAR, names.NEWSLETTERS, names.APPEALS),
    *(names.TEASERS, names.CAPTIONS, names.GALLERIES, names.BYLINES, names.LEGAL, names.STANDFIRSTS),
)


def missed_text(page: Page, title: Found, body: Found) -> str | None:
    """The first line of the article that the body lacks, if it lacks over a quarter."""
    if body.rule.json:
        return None
    least = _least_missed(body.value)
    pieces = [piece for piece in _prose_around(title, body) if piece not in body.value]
    if _size(pieces) < least or (article := read_generic_article(page.document, page.metadata)) is None:
        return None
    lines = [line for line in article.main_content.split("\n") if line not in body.value]
    missed = [line for line in lines if line != article.summary and any(piece in line for piece in pieces)]
    return missed[0] if _size(missed) >= least else None


def _least_missed(text: str) -> float:
    return max(MIN_MISSED_BYTES, len(text.encode()) * MAX_MISSED_SHARE / (1 - MAX_MISSED_SHARE))


def _size(texts: list[str]) -> int:
    return sum(len(text.encode()) for text in texts)


def _prose_around(title: Found, body: Found) -> Iterator[str]:
    read = {match.node.mem_id: match for match in body.matches}
    waiting, room = [_article_box(body.matches[0].node, title.matches[0].node)], MAX_NODES
    holders = {node.mem_id for node in _lineage(body.matches[0].node)}
    while waiting and room > 0:
        node = waiting.pop()
        if match := read.get(node.mem_id):  # An exclusion may hit what is the text in another template.
            inner = node.iter() if match.excluded else ()
            waiting += [each for each in inner if each.mem_id in match.excluded and not _is_other(each)]
            continue
        for child in node.iter(include_text=True, skip_empty=True):
            room -= 1
            if (text := child.text_content) is not None:
                if len(text.strip().encode()) >= MIN_PIECE_BYTES:
                    yield one_line(text)
            elif child.is_element_node and (child.mem_id in holders or not _is_other(child)):
                waiting.append(child)


def _article_box(body: LexborNode, title: LexborNode) -> LexborNode:
    """The nearest box that holds the headline too, and the one around it unless it is the `<article>`."""
    around_title = {node.mem_id for node in _lineage(title)}
    boxes = [node for node in _lineage(body) if node.tag != "html"][: MAX_HEIGHT + 1]
    at = next((at for at, node in enumerate(boxes) if node.mem_id in around_title), len(boxes) - 1)
    is_closed = at > 0 and boxes[at].tag in ("article", "main")
    return boxes[at if is_closed else min(at + 1, len(boxes) - 1)] if boxes else body


def _lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def _is_other(node: LexborNode) -> bool:
    return node.tag in _OTHER_TAGS or _names_other(node.attrs.sget("class"), node.id)


@lru_cache(maxsize=4096)
def _names_other(classes: str, name: str | None) -> bool:
    return _OTHER_NAME.search(names.words_of(f"{classes} {name or ''}")) is not None
