"""Whether a field's rule gives what a label says, and if not, what each of them reads."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from issuetracker.domain.record_types import Field
from issuetracker.extract.document.text import key_of
from issuetracker.extract.rules.apply import Found, as_json
from issuetracker.learn.labels.label import Label, Source
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.by_value.wanted import NEARLY, grade_values, values_of, wanted_by

MAX_ROWS_SEARCHED = 200
MAX_ROWS_COMPARED = 20  # Of a label. Each is looked for among all the rows that are searched.


@dataclass(frozen=True, slots=True)
class Difference:
    path: str
    read: str
    labelled: str


def differences(
    field: Field, found: Found | None, label: Label, sample: Sample, path: str
) -> Iterator[Difference]:
    if field.fields and label.value is not None:
        rows = (
            [row for row in found.rows[:MAX_ROWS_SEARCHED] if any(c.is_filled for c in row.values())]
            if found
            else []
        )
        for item in label.value[:MAX_ROWS_COMPARED] if isinstance(label.value, list) else [label]:
            nearest: list[Difference] | None = None
            for row in rows or [{}]:
                missed = list(_in_row(field, row, item, sample, path))
                nearest = missed if nearest is None or len(missed) < len(nearest) else nearest
                if not missed:
                    break
            yield from nearest or ()
            is_first = label.source is Source.PERSON and field.repeated and item is label.value[0]
            if is_first and rows and not nearest and row is not rows[0]:  # The rule takes rows before it.
                yield Difference(
                    path, _spelled(as_json(field.fields, rows[0].values())), _spelled(item.to_json())
                )
    elif not _agrees(field, found, label, sample):
        read = as_json([field], [found])[field.name] if found else None
        yield Difference(path, _spelled(read), _spelled(label.to_json()))


def _in_row(
    field: Field, row: Mapping[str, Found], label: Label, sample: Sample, path: str
) -> Iterator[Difference]:
    for inner in field.fields:
        if isinstance(label.value, Mapping) and (own := label.value.get(inner.name)) is not None:
            yield from differences(inner, row.get(inner.name), own, sample, f"{path}.{inner.name}")


def _agrees(field: Field, found: Found | None, label: Label, sample: Sample) -> bool:
    if label.value is None or found is None:
        return (label.value is None) == (found is None or not found.is_filled)
    wanted, values = wanted_by(field, label, sample), values_of(found)
    if grade_values(wanted, values, is_partial=label.is_partial) >= (0.95 if field.repeated else NEARLY):
        return True
    if len(wanted) == len(values) and all(each.grade(v) for each, v in zip(wanted, values, strict=True)):
        return True
    # Data for programs words a value otherwise than the page does: without its unit, or as a code.
    if label.source is Source.METADATA and len(wanted) == len(values) == 1 and wanted[0].is_text:
        one, other = key_of(wanted[0].text), key_of(values[0])
        return (bool(one and other) and (one in other or other in one)) or _is_same_day(
            wanted[0].text, values[0], sample
        )
    return False


def _is_same_day(one: str, other: str, sample: Sample) -> bool:
    days = [
        date.moment.date()
        for text in (one, other)
        if len(text) < 60 and (date := sample.metadata.read_date(text))
    ]
    return len(days) == 2 and days[0] == days[1]


def _spelled(value: Any) -> str:
    if value in (None, []):
        return ""
    items = value if isinstance(value, list) else [value]
    return "\n".join(
        item if isinstance(item, str) else json.dumps(item, ensure_ascii=False) for item in items
    )
