"""A stored page as inert markup, with what a rule reads marked on it. These functions run in a parser process.

The markup is written afresh from the tree that rules run on. Only text and plain tags pass, and none of the
page's attributes, so there is nothing left that could run or load. Each element carries its number in the tree,
and text that is only a part of its element carries a key of its own.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from html import escape

from selectolax.lexbor import LexborNode

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.domain.record_types import RecordType
from issuetracker.domain.rule_keys import nested_specs
from issuetracker.domain.rules import Selectors, compile_pattern
from issuetracker.domain.text import printable, storable
from issuetracker.extract.document.text import BLOCK_TAGS, UNSEEN_TAGS, is_hidden_node, node_text
from issuetracker.extract.document.tree import Document, parse_document
from issuetracker.extract.embedded.metadata import read_metadata
from issuetracker.extract.listing.rule import read_links
from issuetracker.extract.rules.apply import Found, read_field
from issuetracker.extract.rules.compiled import compile_leniently, compile_rule
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.texts import locate
from issuetracker.extract.rules.values import Page
from issuetracker.operations.page_lines import Piece, children_of, dropped_lines, lines_of
from issuetracker.operations.rule_places import Place, places_of

MAX_PREVIEW_CHARS = 3_000_000
MAX_LABEL_CHARS = 200

_KEPT_TAGS = frozenset(
    {
        *("a", "b", "blockquote", "caption", "code", "dd", "del", "dl", "dt", "em", "figcaption", "figure"),
        *("h1", "h2", "h3", "h4", "h5", "h6", "i", "li", "ol", "p", "pre", "s", "small", "span", "strong"),
        *("sub", "sup", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "u", "ul"),
    }
)
_READ_INSIDE = ("head", "title")


@dataclass(slots=True)
class Marks:
    """By the elements' numbers."""

    fields: dict[int, Place] = field(default_factory=dict)
    excluded: list[str] = field(default_factory=list)  # Or by the keys of pieces of text.


def element_numbers(document: Document) -> dict[int, int]:
    """By `mem_id`."""
    return {node.mem_id: number for number, node in enumerate(document.nodes("*"))}


def try_on_page(page: RawPage, record_type: RecordType, selectors: Selectors) -> tuple[Marks, dict[str, str]]:
    """With what each field reads on its own, which shows progress while the rule as a whole still fails."""
    document = parse_document(page)
    texts: dict[str, list[str]] = defaultdict(list)
    for found in _each_found(document, record_type, selectors):
        texts[found.rule.name] += [match.value or node_text(match.node) for match in found.matches]
    values = {name: "\n".join(lines)[:MAX_LABEL_CHARS] for name, lines in texts.items()}
    return _marks(document, record_type, selectors), values


def draw_page(page: RawPage, record_type: RecordType | None, selectors: Selectors) -> str:
    document = parse_document(page)
    marks = _marks(document, record_type, selectors) if record_type else Marks()
    pieces, size = [], 0
    for piece in _json_markup(document) if document.is_json else _markup(document, marks):
        if (size := size + len(piece)) > MAX_PREVIEW_CHARS:
            pieces.append("<p><b>The preview ends here. The rule reads the whole page.</b></p>")
            break
        pieces.append(piece)
    return "".join(pieces)


def _each_found(document: Document, record_type: RecordType, selectors: Selectors) -> Iterator[Found]:
    rule, page = compile_leniently(selectors, record_type), Page(document, read_metadata(document))
    for field_rule in (*rule.fields.values(), *rule.user_fields):
        with suppress(CrawlError):
            yield from () if field_rule.field.per_item else read_field(page, field_rule).with_nested()


def _marks(document: Document, record_type: RecordType, selectors: Selectors) -> Marks:
    numbers, marks = element_numbers(document), Marks()
    places = {place.path: place for place in places_of(record_type, selectors)}

    def mark(place: Place, matches: Iterable[Match]) -> None:
        for node in (node for match in matches for node in match.elements or (match.node,)):
            # A field with no `css` or `xpath` stands on the whole page, and an outline of that says nothing.
            if node.tag not in ("html", "body") or place.role == "body":
                marks.fields.setdefault(numbers[node.mem_id], place)

    for found in _each_found(document, record_type, selectors):
        mark(places[found.rule.name], found.matches)
        marks.excluded += [str(numbers[node.mem_id]) for node in _left_out(document, found)]
        marks.excluded += _unread(found, numbers) if places[found.rule.name].is_text else ()
    for place in places.values():
        if place.field.fields and not nested_specs(place.spec_in(selectors)):  # Its rows are picked first.
            with suppress(CrawlError):
                mark(place, place.matches(document, selectors))
    if record_type.has_items and not any(place.is_built_in for place in marks.fields.values()):
        mark(places["item_link"], map(Match, _links_by_pattern(document, record_type, selectors)))
    return marks


