"""Values as the templates word them."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.durations import format_duration
from issuetracker.domain.rules import HEURISTIC_SOURCE, LLM_SOURCE, Selectors
from issuetracker.operations.preview import fields_of

Entry = TypeVar("Entry", bound=tuple[Any, ...])  # It starts with a field's name.

MAX_EXACT_COUNT = 3000  # Of parked pages whose addresses are matched against a rule's pattern.

_PERIODS = ((2 * 86400, 86400, "days"), (2 * 3600, 3600, "h"), (90, 60, "min"), (0, 1, "s"))
_AUTHORS = {LLM_SOURCE: "the model", HEURISTIC_SOURCE: "the model-free proposer", "manual": "a person"}
_PLACES = {name: place for kind in BUILT_IN_TYPES for place, name in enumerate(fields_of(kind))}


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


def spec_text(spec: Any) -> str:
    """A field's selector on one line."""
    if not isinstance(spec, Mapping) or not isinstance(spec.get("css"), str):
        return spec if isinstance(spec, str) else as_json(spec)
    left_out = spec.get("exclude") or []
    parts = [
        spec["css"],
        spec.get("attribute") and f"@{spec['attribute']}",
        spec.get("multi") and "(all)",
        left_out and f"without {', '.join(map(str, left_out)) if isinstance(left_out, list) else left_out}",
        spec.get("exclude_lines") and f"without lines like {as_json(spec['exclude_lines'])}",
    ]
    return " ".join(str(part) for part in parts if part)


def in_field_order(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (_PLACES.get(entry[0], len(_PLACES)), entry[0]))


def differences(before: Selectors, after: Selectors) -> list[tuple[str, Any, Any]]:
    both = ((name, before.get(name), after.get(name)) for name in {*before, *after})
    return in_field_order(entry for entry in both if entry[1] != entry[2])


FILTERS: dict[str, Callable[..., object]] = {
    **{
        each.__name__: each for each in (plural, roughly, ago, short_number, capped, host_path, readable_host)
    },
    **{
        each.__name__: each
        for each in (readable_url, as_json, spec_text, differences, fields_of, in_field_order)
    },
    "author": lambda source: _AUTHORS.get(source, source),
    "duration": format_duration,
    "grouped": "{:,}".format,
    "percent": "{:.0%}".format,
    "utc": lambda moment: f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC",
}
