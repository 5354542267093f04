"""The last resort for a date in a rarer language: dateparser's word lists turn it into English."""

import re

from issuetracker.extract.values.dates.words import KNOWN_LANGUAGES

_SCRIPTS = {
    "el": re.compile("[\u0370-\u03ff]"),
    "he": re.compile("[\u05d0-\u05ea]"),
    "ar": re.compile("[\u0621-\u064a]"),
    "hi": re.compile("[\u0900-\u097f]"),
    "bn": re.compile("[\u0980-\u09ff]"),
    "ta": re.compile("[\u0b80-\u0bff]"),
    "th": re.compile("[\u0e00-\u0e7f]"),
}
_WORD = re.compile(r"[^\x00-\x40]{3}")


def in_english(text: str, language: str | None) -> str | None:
    """None unless the language is one that only dateparser knows, which is slow to import and large."""
    if not language or language in KNOWN_LANGUAGES:
        language = next((name for name, letters in _SCRIPTS.items() if letters.search(text)), None)
    if language is None or not _WORD.search(text):
        return None

    from dateparser.conf import settings
    from dateparser.languages.loader import default_loader

    try:
        locale = default_loader.get_locale(language)
    except ValueError:
        return None
    return " ".join(locale.translate(text, settings=settings).split())
