"""Searching titles. Each word of a search must begin a word of the title, so 시의회 finds 시의회는."""

import re
import unicodedata
from dataclasses import dataclass

MAX_WORDS = 8

# As in title_words(), which the index is built on.
_BREAKS = r"\u0001-/:-@\u005b-`{-\u00bf\u2000-\u2bff\u3000-\u303f\uff01-\uff0f\uff1a-\uff20"
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\x00{_BREAKS}{_UNSPACED}]+)")
_WORD_START = f"(?:^|[{_BREAKS}{_UNSPACED}])"
# Accents, final consonants and voicing marks, which make another letter of the one before them.
_JOINING = r"\u0300-\u036f\u11a8-\u11ff\u3099\u309a"
_INDEXED_WORDS = 3  # The longest ones. A short prefix matches much of the index and narrows little.


@dataclass(frozen=True, slots=True)
class TitleSearch:
    index_query: str  # A tsquery that finds the candidates.
    patterns: list[str]  # Regular expressions that a title must all match.


def _either_case(word: str) -> str:
    """Spelled out, since a database in the C locale folds ASCII only."""
    cases = ({char, *(other for other in (char.lower(), char.upper()) if len(other) == 1)} for char in word)
    return "".join(f"[{''.join(sorted(spellings))}]" for spellings in cases)


def _forms(word: str) -> list[str]:
    """An earlier release stored a title as its page wrote it, which may be decomposed."""
    return sorted({word, unicodedata.normalize("NFD", word)})


def _prefixes(word: str) -> str:
    cases = {word.lower()} if word.isascii() else {word, word.lower(), word.capitalize(), word.upper()}
    return "(" + " | ".join(f"'{form}':*" for case in sorted(cases) for form in _forms(case)) + ")"


def _characters(unspaced: str) -> str:
    return "(" + " | ".join(" & ".join(f"'{char}'" for char in form) for form in _forms(unspaced)) + ")"


def _pattern(word: str, start: str = "") -> str:
    return f"{start}(?:{'|'.join(map(_either_case, _forms(word)))})(?![{_JOINING}])"


def title_search(text: str) -> TitleSearch:
    words = _WORD.findall(unicodedata.normalize("NFC", text))[:MAX_WORDS]
    if not words:
        return TitleSearch("' '", ["^$"])  # Punctuation alone finds nothing.
    longest = sorted((word for _, word in words if word), key=len, reverse=True)[:_INDEXED_WORDS]
    terms = [_prefixes(word) for word in longest if len(word) > 1 or word == longest[0]]
    terms += [_characters(unspaced) for unspaced, _ in words if unspaced]
    patterns = [_pattern(unspaced) if unspaced else _pattern(word, _WORD_START) for unspaced, word in words]
    return TitleSearch(" & ".join(terms), patterns)
