"""The value beside a caption: in a table, in a `dl`, after an element, or in a line of text."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import takewhile

from selectolax.lexbor import LexborNode

from issuetracker.domain.record_types import ValueType
from issuetracker.extract.document.text import BLOCK_TAGS, UNSEEN_TAGS, node_text, one_line, siblings_text
from issuetracker.extract.document.tree import Document
from issuetracker.extract.rules.locators.elements import next_siblings
from issuetracker.extract.rules.locators.tables import (
    CELLS,
    caption_key,
    cell_in_column,
    cells_beside,
    signs_differ,
)
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.specs import FieldRule

_EMPHASIS = frozenset({"b", "strong", "em", "label", "h1", "h2", "h3", "h4", "h5", "h6"})
_DECORATION = frozenset({"br", "hr", "i", "img", *UNSEEN_TAGS})
_CONTROLS = frozenset({"a", "button", "nav"})
_COLONS = (":", "：")
_NEXT_CAPTION = re.compile(
    r"(?:^|\s)[|｜](?:\s|$)|(?:\s[·•/]|[,;])\s+(?=[^\W\d][^:：,;]{0,24}[:：](?:\s|$))"
    r"|\s(?=[가-힣]{2,6} [:：] )"  # A Korean board's facts share a line, with only a space between them.
)
_LATER_CAPTION = re.compile(r"(?:^|\s)[|｜·•]\s+[^\W\d][^:：|｜·•]{0,24}[:：](?:\s|$)")
_OPENS_WITH_CAPTION = re.compile(r"\W*(?:\d{1,2}[.)] )?[^\W\d][^:：\n]{0,24}[:：](?!//|\d\d\b)")


class _Form(IntEnum):
    """How sure it is that the words are a caption. Only the surest form that a place has is read."""

    CELL = 0
    COLON = 1
    BARE = 2


def label_matches(document: Document, rule: FieldRule, places: Iterable[Match]) -> Iterator[Match]:
    key = caption_key(rule.label)
    found = [each for place in places for each in _captioned(document, rule.label, key, place)]
    surest = min((doubt for doubt, _ in found), default=None)
    for match in (match for doubt, matches in found if doubt == surest for match in matches):
        for item in _items(rule, match) if rule.every else (match,):
            item.attribute = rule.attribute
            yield item


def _captioned(
    document: Document, label: str, key: str, place: Match
) -> Iterator[tuple[tuple[_Form, bool], list[Match]]]:
    """Each caption's values, after its form and whether its signs differ from the label's."""
    for row in (element for element in place.elements if element.tag == "tr"):
        if (cells := cell_in_column(document, row, label)) is not None:
            yield (_Form.CELL, False), [_value([cell], place) for cell in cells]
            return
    for top in place.siblings or (place.node,):
        for node, own_key in document.once_for(top, _text_nodes):
            if not (key.startswith(own_key) or key in own_key) or place.is_cut(node, top):
                continue
            if (caption := _caption_around(node, key, top)) is not None:
                differs = signs_differ(_text(caption), label)
                yield from (
                    ((form, differs), values) for form, values in _beside(document, caption, node, place)
                )
            elif key in own_key:
                for form, written, values in _in_line(node, label, place):
                    yield (form, signs_differ(written, label)), values


def _text_nodes(top: LexborNode) -> list[tuple[LexborNode, str]]:
    found, waiting = [], [top]
    while waiting:
        node = waiting.pop()
        if (text := node.text_content) is not None:
            found += [(node, key)] if (key := caption_key(text)) else []
        elif node.is_element_node and node.tag not in UNSEEN_TAGS:
            waiting += reversed(list(node.iter(include_text=True)))
    return found


def _text(node: LexborNode) -> str:
    return node_text(node) if node.is_element_node else one_line(node.text_content or "")


def _caption_around(node: LexborNode, key: str, top: LexborNode) -> LexborNode | None:
    """The widest node around this text that holds the caption and nothing else."""
    caption = None
    while key.startswith(own_key := caption_key(_text(node))):
        caption = node if own_key == key else caption
        parent = node.parent
        if parent is None or node.mem_id == top.mem_id or node.tag in (*CELLS, "dt"):
            break
        # An empty box after it is its value, and the next row must not stand in for that.
        has_box = any(n.is_element_node and n.tag not in _DECORATION for n in next_siblings(node))
        if caption is not None and has_box and parent.tag not in (*CELLS, "dt"):
            break
        node = parent
    return caption


def _value(nodes: Sequence[LexborNode], place: Match, text: str | None = None) -> Match:
    text = siblings_text(nodes, place.excluded) if text is None else text
    holder = nodes[0] if nodes[0].is_element_node else nodes[0].parent or place.node
    return Match(holder, "", place.excluded, text=text.lstrip(":： \n").rstrip("|｜·• \n"), siblings=nodes)


def _beside(
    document: Document, caption: LexborNode, words: LexborNode, place: Match
) -> Iterator[tuple[_Form, list[Match]]]:
    if caption.tag in CELLS:
        yield _Form.CELL, [_value([cell], place) for cell in cells_beside(document, caption)]
        return
    if caption.tag == "dt":
        elements = (node for node in next_siblings(caption) if node.is_element_node)
        definitions = list(takewhile(lambda node: node.tag == "dd", elements))
        yield _Form.CELL, [_value(definitions, place)] if definitions else []
        return
    run = _following(caption, words)
    has_colon = _text(caption).endswith(_COLONS) or siblings_text(run[:2]).startswith(_COLONS)
    if has_colon or not _is_in_sentence_or_menu(caption, words):
        yield _Form.COLON if has_colon else _Form.BARE, [_own_part(run, place)] if run else []


def _own_part(run: list[LexborNode], place: Match) -> Match:
    """A line may run on to another caption, as in `Site: <a>…</a> | File: <a>…</a>`."""
    text = siblings_text(run, place.excluded)
    is_line = not any(node.tag in BLOCK_TAGS for node in run)
    if is_line and (later := _LATER_CAPTION.search(text)):
        return _value(_up_to(run, later.start(), place), place, text[: later.start()])
    return _value(run, place, text)


def _is_in_sentence_or_menu(caption: LexborNode, words: LexborNode) -> bool:
    ancestor = words.parent
    while ancestor is not None:
        if ancestor.tag in _CONTROLS and (ancestor.tag == "nav" or _text(ancestor) == _text(caption)):
            return True
        ancestor = ancestor.parent
    opening, node = None, None if caption.tag in BLOCK_TAGS else caption.prev
    while node is not None and node.tag not in BLOCK_TAGS:
        opening = node if caption_key(_text(node)) else opening
        node = node.prev
    return opening is not None and opening.is_text_node


def _following(caption: LexborNode, words: LexborNode) -> list[LexborNode]:
    """The rest of the caption's line or, if that is blank, the next line or block."""
    run: list[LexborNode] = []
    has_value, is_new_line = False, caption.tag in BLOCK_TAGS
    for node in next_siblings(caption):
        if node.tag in UNSEEN_TAGS:
            continue
        is_block = node.tag in BLOCK_TAGS
        if (is_block and has_value) or _is_caption(node, words, is_later=has_value):
            break
        text = _text(node)
        if is_new_line and not has_value and _opens_with_caption(node, text, words):
            return []
        run.append(node)
        if is_block and node.tag not in _DECORATION:
            return [node]
        is_new_line |= is_block
        has_value |= bool(text.strip(":： ")) or node.tag in ("a", "img")
    return run if has_value else []


