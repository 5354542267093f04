"""Searching titles. Each word of a search must begin a word of the title, so 시의회 finds 시의회는."""

import re
from dataclasses import dataclass

MAX_WORDS = 8

# As in title_words(), which the index is built on.
_BREAKS = r"\u0001-/:-@\u005b-`{-\u00bf\u2000-\u2bff\u3000-\u303f\uff01-\uff0f\uff1a-\uff20"
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\x00{_BREAKS}{_UNSPACED}]+)")
_INDEXED_WORDS = 3  # The longest ones. A short prefix matches much of the index and narrows little.


@dataclass(frozen=True, slots=True)
class TitleSearch:
    index_query: str  # A tsquery that finds the candidates.
    patterns: list[str]  # Regular expressions that a title must all match.


def _either_case(word: str) -> str:
    """Spelled out, since a database in the C locale folds ASCII only."""
    cases = ({char, *(other for other in (char.lower(), char.upper()) if len(other) == 1)} for char in word)
    return "".join(f"[{''.join(sorted(spellings))}]" for spellings in cases)


def _prefixes(word: str) -> str:
    spellings = {word.lower()} if word.isascii() else {word, word.lower(), word.capitalize(), word.upper()}
    return "(" + " | ".join(f"'{spelling}':*" for spelling in sorted(spellings)) + ")"


def title_search(text: str) -> TitleSearch:
    words = _WORD.findall(text)[:MAX_WORDS]
    if not words:
        return TitleSearch("' '", ["^$"])  # Punctuation alone finds nothing.
    longest = sorted((word for _, word in words if word), key=len, reverse=True)[:_INDEXED_WORDS]
    terms = [_prefixes(word) for word in longest if len(word) > 1 or word == longest[0]]
    terms += [f"'{char}'" for unspaced, _ in words for char in unspaced]
    patterns = [unspaced or f"(?:^|[{_BREAKS}{_UNSPACED}]){_either_case(word)}" for unspaced, word in words]
    return TitleSearch(" & ".join(terms), patterns)
