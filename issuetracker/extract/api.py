"""Reading one page with one rule, from Python, with no database."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from issuetracker.domain.built_in_types import LIST_TYPE, PAGE_TYPE
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import RecordType
from issuetracker.domain.records import Article, Link, LinkList, Record
from issuetracker.domain.rule_keys import key_warnings
from issuetracker.domain.rules import ANY_HOST, Rule, Selectors
from issuetracker.domain.urls import checked_url
from issuetracker.extract.read import read_page


def parse_page(html: str | bytes, url: str, selectors: Selectors, *, time_zone: str | None = None) -> Article:
    """The article that a page rule's selectors read. Raises CrawlError, whose `code` says why not.

    Bytes are decoded as a browser would. `time_zone` is the site's IANA zone, for dates that name none.
    """
    record = _read(html, url, selectors, PAGE_TYPE, time_zone)
    return replace(cast(Article, record.content), fields=record.fields)


def parse_links(html: str | bytes, url: str, selectors: Selectors) -> list[Link]:
    """The links that a list rule's selectors read. Raises CrawlError, whose `code` says why not."""
    return list(cast(LinkList, _read(html, url, selectors, LIST_TYPE, None).content).links)


def given_page(html: object, url: object) -> RawPage:
    """A caller's page. Raises CrawlError."""
    if isinstance(html, str) and is_address(html) and not is_address(url):
        raise CrawlError(Code.INVALID_URL, "give the page first, and its URL second")
    if not isinstance(url, str):
        raise CrawlError(Code.INVALID_URL, f"the URL must be a string, not {type(url).__name__}")
    url = checked_url(url)
    if not isinstance(html, str | bytes | bytearray | memoryview):
        raise CrawlError(Code.PARSE_FAILURE, f"the HTML must be str or bytes, not {type(html).__name__}")
    return RawPage.from_text(url, html) if isinstance(html, str) else RawPage(url, bytes(html))


def is_address(text: object) -> bool:
    return isinstance(text, str) and text[:8].lower().startswith(("http://", "https://"))


def _read(html: object, url: object, selectors: object, record_type: RecordType, zone: str | None) -> Record:
    page, name = given_page(html, url), record_type.name
    if not isinstance(selectors, Mapping):
        raise CrawlError(Code.EMPTY_SELECTOR, 'selectors must be a mapping such as {"title": {"css": "h1"}}')
    for warning in key_warnings(selectors, record_type):
        warnings.warn(warning, stacklevel=3)
    options = ReadOptions(zone, guess_parts=False, observe=False, shells=False)
    reading = read_page(replace(page, target_type=name), {name: Rule(ANY_HOST, name, selectors)}, options)
    if reading.error or reading.record is None:
        raise reading.error or CrawlError(Code.NO_EXTRACTABLE_CONTENT, "the page gave nothing")
    return reading.record
