"""Reading files as people save them: with a BOM, in UTF-16, with CRLF, gzipped, or from a pipe."""

import gzip
import io
import json
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import structlog

from issuetracker.domain.text import decode_saved_text, saved_encoding, storable_json
from issuetracker.operations.errors import OperationError

log = structlog.get_logger()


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


def read_json(path: Path, kind: str, limit: int) -> Any:
    """`kind` says what the file should be, for the error."""

    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(value := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            log.warning(
                "a key stands twice in one object, and the last counts", key=key[:100], file=str(path)
            )
        return value

    data = read_start(path, limit + 1)
    try:
        if len(data) > limit:
            raise ValueError(f"it is over {limit} bytes")
        return storable_json(json.loads(decode_saved_text(data), object_pairs_hook=as_object))
    except (ValueError, RecursionError) as error:
        raise OperationError(f"{path} is not {kind}: {error}") from None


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
