"""An operator's settings for one site."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self
from zoneinfo import ZoneInfo

from issuetracker.domain.durations import parse_duration
from issuetracker.domain.rules import host_patterns

PAIRED_SETTINGS = ("headers", "cookies")

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class RenderMode(StrEnum):
    AUTO = "auto"
    ALWAYS = "always"
    NEVER = "never"


@dataclass(frozen=True, slots=True)
class SiteSettings:
    delay: float | None = None  # Seconds; None leaves it to CRAWL_DELAY.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    cookies: Mapping[str, str] = field(default_factory=dict, repr=False)
    proxy: str | None = field(default=None, repr=False)
    time_zone: str | None = None
    legacy_tls: bool = False
    render: RenderMode = RenderMode.AUTO

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Raises ValueError, naming the setting. Unknown keys are ignored."""
        if stored.get("render", RenderMode.AUTO) not in tuple(RenderMode):
            raise ValueError("render is auto, always or never")
        for flag in ("legacy_tls", "inherit"):
            if not isinstance(stored.get(flag, False), bool):
                raise ValueError(f"{flag} is true or false")
        proxy = stored.get("proxy")
        if proxy is not None and not re.fullmatch(r"https?://[^\s/]+/?", str(proxy)):
            raise ValueError("proxy is written as http://host:port")
        return cls(
            delay=None if stored.get("delay") is None else parse_duration(stored["delay"]),
            headers=_pairs("headers", stored.get("headers", {})),
            cookies=_pairs("cookies", stored.get("cookies", {})),
            proxy=proxy,
            time_zone=None if stored.get("time_zone") is None else checked_zone(stored["time_zone"]),
            legacy_tls=stored.get("legacy_tls", False),
            render=RenderMode(stored.get("render", RenderMode.AUTO)),
        )


def laid_over(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Headers and cookies are merged by name, a header's in either case. None removes what it names."""
    merged = {**under, **over}
    for setting in PAIRED_SETTINGS:
        if isinstance(new := over.get(setting), dict):
            old, fold = under.get(setting), str.lower if setting == "headers" else str
            pairs = [*(old.items() if isinstance(old, dict) else ()), *new.items()]
            latest = {fold(name): (name, value) for name, value in pairs}
            merged[setting] = {name: value for name, value in latest.values() if value is not None} or None
    return {name: value for name, value in merged.items() if value is not None}


def in_effect(by_pattern: Mapping[str, Mapping[str, Any]], host: str) -> dict[str, Any]:
    """The most specific row wins whole, unless it says `inherit`."""
    settings: dict[str, Any] = {}
    for pattern in reversed(dict.fromkeys(host_patterns(host))):
        if (row := by_pattern.get(pattern)) is not None:
            settings = laid_over(settings if row.get("inherit") else {}, row)
    return settings


def checked_zone(name: object) -> str:
    try:
        return ZoneInfo(str(name)).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{str(name)[:50]!r} is not a time zone; give one such as Asia/Seoul") from None


def _pairs(setting: str, pairs: object) -> dict[str, str]:
    if not isinstance(pairs, dict):
        raise ValueError(f"{setting} is an object of names and values")
    for name, value in pairs.items():
        if not _TOKEN.fullmatch(name):  # Not quoted: it may be a secret that was pasted in the wrong place.
            raise ValueError(f"{setting}: each needs a plain name, with no space, colon or equals sign")
        if not isinstance(value, str) or not value.isprintable():
            raise ValueError(f"{setting}: {name[:50]!r} needs a plain name and a value on one line")
    return pairs
