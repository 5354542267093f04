"""Stored records as JSON lines or CSV."""

import csv
import io
import json
import re
from collections.abc import AsyncIterator, Iterable
from enum import StrEnum
from typing import Any

import orjson

from issuetracker.operations.export.columns import RELEASED_KEYS, survey
from issuetracker.operations.export.selection import Selection
from issuetracker.store.database import Database
from issuetracker.store.records.records import RecordFilter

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
    if isinstance(value, int | float):
        return json.dumps(value)
    text = orjson.dumps(value).decode() if isinstance(value, list | dict) else str(value)
    text = _TERMINAL_CONTROL.sub("\ufffd", text)
    # A spreadsheet would run it. The apostrophe is the spreadsheets' own mark for text.
    return f"'{text}" if _FORMULA.match(text) else text


def _csv_row(values: Iterable[Any]) -> bytes:
    buffer = io.StringIO()
    # All quoted: where the locale's separator is a semicolon, one inside a bare cell would start a new cell.
    csv.writer(buffer, quoting=csv.QUOTE_ALL).writerow(map(_cell, values))
    return buffer.getvalue().encode()


async def export(db: Database, selection: RecordFilter | Selection, form: Format) -> AsyncIterator[bytes]:
    """One piece for each record, after the header of a CSV."""
    selection = selection if isinstance(selection, Selection) else Selection(selection)
    if form is Format.JSONL:
        async for record, _ in selection.each(db):
            yield json_line(record)
        return
    found = await survey(db, selection)
    # Later keys come after the released ones, and only where a record has them, so an old sheet keeps its shape.
    own = [name for name in found.own if name in RELEASED_KEYS or name in found.seen]
    added = list(dict.fromkeys(name for fields in found.user_fields.values() for name in fields))
    yield _csv_row([*own, *map(found.column_name, added)])
    async for record, _ in selection.each(db):
        yield _csv_row([*map(record.get, own), *map(record.get("fields", {}).get, added)])
