"""Reading one page with one rule, from Python, with no database."""

from collections.abc import Mapping

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.domain.records import Article, Link
from issuetracker.domain.rules import Selectors
from issuetracker.domain.urls import checked_url
from issuetracker.extract.article.rule import read_article
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import read_metadata
from issuetracker.extract.listing.rule import read_links
from issuetracker.extract.screening.precheck import open_document, precheck


def parse_page(html: str | bytes, url: str, selectors: Selectors, *, time_zone: str | None = None) -> Article:
    """The article that a page rule's selectors read. Raises CrawlError, whose `code` says why not.

    Bytes are decoded as a browser would. `time_zone` is the site's IANA zone, for dates that name none.
    """
    document = _document(html, url, selectors)
    return read_article(document, selectors, read_metadata(document, time_zone))


def parse_links(html: str | bytes, url: str, selectors: Selectors) -> list[Link]:
    """The links that a list rule's selectors read. Raises CrawlError, whose `code` says why not."""
    return list(read_links(_document(html, url, selectors), selectors).links)


def _document(html: object, url: object, selectors: object) -> Document:
    if not isinstance(url, str):
        raise CrawlError(Code.INVALID_URL, f"the URL must be a string, not {type(url).__name__}")
    url = checked_url(url)
    if not isinstance(selectors, Mapping):
        raise CrawlError(Code.EMPTY_SELECTOR, 'selectors must be a mapping such as {"title": {"css": "h1"}}')
    if not isinstance(html, str | bytes | bytearray):
        raise CrawlError(Code.PARSE_FAILURE, f"the HTML must be str or bytes, not {type(html).__name__}")
    page = RawPage.from_text(url, html) if isinstance(html, str) else RawPage(url, bytes(html))
    return open_document(precheck(page))
