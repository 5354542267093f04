"""A stored record, sorted by its type into the parts of its screen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from issuetracker.domain.changes import BODY_FORMATS
from issuetracker.domain.record_types import Field, RecordType, ValueType

_SHOWN_APART = ("url", "via", "rule_id", "rule_version", "fields", "from_metadata", "changes", "gone_at")


@dataclass(frozen=True, slots=True)
class RecordView:
    heading: str | None
    body: str | None
    links: list[dict[str, Any]] | None
    variants: list[dict[str, Any]]
    fields: dict[str, Any]  # The user's own.
    facts: dict[str, Any]  # All the rest that has a value.


def record_view(record: Mapping[str, Any], record_type: RecordType) -> RecordView:
    output = record_type.output
    body = next((field.name for field in output if field.value_type is ValueType.BODY), "")
    heading = next((field.name for field in output if field.is_distinctive and field.name != body), "")
    fields = _in_order(record.get("fields") or {}, record_type.user_fields)
    shown = (*_SHOWN_APART, *BODY_FORMATS, body, heading, "links", "variants")
    return RecordView(
        record.get(heading) if record_type.is_built_in else _first_text(fields, record_type.user_fields),
        record.get(body),
        record.get("links"),
        record.get("variants") or [],
        fields,
        {name: value for name, value in record.items() if value and name not in shown},
    )


def _first_text(values: Mapping[str, Any], fields: Sequence[Field]) -> str | None:
    texts = (field for field in fields if field.value_type is ValueType.TEXT and not field.choices)
    found = (values.get(field.name) for field in sorted(texts, key=lambda field: not field.required))
    return next((value for value in found if value and isinstance(value, str)), None)


def _in_order(value: Any, fields: Sequence[Field]) -> Any:
    """As the schema lists them. The record may be older than the schema, so nothing of it is left out."""
    if isinstance(value, list):
        return [_in_order(item, fields) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        field.name: _in_order(value[field.name], field.fields) for field in fields if field.name in value
    } | {name: inner for name, inner in value.items() if all(name != field.name for field in fields)}
