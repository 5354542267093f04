"""An operator's settings for one site."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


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
