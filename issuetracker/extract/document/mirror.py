"""An lxml copy of lexbor's tree, so that both engines see the page in the shape that a browser gives it."""

import re
from dataclasses import dataclass
from typing import cast

from lxml.etree import ElementDefaultClassLookup, HTMLParser, SubElement
from lxml.html import HtmlElement
from selectolax.lexbor import LexborNode

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NOT_IN_NAME = re.compile(r"[^\w:.-]")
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


def build_mirror(source: LexborNode) -> Mirror:
    """Comments are left out, and names are in lower case."""
    root = cast(HtmlElement, _FACTORY.makeelement("html"))
    _copy_attributes(source, root)
    mirror = Mirror(root, {source.mem_id: root}, {root: source})
    elements, nodes = mirror.elements, mirror.nodes
    waiting = [(source, root)]
    while waiting:
        parent_node, parent = waiting.pop()
        previous, text = None, ""
        for node in parent_node.iter(include_text=True):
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
        if text:
            _place_text(text, parent, previous)
    for element, node in nodes.items():
        cast(MirroredElement, element).node = node
    return mirror


def _xml_safe(text: str) -> str:
    return _NOT_XML.sub(lambda match: " " if match[0].isspace() else "", text)


def _place_text(text: str, parent: HtmlElement, previous: HtmlElement | None) -> None:
    holder, slot = (parent, "text") if previous is None else (previous, "tail")
    try:
        setattr(holder, slot, text)
    except ValueError:
        setattr(holder, slot, _xml_safe(text))


def _copy_element(node: LexborNode, tag: str, parent: HtmlElement) -> HtmlElement:
    attributes = node.attributes
    if _PLAIN_NAMES.fullmatch("-".join((tag, *attributes))):
        try:
            return SubElement(parent, tag, cast(dict[str, str], attributes))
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
