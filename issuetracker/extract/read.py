"""The one function that takes a page to a record or a failure."""

from dataclasses import replace

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.cheap_values import evolve
from issuetracker.domain.failures import Code, CrawlError, FailureClass, classify, failure_class
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Reading, ReadOptions
from issuetracker.domain.record_types import LIST, PAGE, PRODUCT, RecordType
from issuetracker.domain.records import LinkList, Product, Record, Via
from issuetracker.domain.rules import ActiveRules, Rule
from issuetracker.domain.urls import path_and_query
from issuetracker.extract.attempts import attempt, no_rule
from issuetracker.extract.document.prose import declares_publication
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import read_metadata
from issuetracker.extract.fallback import fall_back
from issuetracker.extract.listing.feeds.announced import announced_feeds
from issuetracker.extract.listing.feeds.read import Feed, read_feed, read_json_feed
from issuetracker.extract.listing.survey import survey_page
from issuetracker.extract.rules.apply import as_json
from issuetracker.extract.rules.compiled import compile_leniently
from issuetracker.extract.rules.values import Page
from issuetracker.extract.screening.detection import detect_type
from issuetracker.extract.screening.frames import framed_url
from issuetracker.extract.screening.list_signs import is_beside_article
from issuetracker.extract.screening.precheck import check_encoding, open_document, precheck
from issuetracker.extract.screening.sameness import text_digest


def read_page(page: RawPage, rules: ActiveRules, options: ReadOptions) -> Reading:
    """A rule or structured data first, then block pages, last the failures that need a rule. Never raises."""
    try:
        page = precheck(page)
        if feed := read_feed(page, options.time_zone):
            reading = _feed_reading(page, feed)
        else:
            reading = _PageReader(open_document(page), rules, options).read()
        if not reading.frame_url:
            check_encoding(page, reading.record)
        extended = options.types.get(reading.target_type)
        return with_blank_fields(reading, extended) if extended else reading
    except (RecursionError, MemoryError):
        error = CrawlError(Code.TOO_LARGE, "the page is too large or too deeply nested to read")
    except Exception as unexpected:
        error = classify(unexpected)
    return Reading(page.target_type or PAGE, error=error)


def with_blank_fields(reading: Reading, record_type: RecordType) -> Reading:
    """A record that no rule gave has a schema's fields too. If one is required, the record is provisional."""
    record = reading.record
    if record is None or record.via is Via.RULE or record.fields:
        return reading
    record = replace(record, fields=as_json(record_type.user_fields, ()))
    if isinstance(record.content, LinkList):  # A feed can have no rule, so nothing is required of it.
        links = (replace(link, fields=as_json(record_type.item_fields, ())) for link in record.content.links)
        return replace(reading, record=replace(record, content=LinkList(tuple(links))))
    required = [field.name for field in record_type.user_fields if field.required]
    if required and not reading.error:
        error = CrawlError(Code.NO_RULE, f"no enabled {record_type.name} rule gives {', '.join(required)}")
        return replace(reading, record=replace(record, via=Via.GENERIC), error=error)
    return replace(reading, record=record)


def _feed_reading(page: RawPage, feed: Feed) -> Reading:
    if page.target_type not in (None, LIST):
        raise CrawlError(Code.UNSUPPORTED_CONTENT, "this is a feed or sitemap; read it as the type list")
    record = Record.of(page.url, Via.STRUCTURED, LinkList(feed.links), page.fetched_at, context=page.context)
    return Reading(LIST, record, sitemaps=feed.sitemaps, next_url=feed.next_url)


