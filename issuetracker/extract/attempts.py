"""One try at reading a page as one type: by its rule if it has one, and a product by structured data too."""

from dataclasses import replace
from functools import partial

from issuetracker.domain.built_in_types import LIST_TYPE, PRODUCT_TYPE
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.readings import Observation, Reading, ReadOptions
from issuetracker.domain.record_types import LIST, PAGE, PRODUCT
from issuetracker.domain.records import Content, Record, Via
from issuetracker.domain.rules import Rule
from issuetracker.domain.urls import host_of, url_id
from issuetracker.extract.article.parts import join_parts, rule_part
from issuetracker.extract.article.rule import apply_rule, complete_article, require_fields, run_checks
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.listing.paging import next_list_page
from issuetracker.extract.listing.rule import read_links
from issuetracker.extract.product.read import read_product
from issuetracker.extract.rules.observation import article_fields, field_reading, list_fields
from issuetracker.extract.rules.specs import is_blank, parse_spec
from issuetracker.extract.screening.block_pages import misread_notice, notice_failure
from issuetracker.extract.screening.list_signs import is_list, is_only_links, may_be_list


def attempt(
    document: Document, metadata: Metadata, target_type: str, rule: Rule | None, options: ReadOptions
) -> Reading:
    """Where a page rule turns out to have matched a list, the failed reading's type says so."""
    try:
        if target_type == PRODUCT:
            return _product(document, metadata, rule)
        if rule is None:
            return Reading(target_type, error=_no_rule(document, target_type))
        if target_type == PAGE:
            return _article(document, metadata, rule, options)
        return _list(document, rule)
    except CrawlError as error:
        observation = Observation(url_id(document.url), ok=False) if rule else None
        return Reading(target_type, error=error, rule=rule, observation=observation)


def record_of(document: Document, via: Via, content: Content, rule: Rule | None = None) -> Record:
    page = document.page
    used = {"rule_id": rule.id, "rule_version": rule.version} if rule else {}
    return Record.of(page.url, via, content, page.fetched_at, context=page.context, **used)


def _no_rule(document: Document, target_type: str) -> CrawlError:
    return CrawlError(
        Code.NO_RULE, f"no enabled {target_type} rule covers this page of {host_of(document.url)}"
    )


def _article(document: Document, metadata: Metadata, rule: Rule, options: ReadOptions) -> Reading:
    found = apply_rule(document, rule.selectors, metadata)
    fields = article_fields(found.values, metadata) if options.observe else {}
    observation = Observation(url_id(document.url), True, fields)
    try:
        require_fields(document, found)
        if notice := misread_notice(document, found.values["title"], found.values["main_content"]):
            return Reading(PAGE, error=notice, rule=rule)
        spec = found.specs["main_content"]
        if may_be_list(document, spec, found.body):
            if is_list(document, metadata):
                error = CrawlError(Code.NO_EXTRACTABLE_CONTENT, "this is a list of links, not an article")
                return Reading(LIST, error=error, rule=rule)
            if is_only_links(found.body):
                raise CrawlError(Code.PARSE_FAILURE, f"{spec} gave only links")
        run_checks(found, rule.selectors, metadata)
    except CrawlError as error:
        return Reading(PAGE, error=error, rule=rule, observation=replace(observation, ok=False))
    article = complete_article(found.values, metadata, found.date_is_relative)
    next_url = None
    if options.guess_parts or not is_blank(rule.selectors.get("next_page")):
        article, next_url = join_parts(document, article, partial(rule_part, rule.selectors), rule.selectors)
    record = record_of(document, Via.RULE, article, rule)
    return Reading(PAGE, record, rule=rule, observation=observation, next_url=next_url)


def _list(document: Document, rule: Rule) -> Reading:
    found = read_links(document, rule.selectors)
    if notice := misread_notice(document, "".join(document.texts("h1")[:1])) and notice_failure(document):
        return Reading(LIST, error=notice, rule=rule)
    optional = [name for name in LIST_TYPE.optional_names if not is_blank(rule.selectors.get(name))]
    return Reading(
        LIST,
        record_of(document, Via.RULE, found, rule),
        rule=rule,
        observation=Observation(url_id(document.url), True, list_fields(found, optional)),
        next_url=next_list_page(document, rule.selectors),
    )


def _product(document: Document, metadata: Metadata, rule: Rule | None) -> Reading:
    found = read_product(document, metadata, rule.selectors if rule else None)
    if (
        found
        and found.product.price is None
        and (notice := misread_notice(document, found.product.name or ""))
    ):
        return Reading(PRODUCT, error=notice, rule=rule)
    own = found.from_rule if found else {}
    record = record_of(document, found.via, found.product, rule if own else None) if found else None
    is_settled = found is not None and found.via is not Via.GENERIC
    if rule is None:
        return Reading(PRODUCT, record, None if is_settled else _no_rule(document, PRODUCT))
    names = PRODUCT_TYPE.required_names + PRODUCT_TYPE.optional_names
    fields = {name: field_reading(own.get(name)) for name in names if not is_blank(rule.selectors.get(name))}
    observation = Observation(url_id(document.url), found is not None and found.via is Via.RULE, fields)
    misses = ", ".join(str(parse_spec(name, rule.selectors[name])) for name in fields if name not in own)
    error = (
        None
        if is_settled
        else CrawlError(Code.PARSE_FAILURE, f"the rule found no product; it missed {misses}")
    )
    return Reading(PRODUCT, record, error, rule, observation)
