"""The time zone of a site that the operator has not given one."""

from datetime import UTC, datetime, timezone, tzinfo
from functools import cache, lru_cache
from importlib.resources import files
from zoneinfo import ZoneInfo

# Countries with several zones, where the tz database does not list the capital's first.
_MAIN_ZONES = {
    "au": "Australia/Sydney",
    "br": "America/Sao_Paulo",
    "ca": "America/Toronto",
    "ru": "Europe/Moscow",
    "ua": "Europe/Kyiv",
    "uk": "Europe/London",
    "uz": "Asia/Tashkent",
    "eu": "Europe/Brussels",
}
# Sold to anyone, so they say nothing of where a site is.
_WORLDWIDE_DOMAINS = frozenset(
    {"ai", "am", "cc", "co", "fm", "gg", "im", "io", "la", "ly", "me", "nu", "sh", "so", "to", "tv", "ws"}
)
# Languages that are written mostly in one zone. English, Spanish, Portuguese and Arabic are not.
_LANGUAGE_COUNTRIES = {
    **{same: same for same in ("bg", "de", "fi", "fr", "hr", "hu", "id", "is", "it", "lt", "lv", "mn")},
    **{same: same for same in ("nl", "no", "pl", "ro", "ru", "sk", "th", "tr")},
    "ko": "kr",
    "ja": "jp",
    "zh": "cn",
    "vi": "vn",
    "ms": "my",
    "hi": "in",
    "he": "il",
    "fa": "ir",
    "el": "gr",
    "cs": "cz",
    "sv": "se",
    "da": "dk",
    "nb": "no",
    "nn": "no",
    "uk": "ua",
}


@cache
def _country_zones() -> dict[str, str]:
    table = files("tzdata").joinpath("zoneinfo", "zone.tab").read_text(encoding="utf-8")
    rows = [line.split("\t") for line in table.splitlines() if not line.startswith("#")]
    zones = {row[0].lower(): row[2] for row in reversed(rows)} | _MAIN_ZONES
    del zones["us"]  # No zone prevails, and "en-US" is the default of every publishing tool.
    return zones


@lru_cache(maxsize=1024)
def named_zone(name: str) -> tzinfo | None:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def infer_zone(host: str, locale: str | None, stamp: datetime | None) -> tzinfo:
    """`locale` is a lower-case language tag, and `fingerprint` a moment that the page wrote with its own offset."""
    language, *subtags = (locale or "").split("-")
    domain = host.rpartition(".")[2]
    countries = (
        None if domain in _WORLDWIDE_DOMAINS else domain,
        *subtags,
        _LANGUAGE_COUNTRIES.get(language),
    )
    known = _country_zones()
    zones = [zone for country in countries if country in known and (zone := named_zone(known[country]))]
    offset = stamp.utcoffset() if stamp else None
    if stamp is None or not offset:  # Sites everywhere write their metadata in UTC.
        return zones[0] if zones else UTC
    # A place that agrees with the offset is better than the offset, as it knows its summer time.
    return next((zone for zone in zones if stamp.astimezone(zone).utcoffset() == offset), timezone(offset))
