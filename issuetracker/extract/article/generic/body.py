"""The text of an article that has no rule.

We take the element that holds the article's lines and read it whole, less its boilerplate. Where the layout
leaves a doubt about which lines those are, trafilatura says. Reading the element whole mends the paragraphs
that it drops, and the captions and teasers that it keeps.
"""

import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache

from lxml.etree import strip_elements
from lxml.html import HtmlElement

from issuetracker.extract.article.generic.boilerplate import (
    captioned_pictures,
    find_boilerplate,
    is_notice,
    suspected_boilerplate,
)
from issuetracker.extract.article.generic.boxes import lines_in_side_boxes
from issuetracker.extract.article.generic.inserts import inserted_lines
from issuetracker.extract.article.generic.live import live_entries
from issuetracker.extract.article.generic.paragraphs import style_of, totals
from issuetracker.extract.article.stock_lines import own_texts
from issuetracker.extract.document.layout import HEADINGS, Layout, Line
from issuetracker.extract.document.text import node_of
from issuetracker.extract.document.tree import Document
from issuetracker.extract.values.headlines import letters

MAX_TRAFILATURA_ELEMENTS = 50_000  # A larger page is judged by its layout alone.
MAX_DECLARED_BODIES = 50

_FRAGMENT_WEIGHT = 0.3  # Of a line that trafilatura took but is not prose.
_EARLY_WEIGHT = 0.2  # Of one that stands above the headline.
_STRAY_WEIGHT = 0.1  # Of prose that it left.
_LABEL_WIDTH = 15  # A line this short is found in any text.
_UNRIVALLED_SHARE = 0.8
_CORE_SHARE = 0.7  # An element with this much of the text is the body; the rest is a standfirst or a note.


@dataclass(frozen=True, slots=True)
class Body:
    container: HtmlElement
    lines: tuple[Line, ...]
    boilerplate: frozenset[HtmlElement]  # What the lines were read without.

    @property
    def text(self) -> str:
        return "\n".join(filter(None, own_texts([line.text for line in self.lines], node_of(self.container))))

    @property
    def prose(self) -> list[Line]:
        return [line for line in self.lines if line.is_prose]


@dataclass(frozen=True, slots=True)
class _Evidence:
    declared: set[HtmlElement]  # What the page marks as its `articleBody`.
    headline: set[HtmlElement]
    opinion: str = ""  # The letters of trafilatura's text, once it has been asked.


@dataclass(frozen=True, slots=True)
class _Votes:
    weights: dict[Line, float]  # How much each line speaks for the elements around it.
    usual: set[Line]  # The lines that are marked up as most of the article's paragraphs are.
    claims: list[Line]  # The prose that is declared, or else that is under the headline and in no side box.
    inserts: Collection[Line] = ()  # The tables, lists and steps among its paragraphs.


def find_body(
    document: Document,
    page: Sequence[Line],
    title: str,
    headline: HtmlElement | None,
    *,
    is_live: bool = False,
) -> Body | None:
    """`page` is every line of the document. `is_live` says that it declares a live blog."""
    reader = _Reader(document, page, title, headline)
    if entries := live_entries(page, headline, is_declared=is_live):
        return reader.read_live(entries)
    declared = document.select('[itemprop~="articleBody"]')[:MAX_DECLARED_BODIES]
    evidence = _Evidence(
        {inner for body in declared for inner in body.iter()},
        set(() if headline is None else headline.iter()),
    )
    body, votes, with_boilerplate = reader.read(evidence)
    if body and _is_uniform(body, votes) and not _has_rival(body, votes, with_boilerplate):
        return body
    return reader.read(replace(evidence, opinion=letters(_trafilatura_text(document))))[0]


