"""The value that a click on a stored page stands for. This runs in a parser process."""

from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from issuetracker.domain.pages import RawPage
from issuetracker.domain.record_types import Field, ValueType
from issuetracker.extract.document.text import node_text
from issuetracker.extract.document.tree import Document, parse_document

MAX_ITEM_DEPTH = 3  # From an array's item down to its value.
MAX_ITEMS = 200

_ADDRESSES = (ValueType.URL, ValueType.LINK, ValueType.IMAGE)
_PARTS_OF_PROSE = frozenset({"a", "b", "em", "i", "p", "strong", "u"})


def clicked_values(page: RawPage, number: int, field: Field) -> list[str]:
    """For an array, the values of the items beside the clicked one too."""
    document = parse_document(page)
    nodes = document.nodes("*")
    if number >= len(nodes):
        return []
    node = nodes[number]
    if field.value_type is ValueType.BODY:
        node = next(each for each in _lineage(node) if each.tag not in _PARTS_OF_PROSE)
    chosen = _with_neighbours(node)[:MAX_ITEMS] if field.repeated else [node]
    if field.value_type in _ADDRESSES:
        values = [_address(document, each, field) for each in chosen]
    else:
        values = [node_text(each) or each.attrs.sget("alt") for each in chosen]
    return [" ".join(value.split()) if field.repeated else value for value in values if value]


def _lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def _with_neighbours(node: LexborNode) -> list[LexborNode]:
    """What stands at the same place in each of the nearest elements that repeat. Cells repeat by their rows."""
    way_down: list[tuple[str | None, int]] = []
    for item in islice(_lineage(node), MAX_ITEM_DEPTH + 1):
        if item.parent is None:
            break
        same_tag = [each for each in item.parent.iter() if each.tag == item.tag]
        alike = [each for each in same_tag if item.tag in ("li", "tr") or _class(each) == _class(item)]
        if len(alike) > 1 and item.tag not in ("td", "th"):
            return [found for each in alike if (found := _follow(each, way_down))]
        if item.tag == "li":
            break
        way_down.insert(0, (item.tag, [each.mem_id for each in same_tag].index(item.mem_id)))
    return [node]


def _class(node: LexborNode) -> str:
    return node.attrs.sget("class")


def _follow(node: LexborNode, way_down: list[tuple[str | None, int]]) -> LexborNode | None:
    for tag, position in way_down:
        children = [each for each in node.iter() if each.tag == tag]
        if position >= len(children):
            return None
        node = children[position]
    return node


def _address(document: Document, node: LexborNode, field: Field) -> str | None:
    """A link that only calls a script has none that the page shows."""
    pictures = node.css("img")
    links = [each for each in _lineage(node) if each.tag == "a"] or node.css("a[href]")
    if pictures and (field.value_type is ValueType.IMAGE or not links):
        written = pictures[0].attrs.sget("data-src") or pictures[0].attrs.sget("src")
    elif links:
        written = links[0].attrs.sget("href")
    else:
        return text if "://" in (text := node_text(node)) else None
    return None if written.strip() in ("", "#") else document.resolve(written)
