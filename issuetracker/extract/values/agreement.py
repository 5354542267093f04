"""Whether what a rule read is what the page's metadata says."""

import re

_WORD = re.compile(r"\w+")
_COMPARED_CHARS = 300
_SUMMARY_WORDS = 12


def titles_agree(one: str, other: str) -> bool:
    """True also where one adds the site's name, or is reworded for sharing."""
    if one == other:
        return True
    shorter, longer = sorted(
        ("".join(_WORD.findall(title[:_COMPARED_CHARS].casefold())) for title in (one, other)), key=len
    )
    if shorter in longer:
        # A site's or section's name is part of the longer title too, but a small part.
        return len(shorter) * 4 >= len(longer) or len(shorter) >= 20 or longer.startswith(shorter or " ")
    size = 3 if shorter.isascii() else 2
    pieces = [shorter[start : start + size] for start in range(len(shorter) - size + 1)]
    return bool(pieces) and sum(piece in longer for piece in pieces) >= 0.4 * len(pieces)


def names_agree(one: str, other: str) -> bool:
    one, other = one.casefold(), other.casefold()
    return one in other or other in one or not set(_WORD.findall(one)).isdisjoint(_WORD.findall(other))


def summary_agrees(summary: str, body: str) -> bool | None:
    """Whether the body is about what the summary says. None if the summary says too little."""
    words = [word for word in _WORD.findall(summary[:_COMPARED_CHARS]) if len(word.encode()) > 4][
        :_SUMMARY_WORDS
    ]
    if len(words) < 4:
        return None
    return sum(word in body for word in words) * 3 >= len(words)