class _Reader:
    """What two readings of one page have in common."""

    def __init__(
        self, document: Document, page: Sequence[Line], title: str, headline: HtmlElement | None
    ) -> None:
        top = document.root
        self._top, self._page, self._title, self._headline = top, page, letters(title), headline
        self._url = document.url
        self._suspects = suspected_boilerplate(top)
        self._lines_without = cache(lambda excluded: Layout(document, top, excluded).lines)

    def read(self, evidence: _Evidence) -> tuple[Body | None, _Votes, _Votes]:
        """The body, the votes that chose it, and the votes before the boilerplate was taken out."""
        top = self._top
        with_boilerplate = _vote(self._page, evidence)
        gains = totals(top, with_boilerplate.weights)
        boilerplate = find_boilerplate(top, self._suspects, gains, self._headline)
        left_out = frozenset(boilerplate - evidence.headline)
        lines = self._lines_without(left_out)
        votes = _vote(lines, evidence)
        lines = [
            line
            for line in lines
            if not (is_notice(line) or line.holder in evidence.headline or self._is_title(line.text))
        ]
        paragraphs = {line for line in votes.usual if line.is_prose}
        inserts = inserted_lines(lines, paragraphs, self._url)
        fragments = {line: max(votes.weights.get(line, 0), _FRAGMENT_WEIGHT * line.width) for line in inserts}
        votes = replace(votes, weights=votes.weights | fragments, inserts=inserts)
        gains = totals(top, votes.weights)
        container = _core(_widest(top, lines, votes), gains, votes)
        inside = set(container.iter())
        for box in captioned_pictures(container, gains):
            inside.difference_update(box.iter())
        kept = _trimmed(
            [line for line in lines if line.holder in inside and _belongs(line, container, votes)], votes
        )
        return Body(container, tuple(kept), left_out) if kept else None, votes, with_boilerplate

    def read_live(self, entries: list[HtmlElement]) -> Body:
        """The prose between the headline and the entries, and then each of them."""
        holders = {outer for entry in entries for outer in (entry, *entry.iterancestors())}
        gains = totals(self._top, {line: line.width for line in self._page if line.is_prose})
        inside = {inner: entry for entry in entries for inner in entry.iter()}
        boilerplate = frozenset(
            element
            for group in self._suspects
            for element in group
            if element not in holders
            and not (element in inside and 2 * gains[element] > gains[inside[element]])
        )
        lines = [line for line in self._lines_without(boilerplate) if not is_notice(line)]
        first = next((at for at, line in enumerate(lines) if line.holder in inside), 0)
        heading = set(() if self._headline is None else self._headline.iter())
        top = max((at for at in range(first) if lines[at].holder in heading), default=first)
        opening = [line for line in lines[top + 1 : first] if line.is_prose]
        told = [
            line
            for line in lines
            if line.holder in inside and (line.linked <= 0.8 or line.block.tag in HEADINGS)
        ]
        return Body(next(entries[0].iterancestors()), (*opening, *told), boilerplate)

    def _is_title(self, text: str) -> bool:
        return self._title.startswith(letters(text[:10])) and letters(text) == self._title


def _has_rival(body: Body, votes: _Votes, with_boilerplate: _Votes) -> bool:
    """Whether it may be a long box beside a short article."""
    prose = body.prose
    inside = set(body.container.iter())
    if prose[:1] != votes.claims[:1] or any(line.holder not in inside for line in votes.claims):
        return True
    # Beside a long box, an article whose wrapper has an unlucky name passes for boilerplate.
    runs = Counter(line.block.getparent() for line in with_boilerplate.claims if line.holder not in inside)
    if any(length > 1 for length in runs.values()):
        return True
    on_page = sum(weight for line, weight in votes.weights.items() if line.is_prose)
    return sum(votes.weights[line] for line in prose) <= _UNRIVALLED_SHARE * on_page


def _is_uniform(body: Body, votes: _Votes) -> bool:
    """Whether it is marked up alike from first line to last."""
    blocks = {(line.block.tag, line.block.get("class")) for line in votes.usual}
    return all(
        line in votes.usual
        or (line.block.getparent() is body.container and (line.block.tag, line.block.get("class")) in blocks)
        or _is_plain_part(line, body.container)
        for line in (body.lines[0], *body.prose, body.lines[-1])
    )


def _trafilatura_text(document: Document) -> str:
    if sum(1 for _ in document.root.iter()) > MAX_TRAFILATURA_ELEMENTS:
        return ""

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "SOCKS support")  # For its downloader, which we do not use.
        import trafilatura

    # It copies and scans the tree several times over, and most of a page's characters are code.
    tree = deepcopy(document.root)
    for script in tree.iter("script"):
        if "ld+json" not in script.get("type", ""):
            script.text = None
    strip_elements(tree, "style", "svg", "link", with_tail=False)
    try:
        return trafilatura.extract(tree, include_comments=False, fast=True) or ""
    except RecursionError:
        return ""


