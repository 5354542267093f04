"""The ways to reach one occurrence: by its names, by its caption, from its row, and last by position."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from issuetracker.domain.record_types import Field, ValueType
from issuetracker.extract.document.text import BLOCK_TAGS, node_of, text_of
from issuetracker.extract.rules.locators.tables import CELLS, column_headers
from issuetracker.learn.selectors.by_value.cases import Candidate, Case
from issuetracker.learn.selectors.by_value.cuts import span_in
from issuetracker.learn.selectors.by_value.naming import apt_words, is_named_like
from issuetracker.learn.selectors.by_value.occurrences import Occurrence
from issuetracker.learn.selectors.candidates import selectors_for
from issuetracker.learn.selectors.names import POSITION_COST, is_plain_tag, names_of, quoted

MAX_CAPTION_CHARS = 40
MAX_SELECTORS = 14  # For one element.
MAX_WIDER = 3
MAX_SURPLUS_CHARS = 200
COLUMN_COST = 6.0  # Columns move far less often than rows come and go.
ADDRESS_COST = 4.0  # A number in an address may equal the one that is shown only by chance.
NAME_BONUS = 1.5
MARKED, SET_OFF, UNMARKED = 2.5, 5.5, 8.0  # The costs of captions.

_USUAL_ATTRIBUTES = ("href", "src", "content", "datetime")
_STRUCK_TAGS = ("del", "s", "strike")
_CAPTION_IN_TEXT = re.compile(r"([^\W\d][^:：|·•\[\d]{0,30}?)\s*(?:[:：\]】]\s*|\s+)\Z")


def locators(field: Field, case: Case, found: Occurrence) -> Iterator[Candidate]:
    if found.attribute:
        plain = [*by_names(field, case, found.element), *_by_captions(field, case, found)]
        cost = 0.0 if found.attribute in _USUAL_ATTRIBUTES else 2.0
        if found.attribute in ("href", "src") and field.value_type in (ValueType.INTEGER, ValueType.NUMBER):
            cost += ADDRESS_COST
        # What a page says of itself for sharing is often dressed up.
        cost += 2 * (found.element.tag == "meta" and found.element.get("itemprop") is None)
        yield from (each.plus(cost, attribute=found.attribute) for each in plain)
        return
    holders = list(_holders(case, found))
    # What is crossed out is known by that. Where a page has none, the box around it holds its successor.
    struck = next((n for n, holder in enumerate(holders[:-1]) if holder.tag in _STRUCK_TAGS), None)
    if struck is not None and _has_number_after(case, holders[struck], holders[-1]):
        holders = holders[: struck + 1]
    else:
        yield from _by_captions(field, case, found)
    for depth, holder in enumerate(holders):
        own = list(by_names(field, case, holder))
        yield from (each.plus(0.2 * depth) for each in own)
        if depth == 0 and found.span != case.runs.spans[holder]:
            yield from _parts(field, case, found, own)
    if found.span and len(found.span) > 1:  # Several paragraphs, with something else in the same box.
        first = case.runs.runs[found.span.start].element
        for block in (each for each in (first, *first.iterancestors()) if each.getparent() is found.element):
            yield from (each.plus(1.5, multi=True) for each in by_names(field, case, block))


def _has_number_after(case: Case, element: HtmlElement, box: HtmlElement) -> bool:
    runs = case.runs
    later = runs.runs[runs.spans[element].stop : runs.spans[box].stop]
    return any(letter.isdigit() for run in later for letter in run.text)


def _holders(case: Case, found: Occurrence) -> Iterator[HtmlElement]:
    """The element, and those around it that add little. On other pages the inner tags may be missing."""
    yield found.element
    runs = case.runs
    size = runs.size(runs.spans[found.element])
    inner = found.element
    for depth, element in enumerate(takewhile(runs.spans.__contains__, found.element.iterancestors())):
        added = runs.size(runs.spans[element]) - size
        is_closed = inner.tag in BLOCK_TAGS or inner.tag in CELLS
        if depth >= MAX_WIDER + 2 * (not added) or added > (0 if is_closed else MAX_SURPLUS_CHARS):
            return
        yield (inner := element)


def by_names(field: Field, case: Case, element: HtmlElement) -> Iterator[Candidate]:
    row = None if case.is_page else case.top
    if element is row:
        yield Candidate(3, {"xpath": "."})
        return
    names = selectors_for(element, apt_words(field.name), row)
    placed = [name for name in names[MAX_SELECTORS:] if ":nth" in name.css][:3]
    for name in (*names[:MAX_SELECTORS], *placed):
        yield Candidate(name.cost - NAME_BONUS * is_named_like(field, name.css), {"css": name.css})
    if (tag := str(element.tag)).isalnum():
        yield from (Candidate(cost, {"css": tag + test}) for cost, test in link_kinds(element))
        yield from _among_siblings(case, element, tag)
        yield from _by_contents(element, tag) if not names or names[0].cost > 4 else ()
    if element.tag == "title":
        yield Candidate(5, {"css": "title"})


def link_kinds(element: HtmlElement) -> Iterator[tuple[float, str]]:
    """A link is known by the kind of address that it has, or by the script that it calls."""
    href = element.get("href") or ""
    for attribute in ("href", "onclick"):
        if call := re.match(r"(?:javascript:|return )?\s*(?!void)([\w.]+\()", element.get(attribute, "")):
            yield 4, f"[{attribute}*={quoted(call[1])}]"
    try:
        parts = urlsplit(href)
    except ValueError:
        return
    if parts.scheme in ("tel", "mailto"):
        yield 3, f'[href^="{parts.scheme}:"]'
    if extension := re.search(r"\.(?:pdf|hwpx?|docx?|xlsx?|zip)\Z", parts.path):
        yield 4, f'[href*="{extension[0]}"]'
    pieces = re.findall(r"(?=(/[A-Za-z_-]{1,24}[/.]))", parts.path)[:3] + re.findall(r"\w+=", parts.query)[:2]
    yield from ((5, f"[href*={quoted(piece)}]") for piece in pieces)


def _by_contents(element: HtmlElement, tag: str) -> Iterator[Candidate]:
    """A line with no name of its own may hold an icon or a link that has one."""
    for inner in islice(element.iterdescendants(), 3):
        marks = [(name.cost, name.css) for name in names_of(inner)[:1] if not is_plain_tag(name.css)]
        marks += [(cost, f"a{test}") for cost, test in islice(link_kinds(inner), 1)]
        step = "> " if inner.getparent() is element else "> * > "
        yield from (Candidate(cost + 3, {"css": f"{tag}:has({step}{css})"}) for cost, css in marks)


def _among_siblings(case: Case, element: HtmlElement, tag: str) -> Iterator[Candidate]:
    """By the place, in its row or under a named ancestor, of the element or of the cell that holds it."""
    chain = [element, *islice(takewhile(lambda up: up is not case.top, element.iterancestors()), 4)]
    for holder in chain:
        if (parent := holder.getparent()) is None or not str(holder.tag).isalnum():
            return
        like = parent.findall(str(holder.tag))
        if len(like) == 1:
            continue
        is_column = parent is case.top and holder.tag in CELLS
        cost = COLUMN_COST if is_column else POSITION_COST - 2 * (not case.is_page)
        inside = "" if holder is element else f" {tag}"
        steps = [(0.0, f"{holder.tag!s}:nth-of-type({like.index(holder) + 1})")]
        steps += [(0.5, f"{holder.tag!s}:last-of-type")] if holder is like[-1] else []
        if parent is case.top:
            anchors = [(0.0, ""), (0.5, ":scope > ")]
        else:
            within = None if case.is_page else case.top
            anchors = [(name.cost, f"{name.css} > ") for name in selectors_for(parent, within=within)[:2]]
        for extra, step in steps:
            yield from (
                Candidate(cost + extra + c, {"css": f"{anchor}{step}{inside}"}) for c, anchor in anchors
            )


def _parts(field: Field, case: Case, found: Occurrence, own: list[Candidate]) -> Iterator[Candidate]:
    """For a value that shares its element: without the other children, or as one node of text."""
    assert found.span is not None
    runs, span, element = case.runs, found.span, found.element
    own = sorted(own, key=lambda each: each.cost)[:6]
    others, waiting = [], list(element)
    while waiting:
        if not (inner := runs.spans.get(child := waiting.pop())) or inner.start not in runs.spans[element]:
            continue
        if inner.stop <= span.start or inner.start >= span.stop:
            others.append(child)
        else:
            waiting += child
    if excluded := sorted({names[0].css for child in others if (names := names_of(child))}):
        cost = 0.8 + sum(0.3 + is_plain_tag(css) * 0.5 for css in excluded)
        yield from (each.plus(cost, exclude=excluded) for each in own)
    if len(span) == 1 and (step := xpath_step(element)):
        number = sum(runs.runs[n].element is element for n in range(runs.spans[element].start, span.stop))
        start = "." if element is case.top else f"//{step}" if case.is_page else f".//{step}"
        which = "" if field.repeated else f"[{number}]"
        yield Candidate(POSITION_COST - (number == 1), {"xpath": f"{start}/text()[normalize-space()]{which}"})


def xpath_step(element: HtmlElement) -> str | None:
    if not (tag := str(element.tag)).isalnum():
        return None
    named = [
        name.css for name in names_of(element) if re.fullmatch(r"[.#][\w-]+", name.css) and name.cost < 7
    ]
    if not named:
        return tag
    return f'{tag}[@id="{named[0][1:]}"]' if named[0][0] == "#" else f'{tag}[has-class("{named[0][1:]}")]'


def _captions(case: Case, found: Occurrence) -> Iterator[tuple[str, float, int]]:
    """Each with its cost, by how plainly it is marked as a caption, and how many runs of text away it is."""
    runs, element = case.runs, found.element
    cell = next((each for each in (element, *element.iterancestors()) if each.tag in CELLS), None)
    if cell is not None:
        yield from ((text, MARKED, 0) for text in column_headers(case.sample.document, node_of(cell)))
    if (span := found.span or runs.spans.get(element)) is None:
        return
    at = span_in(runs.runs[span.start].text, found.spelling) if found.span else None
    if at and (caption := _CAPTION_IN_TEXT.search(runs.runs[span.start].text[: at[0]][-MAX_CAPTION_CHARS:])):
        yield caption[1], SET_OFF if caption[0].rstrip()[-1].isalpha() else MARKED, 0
    for distance, run in enumerate(islice(runs.before(span.start), 3), 1):
        is_marked = run.text.endswith((":", "：")) or run.element.tag in ("th", "dt", "label")
        for text in dict.fromkeys((run.text, text_of(run.element)[: 2 * MAX_CAPTION_CHARS])):
            yield (
                text,
                MARKED if is_marked else UNMARKED if run.element.tag in ("p", "li", "a") else SET_OFF,
                distance,
            )


def _by_captions(field: Field, case: Case, found: Occurrence) -> Iterator[Candidate]:
    for text, plainness, distance in _captions(case, found):
        caption = text.strip(":： \n")
        if len(caption) > MAX_CAPTION_CHARS or "\n" in caption or not any(map(str.isalpha, caption)):
            continue
        is_apt = is_named_like(field, caption)
        cost = (MARKED if is_apt else plainness) - NAME_BONUS * is_apt + 3 * any(map(str.isdigit, caption))
        cost += 1.5 * max(distance - 1, 0)
        yield Candidate(cost, {"label": caption})
        boxes = (up for up in takewhile(lambda up: up is not case.top, found.element.iterancestors()))
        named = (names[0] for up in boxes if (names := names_of(up)) and names[0].cost < 4)
        yield from (Candidate(cost + 1.5, {"css": name.css, "label": caption}) for name in islice(named, 3))
        if distance and '"' not in caption and not field.repeated:
            start = "" if case.is_page else "."
            after = f'{start}//text()[starts-with(normalize-space(), "{caption}")]/following::'
            steps = [f"text()[normalize-space()][{n}]" for n in (distance, distance + 1) if found.span]
            steps += [f"{step}[1]"] if (step := xpath_step(found.element)) else []
            yield from (Candidate(cost + 4.5, {"xpath": after + step}) for step in steps)


def outside_row(row: HtmlElement, found: Occurrence) -> Iterator[Candidate]:
    """For a value that stands beside its row, or over a group of rows as a date or a heading does."""
    element, keys = found.element, {"attribute": found.attribute} if found.attribute else {}
    own = [row, *row.iterancestors()]
    if element in own:
        if (step := xpath_step(element)) and found.attribute:
            yield Candidate(6, {"xpath": f"ancestor::{step}[1]", **keys})
        for axis in ("following", "preceding") if found.span else ():
            yield Candidate(9, {"xpath": f"{axis}-sibling::text()[normalize-space()][1]"})
        return
    chain = [element, *takewhile(lambda up: up not in own, element.iterancestors())]
    branch, inner = chain[-1], xpath_step(element)
    if (parent := branch.getparent()) is None or not inner or not (outer := xpath_step(branch)):
        return
    level = own.index(parent) - 1
    offset = parent.index(branch) - parent.index(own[level])
    axis = "following" if offset > 0 else "preceding"
    start = f"ancestor::{xpath_step(own[level])}[1]/" if level else ""
    insides = [""] if branch is element else [f"//{inner}", ""]
    if len(chain) > 1 and len(like := chain[-1].findall(str(chain[-2].tag))) > 1:
        insides.append(f"/{chain[-2].tag!s}[{like.index(chain[-2]) + 1}]")
    for inside in insides:
        holds = f"[.{inside}]" if inside.startswith("//") else ""
        yield Candidate(7.5, {"xpath": f"{start}{axis}-sibling::{outer}{holds}[1]{inside}", **keys})
        if abs(offset) <= 4:  # So a row that lacks it does not borrow its neighbour's.
            step = f"*[{abs(offset)}][self::{outer}]"
            yield Candidate(7 + level, {"xpath": f"{start}{axis}-sibling::{step}{inside}", **keys})
    yield Candidate(9 + is_plain_tag(inner), {"xpath": f"{axis}::{inner}[1]", **keys})
