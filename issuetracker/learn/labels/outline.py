"""A page condensed for a model: its elements as numbered lines, within a budget, from top to bottom.

Long text is shortened and runs of like siblings are folded. Then the least telling lines go, wherever they
stand, so the end of a page is as safe as its start. What shows a value that the page declares always stays.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

from lxml.html import HtmlElement

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.prompts import size_of
from issuetracker.domain.record_types import LIST, PAGE, PRODUCT
from issuetracker.extract.document.layout import Layout, Line
from issuetracker.extract.document.text import BLOCK_TAGS, one_line, text_of
from issuetracker.learn.labels.copies import copies_among, seems_hidden
from issuetracker.learn.labels.declared_places import detail_places, title_places
from issuetracker.learn.labels.vocabulary import APT_WORDS, is_named, is_navigation
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.samples.tally import Tally
from issuetracker.learn.selectors.candidates import same_text_as

# About 4,000 tokens, which leaves a model with an 8k context room for the instructions and its reply.
MAX_OUTLINE_WEIGHT = 11_000
# Of a prompt of a set size, the instructions take the first, and this share of the rest is the outline's.
# It cannot depend on the rest of one prompt, since its numbers must hold for the next.
INSTRUCTION_BYTES = 2_500
OUTLINE_SHARE = 0.7
MAX_NODES_EXAMINED = 20_000
MAX_TEXT_CHARS = 90
MAX_ATTRIBUTE_CHARS = 60
MAX_LIKE_SIBLINGS = 3
MAX_INDENT = 16
COUNTABLE_INDENT = 6  # Deeper than this, a line names its parent.
FEW_NODES = 40  # Past this many, a dull line only distracts.
MIN_INTEREST = 1.5
DECLARED_INTEREST = 100
MAX_SITE_LINES = 12  # Of menus and sidebars, where a page has little else.
MIN_COPIED_SHARE = 0.8

_SHOWN_ATTRIBUTES = ("id", "class", "itemprop", "datetime", "data-testid")
_EMPHASIS = ("a", "b", "i", "em", "strong", "span")
_ADDRESSED = (("a", LIST), ("img", PRODUCT))
_FRAMING = str.maketrans({"<": "‹", ">": "›", "[": "(", "]": ")", '"': "'", "`": "'"})


@dataclass(frozen=True, slots=True)
class Outline:
    text: str
    elements: dict[int, HtmlElement]  # By their numbers in the text.
    # A review shows more than the text does, so every element and every line of bare text has a number.
    numbers: dict[HtmlElement, int]
    line_numbers: dict[Line, int]


@dataclass(slots=True, eq=False)
class _Node:
    element: HtmlElement
    parent: "_Node | None"
    line: str
    interest: float
    is_of_site: bool


def as_data(text: str, limit: int) -> str:
    """One short line that cannot pass for a tag, a numbered node or the end of the page."""
    line = one_line(text).translate(_FRAMING)
    return line if len(line) <= limit else line[:limit] + "…"


def weight_of(line: str) -> int:
    """Outside ASCII, a small model spends about a token on each byte."""
    return 3 * len(line.encode()) - 2 * sum(map(str.isascii, line))


def weight_within(room: int, weight: int, text_at: Callable[[int], str]) -> int:
    """`weight`, lowered until the outline that it allows takes at most `room` bytes."""
    while weight > 0 and size_of(text_at(weight)) > room:
        weight = weight * 19 // 20
    return weight


def outline_of(sample: Sample, kind: str, max_prompt_bytes: int | None = None) -> Outline:
    return sample.once(_outline, sample, kind, max_prompt_bytes)


def _outline(sample: Sample, kind: str, max_prompt_bytes: int | None) -> Outline:
    nodes, weight = list(_nodes(sample, kind)), MAX_OUTLINE_WEIGHT
    if max_prompt_bytes:
        room = int((max_prompt_bytes - INSTRUCTION_BYTES) * OUTLINE_SHARE)
        weight = weight_within(room, weight, lambda each: _numbered(nodes, each)[0])
    text, elements = _numbered(nodes, weight)
    layout, further = sample.layout, count(len(elements) + 1)
    numbers = {element: next(further) for element in layout.spans}
    numbers |= {element: number for number, element in elements.items()}
    return Outline(text, elements, numbers, dict(zip(layout.lines, further, strict=False)))


def _numbered(nodes: list[_Node], max_weight: int) -> tuple[str, dict[int, HtmlElement]]:
    kept = _most_telling(nodes, max_weight)
    # For each node: how many kept ones hold it or are it, and the number of the innermost.
    places: dict[_Node | None, tuple[int, int]] = {None: (0, 0)}
    lines = []
    elements: dict[int, HtmlElement] = {}
    for node in nodes:
        depth, parent = places[node] = places[node.parent]
        if node in kept:
            elements[number := len(elements) + 1] = node.element
            places[node] = depth + 1, number
            within = f" (in {parent})" * (depth > COUNTABLE_INDENT)
            lines.append(f"{' ' * min(depth, MAX_INDENT)}[{number}] {node.line}{within}")
    return "\n".join(lines), elements


def _most_telling(nodes: list[_Node], max_weight: int) -> set[_Node]:
    kept: set[_Node] = set()
    weight = of_site = 0
    for node in sorted(nodes, key=lambda node: -node.interest):
        if node.interest < MIN_INTEREST:
            of_site += node.is_of_site
            if len(kept) >= FEW_NODES or of_site > MAX_SITE_LINES:
                break
        if (weight := weight + weight_of(node.line) + 7 + MAX_INDENT // 2) > max_weight:
            break
        kept.add(node)
    return kept


def _nodes(sample: Sample, kind: str) -> Iterator[_Node]:
    layout = sample.layout
    size = Tally(layout, layout.widths)
    prose = Tally(
        layout,
        (
            layout.widths[run] * (line.width > 40 and not line.is_link)
            for line in layout.lines
            for run in line.runs
        ),
    )
    copies = copies_among(layout.lines)
    copied = Tally(
        layout, (layout.widths[run] * (line in copies) for line in layout.lines for run in line.runs)
    )
    titles = title_places(sample, kind)
    headline = next((layout.span(e).start for e in (*titles, *layout.top.iter("h1")) if layout.span(e)), None)
    declared = {*titles, *detail_places(sample, kind, headline or 0)}
    needed = {up for each in declared for up in (each, *each.iterancestors())}
    waiting: list[tuple[HtmlElement, _Node | None, bool, int]] = [(layout.top, None, False, 0)]
    examined = 0
    while waiting:
        element, parent, in_navigation, folded = waiting.pop()
        if (examined := examined + 1) > MAX_NODES_EXAMINED and element not in needed:
            continue
        chain = _wrapper_chain(layout, element, kind)
        inner = chain[-1]
        in_navigation = in_navigation or (
            any(map(is_navigation, chain)) and prose(element) * 2 <= prose.total
        )
        children = _children(layout, inner, kind, size, needed)
        blocks = {child for child in inner if child.tag in BLOCK_TAGS or child.tag == "td"}
        has_text = not children or sum(map(size, blocks)) * 2 < size(inner)
        line = "".join(tag_of(each, kind) for each in chain if each is inner or is_telling(each))
        if has_text and size(inner):
            # A body of bare text shows its own words, not those of the photo that it opens with.
            line += " " + as_data(text_of(inner, blocks if children else ()), MAX_TEXT_CHARS)
        if size(inner) > 2 * MAX_TEXT_CHARS:
            line += f" ({size(inner):.0f} characters)"
        if any(map(seems_hidden, chain)):
            line += " (hidden)"
        if copied(element) > MIN_COPIED_SHARE * size(element):
            line += " (a copy of other text)"
        if folded:
            line += f" (and {folded} more like it)"
        interest = _interest(chain, kind, prose(element) / max(prose.total, 1), size(element), has_text)
        if headline is not None:
            interest += max(0, 3 - abs(layout.span(element).start - headline - 10) / 15)
        # A long chain is shown without its dullest wrappers, which may be the ones that were found.
        if not declared.isdisjoint(same_text_as(layout, element) if element in needed else ()):
            interest += DECLARED_INTEREST
        node = _Node(_pointable(chain), parent, line, interest - 6 * in_navigation, in_navigation)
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
            return chain if len(chain) <= 4 else [*[e for e in chain[:-1] if is_telling(e)][-3:], chain[-1]]
        chain.append(shown[0])


def _pointable(chain: list[HtmlElement]) -> HtmlElement:
    return next((each for each in chain if each.tag == "h1"), chain[-1])


def _children(
    layout: Layout, element: HtmlElement, kind: str, size: Tally, needed: set[HtmlElement]
) -> list[tuple[HtmlElement, int]]:
    """The children worth a line, each with the number of like siblings that are folded into it."""
    shown = [child for child in element if _is_shown(layout, child, kind)]
    if size(element) > 2 * MAX_TEXT_CHARS and kind == PAGE:
        shown = [
            child
            for child in shown
            if child.tag not in _EMPHASIS or child.get("class") or len(child) or child in needed
        ]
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
        if (
            seen[style] <= MAX_LIKE_SIBLINGS
            or is_large
            or child in needed
            or next(child.iter("h1"), None) is not None
        ):
            folded[child], last[style] = 0, child
        else:
            folded[last[style]] += 1
    return list(folded.items())


def is_telling(element: HtmlElement) -> bool:
    return element.tag not in ("div", "span", "tbody", "body") or any(map(element.get, _SHOWN_ATTRIBUTES))


def tag_of(element: HtmlElement, kind: str) -> str:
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