def _is_caption(node: LexborNode, words: LexborNode, *, is_later: bool) -> bool:
    """Whether it is written as the caption that holds these words is."""
    model = words.parent
    if model is None or not node.is_element_node or not caption_key(text := node_text(node)):
        return False
    if text.endswith(_COLONS) and len(text) <= 40:
        return True
    name = node.attrs.sget("class")
    is_alike = (node.tag, name) == (model.tag, model.attrs.sget("class"))
    return is_alike and (is_later or (node.tag in _EMPHASIS and not _text(model).endswith(_COLONS)))


def _opens_with_caption(node: LexborNode, text: str, words: LexborNode) -> bool:
    if _text(words).endswith(_COLONS) and (node.is_text_node or node.tag in ("p", "li", "div")):
        return bool(_OPENS_WITH_CAPTION.match(text))
    first = next(node.iter(), None) if node.is_element_node else None
    return first is not None and _is_caption(first, words, is_later=False)


@lru_cache(maxsize=1024)
def _line_pattern(label: str) -> re.Pattern[str]:
    words = r"\W{0,3}".join(map(re.escape, caption_key(label)))
    opening = r"(?:^\W*(?:(?:\d{1,2}|\w)[.)]\s*)?|[|｜·•/,;]\s*|[:：].*?\s)"
    return re.compile(
        rf"{opening}(?P<caption>{words}(?:\W{{0,2}}?\s*[:：]|\s*[\]】]|(?P<bare>\s+)(?=[-+$€£¥₩]?\d)))\s*",
        re.IGNORECASE,
    )


def _in_line(node: LexborNode, label: str, place: Match) -> Iterator[tuple[_Form, str, list[Match]]]:
    """As in `□ 예산 : 1억 원` or `Views 120`. The text is the caption as written."""
    rest = takewhile(
        lambda after: after.tag not in BLOCK_TAGS and not _is_caption(after, node, is_later=False),
        next_siblings(node),
    )
    run = [node, *rest]
    is_preformatted = node.parent is not None and node.parent.tag == "pre"
    text = node.text_content or ""
    for line in map(one_line, text.split("\n")) if is_preformatted else [siblings_text(run, place.excluded)]:
        if found := _line_pattern(label).search(line):
            value, *others = _NEXT_CAPTION.split(line[found.end() :], maxsplit=1)
            own = _up_to(run, found.end() + len(value), place) if others else run
            yield _Form.BARE if found["bare"] else _Form.COLON, found["caption"], [_value(own, place, value)]


def _up_to(run: list[LexborNode], end: int, place: Match) -> list[LexborNode]:
    """The nodes that start by this offset in their line. A link further on is another caption's."""
    return run[
        : bisect_right(range(len(run)), end, key=lambda n: len(siblings_text(run[:n], place.excluded)))
    ]


def _items(rule: FieldRule, match: Match) -> list[Match]:
    """One value as the items of an array: its definitions or list items, else its links, else its lines."""
    wants_elements = rule.field.value_type in (ValueType.OBJECT, ValueType.URL) or bool(rule.attribute)
    definitions = match.elements if match.node.tag == "dd" and len(match.siblings) > 1 else ()
    links = "a, img:not(a img)" if wants_elements else "a"
    items = definitions or list(match.find("li")) or list(match.find(links))
    if items and (
        wants_elements or caption_key("".join(map(node_text, items))) == caption_key(match.text or "")
    ):
        return [_value([item], match) for item in items]
    return (
        [match]
        if wants_elements
        else [Match(match.node, text=line) for line in (match.text or "").split("\n")]
    )
