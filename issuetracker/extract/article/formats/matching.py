"""The lines of a body's markup that its text has kept. The text decides, so that every format says the same."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from issuetracker.extract.article.formats.pieces import Block, Line, Piece, lines_of
from issuetracker.extract.article.origin import Origin
from issuetracker.extract.document.text import one_line

MAX_SKIPPED_LINES = 100  # In search of a line that the text has shortened.
_OPENING_CHARS = 8


def kept_lines(text: str, origin: Origin | None) -> Iterator[Line]:
    """A line of the text that the markup lacks is a plain paragraph. A line that the text lacks keeps its pictures."""
    lines = lines_of(origin) if origin else []
    texts = [one_line("".join(piece.text for piece in line)) for line in lines]
    places = defaultdict(list)
    for index, each in enumerate(texts):
        places[each].append(index)
    is_whole, start = origin is None or origin.is_whole, 0
    for wanted in filter(None, text.split("\n")):
        later = bisect_left(same := places.get(wanted, []), start)
        found = (
            (same[later], lines[same[later]])
            if later < len(same)
            else _shortened(wanted, lines, texts, start)
        )
        if found is None:
            yield [Piece(wanted, (Block("p"),))]
            continue
        index, line = found
        if not (start or is_whole):
            start = _past_a_caption(texts, range(index - 1, -1, -1), -1) + 1
        yield from _without_text(lines[start:index], texts[start:index])
        yield line
        start = index + 1
    end = len(lines) if is_whole else _past_a_caption(texts, range(start, len(lines)), len(lines), captions=0)
    yield from _without_text(lines[start:end], texts[start:end])


def _past_a_caption(texts: list[str], outwards: range, default: int, captions: int = 1) -> int:
    """Where the pictures at one end of the text stop being its own."""
    others = [index for index in outwards if texts[index]]
    return others[captions] if len(others) > captions else default


def _without_text(lines: list[Line], texts: list[str]) -> Iterator[Line]:
    for line, text in zip(lines, texts, strict=True):
        if line and not text and line[0].blocks[-1].tag == "pre":
            yield line
        elif pictures := [piece for piece in line if piece.picture]:
            yield pictures


def _shortened(wanted: str, lines: list[Line], texts: list[str], start: int) -> tuple[int, Line] | None:
    """The next line that reads so once a sign-off, a credit or what a `regex` passes over is cut from it."""
    letters = wanted.replace(" ", "")
    for index in range(start, min(start + MAX_SKIPPED_LINES, len(lines))):
        if len(texts[index]) > len(wanted) and wanted[:_OPENING_CHARS] in texts[index]:
            whole = "".join(texts[index].split())
            skip = whole.find(letters if letters in whole else letters[: _OPENING_CHARS // 2])
            if line := _cut(lines[index], wanted, skip):
                return index, line
    return None


def _cut(line: Line, wanted: str, skip: int) -> Line | None:
    kept, at = [], 0
    for piece in line:
        start = at
        for character in "".join(one_line(piece.text).split()):
            skip -= 1
            following = at + wanted.startswith(" ", at)
            if skip < 0 and wanted.startswith(character, following):
                at = following + 1
        kept.append(replace(piece, text=wanted[start:at]))
    return kept if at == len(wanted) else None
