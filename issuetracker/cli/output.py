"""Results on standard output, and progress on standard error. Crawled text stays text in both."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from issuetracker.cli.running import refuse
from issuetracker.domain.durations import format_duration
from issuetracker.domain.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress


def show(text: str = "") -> None:
    sys.stdout.buffer.write(printable(text).encode() + b"\n")
    sys.stdout.buffer.flush()


def show_json(value: object) -> None:
    import orjson

    show(orjson.dumps(value, option=orjson.OPT_INDENT_2).decode())


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        ahead = (value - datetime.now(UTC)).total_seconds()
        return (
            f"in {format_duration(ahead)}" if ahead > 0 else f"{format_duration(max(1, round(-ahead)))} ago"
        )
    if isinstance(value, list):
        return ",".join(map(str, value))
    return "-" if value in (None, "") else " ".join(printable(str(value)).split())


def show_table(rows: Iterable[Mapping[str, Any]], columns: Sequence[str], indent: str = "") -> None:
    """Plain aligned columns that are never cut, so that grep and awk work on them."""
    from rich.cells import cell_len

    lines = [[name.upper() for name in columns], *([_cell(row[name]) for name in columns] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        show(indent + "  ".join(padded).rstrip())


def show_rows(rows: Sequence[Mapping[str, Any]], columns: Sequence[str], as_json: bool, empty: str) -> None:
    if as_json:
        show_json(rows)
    elif rows:
        show_table(rows, columns)
    else:
        print(empty, file=sys.stderr)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class ProgressBar:
    """A progress bar where a person is watching, and nothing otherwise."""

    def __init__(self, progress: "Progress | None", label: str) -> None:
        self._shown = progress and (progress, progress.add_task(label, total=None))

    def advance(self, steps: int = 1) -> None:
        if self._shown:
            self._shown[0].advance(self._shown[1], steps)

    def set_total(self, total: int) -> None:
        if self._shown:
            self._shown[0].update(self._shown[1], total=total)


@contextmanager
def progress_bar(label: str, *, results_on_stdout: bool = False) -> Iterator[ProgressBar]:
    # Results that scroll by on the same terminal are progress enough, and a bar would garble them.
    if not sys.stderr.isatty() or (results_on_stdout and sys.stdout.isatty()):
        yield ProgressBar(None, label)
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield ProgressBar(progress, label)


@contextmanager
def destination(path: Path | None) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        try:
            stream = (
                sys.stdout.buffer
                if path is None or str(path) == "-"
                else stack.enter_context(path.open("wb"))
            )
        except OSError as error:
            refuse(f"cannot write {path}: {error.strerror}")
        yield stream
        stream.flush()


class Lines:
    """Writes records and failures as JSON lines, and counts them."""

    def __init__(self, stream: BinaryIO, bar: ProgressBar) -> None:
        from issuetracker.operations.export import json_line

        self._stream, self._bar, self._encode = stream, bar, json_line
        self.records = self.provisional = self.failures = 0

    def write(self, line: Mapping[str, Any]) -> None:
        self.failures += "error" in line
        self.records += "error" not in line
        self.provisional += line.get("via") == "generic"
        self._stream.write(self._encode(line))
        self._stream.flush()
        self._bar.advance()
