"""The columns of a table of records: what the types declare, and whatever else the records hold."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from issuetracker.domain.changes import BODY_FORMATS
from issuetracker.domain.record_types import PAGE, Field, RecordType, ValueType
from issuetracker.operations.export.selection import Selection
from issuetracker.store.database import Database

UNFIT = "_unfit"
RELEASED_KEYS = (
    *("id", "url", "target_type", "via", "rule_id", "rule_version"),
    *("title", "main_content", "summary", "author", "published_at", "category", "tags", "images"),
    *("language", "metadata", "from_metadata", "links"),
    *("name", "image_url", "price", "currency", "sku", "brand", "availability"),
    *("fetched_at", "context"),
)

_COMMON = (
    *map(Field, ("id", "url", "target_type", "via")),
    Field("rule_id", ValueType.INTEGER),
    Field("rule_version", ValueType.INTEGER),
    Field("fetched_at", ValueType.DATE_TIME),
    Field("context", ValueType.OBJECT),
    Field("gone_at", ValueType.DATE_TIME),
    Field("changes", ValueType.OBJECT),
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(?:\.\d+)?[+-]\d\d:\d\d)?", re.ASCII)
_KINDS = {bool: ValueType.BOOLEAN, int: ValueType.INTEGER, float: ValueType.NUMBER, dict: ValueType.OBJECT}
_NUMBERS = {ValueType.INTEGER, ValueType.NUMBER}
_INFERRED = "inferred"

Fields = dict[str, Field]


def _by_name(fields: Iterable[Field]) -> Fields:
    return {each.name: each for each in fields}


def _kind(value: object) -> ValueType:
    if isinstance(value, str) and (date := _DATE.fullmatch(value)):
        return ValueType.DATE_TIME if date[1] else ValueType.DATE
    return _KINDS.get(type(value), ValueType.TEXT)


def _widened(known: Field | None, name: str, value: Any) -> Field | None:
    """A declared field keeps its type. Any other takes that of its values, and text where they disagree."""
    for item in value if isinstance(value, list) else (value,):
        if item is None:
            continue
        if known is None:
            known = Field(name, _kind(item), _INFERRED, repeated=isinstance(value, list))
        elif known.description == _INFERRED and (kind := _kind(item)) is not known.value_type:
            are_numbers = {kind, known.value_type} <= _NUMBERS
            known = replace(known, value_type=ValueType.NUMBER if are_numbers else ValueType.TEXT)
        is_struct = known.value_type is ValueType.OBJECT and (known.fields or known.description == _INFERRED)
        if is_struct and isinstance(item, dict):
            inner = _by_name(known.fields)
            if _widen(inner, item):
                known = replace(known, fields=tuple(inner.values()))
    return known


def _widen(fields: Fields, values: Mapping[str, Any]) -> bool:
    """Whether any field was added or changed."""
    changed = False
    for name, value in values.items():
        known = fields.get(name)
        if known and not known.fields and known.description != _INFERRED:
            continue
        if (wider := _widened(known, name, value)) and wider is not known:
            fields[name], changed = wider, True
    return changed


def _own_fields(record_type: RecordType) -> Iterable[Field]:
    for each in record_type.output:
        if each.fields and record_type.item_fields:
            added = Field("fields", ValueType.OBJECT, fields=record_type.item_fields)
            each = replace(each, fields=(*each.fields, added))
        yield each
    if record_type.name == PAGE:
        yield from map(Field, BODY_FORMATS)


@dataclass
class Columns:
    own: Fields
    user_fields: dict[str, Fields]  # By the name of the type.
    seen: set[str] = field(default_factory=set)  # The own keys that some record has.

    def column_name(self, user_field: str) -> str:
        is_taken = user_field in (*self.own, UNFIT) or user_field.startswith("fields.")
        return f"fields.{user_field}" if is_taken else user_field


async def survey(db: Database, selection: Selection) -> Columns:
    """Takes a pass over the records, since a type may have changed or gone, or never have been stored."""
    types = [
        t for name, t in (await selection.types(db)).items() if selection.stored.target_type in (None, name)
    ]
    own = _by_name((*_COMMON, *(each for record_type in types for each in _own_fields(record_type))))
    found = Columns(
        {name: own[name] for name in RELEASED_KEYS if name in own} | own,
        {record_type.name: _by_name(record_type.user_fields) for record_type in types},
    )
    named: dict[str, set[str]] = {}
    async for record, _ in selection.each(db):
        if added := record.pop("fields", None):
            _widen(found.user_fields.setdefault(record["target_type"], {}), added)
            named.setdefault(record["target_type"], set()).update(added)
        _widen(found.own, record)
        found.seen.update(record)
    for type_name, names in named.items():  # One that is null throughout is still a column.
        fields = found.user_fields[type_name]
        fields |= {name: Field(name) for name in sorted(names - fields.keys())}
    return found
