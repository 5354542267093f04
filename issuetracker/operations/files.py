"""Reading files as people save them: with a BOM, in UTF-16, with CRLF, gzipped, or from a pipe."""

import gzip
import io
import json
import logging
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import structlog

from issuetracker.domain.text import decode_saved_text, saved_encoding, storable_json
from issuetracker.operations.errors import OperationError

_LINE_END = re.compile(r"\r\n?")
# Past an array's own punctuation, and the BOM at each seam of files that were joined.
_VALUE_START = re.compile(r"[^\s,\[\]\ufeff]")

# By way of `logging`, so that a program that uses us as a library gets nothing on its standard output.
log = structlog.wrap_logger(logging.getLogger("issuetracker"))


@contextmanager
def opened(path: Path) -> Iterator["io.BufferedReader[Any]"]:
    """`-` is standard input."""
    try:
        with ExitStack() as stack:
            source: Any = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
            if source.peek(2).startswith(b"\x1f\x8b"):
                source = stack.enter_context(gzip.GzipFile(fileobj=source))
            yield source
    except (OSError, EOFError, zlib.error) as error:
        raise OperationError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def read_start(path: Path, size: int) -> bytes:
    with opened(path) as source:
        return source.read(size)


def _read_text(path: Path, limit: int) -> str:
    data = read_start(path, limit + 1)
    if len(data) > limit:
        raise ValueError(f"it is over {limit} bytes")
    return decode_saved_text(data)


def _as_object(path: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(value := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        log.warning("a key stands twice in one object, and the last counts", key=key[:100], file=str(path))
    return value


def read_json(path: Path, kind: str, limit: int) -> Any:
    """`kind` says what the file should be, for the error."""
    try:
        return storable_json(json.loads(_read_text(path, limit), object_pairs_hook=partial(_as_object, path)))
    except (ValueError, RecursionError) as error:
        raise OperationError(f"{path} is not {kind}: {error}") from None


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no value; write null, or leave the key out")


def numbered_values(path: Path, limit: int) -> Iterator[tuple[int, Any]]:
    """JSON lines, indented objects or the items of an array, each with the line that it starts on."""
    try:
        text = _LINE_END.sub("\n", _read_text(path, limit))
    except ValueError as error:
        raise OperationError(f"{path}: {error}") from None
    decoder = json.JSONDecoder(object_pairs_hook=partial(_as_object, path), parse_constant=_no_constant)
    line, start, end = 1, 0, 0
    while found := _VALUE_START.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
            value = storable_json(value)
        except json.JSONDecodeError as error:
            at = f"line {error.lineno}, column {error.colno}"
            raise OperationError(f"{path}, line {line}, is not JSON: {error.msg} ({at})") from None
        except (ValueError, RecursionError) as error:
            raise OperationError(f"{path}, line {line}: {error}") from None
        yield line, value


def numbered_lines(path: Path, limit: int) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, trimmed, as UTF-8. One over the limit is cut just past it."""
    with opened(path) as source:
        encoding = saved_encoding(source.peek(4)[:4])
        errors = "surrogateescape" if encoding == "utf-8-sig" else "replace"
        text = io.TextIOWrapper(source, encoding, errors)
        is_empty = True
        for number, line in enumerate(iter(lambda: text.readline(limit + 1), ""), 1):
            rest = line
            while len(rest) > limit and not rest.endswith("\n"):
                rest = text.readline(limit + 1)
            # Files that were joined keep a BOM at each seam.
            if trimmed := line.strip().lstrip("\ufeff"):
                is_empty = False
                yield number, trimmed.encode("utf-8", "surrogateescape")
    if is_empty:
        log.warning("the file is empty", file=str(path))
