"""An example: the values that a person says a page holds."""

import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import Field, RecordType, ValueType
from issuetracker.domain.spelling import did_you_mean
from issuetracker.domain.urls import checked_url, host_of, url_id

MAX_EXAMPLES_A_HOST = 8  # As many pages as the learner reads.
MAX_PEERS = 8
NEEDS_EXAMPLE = "needs one example"  # In the refusal of a host that nothing labels.

_FORM = '{"url": ..., "fields": {...}}'
_MAX_NAMES_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Example:
    url: str
    fields: Mapping[str, Any]  # None says that the page has no such value. A missing key says nothing.

    @property
    def id(self) -> str:
        return url_id(self.url)

    @property
    def host(self) -> str:
        return host_of(self.url)


def teachable_fields(record_type: RecordType) -> tuple[Field, ...]:
    """The fields that an example may name. A user's field hides a built-in one of its name."""
    own = tuple(field for field in record_type.fields if not field.fields)  # Variants are not learned.
    if record_type.has_items:
        own = tuple(replace(f, fields=(*f.fields, *record_type.item_fields)) for f in record_type.output)
    return tuple({field.name: field for field in (*own, *record_type.user_fields)}.values())


def read_example(document: Any, record_type: RecordType) -> Example:
    """Other keys are passed over, so a corrected record is an example too. Raises ValueError."""
    if not isinstance(document, dict):
        raise ValueError(f"an example is {_FORM}, and this is {_kind(document)}")
    for key in ("url", "fields"):
        if key not in document:
            raise ValueError(f'"{key}" is missing; an example is {_FORM}')
    if not isinstance(document["url"], str):
        raise ValueError(f'"url" must be the page\'s address, and is {_kind(document["url"])}')
    try:
        url = checked_url(document["url"])
    except CrawlError as error:
        raise ValueError(error.message) from None
    return Example(url, _object(document["fields"], teachable_fields(record_type), "fields"))


def still_fitting(fields: Mapping[str, Any], record_type: RecordType) -> dict[str, Any]:
    """Without what a change of the schema has made wrong since."""
    fitting: dict[str, Any] = {}
    for name, value in fields.items():
        with suppress(ValueError):
            fitting |= _object({name: value}, teachable_fields(record_type), "fields")
    return fitting


def _object(value: Any, fields: Sequence[Field], path: str) -> dict[str, Any]:
    by_name = {_normal(field.name): field for field in fields}
    names = ", ".join(list(by_name)[:_MAX_NAMES_SHOWN])
    if not isinstance(value, dict):
        raise ValueError(f"{path} must be an object with any of {names}, and is {_kind(value)}")
    checked = {}
    for name, inner in value.items():
        if (field := by_name.get(_normal(name))) is None:
            hint = did_you_mean(name, by_name) or f"; there are {names}"
            raise ValueError(f'{path}: the type has no field "{name[:100]}"{hint}')
        checked[field.name] = _value(inner, field, f"{path}.{field.name}")
    return checked


def _value(value: Any, field: Field, path: str) -> Any:
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    if field.repeated:
        if not isinstance(value, list):
            raise ValueError(f"{path} must be an array, even of one item, and is {_kind(value)}")
        one = replace(field, repeated=False)
        items = (_value(item, one, f"{path}[{index}]") for index, item in enumerate(value))
        return [item for item in items if item not in (None, {})]
    if field.value_type is ValueType.OBJECT:
        return _object(value, field.fields, path)
    if isinstance(value, list | dict):
        raise ValueError(f"{path} must be one value, and is {_kind(value)}")
    if isinstance(value, bool) and field.value_type is not ValueType.BOOLEAN:
        raise ValueError(f"{path} is no boolean; give the text that the page shows, or null if it has none")
    # A spreadsheet makes a number of any text that looks like one.
    return str(value) if field.value_type is ValueType.TEXT else value


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def _kind(value: Any) -> str:
    kinds = {dict: "an object", list: "an array", str: "text", bool: "a boolean", type(None): "null"}
    return kinds.get(type(value), "a number")
