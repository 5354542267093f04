"""Stored records as JSON lines or CSV."""

import csv
import io
import json
import re
from collections.abc import AsyncIterator, Iterable
from enum import StrEnum
from typing import Any

import orjson

from issuetracker.operations.record_types import known_type
from issuetracker.store.database import Database
from issuetracker.store.records import records
from issuetracker.store.records.records import RecordFilter
from issuetracker.store.rules import record_types

_COMMON = ("id", "url", "target_type", "via", "rule_id", "rule_version")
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


async def check_type(db: Database, name: str | None) -> None:
    """A type that has been removed is still a name for its records."""
    types = await record_types.load_all(db)
    if name and name not in types and not (await record_types.usage(db, name))["records"]:
        known_type(types, name)


async def _columns(db: Database, selection: RecordFilter) -> tuple[list[str], list[str]]:
    """A record's own keys, and the user's fields: those of the types, then any other that a record holds."""
    types = [
        record_type
        for name, record_type in (await record_types.load_all(db)).items()
        if selection.target_type in (None, name)
    ]
    own = [*_COMMON, *(field.name for each in types for field in each.output), "fetched_at", "context"]
    declared = [field.name for each in types for field in each.user_fields]
    return own, list(dict.fromkeys([*declared, *await records.user_field_names(db, selection)]))


async def export(db: Database, selection: RecordFilter, form: Format) -> AsyncIterator[bytes]:
    """One piece for each record, after the header of a CSV."""
    if form is Format.JSONL:
        async for record in records.each_record(db, selection):
            yield json_line(record)
        return
    own, added = await _columns(db, selection)
    is_taken = [name in own or name.startswith("fields.") for name in added]
    yield _csv_row(
        [*own, *(f"fields.{name}" if taken else name for name, taken in zip(added, is_taken, strict=True))]
    )
    async for record in records.each_record(db, selection):
        yield _csv_row([*map(record.get, own), *map(record.get("fields", {}).get, added)])
