"""The text of an article that has no rule.

trafilatura says which lines are the article's. We then take the element that holds them and read it
whole, less its furniture: that mends the paragraphs it drops, and the captions and teasers it keeps.
"""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

from lxml.html import HtmlElement

from issuetracker.extract.generic_furniture import captioned_pictures, find_furniture, is_notice
from issuetracker.extract.generic_lines import HEADINGS, Line, lines_of, totals
from issuetracker.extract.headlines import letters
from issuetracker.extract.tree import Document

MAX_TRAFILATURA_ELEMENTS = 50_000  # A larger page is judged by its layout alone.

_FRAGMENT_WEIGHT = 0.3  # Of a line that trafilatura took but is not prose.
_STRAY_WEIGHT = 0.1  # Of prose that it left.
_CORE_SHARE = 0.7  # An element with this much of the text is the body; the rest is a standfirst or a note.


@dataclass(frozen=True, slots=True)
class Body:
    container: HtmlElement
    lines: tuple[Line, ...]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


@dataclass(frozen=True, slots=True)
class _Votes:
    weights: dict[Line, float]  # How much each line speaks for the elements around it.
    usual: set[Line]  # The lines that are marked up as most of the article's paragraphs are.


def find_body(
    document: Document, page: Sequence[Line], title: str, headline: HtmlElement | None
) -> Body | None:
    """`page` is every line of the document."""
    top = document.root
    opinion = letters(_trafilatura_text(document))
    declared = {inner for body in document.select('[itemprop~="articleBody"]')[:50] for inner in body.iter()}
    gains = totals(top, _vote(page, opinion, declared).weights)
    furniture = find_furniture(top, gains, headline)
    title_letters = letters(title)
    lines = [
        line
        for line in lines_of(top, furniture)
        if not is_notice(line) and letters(line.text) != title_letters
    ]
    votes = _vote(lines, opinion, declared)
    gains = totals(top, votes.weights)
    container = _core(_widest(top, lines, votes), gains, votes)
    inside = set(container.iter())
    for box in captioned_pictures(container, gains):
        inside.difference_update(box.iter())
    kept = _trimmed(
        [line for line in lines if line.holder in inside and _belongs(line, container, votes)], votes
    )
    return Body(container, tuple(kept)) if kept else None


def _trafilatura_text(document: Document) -> str:
    if sum(1 for _ in document.root.iter()) > MAX_TRAFILATURA_ELEMENTS:
        return ""

    import trafilatura

    try:
        return trafilatura.extract(deepcopy(document.root), include_comments=False, fast=True) or ""
    except RecursionError:
        return ""


def _is_in(line: Line, opinion: str) -> bool:
    text = letters(line.text)
    return bool(text) and (text[:40] in opinion or text[-40:] in opinion)


def _vote(lines: Sequence[Line], opinion: str, declared: set[HtmlElement]) -> _Votes:
    has_declared = any(line.is_prose and line.holder in declared for line in lines)
    weights: dict[Line, float] = {}
    kinds: dict[tuple[object, ...], float] = defaultdict(float)
    for line in lines:
        if line.linked > 0.8 or is_notice(line):
            continue
        if line.width > 15 and (not opinion or _is_in(line, opinion)):
            trust = 0.5 if has_declared and line.holder not in declared else 1
            weights[line] = line.width * (trust if line.is_prose else _FRAGMENT_WEIGHT)
        elif line.is_prose:
            weights[line] = line.width * (0.5 if line.holder in declared else _STRAY_WEIGHT)
        kinds[line.kind] += weights[line] if line.is_prose else 0
    commonest = max(kinds, key=kinds.__getitem__, default=None)
    usual = {line for line in lines if line.kind == commonest}
    return _Votes(weights | {line: line.width for line in usual if line.is_prose}, usual)


def _widest(top: HtmlElement, lines: Sequence[Line], votes: _Votes) -> HtmlElement:
    """The element with the most text that is voted for, net of the menus and labels that come with it."""
    costs = {line: -min(line.width, 60) / 2 for line in lines if line not in votes.usual or line.linked > 0.8}
    scores = totals(top, costs | votes.weights)
    return max(reversed(scores), key=scores.__getitem__)  # Of equals, the innermost.


def _core(widest: HtmlElement, gains: dict[HtmlElement, float], votes: _Votes) -> HtmlElement:
    """Narrowed down for as long as no plain paragraph is lost."""
    paragraphs = [line for line in votes.weights if line.is_prose]
    core = widest
    while len(core):
        child = max(core, key=gains.__getitem__)
        if gains[child] <= _CORE_SHARE * gains[widest] or child.tag in ("p", "ul", "ol", "blockquote"):
            break
        within_core, within_child = set(core.iter()), set(child.iter())
        lost = (line for line in paragraphs if line.holder in within_core and line.holder not in within_child)
        if any(line in votes.usual or _is_plain_part(line, core) for line in lost):
            break
        core = child
    return core


def _is_plain_part(line: Line, container: HtmlElement) -> bool:
    block = line.block
    is_paragraph = block.tag == "p" and not block.get("class") and block.getparent() is container
    return is_paragraph or container in (block, line.holder)


def _belongs(line: Line, container: HtmlElement, votes: _Votes) -> bool:
    if line.linked > 0.8:
        return False
    is_stray = line.is_prose and votes.weights[line] <= _STRAY_WEIGHT * line.width
    return not is_stray or _is_plain_part(line, container)


def _trimmed(lines: list[Line], votes: _Votes) -> list[Line]:
    """Without the labels before the text begins and after it ends."""
    solid = [
        index
        for index, line in enumerate(lines)
        if line.is_prose
        or line in votes.usual
        or (line in votes.weights and line.block.tag in ("li", "tr", "p"))
    ]
    if not solid:
        return lines
    first = solid[0]
    if first and lines[first - 1].block.tag in HEADINGS[1:]:
        first -= 1
    return lines[first : solid[-1] + 1]
