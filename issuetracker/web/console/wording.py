"""Values as the templates word them."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, unquote, urlencode

from issuetracker.domain.built_in_types import BUILT_IN_FIELDS
from issuetracker.domain.durations import format_duration
from issuetracker.domain.record_types import Field, RecordType, ValueType
from issuetracker.domain.rule_keys import LOCATOR_KEYS, nested_specs
from issuetracker.domain.rules import BORROWED_SOURCE, HEURISTIC_SOURCE, LLM_SOURCE, Selectors
from issuetracker.domain.urls import path_and_query
from issuetracker.operations.rule_places import tone_of
from issuetracker.web.console.rule_form import form_id

MAX_EXACT_COUNT = 3000  # Of parked pages whose addresses are matched against a rule's pattern.

_PERIODS = ((2 * 86400, 86400, "days"), (2 * 3600, 3600, "h"), (90, 60, "min"), (0, 1, "s"))
_AUTHORS = {
    LLM_SOURCE: "the model",
    HEURISTIC_SOURCE: "the model-free proposer",
    BORROWED_SOURCE: "borrowing",
    "manual": "a person",
}
_POSITIONS = {name: position for position, name in enumerate(BUILT_IN_FIELDS)}
_MARKS_OF_A_FIELD = (*LOCATOR_KEYS, "attribute", "regex", "fields")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def roughly(count: int, noun: str) -> str:
    return plural(count, noun) if count <= MAX_EXACT_COUNT else f"about {plural(round(count, -2), noun)}"


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    size, unit = next((size, unit) for least, size, unit in _PERIODS if abs(seconds) >= least)
    amount = f"{abs(seconds) / size:.0f} {unit}"
    return "just now" if abs(seconds) < 5 else f"{amount} ago" if seconds > 0 else f"in {amount}"


def short_number(count: float) -> str:
    size, unit = (1e6, "M") if count >= 999_500 else (1e3, "k") if count >= 1000 else (1, "")
    return f"{count / size:,.{int(count / size < 10)}f}".removesuffix(".0") + unit


def capped(count: int, cap: int) -> str:
    return f"{count:,}{'+' * (count >= cap)}"


def host_path(host: str) -> str:
    return f"/hosts/{quote(host, safe='*')}"


def teach_path(host: str, target_type: str, url: str = "") -> str:
    return "/teach?" + urlencode({"host": host, "target_type": target_type} | ({"url": url} if url else {}))


def type_path(name: str) -> str:
    return f"/types/{quote(name, safe='')}"


def kind_text(field: Field) -> str:
    value_type = ValueType.TEXT if field.value_type in (ValueType.LINE, ValueType.NAME) else field.value_type
    kind = f"one of {', '.join(map(str, field.choices))}" if field.choices else value_type.value
    return f"array of {kind}" if field.repeated else kind


def readable_host(host: str) -> str:
    """Beside its ASCII form, so that a look-alike name fools nobody."""
    with suppress(UnicodeError):
        if "xn--" in host:
            return f"{host.encode().decode('idna')} ({host})"
    return host


def readable_url(url: str) -> str:
    with suppress(UnicodeError):
        url = unquote(url, errors="strict")
    return url.removeprefix("https://").removeprefix("http://")


def as_json(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _key_text(key: str, value: Any) -> str:
    match key, value:
        case "css", str():
            return str(value)
        case "attribute", str():
            return f"@{value}"
        case "multi", True:
            return "(all)"
        case "exclude", list():
            return f"without {', '.join(map(str, value))}"
        case "exclude_lines", _:
            return f"without lines like {as_json(value)}"
    return f"{key} “{value}”" if isinstance(value, str) else f"{key} {as_json(value)}"


def spec_text(spec: Any) -> str:
    """A field's selector on one line, without the fields inside it."""
    if not isinstance(spec, Mapping) or spec.keys().isdisjoint(_MARKS_OF_A_FIELD):
        return spec if isinstance(spec, str) else as_json(spec)
    keys = dict.fromkeys(key for key in (*LOCATOR_KEYS, "attribute", "regex", *spec) if key != "fields")
    return " ".join(_key_text(key, spec[key]) for key in keys if spec.get(key) not in (None, "", []))


def in_field_order(
    by_path: Mapping[str, Any], record_type: RecordType | None
) -> list[tuple[str, int | None, Any]]:
    """Each path with its colour. Those that only a rule names come last, and have none."""
    tones = {
        path: tone_of(position) for position, path in enumerate(record_type.by_path() if record_type else ())
    }
    return [(path, tones.get(path), by_path[path]) for path in {**tones, **by_path} if path in by_path]


def columns(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _flattened(specs: Mapping[str, Any], keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, spec in specs.items():
        if not keys and name == "fields" and isinstance(spec, Mapping):
            yield from _flattened(spec, (name,))
        elif inner := nested_specs(spec):
            yield (*keys, name), {key: value for key, value in spec.items() if key != "fields"} or None
            yield from _flattened(inner, (*keys, name))
        else:
            yield (*keys, name), spec


def differences(before: Selectors, after: Selectors) -> list[tuple[str, Any, Any]]:
    """Field by field, nested ones too."""
    old, new = dict(_flattened(before, ())), dict(_flattened(after, ()))
    order = sorted({*old, *new}, key=lambda keys: (_POSITIONS.get(keys[0], len(_POSITIONS)), keys))
    return [
        (".".join(keys), old.get(keys), new.get(keys)) for keys in order if old.get(keys) != new.get(keys)
    ]


FILTERS: dict[str, Callable[..., object]] = {
    **{
        each.__name__: each
        for each in (
            *(plural, roughly, ago, short_number, capped, host_path, type_path, readable_host, readable_url),
            *(as_json, spec_text, kind_text, differences, in_field_order, columns, form_id, teach_path),
        )
    },
    "author": lambda source: _AUTHORS.get(source, source),
    "duration": format_duration,
    "path_and_query": path_and_query,
    "grouped": "{:,}".format,
    "percent": "{:.0%}".format,
    "utc": lambda moment: f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC",
}
