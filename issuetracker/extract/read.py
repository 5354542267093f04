"""The one function that takes a page to a record or a failure."""

from dataclasses import replace

from issuetracker.domain.failures import Code, CrawlError, FailureClass, classify, failure_class
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Reading, ReadOptions
from issuetracker.domain.record_types import LIST, PAGE, PRODUCT
from issuetracker.domain.records import LinkList, Product, Record, Via
from issuetracker.domain.rules import ActiveRules
from issuetracker.domain.urls import path_and_query
from issuetracker.extract.attempts import attempt
from issuetracker.extract.document.prose import declares_publication
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import Metadata, read_metadata
from issuetracker.extract.fallback import fall_back
from issuetracker.extract.listing.feeds import Feed, announced_feeds, read_feed
from issuetracker.extract.screening.detection import detect_type
from issuetracker.extract.screening.list_signs import is_beside_article
from issuetracker.extract.screening.precheck import open_document, precheck


def read_page(page: RawPage, rules: ActiveRules, options: ReadOptions) -> Reading:
    """A rule or structured data first, then block pages, last the failures that need a rule. Never raises."""
    try:
        page = precheck(page)
        if feed := read_feed(page, options.time_zone):
            return _feed_reading(page, feed)
        return _read_document(open_document(page), rules, options)
    except (RecursionError, MemoryError):
        error = CrawlError(Code.TOO_LARGE, "the page is too large or too deeply nested to read")
    except Exception as unexpected:
        error = classify(unexpected)
    return Reading(page.target_type or PAGE, error=error)


def _feed_reading(page: RawPage, feed: Feed) -> Reading:
    if page.target_type not in (None, LIST):
        raise CrawlError(Code.UNSUPPORTED_CONTENT, "this is a feed or sitemap; read it as the type list")
    record = Record.of(page.url, Via.STRUCTURED, LinkList(feed.links), page.fetched_at, context=page.context)
    return Reading(LIST, record, sitemaps=feed.sitemaps)


def _read_document(document: Document, rules: ActiveRules, options: ReadOptions) -> Reading:
    metadata = read_metadata(document, options.time_zone)
    if asked := document.page.target_type:
        reading = attempt(document, metadata, asked, rules.get(asked), options)
        if reading.target_type != asked:
            reading = replace(reading, target_type=asked)
    else:
        reading = _attempt_any_type(document, metadata, rules, options)
    if reading.error and failure_class(reading.error) is FailureClass.NEEDS_RULE:
        reading = fall_back(document, metadata, reading, options)
    if reading.target_type == LIST or (not asked and path_and_query(document.url) == "/"):
        reading = replace(reading, feeds=announced_feeds(document))
    if not all(map(str.isdigit, metadata.meta("refresh"))):  # With only a number, the page reloads itself.
        reading = replace(reading, has_refresh=True)
    return reading


def _attempt_any_type(
    document: Document, metadata: Metadata, rules: ActiveRules, options: ReadOptions
) -> Reading:
    """The detected type's reading, unless that needs a rule and another type's rule fits the page."""
    tried: dict[str, Reading] = {}

    def reading_as(target_type: str) -> Reading:
        if target_type not in tried:
            tried[target_type] = attempt(document, metadata, target_type, rules.get(target_type), options)
        return tried[target_type]

    # Detection costs more than a rule does, and most pages of most hosts can do without it.
    if rules.keys() == {PAGE} and reading_as(PAGE).error is None:
        return tried[PAGE]
    detected = detect_type(document, metadata)
    if reading_as(detected).error is None:
        return tried[detected]
    for other in (PAGE, PRODUCT, LIST):
        if other in rules and other != detected and _fits(document, reading_as(other), detected):
            return tried[other]
    return tried[detected]


def _fits(document: Document, reading: Reading, detected: str) -> bool:
    """Whether to believe a rule against detection. An article's page has lists of links on it too."""
    if reading.error or not reading.record or not reading.rule or reading.record.via is not Via.RULE:
        return False
    if reading.rule.path_pattern:  # Whoever wrote it has said which URLs are of its type.
        return True
    content = reading.record.content
    if isinstance(content, LinkList):
        return detected == PAGE and not is_beside_article(document, reading.rule.selectors, content)
    if isinstance(content, Product):
        return detected == PAGE and not declares_publication(document)
    return True
