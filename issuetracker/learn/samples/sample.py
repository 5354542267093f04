"""A sample page, parsed once, with what the generic readers make of it."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar, TypeVarTuple, cast

from lxml.html import HtmlElement

from issuetracker.domain.built_in_types import BUILT_IN_FIELDS, LIST_TYPE
from issuetracker.domain.failures import CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.domain.records import Article, Link, Product
from issuetracker.domain.rules import Selectors
from issuetracker.domain.urls import url_id
from issuetracker.extract.article.generic.read import read_with_source
from issuetracker.extract.document.layout import CELL_EDGES, Layout
from issuetracker.extract.document.links import SCRIPTED
from issuetracker.extract.document.text import is_hidden
from issuetracker.extract.document.tree import parse_document
from issuetracker.extract.embedded.article_body import EmbeddedBody
from issuetracker.extract.embedded.metadata import read_metadata
from issuetracker.extract.listing.candidates import link_of
from issuetracker.extract.listing.generic import read_generic_links
from issuetracker.extract.listing.rule import read_links
from issuetracker.extract.product.read import read_product
from issuetracker.extract.product.sources import Sources
from issuetracker.extract.rules.compiled import compile_rule
from issuetracker.extract.rules.texts import field_texts
from issuetracker.extract.rules.values import Page
from issuetracker.learn.labels.vocabulary import is_boilerplate
from issuetracker.learn.samples.sample_set import MAX_SAMPLES, SampleSet

MAX_SITE_NAME_CHARS = 30
MAX_ANCHORS = 5000

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")


class Sample:
    def __init__(self, page: RawPage, time_zone: str | None, earlier: Mapping[str, Any]) -> None:
        self.page = page
        self.url = page.url
        self.time_zone = time_zone
        self.earlier = earlier  # This page's record from before a redesign, or empty.
        self.document = parse_document(page)
        self.metadata = read_metadata(self.document, time_zone)
        self._results: dict[Hashable, Any] = {}

    def once(self, work: Callable[[*_Arguments], _T], *arguments: *_Arguments) -> _T:
        """Fitting, holding out and validating ask the same questions of a page. The answers go with it."""
        key = (work, *arguments)
        if key not in self._results:
            self._results[key] = work(*arguments)
        return cast(_T, self._results[key])

    @cached_property
    def layout(self) -> Layout:
        top = self.document.root.find("body")
        top = self.document.root if top is None else top
        paragraphs = len(top.findall(".//p"))

        def hides(element: HtmlElement) -> bool:
            # A hidden wrapper of most of the page is shown once loaded, and a rule can read inside it.
            return is_hidden(element) and len(element.findall(".//p")) * 2 <= paragraphs

        return Layout(self.document, top, hides=hides, edges=CELL_EDGES)

    @cached_property
    def line_keys(self) -> frozenset[str]:
        return frozenset(line.key for line in self.layout.lines)

    @cached_property
    def unlinked_keys(self) -> frozenset[str]:
        return frozenset(line.key for line in self.layout.lines if not line.is_link)

    @cached_property
    def boilerplate(self) -> list[HtmlElement]:
        """The elements with text that are named as boilerplate."""
        return [element for element, span in self.layout.spans.items() if span and is_boilerplate(element)]

    @cached_property
    def site_names(self) -> frozenset[str]:
        """Some pages give their headline as the application's name."""
        return frozenset(name for name in self.metadata.site_names if len(name) <= MAX_SITE_NAME_CHARS)

    @cached_property
    def article(self) -> Article | None:
        return self._generic_reading[0]

    @property
    def embedded_body(self) -> EmbeddedBody | None:
        """Where the article's text stands, if it is only in the page's JSON."""
        return self._generic_reading[1]

    @cached_property
    def _generic_reading(self) -> tuple[Article | None, EmbeddedBody | None]:
        return read_with_source(self.document, self.metadata)

    @cached_property
    def links(self) -> tuple[Link, ...]:
        found = read_generic_links(self.document)
        return found.links if found else ()

    @cached_property
    def anchors(self) -> dict[HtmlElement, str]:
        """Where each visible link leads, and each element that a script makes one."""
        document = self.document
        found = (anchor for anchor in document.select(f"a[href], {SCRIPTED}") if anchor in self.layout.spans)
        hrefs = ((anchor, link_of(document, anchor)) for anchor in islice(found, MAX_ANCHORS))
        urls = {anchor: document.resolve(href) for anchor, href in hrefs if href}
        return {anchor: url for anchor, url in urls.items() if url}

    @cached_property
    def product_sources(self) -> Sources:
        return Sources(self.document, self.metadata)

    @cached_property
    def product(self) -> Product | None:
        reading = read_product(self.document, self.metadata, None)
        return reading.product if reading else None

    def links_by(self, selectors: Selectors) -> tuple[Link, ...]:
        """What a list rule reads here. Raises CrawlError."""
        return read_links(Page(self.document, self.metadata), compile_rule(selectors, LIST_TYPE)).links

    def values(self, name: str, spec: object) -> list[str]:
        """What one field's selector reads here. A faulty one reads nothing."""
        try:
            return field_texts(self.document, BUILT_IN_FIELDS[name], spec)
        except CrawlError:
            return []


# The steps of one sample set are separate calls, and each would otherwise parse and read every page again.
_recent: list[Sample] = []


def sample_of(sample_set: SampleSet, page: RawPage) -> Sample:
    """Raises CrawlError for a page that cannot be parsed."""
    earlier = sample_set.earlier.get(url_id(page.url), {})
    for sample in _recent:
        if (sample.page, sample.time_zone, sample.earlier) == (page, sample_set.time_zone, earlier):
            return sample
    sample = Sample(page, sample_set.time_zone, earlier)
    _recent[:] = [*_recent, sample][-MAX_SAMPLES:]
    return sample


def samples_of(sample_set: SampleSet) -> Iterator[Sample]:
    """The sample set's first pages, without those that cannot be parsed."""
    for page in sample_set.pages[:MAX_SAMPLES]:
        try:
            yield sample_of(sample_set, page)
        except CrawlError:
            continue
