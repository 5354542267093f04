"""How two JSON objects differ, for a person to read."""

import json
from collections.abc import Iterator, Mapping
from difflib import unified_diff
from itertools import islice
from typing import Any

MAX_DIFF_LINES = 40  # Of one field.

_ABSENT = object()


def _differences(old: Any, new: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _differences(old.get(key, _ABSENT), new.get(key, _ABSENT), f"{path}.{key}".lstrip("."))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from _differences(before, after, f"{path}[{index}]")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield path, old, new


def _lines(value: Any) -> list[str]:
    if value is _ABSENT:
        return []
    if isinstance(value, str) and "\n" in value:
        return value.split("\n")
    items = value if isinstance(value, list) and value else [value]
    return [json.dumps(item, ensure_ascii=False) for item in items]


def diff_lines(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    """Nothing if they are the same. Otherwise each field that differs, and its `-` and `+` lines."""
    for path, old, new in _differences(before, after):
        lines = islice(unified_diff(_lines(old), _lines(new), n=1, lineterm=""), 3, None)
        shown = ["  ..." if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in lines]
        yield f"{path}:"
        yield from (f"  {line}" for line in shown[:MAX_DIFF_LINES])
        if len(shown) > MAX_DIFF_LINES:
            yield f"  and {len(shown) - MAX_DIFF_LINES} more lines"
