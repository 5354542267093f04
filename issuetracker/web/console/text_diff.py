"""The difference between two texts, by lines and then by words, at a bounded cost."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice, zip_longest

MAX_LINES_SHOWN = 60
MAX_PIECE_CHARS = 1000

_MAX_MATCHED = 400  # Lines or words. difflib's time grows with the square of this, or worse.
_MAX_SPLIT_CHARS = 50_000
_CONTEXT_CHARS = 160
# Japanese and Chinese have no spaces, so each character is a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+|\s+")

Piece = tuple[str, str]  # "same", "del" or "ins", and its text.
_Run = tuple[bool, Sequence[str], Sequence[str]]  # Whether the two sides are equal, and each side.


@dataclass(frozen=True, slots=True)
class TextDiff:
    lines: list[list[Piece]]  # Only those that differ.
    is_cut: bool


def _common_start(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (place for place, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _runs(old: Sequence[str], new: Sequence[str]) -> Iterator[_Run]:
    start = _common_start(old, new)
    end = _common_start(old[start:][::-1], new[start:][::-1])
    a, b = old[start : len(old) - end], new[start : len(new) - end]
    yield True, old[:start], new[:start]
    if max(len(a), len(b)) > _MAX_MATCHED:
        yield False, a, b
    else:
        for verb, a0, a1, b0, b1 in SequenceMatcher(None, a, b).get_opcodes():
            yield verb == "equal", a[a0:a1], b[b0:b1]
    yield True, old[len(old) - end :], new[len(new) - end :]


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} … {text[-most // 2 :]}"


def _pieces(old: str, new: str) -> list[Piece]:
    runs: list[_Run] = [(False, [old], [new])]
    if len(old) + len(new) <= _MAX_SPLIT_CHARS:
        by_words = list(_runs(_WORD.findall(old), _WORD.findall(new)))
        shared = sum(len("".join(words).strip()) for is_equal, words, _ in by_words if is_equal)
        # Two lines that have little in common read better whole.
        runs = by_words if 3 * shared >= min(len(old), len(new)) else runs
    pieces = []
    for is_equal, before, after in runs:
        sides = [("same", before)] if is_equal else [("del", before), ("ins", after)]
        most = _CONTEXT_CHARS if is_equal else MAX_PIECE_CHARS
        pieces += [(kind, _shortened(text, most)) for kind, words in sides if (text := "".join(words))]
    return pieces


def _alike(old: str, new: str) -> bool:
    ours, theirs = {*old[:MAX_PIECE_CHARS].split()}, {*new[:MAX_PIECE_CHARS].split()}
    return 2 * len(ours & theirs) >= max(len(ours), len(theirs), 1)


def _paired(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    """An edited line beside its former self, though lines were added or removed around it."""
    a = b = 0
    if len(old) != len(new) and max(len(old), len(new)) <= MAX_LINES_SHOWN:
        for place, line in enumerate(old):
            if (match := next((n for n in range(b, len(new)) if _alike(line, new[n])), None)) is not None:
                yield from zip_longest(old[a:place], new[b:match], fillvalue="")
                yield line, new[match]
                a, b = place + 1, match + 1
    yield from zip_longest(old[a:], new[b:], fillvalue="")


def _changed_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    for is_equal, before, after in _runs(old, new):
        if is_equal:
            continue
        if max(len(before), len(after)) > _MAX_MATCHED:  # Lines that only moved are then not shown.
            both = {*before} & {*after}
            before, after = [x for x in before if x not in both], [x for x in after if x not in both]
        yield from _paired(before, after)


def text_diff(old: Sequence[str], new: Sequence[str]) -> TextDiff:
    pairs = list(islice(filter(any, _changed_lines(old, new)), MAX_LINES_SHOWN + 1))
    return TextDiff([_pieces(*pair) for pair in pairs[:MAX_LINES_SHOWN]], len(pairs) > MAX_LINES_SHOWN)
