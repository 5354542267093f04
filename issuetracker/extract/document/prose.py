"""Telling running text from labels and menus, in any script."""

from collections.abc import Iterable

from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.jsonld import JSONLD_SCRIPTS

_PROSE_WEIGHT = 80
_PUBLISHED = "article:published_time"


def weight(text: str) -> int:
    """A length in which a Korean, Chinese or Japanese character counts double, as it says more."""
    return len(text) if text.isascii() else (len(text) + len(text.encode())) // 2


def prose_weight(lines: Iterable[str]) -> int:
    """The weight of the lines that are long enough to be sentences."""
    return sum(size for size in map(weight, lines) if size >= _PROSE_WEIGHT)


def declares_publication(document: Document) -> bool:
    """Whether the page's metadata dates it as an article. Sites put `og:type` on every page."""
    if _PUBLISHED in document.named_meta:
        return True
    return any(
        '"datePublished"' in block
        and ('Article"' in block or 'Posting"' in block)
        and "ItemList" not in block
        for block in document.sources(JSONLD_SCRIPTS)
    )
