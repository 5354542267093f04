"""The values that one field of a rule reads from a page."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from selectolax.lexbor import LexborNode

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.rules import Selectors, compile_pattern
from issuetracker.extract.document.css import PseudoElement, compile_css
from issuetracker.extract.document.text import node_text, one_line
from issuetracker.extract.document.tree import Document
from issuetracker.extract.rules.options import parse_checks, parse_link_patterns
from issuetracker.extract.rules.specs import FieldSpec, is_blank, optional_spec, parse_spec
from issuetracker.extract.values.images import image_address

_IMAGE_FIELDS = ("images", "image_url")
_LINK_FIELDS = ("item_link", "next_page")


@dataclass(slots=True)
class Match:
    node: LexborNode
    value: str
    excluded: Collection[int]  # The `mem_id`s of what was left out.


def read_field(document: Document, name: str, spec: object) -> list[str]:
    """The values that are not blank: one at most, unless `multi`. Images and links are absolute URLs.

    Raises EMPTY_SELECTOR or PARSE_FAILURE for a faulty spec.
    """
    return [match.value for match in read_matches(document, parse_spec(name, spec))]


def read_matches(document: Document, spec: FieldSpec, within: LexborNode | None = None) -> list[Match]:
    matches = each_match(document, spec, within)
    if spec.multi:
        return list(matches)
    first = next(matches, None)
    return [first] if first else []


def each_match(document: Document, spec: FieldSpec, within: LexborNode | None = None) -> Iterator[Match]:
    """Every match that has a value, read only when asked for."""
    parts = {
        node.mem_id: part for part in compile_css(spec.css).parts for node in document.nodes(part.css, within)
    }
    is_text = not (spec.attribute or parts or spec.name in _IMAGE_FIELDS or spec.name in _LINK_FIELDS)
    excluded: set[int] = set()
    nodes: Iterable[LexborNode]
    if spec.multi or spec.exclude or within is not None:
        nodes, excluded = kept_nodes(document, spec, within)
        if is_text and spec.multi and len(nodes) > 1:
            nodes = _outside(nodes, {node.mem_id for node in nodes})
    else:
        nodes = _first_then_rest(document, spec.css)
    for node in nodes:
        if is_text and node.tag != "meta":
            value: str | None = node_text(node, excluded)
        else:
            value = _value(document, spec, node, parts.get(node.mem_id))
        if value and spec.exclude_lines:
            value = _without_lines(value, spec.exclude_lines)
        if value:
            yield Match(node, value, excluded)


def _without_lines(text: str, patterns: tuple[str, ...]) -> str:
    searches = [compile_pattern(pattern).search for pattern in patterns]
    # As bytes, which spares RE2's wrapper from encoding each line for each pattern.
    lines = text.encode().split(b"\n")
    return b"\n".join(line for line in lines if not any(search(line) for search in searches)).decode()


def _first_then_rest(document: Document, css: str) -> Iterator[LexborNode]:
    if (first := document.first_node(css)) is not None:
        yield first
        yield from document.nodes(css)[1:]


def kept_nodes(
    document: Document, spec: FieldSpec, within: LexborNode | None = None
) -> tuple[list[LexborNode], set[int]]:
    """The matches that `exclude` leaves, and the `mem_id` of each element that it names."""
    nodes = document.nodes(spec.css, within)
    if not nodes or not spec.exclude:
        return nodes, set()
    excluded: set[int] = set()
    for css in spec.exclude:
        if compile_css(css).is_relative:
            excluded.update(found.mem_id for node in nodes for found in document.nodes(css, node))
        else:
            excluded.update(found.mem_id for found in document.nodes(css, within))
    kept = [node for node in nodes if node.mem_id not in excluded]
    if not kept and nodes[0].tag in spec.exclude:
        kept = nodes  # "div" as an exclusion from "div.story" can only mean the ones inside.
    # An exclusion that wraps every match, as a page-wide <form> does, is not aimed at them.
    return _outside(kept, excluded) or kept, excluded


def _outside(nodes: list[LexborNode], containers: set[int]) -> list[LexborNode]:
    """The nodes that have none of the containers as an ancestor."""
    is_inside = dict.fromkeys(containers, True)
    outside = []
    for node in nodes:
        climbed, verdict = [], None
        ancestor = node.parent
        while ancestor is not None and (verdict := is_inside.get(mem_id := ancestor.mem_id)) is None:
            climbed.append(mem_id)
            ancestor = ancestor.parent
        for mem_id in climbed:
            is_inside[mem_id] = bool(verdict)
        if not verdict:
            outside.append(node)
    return outside


def _value(document: Document, spec: FieldSpec, node: LexborNode, part: PseudoElement | None) -> str | None:
    attribute = part.attribute if part else spec.attribute
    if spec.name in _IMAGE_FIELDS:
        address = _picture(node, attribute)
        return document.resolve(address) if address else None
    if spec.name in _LINK_FIELDS:
        if attribute is None and "href" not in node.attrs:
            node = node.css_first("a[href]") or node
        href = node.attrs.sget(attribute or "href").strip()
        leads_away = href and (not href.startswith("#") or href.startswith(("#!/", "#/")))
        return document.resolve(href) if leads_away else None
    if attribute or node.tag == "meta":
        return one_line(node.attrs.sget(attribute or "content"))
    return one_line(node.text(deep=False, separator=" ")) if part else node_text(node)


def _picture(node: LexborNode, attribute: str | None) -> str | None:
    """The element's own image, else that of the `<img>` inside it or of the `<picture>` around it."""
    if address := image_address(node.attributes, attribute):
        return address
    holder = node.parent if node.parent and node.parent.tag == "picture" else node
    return next(filter(None, (image_address(inner.attributes) for inner in holder.css("img, source"))), None)


def selector_faults(selectors: Selectors, target_type: str) -> list[str]:
    """What is wrong with a rule, as far as can be told without a page."""
    required = BUILT_IN_TYPES[target_type].required_names
    faults = []

    def attempt(check: Callable[[], object]) -> None:
        try:
            check()
        except CrawlError as error:
            faults.append(error.message)

    has_none = all(is_blank(selectors.get(name)) for name in required)
    needs_all = target_type == PAGE
    if target_type == PAGE:
        attempt(partial(parse_checks, selectors))
    elif target_type == LIST:
        attempt(partial(parse_link_patterns, selectors))
        needs_all = not (has_none and selectors.get("link_patterns"))
    elif has_none:
        faults.append(f"a product rule needs a selector for one of {', '.join(required)}")
    for name in (*required, *BUILT_IN_TYPES[target_type].optional_names, "next_page"):
        parse = parse_spec if needs_all and name in required else optional_spec
        attempt(partial(parse, name, selectors.get(name)))
    return faults
