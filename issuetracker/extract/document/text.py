"""An element's text as a browser lays it out: a line for each block, and nothing that is not shown."""

import html
import re
import unicodedata
from collections.abc import Container, Iterable, Mapping
from typing import TYPE_CHECKING, cast

from selectolax.lexbor import LexborHTMLParser, LexborNode

if TYPE_CHECKING:
    from lxml.html import HtmlElement

    from issuetracker.extract.document.mirror import MirroredElement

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

BREAK = "\x00"  # No parsed text holds it.
EDGES = dict.fromkeys(BLOCK_TAGS, BREAK) | {"td": " ", "th": " "}  # What stands before and after an element.

_HIDING = frozenset({"hidden", "style"})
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


def visible(text: str) -> str:
    """Without control characters, soft hyphens or zero-width spaces."""
    return text if text.strip().isprintable() else _INVISIBLE.sub("", text)


def composed(text: str) -> str:
    """In NFC. Text from a Mac often spells each Hangul syllable as its separate letters."""
    return unicodedata.normalize("NFC", text)


def one_line(text: str) -> str:
    """The visible characters, composed, with single spaces."""
    return unicodedata.normalize("NFC", single_spaced(text))


def single_spaced(text: str) -> str:
    """As `one_line`, for what may be an address: a server tells a composed name from a decomposed one."""
    line = text.strip()
    if line.isprintable() and "  " not in line:  # Of white space, only the plain space is printable.
        return line
    line = " ".join(line.split())
    return line if line.isprintable() else " ".join(visible(line).split())


def plain_text(value: str) -> str:
    """The lines of a value from a feed or JSON, which may be HTML, or text with angle brackets of its own."""
    if body := markup_in(value):
        return node_text(body)
    return _lines([(html.unescape(value) if ";" in value else value).replace("\n", BREAK)])


def markup_in(value: str) -> LexborNode | None:
    """The `<body>` of a value that is HTML."""
    return LexborHTMLParser(value).body if _COMMON_TAG.search(value) else None


def is_hidden(element: "HtmlElement") -> bool:
    """Whether the element's own markup keeps it off the screen."""
    return element.tag in UNSEEN_TAGS or _hides(element.get("hidden"), element.get("style"))


def is_hidden_node(node: LexborNode) -> bool:
    """As `is_hidden`."""
    return node.tag in UNSEEN_TAGS or _is_hidden_by(node.attributes)


def node_of(element: "HtmlElement") -> LexborNode:
    """The node that an element of `Document.root` is a copy of."""
    return cast("MirroredElement", element).node


def text_of(element: "HtmlElement", excluded: Iterable["HtmlElement"] = ()) -> str:
    """As `node_text`, for an element of `Document.root`."""
    return node_text(node_of(element), {node_of(each).mem_id for each in excluded})


def node_text(top: LexborNode, excluded: Container[int] = (), *, with_hidden: bool = False) -> str:
    """Exactly what a rule gives for this element, even if it is itself hidden. `excluded` holds `mem_id`s."""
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
        elif node.is_element_node and not is_hidden_node(node):
            edge = EDGES.get(node.tag or "", "")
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
            pieces.append(text.replace("\n", BREAK) if in_pre else text)
        elif (
            node.is_element_node
            and (tag := node.tag or "") not in UNSEEN_TAGS
            and (with_hidden or _HIDING.isdisjoint(given := node.attributes) or not _is_hidden_by(given))
        ):
            edge = EDGES.get(tag, "")
            pieces.append(edge)
            if (child := node.first_child) is not None and not (excluded and node.mem_id in excluded):
                open_elements.append((node, edge, in_pre))
                node, in_pre = child, in_pre or tag == "pre"
                continue
        node = node.next


def _is_hidden_by(attributes: Mapping[str, str | None]) -> bool:
    """Copying them all is faster than `attrs`, which raises and catches an error for each one that is absent."""
    hidden = (attributes["hidden"] or "") if "hidden" in attributes else None
    return _hides(hidden, attributes.get("style"))


def _hides(hidden: str | None, style: str | None) -> bool:
    if hidden is not None and hidden != "until-found":
        return True
    return bool(style and _DISPLAY_NONE.search(style))


def _lines(pieces: list[str]) -> str:
    text = "".join(pieces)
    if BREAK not in text:
        return one_line(text)
    return "\n".join(filter(None, map(one_line, filter(str.strip, text.split(BREAK)))))
