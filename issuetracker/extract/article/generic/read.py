"""An article read with no rule: the page's metadata, and what its layout suggests."""

from issuetracker.domain.records import Article
from issuetracker.extract.article.generic.body import Body, find_body
from issuetracker.extract.article.generic.byline import Surroundings, find_author, find_date
from issuetracker.extract.article.generic.headline import find_headline
from issuetracker.extract.document.layout import Layout
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import MAX_IMAGES, Metadata
from issuetracker.extract.values.images import image_address


def read_generic_article(document: Document, metadata: Metadata) -> Article | None:
    """None if the page has no title or no body."""
    headline = find_headline(document, metadata)
    if headline is None:
        return None
    page = Layout(document, document.root).lines
    body = find_body(document, page, headline.text, headline.element)
    if body is None:
        return None
    around = Surroundings.of(page, headline.element, body)
    published = find_date(around, metadata, document.url)
    canonical = {"canonical_url": metadata.canonical_url} if metadata.canonical_url else {}
    return Article(
        headline.text,
        body.text,
        summary=metadata.summary,
        author=find_author(around, metadata),
        published_at=published.moment if published else None,
        category=metadata.category,
        tags=metadata.tags,
        images=metadata.images or _pictures(document, body),
        language=metadata.language,
        metadata=canonical | metadata.open_graph,
        date_is_relative=bool(published and published.relative),
    )


def _pictures(document: Document, body: Body) -> tuple[str, ...]:
    addresses = filter(None, (image_address(dict(image.attrib)) for image in body.container.iter("img")))
    return tuple(dict.fromkeys(filter(None, map(document.resolve, addresses))))[:MAX_IMAGES]
