"""The keys that a rule's `selectors` may have, and warnings about the others."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from issuetracker.domain.json_schema import MAX_DEPTH
from issuetracker.domain.record_types import LIST, PAGE, PRODUCT, Field, RecordType, ValueType
from issuetracker.domain.rules import Selectors
from issuetracker.domain.spelling import did_you_mean

LOCATOR_KEYS = ("css", "xpath", "label", "json")
FIELD_KEYS = (
    *LOCATOR_KEYS,
    *(
        "attribute",
        "multi",
        "exclude",
        "exclude_lines",
        "exclude_boilerplate",
        "regex",
        "template",
        "split",
        "fields",
        "span",
        "from_metadata",
    ),
)
OPTION_KEYS = {
    "checks": ("min_chars", "max_link_share", "title_agrees", "whole_body", "current_offer"),
    "link_patterns": ("include", "exclude", "limit", "sibling_hosts"),
}
_BESIDE_FIELDS = {PAGE: ("next_page", "checks"), LIST: ("next_page", "link_patterns"), PRODUCT: ("checks",)}
_MAX_KEY_CHARS = 100


def selector_keys(record_type: RecordType) -> tuple[str, ...]:
    return (*record_type.names, *_BESIDE_FIELDS.get(record_type.name, ()), "fields")


def nested_specs(spec: object) -> Mapping[str, Any]:
    """What stands under `fields`, in a rule's `selectors` or in one of its fields."""
    specs = spec.get("fields") if isinstance(spec, Mapping) else None
    return specs if isinstance(specs, Mapping) else {}


def with_rule_fields(record_type: RecordType, selectors: Selectors) -> RecordType:
    """A built-in type, with the fields that this rule adds to it. With no schema they are text."""
    if not record_type.is_built_in:
        return record_type
    in_items = nested_specs(selectors.get("item_container")) if record_type.name == LIST else {}
    return replace(
        record_type,
        user_fields=_with_undeclared(record_type.user_fields, nested_specs(selectors), 1),
        item_fields=_with_undeclared(record_type.item_fields, in_items, 1),
    )


def _with_undeclared(declared: tuple[Field, ...], specs: Mapping[str, Any], depth: int) -> tuple[Field, ...]:
    names, added = {field.name for field in declared}, []
    for name in (name for name in specs if name not in names):
        if depth < MAX_DEPTH and (inner := _with_undeclared((), nested_specs(specs[name]), depth + 1)):
            added.append(Field(name, ValueType.OBJECT, repeated=True, fields=inner))
        else:
            added.append(Field(name))
    return (*declared, *added)


def key_warnings(selectors: Selectors, record_type: RecordType) -> list[str]:
    """A sentence for each key that has no effect, with the likely name."""
    declared = [field.name for field in record_type.user_fields]
    known, warnings = selector_keys(record_type), []
    for key, spec in selectors.items():
        if key not in known:
            hint = "" if key in declared else did_you_mean(str(key), known)
            if not hint and (key in declared or isinstance(spec, Mapping)):
                hint = '; a field of your own goes under "fields"'
            warnings.append(f'"{str(key)[:_MAX_KEY_CHARS]}" is ignored in a {record_type.name} rule{hint}')
        elif key != "fields":
            warnings += _unknown_keys(key, spec, OPTION_KEYS.get(key, FIELD_KEYS))
    for field in (field for field in record_type.fields if field.fields):
        warnings += _in_fields(field.name, nested_specs(selectors.get(field.name)), field.fields)
    if declared:  # A built-in type takes any other name, as text.
        for name in nested_specs(selectors).keys() - set(declared) if record_type.is_built_in else ():
            if hint := did_you_mean(name, set(declared) - nested_specs(selectors).keys()):
                warnings.append(
                    f'fields: "{name[:_MAX_KEY_CHARS]}" is not in the schema, so it is text{hint}'
                )
    full = with_rule_fields(record_type, selectors)
    warnings += _in_fields("fields", nested_specs(selectors), full.user_fields)
    if full.item_fields:
        warnings += _in_fields(
            "item_container", nested_specs(selectors.get("item_container")), full.item_fields
        )
    return warnings


def _in_fields(path: str, specs: Mapping[str, Any], fields: Sequence[Field]) -> Iterator[str]:
    yield from _unknown_keys(path, specs, [field.name for field in fields], "is not a field of the type")
    for field in fields:
        spec, inner = specs.get(field.name), f"{path}.{field.name}"
        yield from _unknown_keys(inner, spec, FIELD_KEYS)
        if field.fields:
            yield from _in_fields(inner, nested_specs(spec), field.fields)


def _unknown_keys(path: str, spec: object, known: Iterable[str], why: str = "is unknown") -> Iterator[str]:
    for key in map(str, spec) if isinstance(spec, Mapping) else ():
        if key not in known:
            yield f'{path}: "{key[:_MAX_KEY_CHARS]}" {why}, and is ignored{did_you_mean(key, known)}'
