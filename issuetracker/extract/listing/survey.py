"""Every way on from a page, and its date, whether or not a rule reads it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice

from issuetracker.domain.readings import Reading
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.records import Article, Link
from issuetracker.domain.surveys import Survey
from issuetracker.domain.urls import url_key
from issuetracker.extract.article.generic.read import read_generic_article
from issuetracker.extract.document.links import SCRIPTED, script_link
from issuetracker.extract.document.text import node_text, one_line
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.listing.link_shapes import is_file_address
from issuetracker.extract.listing.paging import is_pager_link, next_list_page
from issuetracker.extract.listing.rule import distinct_links

MAX_SURVEYED_LINKS = 5000

_STORY_CHARS = 300
_TITLE_CHARS = 100


def survey_page(document: Document, metadata: Metadata, reading: Reading) -> Survey:
    content = reading.record.content if reading.record else None
    if content is None and reading.target_type == PAGE:
        content = read_generic_article(document, metadata)
    article = content if isinstance(content, Article) else None
    declared = None if article or not metadata.own_date else metadata.own_date.moment
    return Survey(
        distinct_links(islice(_links(document), MAX_SURVEYED_LINKS)),
        reading.next_url if reading.target_type == LIST else next_list_page(document, None),
        _own_date(reading) or (article.published_at if article else declared),
        article is not None and len(article.main_content) >= _STORY_CHARS,
    )


def _own_date(reading: Reading) -> datetime | None:
    """A user's type has one if it names a field as an article does."""
    with suppress(ValueError):
        moment = datetime.fromisoformat(str(reading.record and reading.record.fields.get("published_at")))
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def _links(document: Document) -> Iterator[Link]:
    own = url_key(document.url)
    for node in document.nodes(f"a[href], area[href], {SCRIPTED}"):
        href = script_link(document, node.attributes) or node.attrs.sget("href")
        url = document.resolve(href.strip()) if href else None
        if url and url_key(url) != own and not is_file_address(url):
            title = one_line(node_text(node))[:_TITLE_CHARS]
            if not is_pager_link(document.url, url, title):
                yield Link(url, title or None)
