"""Stored records as JSON lines or CSV."""

import csv
import io
import re
from collections.abc import AsyncIterator, Iterable
from enum import StrEnum
from typing import Any

import orjson

from issuetracker.domain.built_in_types import BUILT_IN_TYPES, PAGE_TYPE, PRODUCT_TYPE
from issuetracker.domain.record_types import LIST, PAGE, PRODUCT
from issuetracker.store.database import Database
from issuetracker.store.records import records
from issuetracker.store.records.records import RecordFilter

_COMMON = ("id", "url", "target_type", "via", "rule_id", "rule_version")
_FIELDS = {
    PAGE: (
        *PAGE_TYPE.required_names,
        *PAGE_TYPE.optional_names,
        *("language", "metadata", "from_metadata"),
    ),
    LIST: ("links",),
    PRODUCT: PRODUCT_TYPE.names,
}
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
# JSON lets these stand raw, but terminals obey some and line splitters break on others.
# Each is looked for only in a line that has one of its bytes, which is found many times faster.
_UNSAFE_IN_A_LINE = {
    0xC2: re.compile(rb"\xc2[\x80-\x9f]"),
    0xA8: re.compile(rb"\xe2\x80\xa8"),
    0xA9: re.compile(rb"\xe2\x80\xa9"),
    0x7F: re.compile(rb"\x7f"),
}
_TERMINAL_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


def json_line(value: object) -> bytes:
    line = orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)
    for byte, unsafe in _UNSAFE_IN_A_LINE.items():
        if byte in line:
            line = unsafe.sub(lambda match: b"\\u%04x" % ord(match[0].decode()), line)
    return line


def _cell(value: Any) -> str:
    if value is None:
        return ""
    text = orjson.dumps(value).decode() if isinstance(value, list | dict) else str(value)
    text = _TERMINAL_CONTROL.sub("\ufffd", text)
    # A spreadsheet would run it. The apostrophe is the spreadsheets' own mark for text.
    return f"'{text}" if _FORMULA.match(text) else text


def _csv_row(cells: Iterable[str]) -> bytes:
    buffer = io.StringIO()
    # All quoted: where the locale's separator is a semicolon, one inside a bare cell would start a new cell.
    csv.writer(buffer, quoting=csv.QUOTE_ALL).writerow(cells)
    return buffer.getvalue().encode()


async def export(db: Database, selection: RecordFilter, form: Format) -> AsyncIterator[bytes]:
    """One piece for each record, after the header of a CSV."""
    kinds = [selection.target_type] if selection.target_type else list(BUILT_IN_TYPES)
    columns = [*_COMMON, *(name for kind in kinds for name in _FIELDS[kind]), "fetched_at", "context"]
    if form is Format.CSV:
        yield _csv_row(columns)
    async for record in records.each_record(db, selection):
        yield (
            json_line(record)
            if form is Format.JSONL
            else _csv_row(_cell(record.get(name)) for name in columns)
        )
