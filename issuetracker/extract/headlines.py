"""A headline without the site's name that titles carry beside it."""

import re
from collections.abc import Iterable

MAX_TITLE_CHARS = 1000
MAX_SITE_NAME_CHARS = 40

_SEPARATOR = re.compile(r"(\s*[|｜]\s*|\s+(?:[-–—―:·•»«/<>]|::|>>)\s+|(?<=[^\x00-\x7f])[_-](?=[^\x00-\x7f]))")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def letters(text: str) -> str:
    """What is left to compare once case, spacing and punctuation are gone."""
    return _NOT_ALPHANUMERIC.sub("", text).casefold()


def is_site_name(text: str, site_names: Iterable[str]) -> bool:
    """`site_names` are as `letters` gives them."""
    name = letters(text)
    return any(
        name == site or (len(site) > 2 and site in name and len(name) <= len(site) + 8) for site in site_names
    )


def without_site_name(title: str, site_names: Iterable[str], *, always_named: bool = False) -> str:
    """`always_named` is for `<title>`, whose short last part is the site's name even if we do not know it."""
    parts = _SEPARATOR.split(title[:MAX_TITLE_CHARS])  # Text and separators, by turns.
    count = len(parts)
    while len(parts) > 1 and (not parts[-1] or _names_site(parts[-1], site_names)):
        del parts[-2:]
    if len(parts) > 1 and len(parts) == count and is_site_name(parts[0], site_names):
        del parts[:2]
    if always_named and 1 < len(parts) == count and len(parts[-1]) <= MAX_SITE_NAME_CHARS:
        rest = "".join(parts[:-2])
        if len(rest) >= len(parts[-1]) or "|" in parts[-2]:
            del parts[-2:]
    # What stands between the headline and the site's name is a section: "Headline < Local < News".
    while 1 < len(parts) < count and parts[-2].strip() in "|｜<" and len(parts[-1]) < len(parts[0]):
        del parts[-2:]
    return "".join(parts).strip()


def _names_site(part: str, site_names: Iterable[str]) -> bool:
    name = letters(part)
    return is_site_name(part, site_names) or (len(name) > 2 and any(name in site for site in site_names))
