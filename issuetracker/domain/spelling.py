"""The name that a misspelt one was meant to be."""

from collections.abc import Iterable
from difflib import get_close_matches

_MAX_COMPARED_CHARS = 100


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The end of a message, or nothing if no known name is close."""
    by_letters = {_letters(other): other for other in known}
    close = get_close_matches(_letters(name), by_letters, n=1, cutoff=0.7)
    return f'; did you mean "{by_letters[close[0]]}"?' if close else ""


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name[:_MAX_COMPARED_CHARS])).casefold()
