"""An article, read by a page rule and completed from the page's metadata."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from issuetracker.domain.built_in_types import PAGE_TYPE
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.records import Article
from issuetracker.domain.rules import Selectors
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.rules.matches import Match, each_match, read_matches
from issuetracker.extract.rules.options import parse_checks
from issuetracker.extract.rules.specs import FieldSpec, optional_spec, parse_spec
from issuetracker.extract.screening.list_signs import link_share
from issuetracker.extract.values.agreement import titles_agree
from issuetracker.extract.values.dates.parse import ParsedDate

MAX_DATE_TRIES = 5

_TAG_SEPARATOR = re.compile(r"\s*[,，、]\s*|\s+(?=#)")


@dataclass(frozen=True, slots=True)
class RuleReading:
    """What a rule's own selectors gave."""

    specs: Mapping[str, FieldSpec]
    values: Mapping[str, Any]  # For each field of the rule, as `Article` holds it; empty for a miss.
    body: list[Match]
    date_is_relative: bool


def read_article(document: Document, selectors: Selectors, metadata: Metadata) -> Article:
    """Raises EMPTY_SELECTOR or PARSE_FAILURE."""
    reading = apply_rule(document, selectors, metadata)
    require_fields(document, reading)
    run_checks(reading, selectors, metadata)
    return complete_article(reading.values, metadata, reading.date_is_relative)


def apply_rule(document: Document, selectors: Selectors, metadata: Metadata) -> RuleReading:
    """Raises only for a fault in the rule itself."""
    specs = {name: parse_spec(name, selectors.get(name)) for name in PAGE_TYPE.required_names}
    for name in PAGE_TYPE.optional_names:
        if name in selectors and (spec := optional_spec(name, selectors[name])):
            specs[name] = spec
    body = read_matches(document, specs["main_content"])
    values: dict[str, Any] = {"main_content": "\n".join(match.value for match in body)}
    date = None
    for name, spec in specs.items():
        if name == "published_at":
            date = _date(document, spec, metadata)
            values[name] = date and date.moment
        elif name != "main_content":
            values[name] = _shaped(name, [match.value for match in read_matches(document, spec)])
    return RuleReading(specs, values, body, bool(date and date.relative))


def require_fields(document: Document, reading: RuleReading) -> None:
    misses = [
        f"{spec} matched {'no text' if document.nodes(spec.css) else 'nothing'}"
        for name, spec in reading.specs.items()
        if name in PAGE_TYPE.required_names and not reading.values[name]
    ]
    if misses:
        raise CrawlError(Code.PARSE_FAILURE, "; ".join(misses))


def run_checks(reading: RuleReading, selectors: Selectors, metadata: Metadata) -> None:
    """Raises PARSE_FAILURE where a rule still matches, but not what it was written for."""
    checks = parse_checks(selectors)
    title, size = reading.values["title"], len(reading.values["main_content"])
    if size < checks.min_chars:
        fault = f"gave {size} characters, and the rule's checks ask for {checks.min_chars}"
        raise CrawlError(Code.PARSE_FAILURE, f"{reading.specs['main_content']} {fault}")
    if checks.max_link_share < 1 and (share := link_share(reading.body)) > checks.max_link_share:
        fault = f"gave {share:.0%} link text, and the rule's checks allow {checks.max_link_share:.0%}"
        raise CrawlError(Code.PARSE_FAILURE, f"{reading.specs['main_content']} {fault}")
    if checks.title_agrees and metadata.title and not titles_agree(title, metadata.title):
        fault = f'gave "{title[:100]}", but the page calls itself "{metadata.title[:100]}"'
        raise CrawlError(Code.PARSE_FAILURE, f"{reading.specs['title']} {fault}")


def complete_article(
    values: Mapping[str, Any], metadata: Metadata, date_is_relative: bool = False
) -> Article:
    """The article that holds these values, with its gaps filled from the metadata."""
    found = {name: value for name, value in values.items() if value}
    filled: dict[str, Any] = {}
    for name in PAGE_TYPE.optional_names:
        if name in found:
            continue
        if name != "published_at":
            filled[name] = getattr(metadata, name)
        elif metadata.published:
            filled[name], date_is_relative = metadata.published.moment, metadata.published.relative
    filled = {
        name: tuple(value) if isinstance(value, list) else value for name, value in filled.items() if value
    }
    canonical = {"canonical_url": metadata.canonical_url} if metadata.canonical_url else {}
    return Article(
        **found,
        **filled,
        language=metadata.language,
        metadata=canonical | dict(metadata.open_graph),
        from_metadata=tuple(filled),
        date_is_relative=date_is_relative,
    )


def _shaped(name: str, values: list[str]) -> str | tuple[str, ...]:
    if name == "images":
        return tuple(dict.fromkeys(values))
    if name == "tags":
        if len(values) == 1:  # One element that holds them all.
            values = values[0].split("\n") if "\n" in values[0] else _TAG_SEPARATOR.split(values[0])
        return tuple(dict.fromkeys(filter(None, (value.replace("\n", " ").strip(" ,") for value in values))))
    return "\n".join(dict.fromkeys(value.replace("\n", " ") for value in values))


def _date(document: Document, spec: FieldSpec, metadata: Metadata) -> ParsedDate | None:
    return next(filter(None, map(metadata.read_date, filter(None, _date_texts(document, spec)))), None)


def _date_texts(document: Document, spec: FieldSpec) -> Iterator[str]:
    for number, match in enumerate(_date_matches(document, spec)):
        if spec.attribute is None:
            yield match.node.attrs.sget("datetime")
            if spec.multi and number == 0:  # The day and the time may be separate elements.
                yield "\n".join(part.value for part in _date_matches(document, spec))
        yield match.value


def _date_matches(document: Document, spec: FieldSpec) -> Iterator[Match]:
    return islice(each_match(document, spec), MAX_DATE_TRIES)
