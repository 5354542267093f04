"""How much one value looks like others of its field."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

MAX_TOKENS = 24

_TOKEN = re.compile(r"\d+|[^\W\d]+|\S")


@lru_cache(maxsize=4096)
def _looks(text: str) -> tuple[str, frozenset[str]]:
    """`Mar 5, 2024` has the shape `a9,9`. Its words are the rest."""
    tokens = _TOKEN.findall(text[:400])
    shape = "".join("9" if token.isdigit() else "a" if token.isalpha() else token for token in tokens)
    return re.sub("a{2,}", "aa", shape)[:MAX_TOKENS], frozenset(t.casefold() for t in tokens if t.isalpha())


@lru_cache(maxsize=16384)
def _likeness(one: str, other: str) -> float:
    (shape, words), (other_shape, other_words) = _looks(one), _looks(other)
    size = (min(len(one), len(other)) + 3) / (max(len(one), len(other)) + 3)
    shared = len(words & other_words) / min(len(words), len(other_words)) if words and other_words else 0
    shared = 1 if not words and not other_words else shared
    return 0.55 * SequenceMatcher(None, shape, other_shape).ratio() + 0.3 * size + 0.15 * shared


def likeness(value: Any, known: Iterable[Any]) -> float:
    """From 0 to 1, to the likest of the known values. One that was read as a date is like any date."""
    if not isinstance(value, str):
        return 0.9
    return max((_likeness(value, each) for each in known if isinstance(each, str)), default=0.7)
