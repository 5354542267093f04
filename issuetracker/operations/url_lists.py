"""A file of URLs, as people and spreadsheets write it."""

import re
from collections.abc import Iterator
from pathlib import Path

import structlog

from issuetracker.domain.urls import MAX_URL_CHARS
from issuetracker.operations.errors import OperationError
from issuetracker.operations.files import numbered_lines

_HEADER = re.compile(r"""(?:^|[,;\t])[ "']*(?:urls?|links?)[ "']*(?:$|[,;\t])""", re.IGNORECASE)
_AFTER_URL = re.compile(r'\t|"[,;]| #')  # Another column, or a comment.
_PADDING = "\"' \t\u200b"
_URL_START = re.compile(r"https?://", re.IGNORECASE)
_BETWEEN_URLS = re.compile(r"""[\s,;|]["']?(?=https?://)""", re.IGNORECASE)
# A comma may belong to a URL. It does where a number, or the rest of a path or query, comes after it.
_COLUMN = re.compile(r"[,;|](?!_|\d+(?:[,;]|$)|.*(?:[/=&#%]|\.[a-z]{2,5}$))")

log = structlog.get_logger()


def listed_urls(path: Path) -> Iterator[str]:
    """Comments, notes, and a spreadsheet's quotes, header and later columns are dropped."""
    has_warned = False
    for position, (number, line) in enumerate(numbered_lines(path, MAX_URL_CHARS)):
        place = f"{path}, line {number}"
        try:
            text = line.decode().strip(_PADDING)
        except UnicodeDecodeError:
            raise OperationError(f"{place}, is not UTF-8 text; save the file as UTF-8") from None
        if text.startswith("#"):
            continue
        if not position and "://" not in text and _HEADER.search(text):
            # A comma may belong to a URL, so the columns of such a table cannot be told apart.
            if re.search(r"[,;\t]", text):
                raise OperationError(f"{path} has several columns; keep only the one with the URLs")
            continue
        cell = _AFTER_URL.split(text, maxsplit=1)[0].rstrip(_PADDING)
        is_whole = not _URL_START.match(cell) or (line.startswith(b'"') and not _BETWEEN_URLS.search(cell))
        if is_whole:
            yield from filter(None, [cell])
            continue
        for entry in (piece.rstrip(_PADDING + ",;|") for piece in _BETWEEN_URLS.split(cell)):
            url = _without_note(entry, place)
            if url != entry and not has_warned:
                has_warned = True
                log.warning(
                    "text after a URL is dropped, here and below; put a URL in quotes if it belongs to it",
                    at=place,
                    url=url,
                )
            yield url


def _without_note(entry: str, place: str) -> str:
    word, *note = entry.split(maxsplit=1)
    for comma in _COLUMN.finditer(word):
        head, tail = word[: comma.start()], word[comma.end() :]
        if not note and tail.isascii() and not tail.startswith('"'):
            break
        if not head[-1].isascii() and not tail[:1].isascii():
            raise OperationError(
                f"{place}: cannot tell where the URL ends in {entry[:200]!r}; put it in quotes"
            )
        return head
    return word