def _left_out(document: Document, found: Found) -> Iterator[LexborNode]:
    """What `exclude` takes out of the field's matches. What it names elsewhere on the page does not matter."""
    if found.rule.exclude and not found.rule.field.per_item:
        kept = list(locate(document, found.rule))
        excluded = set(kept[0].excluded if kept else ()) - {match.node.mem_id for match in kept}
        for match in locate(document, replace(found.rule, exclude=())):
            yield from (node for node in match.find("*") if node.mem_id in excluded)


def _unread(found: Found, numbers: dict[int, int]) -> Iterator[str]:
    """The text in the field's matches that is hidden, or on a line that the rule drops."""
    rule = found.rule
    searches = [compile_pattern(pattern).search for pattern in rule.exclude_lines]
    for match in found.matches:
        if match.attribute or match.data is not None or (match.text is not None and not match.siblings):
            continue
        for node in match.find("[hidden], [style]"):
            if node.mem_id != match.node.mem_id and is_hidden_node(node):
                yield str(numbers[node.mem_id])
        if not (searches or rule.exclude_boilerplate):
            continue
        if rule.regex or rule.template or rule.split:  # Its value no longer shows which lines were kept.
            lines = [
                each for each in lines_of(match, numbers) if any(search(each.text) for search in searches)
            ]
        else:
            lines = list(dropped_lines(match, numbers))
        yield from (key for line in lines for key in line.keys)


def _links_by_pattern(document: Document, record_type: RecordType, selectors: Selectors) -> list[LexborNode]:
    try:
        found = read_links(Page(document, read_metadata(document)), compile_rule(selectors, record_type))
    except CrawlError:
        return []
    urls = {link.url for link in found.links}
    return [node for node in document.nodes("a[href]") if document.resolve(node.attrs.sget("href")) in urls]


def _json_markup(document: Document) -> Iterator[str]:
    """A reply that is JSON has no elements to mark."""
    yield "<pre>"
    for piece in json.JSONEncoder(ensure_ascii=False, indent=2).iterencode(document.json):
        yield escape(storable(piece), quote=False)
    yield "</pre>"


def _markup(document: Document, marks: Marks) -> Iterator[str]:
    numbers, excluded = element_numbers(document), set(marks.excluded)
    waiting: list[tuple[LexborNode | Piece | str, bool]] = [(document.nodes("html")[0], False)]
    while waiting:
        node, in_pre = waiting.pop()
        if isinstance(node, str):
            yield node
        elif isinstance(node, Piece):
            text, flag = escape(node.text, quote=False), " data-excluded" * (node.key in excluded)
            is_bare = node.is_whole_element or not text.strip()
            yield text if is_bare else f'<x-text data-piece="{node.key}"{flag}>{text}</x-text>'
        elif node.tag in ("br", "hr"):
            yield f"<{node.tag}>"
        elif node.tag not in ("col", "colgroup"):
            tag, number = node.tag or "", numbers[node.mem_id]
            name = tag if tag in _KEPT_TAGS else "div" if tag in BLOCK_TAGS or tag == "html" else "x-box"
            name = "x-image" if tag == "img" else name
            flags = " data-hidden" * _is_hidden(node) + " data-excluded" * (str(number) in excluded)
            flags += _attributes(marks.fields[number]) if number in marks.fields else ""
            yield f'<{name} data-n="{number}"{flags}>{escape(_label(node)[:MAX_LABEL_CHARS])}'
            waiting.append((f"</{name}>", in_pre))
            if tag not in UNSEEN_TAGS or tag in _READ_INSIDE:
                in_pre = in_pre or tag == "pre"
                waiting += ((child, in_pre) for child in reversed(children_of(node, numbers, in_pre=in_pre)))


def _attributes(place: Place) -> str:
    return f' data-field="{escape(printable(place.path))}" data-tone="{place.tone}" data-role="{place.role}"'


def _is_hidden(node: LexborNode) -> bool:
    """Such an element is shown only while a field matches in it."""
    return is_hidden_node(node) or node.tag in ("meta", "link", "input")


def _label(node: LexborNode) -> str:
    """Words for an element that has no text."""
    if node.tag == "img":
        return node.attrs.sget("alt") or "image"
    if node.tag == "script":
        return f"<script> {node.text().strip()}"
    if node.tag in ("meta", "link", "input"):
        return f"<{node.tag}> " + "".join(node.attrs.sget(name) for name in ("content", "href", "value"))
    return ""
