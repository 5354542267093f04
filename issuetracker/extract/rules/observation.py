"""How a rule did on one page, in the few numbers that show drift."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from issuetracker.domain.failures import CrawlError, LackingFields
from issuetracker.domain.readings import FieldReading, Observation
from issuetracker.domain.record_types import Field
from issuetracker.extract.rules.apply import Found
from issuetracker.extract.values.dates.parse import ParsedDate


def failed(seen: Observation, error: CrawlError) -> Observation:
    return replace(seen, ok=False, lacking=error.paths if isinstance(error, LackingFields) else ())


def field_reading(value: Any, agrees: bool | None = None) -> FieldReading:
    if value is None or value in ("", ()):
        return FieldReading(0)
    length = len(value) if isinstance(value, tuple | list) else len(str(value))
    return FieldReading(length, agrees, zlib.crc32(str(value).encode()))


def field_readings(found: Iterable[Found]) -> dict[str, FieldReading]:
    """By path. A nested field counts the rows that have it, and says nothing of a page with no rows."""
    readings: dict[str, FieldReading] = {}
    for each in found:
        if not each.rule.fields:
            readings[each.rule.name] = field_reading(_plain(each.value))
            continue
        columns: dict[str, list[Any]] = defaultdict(list)
        for inner in (inner for row in each.rows for cell in row.values() for inner in cell.with_nested()):
            columns[inner.rule.name] += [_plain(inner.value)] * inner.is_filled
        rows = [
            tuple(_plain(cell.value) for cell in row.values())
            for row in each.rows
            if any(cell.is_filled for cell in row.values())
        ]
        readings[each.rule.name] = field_reading(tuple(rows))
        readings |= {path: field_reading(tuple(values)) for path, values in columns.items() if rows}
    return readings


def column_readings(
    path: str, fields: Iterable[Field], rows: Sequence[Mapping[str, Any]]
) -> Iterator[tuple[str, FieldReading]]:
    """As `field_readings`, of rows that are in a record already."""
    for field in fields if rows else ():
        cells = [row[field.name] for row in rows if row[field.name] not in (None, "", [])]
        yield f"{path}.{field.name}", field_reading(tuple(cells))
        inner = [item for cell in cells for item in cell] if field.repeated else cells
        yield from column_readings(f"{path}.{field.name}", field.fields, inner)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_plain, value))
    return value.moment if isinstance(value, ParsedDate) else value
