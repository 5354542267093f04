"""Lengths of time as operators write them."""

import re

MAX_DURATION_SECONDS = 100 * 365 * 86400

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = re.compile(r"(\d+\.?\d*|\.\d+)\s*(ms|s|m|h|d|$)\s*")


def parse_duration(value: object) -> float:
    """Seconds, from `60`, `60s`, `500ms`, `5m`, `7d` or `1h30m`."""
    text = str(value).strip().lower()
    if not text or _PART.sub("", text):
        raise ValueError(f"{text[:30]!r} is not a duration; write it as 60, 60s, 500ms, 5m, 2h or 7d")
    seconds = sum(float(number) * _UNITS[unit or "s"] for number, unit in _PART.findall(text))
    if seconds > MAX_DURATION_SECONDS:
        raise ValueError(f"{text[:30]!r} is over 100 years")
    return seconds


def format_duration(seconds: float) -> str:
    unit = next((unit for unit in "dhm" if abs(seconds) >= 2 * _UNITS[unit]), "s")
    return f"{seconds / _UNITS[unit]:.0f}{unit}" if abs(seconds) >= 10 else f"{seconds:.2g}s"
