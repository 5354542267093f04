"""An operator's settings for one site."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self
from zoneinfo import ZoneInfo

from issuetracker.domain.durations import parse_duration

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
        if not isinstance(stored.get("legacy_tls", False), bool):
            raise ValueError("legacy_tls is true or false")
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


def checked_zone(name: object) -> str:
    try:
        return ZoneInfo(str(name)).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{str(name)[:50]!r} is not a time zone; give one such as Asia/Seoul") from None


def _pairs(setting: str, pairs: object) -> dict[str, str]:
    if not isinstance(pairs, dict):
        raise ValueError(f"{setting} is an object of names and values")
    for name, value in pairs.items():
        if not _TOKEN.fullmatch(name) or not isinstance(value, str) or not value.isprintable():
            raise ValueError(f"{setting}: {name[:50]!r} needs a plain name and a value on one line")
    return pairs
