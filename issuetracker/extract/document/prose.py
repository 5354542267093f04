"""Telling running text from labels and menus, in any script."""

from collections.abc import Iterable

from issuetracker.extract.document.text import width
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.jsonld import JSONLD_SCRIPTS

_PROSE_WIDTH = 80
_PUBLISHED = "article:published_time"


def prose_width(lines: Iterable[str]) -> int:
    """The width of the lines that are long enough to be sentences."""
    return sum(size for size in map(width, lines) if size >= _PROSE_WIDTH)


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
