"""Which cell of a table a caption names: the one after it, or those under it."""

import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from issuetracker.extract.document.text import node_text
from issuetracker.extract.document.tree import Document

CELLS = ("td", "th")
MAX_COLUMNS = 200

_SIGN = re.compile("[%#+$€£¥₩]")
_NUMBERING = re.compile(r"^\W*(?:\d{1,2}|[a-z가나다라마바사아자차카타파하])[.)]\s+(?=\w)")


def caption_key(text: str) -> str:
    """Equal for one caption however it is spaced, numbered or punctuated."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return "".join(filter(str.isalnum, _NUMBERING.sub("", text))) or text.strip().strip(":")


def signs_differ(caption: str, label: str) -> bool:
    """Where a page has both "FG" and "FG%", the sign is all that tells them apart."""
    return _SIGN.findall(caption) != _SIGN.findall(label)


@dataclass(slots=True)
class _Grid:
    rows: list[list[LexborNode | None]] = field(
        default_factory=list
    )  # A cell stands in each slot that it spans.
    row_numbers: dict[int, int] = field(default_factory=dict)  # By the row's `mem_id`.
    starts: dict[int, tuple[int, int]] = field(default_factory=dict)  # Row and column, by the cell's.
    by_key: dict[str, list[LexborNode]] = field(default_factory=dict)
    headers: dict[str, list[tuple[int, LexborNode]]] = field(
        default_factory=dict
    )  # By label, once asked for.

    def under(self, header: LexborNode, row: int) -> list[LexborNode]:
        """Nothing for a cell that starts in an earlier column, or fills the row as "No results" does."""
        column, slots = self.starts[header.mem_id][1], self.rows[row]
        cell = slots[column] if column < len(slots) else None
        if cell is None or cell.mem_id == header.mem_id or self.starts[cell.mem_id][1] != column:
            return []
        fills_row = _extent(cell, "colspan") >= len(self.rows[self.starts[header.mem_id][0]]) > 1
        return [] if fills_row and _extent(header, "colspan") == 1 else [cell]


def _cells(row: LexborNode) -> list[LexborNode]:
    return [cell for cell in row.iter() if cell.tag in CELLS]


def _extent(cell: LexborNode, attribute: str) -> int:
    given = cell.attrs.sget(attribute).strip()
    return max(1, int(given)) if given.isascii() and given.isdigit() and len(given) < 6 else 1


def _grid(table: LexborNode) -> _Grid:
    rows = [row for section in table.iter() for row in section.iter() if row.tag == "tr"]
    grid = _Grid([[] for _ in rows], {row.mem_id: number for number, row in enumerate(rows)})
    for number, row in enumerate(rows):
        column, slots = 0, grid.rows[number]
        for cell in _cells(row):
            while column < len(slots) and slots[column] is not None:
                column += 1
            grid.starts[cell.mem_id] = number, column
            grid.by_key.setdefault(caption_key(node_text(cell)), []).append(cell)
            end = max(column, min(column + _extent(cell, "colspan"), MAX_COLUMNS))
            for spanned in grid.rows[number : number + _extent(cell, "rowspan")] if end > column else ():
                spanned += [None] * (end - len(spanned))
                spanned[column:end] = [cell] * (end - column)
            column = end
    return grid


def _grid_of(document: Document, row: LexborNode | None) -> _Grid | None:
    table = row.parent.parent if row is not None and row.parent is not None else None
    return document.once_for(table, _grid) if table is not None and table.tag == "table" else None


def _is_header(row: LexborNode) -> bool:
    if row.parent is not None and row.parent.tag == "thead":
        return True
    cells = _cells(row)
    return all(cell.tag == "th" for cell in cells) or (len(cells) > 2 and all(map(_is_bold, cells)))


def _is_bold(cell: LexborNode) -> bool:
    bold = cell.css_first("th, b, strong")
    return node_text(cell) == ("" if bold is None else node_text(bold))


def cells_beside(document: Document, caption: LexborNode) -> list[LexborNode]:
    """The next cell or, where the caption heads a column, the cells under it."""
    row = caption.parent
    if row is None:
        return []
    cells = _cells(row)
    after = cells[[cell.mem_id for cell in cells].index(caption.mem_id) + 1 :]
    grid = _grid_of(document, row) if len(cells) == 1 or _is_header(row) else None
    if grid is None or len(grid.rows) == grid.row_numbers[row.mem_id] + 1:
        beside = [cell for cell in after if node_text(cell) not in (":", "：")][:1]
        return [cell for cell in beside if cell.tag == "td" or caption.tag == "td"]
    below: list[LexborNode] = []
    for number in range(grid.row_numbers[row.mem_id] + 1, len(grid.rows)):
        for cell in grid.under(caption, number):
            if cell.parent is not None and _is_header(cell.parent):
                return below or ([cell] if len(cells) == 1 and cell.tag == "td" else [])
            below.append(cell)
    return below[:1] if len(cells) == 1 else below


def cell_in_column(document: Document, row: LexborNode, label: str) -> list[LexborNode] | None:
    """This row's cell, if it has one, in the column that the caption heads. None if it heads none."""
    if (grid := _grid_of(document, row)) is None:
        return None
    if label not in grid.headers:
        grid.headers[label] = _headers(grid, label)
    if not (headers := grid.headers[label]):
        return None
    number = grid.row_numbers[row.mem_id]
    above = bisect_right(headers, number, key=lambda header: header[0])
    if not above or headers[above - 1][0] == number or all(cell.tag == "th" for cell in _cells(row)):
        return []
    return grid.under(headers[above - 1][1], number)


def column_headers(document: Document, cell: LexborNode) -> list[str]:
    """What may head this cell's column: the nearest header over it, and the table's first cell there."""
    grid = _grid_of(document, cell.parent)
    if grid is None or cell.mem_id not in grid.starts:
        return []
    number, column = grid.starts[cell.mem_id]
    above = [slot for slots in grid.rows[:number] for slot in slots[column : column + 1] if slot is not None]
    nearest = next((slot for slot in reversed(above) if slot.parent and _is_header(slot.parent)), None)
    return [node_text(slot) for slot in ([nearest] if nearest else above[:1])]


def _headers(grid: _Grid, label: str) -> list[tuple[int, LexborNode]]:
    """The caption in each row of headers, after that row's number. A "PDF" under "PDF" is a value."""
    captions = grid.by_key.get(caption_key(label))
    if not captions or (top := captions[0].parent) is None:
        return []
    # Old tables have plain cells for headers. A caption in every row, though, stands beside its value.
    is_plain_header = 2 * len(captions) <= len(grid.rows) and all(cell.tag == "td" for cell in _cells(top))
    if not (is_plain_header or _is_header(top)):
        return []
    headers: dict[int, LexborNode] = {}
    first = _keys(top)
    for cell in sorted(captions, key=lambda cell: signs_differ(node_text(cell), label)):
        if (row := cell.parent) is not None and (_is_header(row) or _keys(row) == first):
            headers.setdefault(grid.row_numbers[row.mem_id], cell)
    return sorted(headers.items(), key=lambda header: header[0])


def _keys(row: LexborNode) -> set[str]:
    return {caption_key(node_text(cell)) for cell in _cells(row)}
