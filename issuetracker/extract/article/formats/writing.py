"""Lines of pieces, written as HTML that holds nothing of the page's but its text and its addresses."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from html import escape
from itertools import groupby

from issuetracker.extract.article.formats.pieces import CELLS, Block, Line, Piece
from issuetracker.extract.document.text import composed, visible

_STYLE_ORDER = ("strong", "em", "del", "sub", "sup", "code")
_SPACES = re.compile(r"\s+")


@dataclass(frozen=True, slots=True)
class Paragraph:
    blocks: tuple[Block, ...]
    lines: list[Line]

    @property
    def is_code(self) -> bool:
        return self.blocks[-1].tag == "pre"


def paragraphs_of(lines: Iterable[Line]) -> list[Paragraph]:
    """Those that show something. A cell is one paragraph."""
    paragraphs: list[Paragraph] = []
    for line in lines:
        for blocks, group in groupby(line, lambda piece: piece.blocks):
            pieces = list(group)
            if blocks[-1].tag != "pre" and not (pieces := tidied(pieces)):
                continue
            end = -1 if len(blocks) > 1 and blocks[-2].tag in CELLS else None
            if paragraphs and paragraphs[-1].blocks[:end] == blocks[:end]:
                paragraphs[-1].lines.append(pieces)
            else:
                paragraphs.append(Paragraph(blocks, [pieces]))
    return [each for each in paragraphs if not each.is_code or _code(each)]


def tidied(pieces: Iterable[Piece]) -> Line:
    """With like neighbours joined, and with single spaces that stand outside links and styles."""
    line: Line = []
    has_space = False
    for (styles, link, picture), group in groupby(
        pieces, lambda each: (each.styles, each.link, each.picture)
    ):
        alike = list(group)
        text = _SPACES.sub(" ", composed(visible("".join(piece.text for piece in alike))))
        if not (picture or text.strip()):
            has_space = has_space or bool(text)
            continue
        if line and (has_space or text.startswith(" ")):
            before = line[-1]
            line.append(
                Piece(" ", before.blocks, before.styles & styles, link if link == before.link else None)
            )
        line.append(replace(alike[0], text=text.strip()))
        has_space = text.endswith(" ")
    return joined(line)


def joined(line: Line) -> Line:
    runs = (list(run) for _, run in groupby(line, lambda each: (each.styles, each.link, each.picture)))
    return [replace(run[0], text="".join(piece.text for piece in run)) for run in runs]


class _Grid:
    """Writes the places that merged cells cover as empty cells."""

    def __init__(self) -> None:
        self._covered: Counter[int] = Counter()  # For how many more rows, by column.
        self._column = 0

    def opening(self, block: Block) -> str:
        if block.tag not in CELLS:
            if block.tag == "tr":
                self._covered, self._column = self._covered - Counter(self._covered.keys()), 0
            else:
                self._covered.clear()
            return _opening(block)
        first = self._column
        while self._covered[self._column]:
            self._column += 1
        for offset in range(int(block.attributes.get("colspan", 1))):
            self._covered[self._column + offset] = int(block.attributes.get("rowspan", 1))
        self._column += 1
        return f"<{block.tag}></{block.tag}>" * (self._column - first - 1) + f"<{block.tag}>"


def write_html(
    paragraphs: list[Paragraph], write_text: Callable[[Paragraph], str], *, merges_cells: bool = True
) -> str:
    """`write_text` gives the content of a paragraph that is not code."""
    opening = _opening if merges_cells else _Grid().opening
    sizes = Counter(each.blocks[-2] for each in paragraphs if len(each.blocks) > 1)
    html: list[str] = []
    opened: list[Block] = []
    written: Counter[Block] = Counter()  # How many of each row's cells.

    def skipped_cells(row: Block, until: Block | None) -> Iterator[str]:
        while written[row] < len(row.items):
            written[row] += 1
            if (cell := row.items[written[row] - 1]) is until:
                return
            yield f"{opening(cell)}</{cell.tag}>"

    def move_to(holders: tuple[Block, ...]) -> None:
        while tuple(opened) != holders[: len(opened)]:
            block = opened.pop()
            html.extend(skipped_cells(block, None) if block.tag == "tr" else ())
            html.append(f"</{block.tag}>")
        for block in holders[len(opened) :]:
            html.extend(skipped_cells(opened[-1], block) if block.tag in CELLS else ("\n",))
            html.append(opening(block))
            opened.append(block)

    for paragraph in paragraphs:
        move_to(paragraph.blocks[:-1])
        leaf = paragraph.blocks[-1]
        if paragraph.is_code:
            code = _opening(Block("code", leaf.attributes))
            html.append(f"\n<pre>{code}{escape(_code(paragraph), quote=False)}</code></pre>")
        elif leaf.tag == "p" and opened and opened[-1].tag in ("li", *CELLS) and sizes[opened[-1]] == 1:
            html.append(write_text(paragraph))
        else:
            html.append(f"\n<{leaf.tag}>{write_text(paragraph)}</{leaf.tag}>")
    move_to(())
    return "".join(html).lstrip()


def write_line(line: Line) -> str:
    html = []
    for link, pieces in groupby(line, lambda piece: piece.link):
        inner = "".join(map(_piece, pieces))
        html.append(f'<a href="{escape(link)}">{inner}</a>' if link else inner)
    return "".join(html)


def _piece(piece: Piece) -> str:
    if piece.picture:
        return f'<img src="{escape(piece.picture[0])}" alt="{escape(piece.picture[1])}">'
    html = escape(piece.text, quote=False)
    for style in filter(piece.styles.__contains__, reversed(_STYLE_ORDER)):
        html = f"<{style}>{html}</{style}>"
    return html


def _opening(block: Block) -> str:
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in block.attributes.items())
    return f"<{block.tag}{attributes}>"


def _code(paragraph: Paragraph) -> str:
    lines = ("".join(piece.text for piece in line).replace("\r", " ").rstrip() for line in paragraph.lines)
    return composed(visible("\n".join(lines))).strip("\n")