class _PageReader:
    def __init__(self, document: Document, rules: ActiveRules, options: ReadOptions) -> None:
        self._page = Page(document, read_metadata(document, options.time_zone))
        self._rules, self._options = rules, options
        self._tried: dict[str, Reading] = {}

    def read(self) -> Reading:
        document, metadata = self._page.document, self._page.metadata
        asked = document.page.target_type
        if document.is_json:
            return self._json_reply(asked)
        reading = self._as(asked) if asked else self._as_any_type()
        if asked and reading.target_type != asked:
            reading = replace(reading, target_type=asked)
        if reading.error and failure_class(reading.error) is FailureClass.NEEDS_RULE:
            reading = fall_back(document, metadata, reading, self._options)
        if reading.target_type == LIST or (not asked and path_and_query(document.url) == "/"):
            reading = replace(reading, feeds=announced_feeds(document))
        if not all(
            map(str.isdigit, metadata.meta("refresh"))
        ):  # With only a number, the page reloads itself.
            reading = replace(reading, has_refresh=True)
        if self._options.survey:
            reading = replace(reading, survey=survey_page(document, metadata, reading))
        digest = text_digest(document, reading.record)
        return evolve(reading, frame_url=framed_url(document, reading.error), text_digest=digest)

    def _type(self, name: str) -> RecordType | None:
        return self._options.types.get(name) or BUILT_IN_TYPES.get(name)

    def _as(self, name: str) -> Reading:
        if name not in self._tried:
            if record_type := self._type(name):
                self._tried[name] = attempt(self._page, record_type, self._rules.get(name), self._options)
            else:
                self._tried[name] = Reading(name, error=no_rule(self._page.document, name))
        return self._tried[name]

    def _most_specific_first(self) -> list[Rule]:
        """A user's type comes before a built-in one."""
        return sorted(
            self._rules.values(),
            key=lambda rule: (
                rule.target_type in BUILT_IN_TYPES,
                -len(rule.path_pattern),
                rule.host_pattern.startswith("*"),
                rule.target_type,
            ),
        )

    def _json_reply(self, asked: str | None) -> Reading:
        """Unless it is a feed, only a rule can read it. Asked for as a user's type, it waits for one."""
        if asked and asked not in BUILT_IN_TYPES:
            names = [asked]
        else:
            names = [
                rule.target_type
                for rule in self._most_specific_first()
                if asked in (None, rule.target_type)
                and (record_type := self._type(rule.target_type))
                and compile_leniently(rule.selectors, record_type).reads_json
            ]
        if not names and (feed := read_json_feed(self._page.document, self._options.time_zone)):
            return _feed_reading(self._page.document.page, feed)
        if not names:
            why = 'the content is JSON, not HTML or a feed, and no rule with a "json" field covers it'
            raise CrawlError(Code.UNSUPPORTED_CONTENT, why)
        _ = self._page.document.json  # A reply that is cut short is no fault of a rule's.
        return next((self._as(name) for name in names if self._as(name).error is None), self._as(names[0]))

    def _as_any_type(self) -> Reading:
        """By a rule of a user's type that finds its required fields, and otherwise as a built-in type."""
        if self._rules.keys() <= BUILT_IN_TYPES.keys():
            return self._as_built_in()
        own = [rule for rule in self._most_specific_first() if rule.target_type not in BUILT_IN_TYPES]
        for rule in own:
            if self._as(rule.target_type).error is None:
                return self._as(rule.target_type)
        reading, closest = self._as_built_in(), own[0]
        failed = self._as(closest.target_type)
        # Whoever wrote a path pattern has said which URLs are of its type.
        rival = reading.rule.path_pattern if reading.rule and not reading.error else ""
        if len(closest.path_pattern) > len(rival) and reading.target_type != LIST:
            return failed
        if reading.error and failed.error and reading.error.code is Code.NO_RULE:
            why = f"{reading.error.message}, and it is no {closest.target_type}: {failed.error.message}"
            return replace(reading, error=CrawlError(Code.NO_RULE, why))
        return reading

    def _as_built_in(self) -> Reading:
        """The detected type's reading, unless that needs a rule and another type's rule fits the page."""
        rules, document = self._rules, self._page.document
        # Detection costs more than a rule does, and most pages of most hosts can do without it.
        if rules.keys() & BUILT_IN_TYPES.keys() == {PAGE} and self._as(PAGE).error is None:
            return self._as(PAGE)
        detected = detect_type(document, self._page.metadata)
        if self._as(detected).error is None:
            return self._as(detected)
        for other in (PAGE, PRODUCT, LIST):
            if other in rules and other != detected and _fits(document, self._as(other), detected):
                return self._as(other)
        return self._as(detected)


def _fits(document: Document, reading: Reading, detected: str) -> bool:
    """Whether to believe a rule against detection. An article's page has lists of links on it too."""
    if reading.error or not reading.record or not reading.rule or reading.record.via is not Via.RULE:
        return False
    if reading.rule.path_pattern:  # Whoever wrote it has said which URLs are of its type.
        return True
    content = reading.record.content
    if isinstance(content, LinkList):
        items = compile_leniently(reading.rule.selectors, BUILT_IN_TYPES[LIST]).fields.get("item_container")
        return detected == PAGE and not is_beside_article(document, items, content)
    if isinstance(content, Product):
        return detected == PAGE and not declares_publication(document)
    return True