def _is_in(line: Line, opinion: str) -> bool:
    text = letters(line.text)
    return bool(text) and (text[:40] in opinion or text[-40:] in opinion)


def _vote(lines: Sequence[Line], evidence: _Evidence) -> _Votes:
    aside = lines_in_side_boxes(lines)
    early = _above_headline(lines, evidence.headline, aside)
    texts = [
        line
        for line in lines
        if not (line.linked > 0.8 or line.holder in evidence.headline or is_notice(line))
    ]
    wide = {line for line in texts if line.width > _LABEL_WIDTH}
    taken = {line for line in wide if _is_in(line, evidence.opinion)} if evidence.opinion else set()
    if sum(line.width * (-1 if line in aside or line in early else 1) for line in taken) <= 0:
        # Beside a short article, trafilatura takes the teasers or the comments.
        taken = wide
    has_declared = any(line.is_prose and line.holder in evidence.declared for line in texts)

    def trust(line: Line) -> float:
        is_declared = line.holder in evidence.declared
        if line in aside:
            return _STRAY_WEIGHT / 5
        if line not in taken:
            return 0.5 if is_declared else _STRAY_WEIGHT
        if line in early or not line.is_prose:
            return _EARLY_WEIGHT if line in early else _FRAGMENT_WEIGHT
        return 0.5 if has_declared and not is_declared else 1

    weights = {line: line.width * trust(line) for line in texts if line.is_prose or line in taken}
    kinds: dict[tuple[object, ...], float] = defaultdict(float)
    for line, weight in weights.items():
        kinds[style_of(line)] += weight if line.is_prose else 0
    commonest = max(kinds, key=kinds.__getitem__, default=None)
    usual = {line for line in texts if style_of(line) == commonest and line not in aside}
    elsewhere = early | aside
    claims = [
        line
        for line in texts
        if line.is_prose and (line.holder in evidence.declared if has_declared else line not in elsewhere)
    ]
    return _Votes(weights | {line: line.width for line in usual if line.is_prose}, usual, claims)


def _above_headline(lines: Sequence[Line], headline: set[HtmlElement], aside: set[Line]) -> set[Line]:
    """Nothing, if no text follows it, since a page may repeat its headline at the foot."""
    index = next((index for index, line in enumerate(lines) if line.holder in headline), 0)
    has_text_below = any(line.is_prose and line not in aside for line in lines[index + 1 :])
    return set(lines[:index] if has_text_below else ())


def _widest(top: HtmlElement, lines: Sequence[Line], votes: _Votes) -> HtmlElement:
    """The element with the most text that is voted for, net of the menus and labels that come with it."""
    costs = {line: -min(line.width, 60) / 2 for line in lines if line not in votes.usual or line.linked > 0.8}
    scores = totals(top, costs | votes.weights)
    return max(reversed(scores), key=scores.__getitem__)  # Of equals, the innermost.


def _core(widest: HtmlElement, gains: dict[HtmlElement, float], votes: _Votes) -> HtmlElement:
    """Narrowed down for as long as no plain paragraph is lost."""
    paragraphs = [line for line in votes.weights if line.is_prose or line in votes.inserts]
    core = widest
    while len(core):
        child = max(core, key=gains.__getitem__)
        if gains[child] <= _CORE_SHARE * gains[widest] or child.tag in ("p", "ul", "ol", "blockquote"):
            break
        within_core, within_child = set(core.iter()), set(child.iter())
        lost = (line for line in paragraphs if line.holder in within_core and line.holder not in within_child)
        if any(line in votes.usual or line in votes.inserts or _is_plain_part(line, core) for line in lost):
            break
        core = child
    return core


def _is_plain_part(line: Line, container: HtmlElement) -> bool:
    block = line.block
    is_paragraph = block.tag == "p" and not block.get("class") and block.getparent() is container
    return is_paragraph or container in (block, line.holder)


def _belongs(line: Line, container: HtmlElement, votes: _Votes) -> bool:
    if line in votes.inserts:
        return True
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
        or line in votes.inserts
        or (line in votes.weights and line.block.tag in ("li", "tr", "p"))
    ]
    if not solid:
        return lines
    first = solid[0]
    if first and lines[first - 1].block.tag in HEADINGS[1:]:
        first -= 1
    return lines[first : solid[-1] + 1]
