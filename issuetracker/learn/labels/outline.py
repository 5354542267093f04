"""A page condensed for a model: its elements as numbered lines, within a budget, from top to bottom.

Long text is shortened and runs of like siblings are folded. Then the least telling lines go, wherever they
stand, so the end of a page is as safe as its start.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from lxml.html import HtmlElement

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.record_types import LIST, PAGE, PRODUCT
from issuetracker.extract.document.layout import Layout
from issuetracker.extract.document.text import BLOCK_TAGS, one_line, text_of
from issuetracker.learn.labels.vocabulary import APT_WORDS, is_named, is_navigation
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.samples.tally import Tally

# About 4,000 tokens, which leaves a model with an 8k context room for the instructions and its reply.
MAX_OUTLINE_WEIGHT = 11_000
MAX_NODES_EXAMINED = 20_000
MAX_TEXT_CHARS = 90
MAX_ATTRIBUTE_CHARS = 60
MAX_LIKE_SIBLINGS = 3
MAX_INDENT = 6
FEW_NODES = 40  # Past this many, a dull line only distracts.
MIN_INTEREST = 1.5

_SHOWN_ATTRIBUTES = ("id", "class", "itemprop", "datetime", "data-testid")
_EMPHASIS = ("a", "b", "i", "em", "strong", "span")
_ADDRESSED = (("a", LIST), ("img", PRODUCT))
_FRAMING = str.maketrans({"<": "‹", ">": "›", "[": "(", "]": ")", '"': "'", "`": "'"})


@dataclass(frozen=True, slots=True)
class Outline:
    text: str
    elements: dict[int, HtmlElement]  # By their numbers in the text.


@dataclass(slots=True, eq=False)
class _Node:
    element: HtmlElement
    parent: "_Node | None"
    line: str
    interest: float


def as_data(text: str, limit: int) -> str:
    """One short line that cannot pass for a tag, a numbered node or the end of the page."""
    line = one_line(text).translate(_FRAMING)
    return line if len(line) <= limit else line[:limit] + "…"


def outline_of(sample: Sample, kind: str) -> Outline:
    nodes = list(_nodes(sample.layout, kind))
    kept: set[_Node] = set()
    weight = 0
    for node in sorted(nodes, key=lambda node: -node.interest):
        # Outside ASCII, a small model spends about a token on each byte.
        weight += 3 * len(node.line.encode()) - 2 * sum(map(str.isascii, node.line)) + 7 + MAX_INDENT
        if weight > MAX_OUTLINE_WEIGHT or (len(kept) >= FEW_NODES and node.interest < MIN_INTEREST):
            break
        kept.add(node)
    depths: dict[_Node | None, int] = {None: 0}
    lines = []
    elements: dict[int, HtmlElement] = {}
    for node in nodes:
        depths[node] = depths[node.parent] + (node in kept)
        if node in kept:
            elements[len(elements) + 1] = node.element
            lines.append(f"{' ' * min(depths[node.parent], MAX_INDENT)}[{len(elements)}] {node.line}")
    return Outline("\n".join(lines), elements)


def _nodes(layout: Layout, kind: str) -> Iterator[_Node]:
    size = Tally(layout, layout.widths)
    prose = Tally(
        layout,
        (
            layout.widths[run] * (line.width > 40 and not line.is_link)
            for line in layout.lines
            for run in line.runs
        ),
    )
    headline = next((layout.span(h1).start for h1 in layout.top.iter("h1") if layout.span(h1)), None)
    waiting: list[tuple[HtmlElement, _Node | None, bool, int]] = [(layout.top, None, False, 0)]
    for _ in range(MAX_NODES_EXAMINED):
        if not waiting:
            return
        element, parent, in_navigation, folded = waiting.pop()
        chain = _wrapper_chain(layout, element, kind)
        inner = chain[-1]
        in_navigation = in_navigation or (
            any(map(is_navigation, chain)) and prose(element) * 2 <= prose.total
        )
        children = _children(layout, inner, kind, size)
        blocks = {child for child in inner if child.tag in BLOCK_TAGS or child.tag == "td"}
        has_text = not children or sum(map(size, blocks)) * 2 < size(inner)
        line = "".join(_tag(each, kind) for each in chain if each is inner or _is_telling(each))
        if has_text and size(inner):
            # A body of bare text shows its own words, not those of the photo that it opens with.
            line += " " + as_data(text_of(inner, blocks if children else ()), MAX_TEXT_CHARS)
        if size(inner) > 2 * MAX_TEXT_CHARS:
            line += f" ({size(inner):.0f} characters)"
        if folded:
            line += f" (and {folded} more like it)"
        interest = _interest(chain, kind, prose(element) / max(prose.total, 1), size(element), has_text)
        if headline is not None:
            interest += max(0, 3 - abs(layout.span(element).start - headline - 10) / 15)
        node = _Node(_pointable(chain), parent, line, interest - 6 * in_navigation)
        yield node
        waiting += [(child, node, in_navigation, more) for child, more in reversed(children)]


def _is_shown(layout: Layout, element: HtmlElement, kind: str) -> bool:
    if kind == PRODUCT and element in layout.spans and next(element.iter("img"), None) is not None:
        return True
    return bool(layout.span(element))


def _wrapper_chain(layout: Layout, element: HtmlElement, kind: str) -> list[HtmlElement]:
    """The element and those inside it that hold the very same text. They share one line."""
    chain = [element]
    while True:
        shown = [child for child in chain[-1] if _is_shown(layout, child, kind)]
        if len(shown) != 1 or layout.span(shown[0]) != layout.span(element):
            return chain if len(chain) <= 4 else [*[e for e in chain[:-1] if _is_telling(e)][-3:], chain[-1]]
        chain.append(shown[0])


def _pointable(chain: list[HtmlElement]) -> HtmlElement:
    return next((each for each in chain if each.tag == "h1"), chain[-1])


def _children(layout: Layout, element: HtmlElement, kind: str, size: Tally) -> list[tuple[HtmlElement, int]]:
    """The children worth a line, each with the number of like siblings that are folded into it."""
    shown = [child for child in element if _is_shown(layout, child, kind)]
    if size(element) > 2 * MAX_TEXT_CHARS and kind == PAGE:
        shown = [child for child in shown if child.tag not in _EMPHASIS or child.get("class") or len(child)]
    styles = [
        (child.tag, child.get("class"), child.get("id") and re.sub(r"\d", "", child.get("id", "")))
        for child in shown
    ]
    seen: Counter[object] = Counter()
    folded: dict[HtmlElement, int] = {}
    last: dict[object, HtmlElement] = {}
    for child, style in zip(shown, styles, strict=True):
        seen[style] += 1
        is_large = size(child) * 5 > size(element) and child.tag != "p"
        if seen[style] <= MAX_LIKE_SIBLINGS or is_large or next(child.iter("h1"), None) is not None:
            folded[child], last[style] = 0, child
        else:
            folded[last[style]] += 1
    return list(folded.items())


def _is_telling(element: HtmlElement) -> bool:
    return element.tag not in ("div", "span", "tbody", "body") or any(map(element.get, _SHOWN_ATTRIBUTES))


def _tag(element: HtmlElement, kind: str) -> str:
    names = (
        (*_SHOWN_ATTRIBUTES, "href", "src", "alt") if (element.tag, kind) in _ADDRESSED else _SHOWN_ATTRIBUTES
    )
    values = {name: element.get(name, "") for name in names}
    if "href" in values:
        values |= {name: re.sub(r"^\w+://[^/]+", "", values[name]) for name in ("href", "src")}
    shown = "".join(
        f' {name}="{as_data(value, MAX_ATTRIBUTE_CHARS)}"' for name, value in values.items() if value
    )
    return f"<{as_data(str(element.tag), MAX_ATTRIBUTE_CHARS)}{shown}>"


def _interest(chain: list[HtmlElement], kind: str, prose_share: float, size: float, has_text: bool) -> float:
    tags = {each.tag for each in chain}
    fields = BUILT_IN_TYPES[kind].names
    interest: float = 8 * ("h1" in tags) + 2 * bool(tags & {"time", "article", "main", "h2", "h3"})
    interest += 2 * any(is_named(each, name) for each in chain for name in fields if name in APT_WORDS)
    interest += min(size, 120) / 40 if has_text else 0
    if kind == LIST:
        return interest + 2 * ("a" in tags)
    if kind == PRODUCT:
        return interest + 2 * ("img" in tags)
    return interest + 10 * math.sqrt(prose_share) - 2 * ("a" in tags)
