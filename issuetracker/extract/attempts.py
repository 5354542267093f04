"""One try at reading a page as one type: by its rule if it has one, and a product by structured data too."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from issuetracker.domain.cheap_values import evolve
from issuetracker.domain.failures import Code, CrawlError, LackingFields
from issuetracker.domain.readings import Observation, Reading, ReadOptions
from issuetracker.domain.record_types import LIST, PAGE, PRODUCT, RecordType, ValueType
from issuetracker.domain.records import Content, Record, UserContent, Via
from issuetracker.domain.rules import Rule
from issuetracker.domain.urls import host_of, url_id
from issuetracker.extract.article.parts import Part, later_parts, rule_origin, rule_part, whole_article
from issuetracker.extract.article.rule import article_readings, complete_article, run_checks
from issuetracker.extract.document.tree import Document
from issuetracker.extract.listing.paging import next_list_page
from issuetracker.extract.listing.rule import list_readings, read_links
from issuetracker.extract.product.read import read_product
from issuetracker.extract.rules.apply import as_json, read_fields, require_fields
from issuetracker.extract.rules.compiled import CompiledRule, compile_rule
from issuetracker.extract.rules.observation import failed, field_reading, field_readings
from issuetracker.extract.rules.values import Page
from issuetracker.extract.screening.block_pages import misread_notice, notice_failure
from issuetracker.extract.screening.list_signs import is_list, is_only_links, may_be_list


def attempt(page: Page, record_type: RecordType, rule: Rule | None, options: ReadOptions) -> Reading:
    """Where a page rule turns out to have matched a list, the failed reading's type says so."""
    document, name = page.document, record_type.name
    if rule is None:
        return (
            _product(page, None, options) if name == PRODUCT else Reading(name, error=no_rule(document, name))
        )
    try:
        compiled = compile_rule(rule.selectors, record_type)
        reading = _READERS.get(name, _user_record)(page, compiled, options)
        if reading.record and compiled.record_type.user_fields:
            reading = _with_user_fields(page, compiled, reading, reading.record)
    except CrawlError as error:
        observation = failed(Observation(url_id(document.url), ok=False), error)
        return Reading(name, error=error, rule=rule, observation=observation)
    record, fields = reading.record, reading.observation.fields if reading.observation else {}
    if record and (record.via is Via.RULE or any(field.length for field in fields.values())):
        record = evolve(record, rule_id=rule.id, rule_version=rule.version)
    return evolve(reading, record=record, rule=rule)


def record_of(document: Document, via: Via, content: Content) -> Record:
    page = document.page
    return Record.of(page.url, via, content, page.fetched_at, context=page.context)


def no_rule(document: Document, target_type: str) -> CrawlError:
    return CrawlError(
        Code.NO_RULE, f"no enabled {target_type} rule covers this page of {host_of(document.url)}"
    )


def _with_user_fields(page: Page, rule: CompiledRule, reading: Reading, record: Record) -> Reading:
    found = read_fields(page, rule.user_fields).values()
    seen = reading.observation or Observation(url_id(page.document.url), ok=True)
    observation = replace(seen, fields={**seen.fields, **field_readings(found)})
    try:
        require_fields(page, found)
        if not (rule.record_type.is_built_in or any(each.is_filled for each in found)):
            tried = ", ".join(map(str, rule.user_fields))
            paths = (field.name for field in rule.user_fields)
            raise LackingFields.of(paths, f"the rule found no value for {tried}")
    except CrawlError as error:
        return Reading(reading.target_type, error=error, observation=failed(observation, error))
    if isinstance(record.content, UserContent):
        texts = (each.value for each in found if each.rule.field.value_type is ValueType.TEXT)
        title = next((text.partition("\n")[0] for text in texts if isinstance(text, str)), None)
        record = replace(record, content=replace(record.content, title=title))
    record = replace(record, fields=as_json(rule.record_type.user_fields, found))
    return replace(reading, record=record, observation=observation)


def _headed_as_notice(document: Document) -> CrawlError | None:
    notice = misread_notice(document, "".join(document.texts("h1")[:1]))
    return notice if notice and notice_failure(document) else None


def _user_record(page: Page, rule: CompiledRule, options: ReadOptions) -> Reading:
    name = rule.record_type.name
    if notice := _headed_as_notice(page.document):
        return Reading(name, error=notice)
    return Reading(name, record_of(page.document, Via.RULE, UserContent(name)))


def _article(page: Page, rule: CompiledRule, options: ReadOptions) -> Reading:
    document, metadata = page.document, page.metadata
    found = read_fields(page, rule.fields.values())
    values, body = {name: each.value for name, each in found.items()}, found["main_content"]
    fields = article_readings(values, metadata) if options.observe else {}
    observation = Observation(url_id(document.url), True, fields)
    try:
        require_fields(page, (found["title"], body))
        if notice := misread_notice(document, values["title"], body.value):
            return Reading(PAGE, error=notice)
        if may_be_list(document, body.rule, body.matches, body.value):
            if is_list(document, metadata):
                error = CrawlError(Code.NO_EXTRACTABLE_CONTENT, "this is a list of links, not an article")
                return Reading(LIST, error=error)
            if is_only_links(body.matches):
                raise CrawlError(Code.PARSE_FAILURE, f"{body.rule} gave only links")
        run_checks(found, rule.checks, page)
    except CrawlError as error:
        return Reading(PAGE, error=error, observation=replace(observation, ok=False))
    article, next_url = complete_article(values, metadata, rule.unfilled), None
    later: list[Part] = []
    if options.guess_parts or rule.next_page:
        later, next_url = later_parts(document, article, partial(rule_part, rule), rule.next_page)
    if later or options.body_formats:
        article = whole_article(article, rule_origin(document, body), later, options.body_formats)
    return Reading(PAGE, record_of(document, Via.RULE, article), observation=observation, next_url=next_url)


def _list(page: Page, rule: CompiledRule, options: ReadOptions) -> Reading:
    document, found = page.document, read_links(page, rule)
    if notice := _headed_as_notice(document):
        return Reading(LIST, error=notice)
    return Reading(
        LIST,
        record_of(document, Via.RULE, found),
        observation=Observation(url_id(document.url), True, list_readings(found, rule)),
        next_url=next_list_page(document, rule.next_page),
    )


def _product(page: Page, rule: CompiledRule | None, options: ReadOptions) -> Reading:
    document = page.document
    found = read_product(document, page.metadata, rule)
    if (
        found
        and found.product.price is None
        and (notice := misread_notice(document, found.product.name or ""))
    ):
        return Reading(PRODUCT, error=notice)
    record = record_of(document, found.via, found.product) if found else None
    is_settled = found is not None and found.via is not Via.GENERIC
    if rule is None or found is None:
        return Reading(PRODUCT, record, None if is_settled else no_rule(document, PRODUCT))
    # A list price goes missing whenever a sale ends, which says nothing of the rule's health.
    fields = {name: field_reading(found.from_rule.get(name)) for name in rule.fields if name != "list_price"}
    is_ruled = found.via is Via.RULE or (is_settled and not rule.fields)
    observation = Observation(url_id(document.url), is_ruled, fields)
    misses = ", ".join(str(rule.fields[name]) for name in fields if name not in found.from_rule) or "its name"
    error = CrawlError(Code.PARSE_FAILURE, f"the rule found no product; it missed {misses}")
    return Reading(PRODUCT, record, None if is_settled else error, observation=observation)


_READERS: dict[str, Callable[[Page, CompiledRule, ReadOptions], Reading]] = {
    PAGE: _article,
    LIST: _list,
    PRODUCT: _product,
}
