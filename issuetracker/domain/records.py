"""What a page says, in the form that is stored and published."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any

import orjson

from issuetracker.domain.record_types import LIST, PAGE, PRODUCT
from issuetracker.domain.urls import public_url, url_id


class Via(StrEnum):
    RULE = "rule"
    STRUCTURED = "structured"
    GENERIC = "generic"
    LLM = "llm"


class RelativeDate(str):
    """A date in a user's field that the page gave as "3 hours ago", so that it moves with each fetch."""


def _user_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {"fields": dict(fields)} if fields else {}


def _without_relative_dates(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_relative_dates(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_without_relative_dates(item) for item in value]
    return "" if isinstance(value, RelativeDate) else value


@dataclass(frozen=True)
class Article:
    """The fields of a `page`."""

    title: str
    main_content: str
    summary: str | None = None
    author: str | None = None
    published_at: datetime | None = None
    category: str | None = None
    tags: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    language: str | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)  # "canonical_url" and "og:*".
    from_metadata: tuple[str, ...] = ()  # The fields that the page's metadata filled, not the rule.
    # The page said "3 hours ago", so `published_at` moves with each fetch.
    date_is_relative: bool = False
    fields: Mapping[str, Any] = field(default_factory=dict)  # The user's own, where `parse_page` gave it.
    main_content_markdown: str | None = None  # These two are made only on request.
    main_content_html: str | None = None

    def to_json(self) -> dict[str, Any]:
        markdown, html = self.main_content_markdown, self.main_content_html
        return {
            "title": self.title,
            "main_content": self.main_content,
            **({} if markdown is None else {"main_content_markdown": markdown}),
            **({} if html is None else {"main_content_html": html}),
            "summary": self.summary,
            "author": self.author,
            "published_at": self.published_at.isoformat() if self.published_at else None,
            "category": self.category,
            "tags": list(self.tags),
            "images": list(self.images),
            "language": self.language,
            "metadata": dict(self.metadata),
            "from_metadata": list(self.from_metadata),
            **_user_fields(self.fields),
        }


@dataclass(frozen=True)
class Link:
    """One item of a `list`."""

    url: str
    title: str | None = None
    snippet: str | None = None
    modified_at: datetime | None = None  # From a feed or sitemap. It tells us to fetch an edited article.
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)  # The user's own.

    def to_json(self) -> dict[str, Any]:
        return {"url": self.url, "title": self.title, "snippet": self.snippet, **_user_fields(self.fields)}


@dataclass(frozen=True)
class LinkList:
    links: tuple[Link, ...]

    def to_json(self) -> dict[str, Any]:
        return {"links": [link.to_json() for link in self.links]}


def _amount(price: Decimal | None) -> str | None:
    return None if price is None else format(price, "f")


@dataclass(frozen=True)
class Variant:
    """One size, colour or other option of a product. Its price is in the product's currency."""

    name: str | None = None
    sku: str | None = None
    price: Decimal | None = None
    availability: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "sku": self.sku,
            "price": _amount(self.price),
            "availability": self.availability,
        }


@dataclass(frozen=True)
class Product:
    name: str | None = None
    image_url: str | None = None
    price: Decimal | None = None
    currency: str | None = None  # ISO 4217.
    sku: str | None = None
    brand: str | None = None
    availability: str | None = None  # "InStock" or "OutOfStock".
    list_price: Decimal | None = None  # The price before a reduction.
    variants: tuple[Variant, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "image_url": self.image_url,
            "price": _amount(self.price),
            "currency": self.currency,
            "sku": self.sku,
            "brand": self.brand,
            "availability": self.availability,
            "list_price": _amount(self.list_price),
            "variants": [variant.to_json() for variant in self.variants],
        }


@dataclass(frozen=True)
class UserContent:
    """Stands for a record of a user's type, whose values are all in the record's `fields`."""

    type_name: str
    title: str | None = None  # What lists and searches show of it.

    def to_json(self) -> dict[str, Any]:
        return {}


Content = Article | LinkList | Product | UserContent
_TARGET_TYPES = {Article: PAGE, LinkList: LIST, Product: PRODUCT}


@dataclass(frozen=True)
class Record:
    id: str
    url: str
    via: Via
    content: Content
    fetched_at: datetime
    rule_id: int | None = None
    rule_version: int | None = None
    context: Mapping[str, Any] | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)  # The user's own, as JSON holds them.

    @classmethod
    def of(cls, url: str, via: Via, content: Content, fetched_at: datetime, **details: Any) -> "Record":
        return cls(url_id(url), public_url(url), via, content, fetched_at, **details)

    @property
    def target_type(self) -> str:
        content = self.content
        return content.type_name if isinstance(content, UserContent) else _TARGET_TYPES[type(content)]

    @property
    def title(self) -> str | None:
        if isinstance(self.content, LinkList):
            return None
        return self.content.name if isinstance(self.content, Product) else self.content.title

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "url": self.url,
            "target_type": self.target_type,
            "via": self.via.value,
            "rule_id": self.rule_id,
            "rule_version": self.rule_version,
            **self.content.to_json(),
            **_user_fields(self.fields),
            "fetched_at": self.fetched_at.isoformat(),
            "context": None if self.context is None else dict(self.context),
        }

    def digest(self) -> bytes:
        """Equal for two readings of a page that has not changed."""
        fields = self.content.to_json()
        if isinstance(self.content, Article):
            del fields["metadata"]  # It often echoes the request's URL or the time.
            if self.content.date_is_relative:
                del fields["published_at"]
        elif isinstance(self.content, LinkList) and any(link.fields for link in self.content.links):
            fields = _without_relative_dates(fields)
        elif isinstance(self.content, Product):
            for name in (
                "list_price",
                "variants",
            ):  # Digests that were stored before these existed lack them.
                if not fields[name]:
                    del fields[name]
        elif isinstance(self.content, UserContent):
            fields["target_type"] = self.target_type
        if self.fields:
            fields["fields"] = _without_relative_dates(dict(self.fields))
        return hashlib.sha256(orjson.dumps([self.via, fields])).digest()[:16]
