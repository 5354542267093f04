"""Whether a name on the page says what a field's name says."""

from functools import lru_cache

from issuetracker.domain.record_types import Field
from issuetracker.extract.document.text import key_of
from issuetracker.learn.selectors.names import words_of

STEM_CHARS = 6

_HEADINGS = frozenset({"title", "name", "subject", "headline", "model"})


@lru_cache(maxsize=1024)
def apt_words(name: str) -> frozenset[str]:
    words = frozenset(words_of(name))
    return words | {"h1", "title", "name"} if words & _HEADINGS else words


def is_named_like(field: Field, text: str) -> bool:
    """As `.recipe-ingredient` or "Date posted:" is. A caption may also be the words of its description."""
    key = key_of(text)
    stems = [word.removesuffix("s")[:STEM_CHARS] for word in words_of(field.name) if len(word) > 2]
    stems += ["name"] if key == "name" and "h1" in apt_words(field.name) else []
    is_whole = len(key) > 1 and key in (key_of(field.name), key_of(field.description))
    return is_whole or any(stem in key for stem in stems)
