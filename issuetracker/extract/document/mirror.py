"""An lxml copy of lexbor's tree, so that both engines see the page in the shape that a browser gives it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

from lxml.etree import Comment, ElementDefaultClassLookup, HTMLParser, SubElement
from lxml.html import HtmlElement
from selectolax.lexbor import LexborHTMLParser, LexborNode

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NOT_IN_NAME = re.compile(r"[^\w:.-]")
_TABLE_BODY = re.compile(rb"<tbody(?=[\s/>])", re.IGNORECASE)
_DASH_THAT_XML_FORBIDS = re.compile("-(?=-|$)")
_PLAIN_NAMES = re.compile(r"[a-z0-9_-]+")
# A browser holds their markup as unparsed text, which would pass for prose.
_UNPARSED = frozenset({"noscript", "iframe", "noembed", "noframes"})
# lxml.html's own parser picks each element's class in Python, every time that one is touched.
_FACTORY = HTMLParser()
_FACTORY.set_element_class_lookup(ElementDefaultClassLookup(element=HtmlElement))


class MirroredElement(HtmlElement):
    """For type checkers: each element of a mirror knows the node that it copies."""

    node: LexborNode


@dataclass(frozen=True, slots=True)
class Mirror:
    root: HtmlElement
    elements: dict[int, HtmlElement]  # By the `mem_id` of the lexbor node.
    nodes: dict[HtmlElement, LexborNode]


def implied_table_bodies(markup: bytes, bodies: list[LexborNode]) -> set[int]:
    """The `mem_id` of each `<tbody>` that the parser added. Marking those in the markup tells them apart."""
    marked, count = _TABLE_BODY.subn(b"<tbody data-written ", markup) if bodies else (b"", 0)
    if not count:
        return {body.mem_id for body in bodies}
    again = LexborHTMLParser(marked, scripting=True).tags("tbody")
    return {
        body.mem_id
        for body, marked_body in zip(bodies, again, strict=False)
        if "data-written" not in marked_body.attrs
    }


def _as_written(parent: LexborNode, implied: set[int], mirror: Mirror) -> Iterator[LexborNode]:
    for node in parent.iter(include_text=True):
        if node.mem_id in implied:
            mirror.elements[node.mem_id] = mirror.elements[parent.mem_id]
            yield from node.iter(include_text=True)
        else:
            yield node


def build_mirror(source: LexborNode, implied: set[int] | None = None) -> Mirror:
    """Names are in lower case. With `implied`, the tree is parsel's: without those elements, and with comments."""
    root = cast(HtmlElement, _FACTORY.makeelement("html"))
    _copy_attributes(source, root)
    mirror = Mirror(root, {source.mem_id: root}, {root: source})
    elements, nodes = mirror.elements, mirror.nodes
    waiting = [(source, root)]
    while waiting:
        parent_node, parent = waiting.pop()
        previous, text = None, ""
        children = (
            _as_written(parent_node, implied, mirror) if implied else parent_node.iter(include_text=True)
        )
        for node in children:
            if (piece := node.text_content) is not None:
                text += piece
            elif node.is_element_node:
                if text:
                    _place_text(text, parent, previous)
                tag = node.tag or ""
                previous, text = _copy_element(node, tag, parent), ""
                elements[node.mem_id] = previous
                nodes[previous] = node
                if tag not in _UNPARSED:
                    waiting.append((node, previous))
            elif implied is not None and node.is_comment_node:
                if text:
                    _place_text(text, parent, previous)
                words = _DASH_THAT_XML_FORBIDS.sub("- ", _xml_safe(node.comment_content or ""))
                parent.append(previous := cast(HtmlElement, Comment(words)))
                text = ""
        if text:
            _place_text(text, parent, previous)
    for element, node in cast("dict[MirroredElement, LexborNode]", nodes).items():
        element.node = node
    return mirror


def _xml_safe(text: str) -> str:
    return _NOT_XML.sub(lambda match: " " if match[0].isspace() else "", text)


def _place_text(text: str, parent: HtmlElement, previous: HtmlElement | None) -> None:
    holder, slot = (parent, "text") if previous is None else (previous, "tail")
    try:
        setattr(holder, slot, text)
    except ValueError:
        setattr(holder, slot, _xml_safe(text))


@lru_cache(maxsize=512)
def _are_plain(*names: str) -> bool:
    return _PLAIN_NAMES.fullmatch("-".join(names)) is not None


def _copy_element(node: LexborNode, tag: str, parent: HtmlElement) -> HtmlElement:
    attributes = node.attributes
    if _are_plain(tag, *attributes):
        try:
            return SubElement(parent, tag, cast("dict[str, str]", attributes))
        except (TypeError, ValueError):  # A value is missing, or holds what XML forbids.
            pass
    element = SubElement(parent, _NOT_IN_NAME.sub("_", tag.lower()))
    _copy_attributes(node, element)
    return element


def _copy_attributes(node: LexborNode, element: HtmlElement) -> None:
    attributes = element.attrib
    for name, value in node.attributes.items():
        if name.startswith("{"):  # A template's leftover, which lxml would read as a namespace.
            continue
        try:
            attributes[name.lower()] = value or ""
        except ValueError:
            attributes[_NOT_IN_NAME.sub("_", name.lower())] = _xml_safe(value or "")
