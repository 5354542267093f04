"""An article, read by a page rule and completed from the page's metadata."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any

from issuetracker.domain.built_in_types import PAGE_TYPE
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.readings import FieldReading
from issuetracker.domain.records import Article
from issuetracker.extract.article.coverage import missed_text
from issuetracker.extract.article.own_values import own_pictures, own_tags
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.rules.apply import Found
from issuetracker.extract.rules.observation import field_reading
from issuetracker.extract.rules.options import Checks
from issuetracker.extract.rules.values import Page
from issuetracker.extract.screening.list_signs import link_share
from issuetracker.extract.values.agreement import names_agree, summary_agrees, titles_agree

# A day without a time, or a time in another zone, is still the same date.
_SAME_DATE = timedelta(hours=36)
_FILLED = PAGE_TYPE.optional_names


def run_checks(found: Mapping[str, Found], checks: Checks, page: Page) -> None:
    """Raises PARSE_FAILURE where a rule still matches, but not what it was written for."""
    title, body, metadata = found["title"], found["main_content"], page.metadata
    if len(body.value) < checks.min_chars:
        fault = f"gave {len(body.value)} characters, and the rule's checks ask for {checks.min_chars}"
        raise CrawlError(Code.PARSE_FAILURE, f"{body.rule} {fault}")
    if checks.max_link_share < 1 and (share := link_share(body.matches)) > checks.max_link_share:
        fault = f"gave {share:.0%} link text, and the rule's checks allow {checks.max_link_share:.0%}"
        raise CrawlError(Code.PARSE_FAILURE, f"{body.rule} {fault}")
    if checks.title_agrees and metadata.title and not titles_agree(title.value, metadata.title):
        fault = f'gave "{title.value[:100]}", but the page calls itself "{metadata.title[:100]}"'
        raise CrawlError(Code.PARSE_FAILURE, f"{title.rule} {fault}")
    if checks.whole_body and (missed := missed_text(page, title, body)):
        fault = f'gave only a part of the article, without "{missed[:60]}"'
        raise CrawlError(Code.PARSE_FAILURE, f"{body.rule} {fault}")


def complete_article(
    values: Mapping[str, Any], metadata: Metadata, unfilled: Collection[str] = ()
) -> Article:
    """The article that holds these values, with its gaps filled from the metadata. A date is a `ParsedDate`."""
    pictures = own_pictures(values.get("images") or (), metadata)
    found = {name: value for name, value in {**values, "images": pictures}.items() if value}
    gaps = (name for name in _FILLED if name not in found and name not in unfilled)
    filled = {name: value for name in gaps if (value := _declared(name, values, metadata))}
    found |= filled
    date = found.pop("published_at", None)
    canonical = {"canonical_url": metadata.canonical_url} if metadata.canonical_url else {}
    return Article(
        **found,
        published_at=date and date.moment,
        language=metadata.language,
        metadata=canonical | dict(metadata.open_graph),
        from_metadata=tuple(filled),
        date_is_relative=bool(date and date.relative),
    )


def _declared(name: str, values: Mapping[str, Any], metadata: Metadata) -> Any:
    if name == "tags":
        return own_tags(metadata, values["title"], values["main_content"])
    if name == "images":
        return own_pictures(metadata.images, metadata)
    return getattr(metadata, "published" if name == "published_at" else name)


def article_readings(values: Mapping[str, Any], metadata: Metadata) -> dict[str, FieldReading]:
    """For the rule's health, each field beside what the page's metadata says."""
    readings = {}
    for name, value in values.items():
        value = value.moment if value and name == "published_at" else value
        readings[name] = field_reading(value, _agrees(name, value, metadata) if value else None)
    return readings


def _agrees(name: str, value: Any, metadata: Metadata) -> bool | None:
    if name == "title" and metadata.title:
        return titles_agree(value, metadata.title)
    if name == "main_content" and metadata.summary:
        return summary_agrees(metadata.summary, value)
    if name == "author" and metadata.author:
        return names_agree(value, metadata.author)
    if name == "published_at" and metadata.published:
        return bool(abs(value - metadata.published.moment) <= _SAME_DATE)
    return None
