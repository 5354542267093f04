"""An article read with no rule: the page's metadata, and what its layout suggests."""

from issuetracker.extract.generic_body import read_body
from issuetracker.extract.metadata import Metadata
from issuetracker.extract.tree import Document
from issuetracker.model.records import Article


def read_generic_article(document: Document, metadata: Metadata) -> Article | None:
    """None if the page has no title or no body."""
    title = metadata.title or next(iter(document.texts("h1")), "")
    body = read_body(document, title)
    if not title or not body:
        return None
    published = metadata.published
    return Article(
        title,
        body,
        summary=metadata.summary,
        author=metadata.author,
        published_at=published.moment if published else None,
        category=metadata.category,
        tags=metadata.tags,
        images=metadata.images,
        language=metadata.language,
        metadata=metadata.open_graph,
    )
