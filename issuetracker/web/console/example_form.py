"""The inputs that hold one page's example, and the example that their texts make."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from issuetracker.domain.examples import teachable_fields
from issuetracker.domain.record_types import Field, RecordType, ValueType
from issuetracker.operations.rule_places import places_of

ROWS = 2  # The second shows what repeats.


@dataclass(frozen=True, slots=True)
class Slot:
    """One input. An array of plain values has one for each line."""

    field: Field
    keys: tuple[str | int, ...]  # The way to it in the example's `fields`.
    tone: int

    @property
    def group(self) -> str:
        return ", ".join(f"row {key + 1}" if isinstance(key, int) else key for key in self.keys[:-1])


def slots_of(record_type: RecordType) -> list[Slot]:
    """The plain fields first, since an object's stand under a heading."""
    tones = {place.path: place.tone for place in places_of(record_type, {})}
    return list(_slots(teachable_fields(record_type), (), tones))


def _slots(fields: Sequence[Field], keys: tuple[str | int, ...], tones: Mapping[str, int]) -> Iterator[Slot]:
    for field in sorted(fields, key=lambda field: field.value_type is ValueType.OBJECT):
        way = (*keys, field.name)
        if field.value_type is not ValueType.OBJECT:
            yield Slot(field, way, tones.get(".".join(key for key in way if isinstance(key, str)), 0))
        elif not field.repeated:
            yield from _slots(field.fields, way, tones)
        else:
            for row in range(1 if any(isinstance(key, int) for key in keys) else ROWS):
                yield from _slots(field.fields, (*way, row), tones)


def fields_from(slots: Sequence[Slot], texts: Sequence[str]) -> dict[str, Any]:
    """A blank input says nothing."""
    fields: dict[Any, Any] = {}
    for slot, text in zip(slots, texts, strict=True):
        if text := text.strip():
            around = fields
            for key in slot.keys[:-1]:
                around = around.setdefault(key, {})
            around[slot.keys[-1]] = text.splitlines() if slot.field.repeated else text
    return {name: _with_arrays(value) for name, value in fields.items()}


def _with_arrays(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    inner = {key: _with_arrays(each) for key, each in value.items()}
    return list(inner.values()) if isinstance(next(iter(inner)), int) else inner


def texts_from(slots: Sequence[Slot], fields: Mapping[str, Any]) -> list[str]:
    return [_text(fields, slot.keys) for slot in slots]


def _text(value: Any, keys: Sequence[str | int]) -> str:
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return ""
    return "" if value is None else "\n".join(map(str, value)) if isinstance(value, list) else str(value)
