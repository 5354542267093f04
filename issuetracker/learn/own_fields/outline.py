"""A page of facts for a model: its lines, with a number before each piece of text.

What other samples share is the template, so when the page is too long its menus go first and its own values last.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from lxml.html import HtmlElement

from issuetracker.extract.document.text import BLOCK_TAGS
from issuetracker.learn.labels.outline import as_data, weight_within
from issuetracker.learn.labels.vocabulary import is_navigation
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.by_value.json_places import page_leaves
from issuetracker.learn.selectors.by_value.runs import Runs
from issuetracker.learn.selectors.names import labels_of

MAX_OUTLINE_WEIGHT = 14_000  # About 5,000 tokens.
MAX_TEXT_CHARS = 220
MAX_PIECES_A_LINE = 40
MAX_LIKE_LINES = 6
MAX_DATA_LINES = 150
NEAR = 3  # Lines this close to one of the page's own may be its captions.


@dataclass(frozen=True, slots=True)
class Piece:
    text: str  # Of a picture, its address.
    element: HtmlElement | None  # None for a value of JSON's.
    index: int = -1  # Among the page's runs of text.


@dataclass(frozen=True, slots=True)
class Outline:
    text: str
    pieces: dict[int, Piece]  # By their numbers in the text.


@dataclass(slots=True, eq=False)
class _Line:
    opening: str
    pieces: list[Piece] = field(default_factory=list)
    kind: object = None  # Equal for the rows of one table or list.
    interest: float = 0
    is_own: bool = False  # No other sample has all of its text.


def outline_of(
    sample: Sample, others: Sequence[Sample], *, with_links: bool, room: int | None = None
) -> Outline:
    """`room` is in bytes."""
    lines, weight = [*_text_lines(sample, others, with_links), *_data_lines(sample)], MAX_OUTLINE_WEIGHT
    if room is not None:
        weight = weight_within(room, weight, lambda each: _numbered(lines, each, with_links).text)
    return _numbered(lines, weight, with_links)


def _numbered(lines: list[_Line], max_weight: int, with_links: bool) -> Outline:
    kept, weight = set(), 0
    for line in sorted(lines, key=lambda line: -line.interest):
        text = line.opening + "".join(_spelled(1000, piece, with_links) for piece in line.pieces)
        # Outside ASCII, a small model spends about a token on each byte.
        if (size := 3 * len(text.encode()) - 2 * sum(map(str.isascii, text))) + weight <= max_weight:
            weight += size
            kept.add(line)
    pieces: dict[int, Piece] = {}
    shown = []
    for is_kept, group in groupby(lines, kept.__contains__):
        for line in group if is_kept else ():
            numbered = dict(enumerate(line.pieces, len(pieces) + 1))
            pieces |= numbered
            shown.append(
                line.opening + "".join(_spelled(n, piece, with_links) for n, piece in numbered.items())
            )
        shown += [] if is_kept else [f"… ({len(list(group))} more)"]
    return Outline("\n".join(shown), pieces)


def link_of(element: HtmlElement) -> HtmlElement | None:
    return next((each for each in (element, *element.iterancestors("a")) if each.tag == "a"), None)


def _spelled(number: int, piece: Piece, with_links: bool) -> str:
    element, mark = piece.element, ""
    if element is not None and element.tag == "img":
        return f" [{number}] <img {as_data(piece.text[-50:], 50)}> {as_data(element.get('alt', ''), 40)}"
    if element is not None and with_links and (link := link_of(element)) is not None:
        address = re.sub(r"^\w+://[^/]+", "", link.get("href") or "")
        mark = f"<a {as_data(link.get('onclick') or address, 50)}> "
    return f" [{number}] {mark}{as_data(piece.text, MAX_TEXT_CHARS)}"


def _block_of(element: HtmlElement) -> HtmlElement:
    chain = [element, *element.iterancestors()]
    block = next((each for each in chain if each.tag in BLOCK_TAGS or each.tag == "title"), chain[-1])
    row = next(block.iterancestors("tr"), None)  # A short row stays on one line, whatever is in its cells.
    return row if row is not None and len(list(row.iter("tr", "li", "p", "div"))) < 12 else block


def _pieces(sample: Sample, with_links: bool) -> Iterator[Piece]:
    runs = sample.once(Runs, sample.document.root)
    wordless: dict[int, list[Piece]] = {}
    for element in sample.document.root.iter("img", "a") if with_links else ():
        address = element.get("src") or element.get("data-src") or element.get("href")
        if (span := runs.spans.get(element)) is not None and not span and not len(element) and address:
            wordless.setdefault(span.start, []).append(Piece(address, element))
    for index, run in enumerate(runs.runs):
        yield from wordless.pop(index, ())
        if run.key or (len(run.text) == 1 and not run.text.isascii()):
            yield Piece(run.text, run.element, index)
    yield from (piece for pieces in wordless.values() for piece in pieces)


def _text_lines(sample: Sample, others: Sequence[Sample], with_links: bool) -> list[_Line]:
    runs = sample.once(Runs, sample.document.root)
    elsewhere = [{run.text for run in other.once(Runs, other.document.root).runs} for other in others]
    lines = []
    for block, group in groupby(_pieces(sample, with_links), lambda piece: _block_of(piece.element)):  # type: ignore[arg-type]
        pieces = list(group)[:MAX_PIECES_A_LINE]
        texts = [piece.text for piece in pieces if piece.index >= 0]
        names = "".join(f".{name}" for name in labels_of(block)[:2])
        is_hidden = pieces[0].index >= runs.shown.stop and block.tag != "title"
        line = _Line(f"<{as_data(f'{block.tag!s}{names}', 50)}{' hidden' * is_hidden}>", pieces)
        line.kind = block.getparent(), block.tag, len(block)
        line.is_own = bool(texts) and not any(all(text in other for text in texts) for other in elsewhere)
        is_link = all(piece.element is not None and link_of(piece.element) is not None for piece in pieces)
        in_menu = any(map(is_navigation, (block, *block.iterancestors())))
        line.interest = 4 * line.is_own - 2 * is_link - 2 * in_menu - 3 * is_hidden - 2 * (not texts)
        line.interest += 6 * (block.tag in ("h1", "title")) + (block.tag in ("h2", "h3", "dt", "dd", "tr"))
        lines.append(line)
    _weigh_by_neighbours(lines)
    return lines


def _weigh_by_neighbours(lines: list[_Line]) -> None:
    start = next((n for n, line in enumerate(lines) if line.opening.startswith("<h1")), 0)
    for n, line in enumerate(lines):
        near = lines[max(n - NEAR, 0) : n + NEAR + 1]
        line.interest += 3 * (not line.is_own and any(each.is_own for each in near))
        line.interest -= 4 * abs(n - start) / (abs(n - start) + 80)
    for _, group in groupby(lines, lambda line: line.kind):
        # Of a long list, the ends tell all. Rows of facts are no list: each has a caption of its own.
        like = list(group)
        for n, line in enumerate(like[MAX_LIKE_LINES:-1]):
            line.interest -= min(0.2 * (n + 1), 6)


def _data_lines(sample: Sample) -> Iterator[_Line]:
    """The page's JSON, which is all that some pages have."""
    is_all = len(sample.once(Runs, sample.document.root).shown) < 10
    leaves = sample.once(page_leaves, sample.document)
    wanted = (leaf for leaf in leaves if is_all or leaf.block.head)
    for _, leaf in zip(range(MAX_DATA_LINES * (1 + 3 * is_all)), wanted, strict=False):
        if not str(leaf.path[-1] if leaf.path else "").startswith("@"):
            path = ".".join(map(str, leaf.path))[-60:]
            later = max((key for key in leaf.path if isinstance(key, int)), default=0)
            yield _Line(
                f"<json {as_data(path, 60)}>", [Piece(leaf.text, None)], interest=8 * is_all - later / 2
            )
