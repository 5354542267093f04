"""How a rule did on one page, in the few numbers that show drift."""

import zlib
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from issuetracker.domain.readings import FieldReading
from issuetracker.domain.records import LinkList
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.values.agreement import names_agree, summary_agrees, titles_agree

# A day without a time, or a time in another zone, is still the same date.
_SAME_DATE = timedelta(hours=36)


def field_reading(value: Any, agrees: bool | None = None) -> FieldReading:
    if value is None or value in ("", ()):
        return FieldReading(0)
    length = len(value) if isinstance(value, tuple) else len(str(value))
    return FieldReading(length, agrees, zlib.crc32(str(value).encode()))


def article_fields(values: Mapping[str, Any], metadata: Metadata) -> dict[str, FieldReading]:
    return {
        name: field_reading(value, _agrees(name, value, metadata) if value else None)
        for name, value in values.items()
    }


def list_fields(found: LinkList, names: list[str]) -> dict[str, FieldReading]:
    """`names` are the optional fields that the rule has."""
    columns: dict[str, list[str | None]] = {
        "item_link": [link.url for link in found.links],
        "item_title": [link.title for link in found.links],
        "item_snippet": [link.snippet for link in found.links],
    }
    return {name: field_reading(tuple(filter(None, columns[name]))) for name in ("item_link", *names)}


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
