"""An element's text as a browser lays it out: a line for each block, and nothing that is not shown."""

import html
import re
import unicodedata
from collections.abc import Collection, Container, Iterable
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborHTMLParser, LexborNode

if TYPE_CHECKING:
    from lxml.html import HtmlElement
    from selectolax.lexbor import LexborAttributes

BLOCK_TAGS = frozenset(
    {
        *("address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "details"),
        *("dialog", "dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form"),
        *("h1", "h2", "h3", "h4", "h5", "h6", "header", "hgroup", "hr", "legend", "li", "main", "menu"),
        *("nav", "ol", "p", "pre", "search", "section", "summary", "table", "tr", "ul"),
    }
)
# Code, fallbacks, form state, and the ruby readings that would run into the words they annotate.
UNSEEN_TAGS = frozenset(
    {
        *("annotation", "audio", "canvas", "datalist", "head", "iframe", "noembed", "noframes", "noscript"),
        *("rp", "rt", "script", "select", "style", "svg", "template", "textarea", "title", "video"),
    }
)

_BREAK = "\x00"  # No parsed text holds it.
_EDGES = dict.fromkeys(BLOCK_TAGS, _BREAK) | {"td": " ", "th": " "}
_DISPLAY_NONE = re.compile(r"(?:^|;)\s*display\s*:\s*none", re.IGNORECASE)
_COMMON_TAG = re.compile(
    r"</?(?:a|b|br|div|em|figure|font|i|img|p|span|strong|table|ul)(?:[\s/][^<>]*)?>", re.IGNORECASE
)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff\ufffe\uffff]")
_NOT_WORD = re.compile(r"[\W_]+")
_NARROW = bytes(high for high in range(256) if not 0x2E <= high <= 0xD7)  # High bytes in UTF-16.


def width(text: str) -> int:
    """Length, with a Korean, Japanese or Chinese character as two, so that one threshold serves all scripts."""
    if text.isascii():
        return len(text)
    return len(text) + len(text.encode("utf-16-be", "replace")[::2].translate(None, _NARROW))


def key_of(text: str) -> str:
    """The letters and digits alone, in one case, for comparing texts however they are spaced or quoted."""
    return _NOT_WORD.sub("", unicodedata.normalize("NFKC", text)).casefold()


def one_line(text: str) -> str:
    """With single spaces, and without control characters, soft hyphens or zero-width spaces."""
    line = text.strip()
    if line.isprintable() and "  " not in line:  # Of white space, only the plain space is printable.
        return line
    line = " ".join(line.split())
    return line if line.isprintable() else " ".join(_INVISIBLE.sub("", line).split())


def plain_text(value: str) -> str:
    """The lines of a value from a feed or JSON, which may be HTML, or text with angle brackets of its own."""
    if _COMMON_TAG.search(value) and (body := LexborHTMLParser(value).body):
        return node_text(body)
    return _lines([(html.unescape(value) if ";" in value else value).replace("\n", _BREAK)])


def is_hidden(element: "HtmlElement") -> bool:
    """Whether the element's own markup keeps it off the screen."""
    return element.tag in UNSEEN_TAGS or _hides(element.get("hidden"), element.get("style"))


def text_of(element: "HtmlElement", excluded: Collection["HtmlElement"] = ()) -> str:
    """Exactly what a rule gives for this element. It is read even if it is itself hidden."""
    skipped = excluded if isinstance(excluded, set | frozenset | dict) else set(excluded)
    pieces: list[str] = []
    waiting: list[tuple[HtmlElement | str, bool]] = [(element, False)]
    while waiting:
        item, in_pre = waiting.pop()
        if isinstance(item, str):
            pieces.append(item.replace("\n", _BREAK) if in_pre else item)
            continue
        in_pre = in_pre or item.tag == "pre"
        for child in reversed(item):
            edge = _EDGES.get(str(child.tag), "")
            waiting.append((child.tail or "", in_pre))
            if not isinstance(child.tag, str) or is_hidden(child):
                continue
            waiting.append((edge, False))
            if child not in skipped:
                waiting += ((child, in_pre), (edge, False))
        waiting.append((item.text or "", in_pre))
    return _lines(pieces)


def node_text(top: LexborNode, excluded: Container[int] = (), *, with_hidden: bool = False) -> str:
    """As `text_of`, on lexbor's tree. `excluded` holds `mem_id`s."""
    node = top.first_child
    if (
        node is not None
        and node.next is None
        and (text := node.text_content) is not None
        and top.tag != "pre"
    ):
        return one_line(text)
    return _lines(_pieces(top, excluded, with_hidden))


def siblings_text(nodes: Iterable[LexborNode], excluded: Container[int] = ()) -> str:
    """The text of nodes that follow one another. Text nodes may be among them."""
    pieces: list[str] = []
    for node in nodes:
        if (text := node.text_content) is not None:
            pieces.append(text)
        elif node.is_element_node and node.tag not in UNSEEN_TAGS and not _is_hidden_by(node.attrs):
            edge = _EDGES.get(node.tag or "", "")
            pieces += (edge, *(() if node.mem_id in excluded else _pieces(node, excluded, False)), edge)
    return _lines(pieces)


def _pieces(top: LexborNode, excluded: Container[int], with_hidden: bool) -> list[str]:
    node, in_pre = top.first_child, top.tag == "pre"
    pieces: list[str] = []
    open_elements: list[tuple[LexborNode, str, bool]] = []
    while True:
        while node is None:
            if not open_elements:
                return pieces
            closed, edge, in_pre = open_elements.pop()
            pieces.append(edge)
            node = closed.next
        text = node.text_content
        if text is not None:
            pieces.append(text.replace("\n", _BREAK) if in_pre else text)
        elif (
            node.is_element_node
            and (tag := node.tag or "") not in UNSEEN_TAGS
            and (with_hidden or not (given := node.attrs) or not _is_hidden_by(given))
        ):
            edge = _EDGES.get(tag, "")
            pieces.append(edge)
            if (child := node.first_child) is not None and not (excluded and node.mem_id in excluded):
                open_elements.append((node, edge, in_pre))
                node, in_pre = child, in_pre or tag == "pre"
                continue
        node = node.next


def _is_hidden_by(attributes: "LexborAttributes") -> bool:
    hidden = attributes.sget("hidden") if "hidden" in attributes else None
    return _hides(hidden, attributes.sget("style"))


def _hides(hidden: str | None, style: str | None) -> bool:
    if hidden is not None and hidden != "until-found":
        return True
    return bool(style and _DISPLAY_NONE.search(style))


def _lines(pieces: list[str]) -> str:
    text = "".join(pieces)
    if _BREAK not in text:
        return one_line(text)
    return "\n".join(filter(None, map(one_line, filter(str.strip, text.split(_BREAK)))))
