"""What a page says, in the form that is stored and published."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any

import orjson

from issuetracker.domain.rules import TargetType
from issuetracker.domain.urls import public_url, url_id


class Via(StrEnum):
    RULE = "rule"
    STRUCTURED = "structured"
    GENERIC = "generic"
    LLM = "llm"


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

    def to_json(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "main_content": self.main_content,
            "summary": self.summary,
            "author": self.author,
            "published_at": self.published_at.isoformat() if self.published_at else None,
            "category": self.category,
            "tags": list(self.tags),
            "images": list(self.images),
            "language": self.language,
            "metadata": dict(self.metadata),
            "from_metadata": list(self.from_metadata),
        }


@dataclass(frozen=True)
class Link:
    """One item of a `list`."""

    url: str
    title: str | None = None
    snippet: str | None = None
    modified_at: datetime | None = None  # From a feed or sitemap. It tells us to fetch an edited article.

    def to_json(self) -> dict[str, Any]:
        return {"url": self.url, "title": self.title, "snippet": self.snippet}


@dataclass(frozen=True)
class LinkList:
    links: tuple[Link, ...]

    def to_json(self) -> dict[str, Any]:
        return {"links": [link.to_json() for link in self.links]}


@dataclass(frozen=True)
class Product:
    name: str | None = None
    image_url: str | None = None
    price: Decimal | None = None
    currency: str | None = None  # ISO 4217.
    sku: str | None = None
    brand: str | None = None
    availability: str | None = None  # "InStock" or "OutOfStock".

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "image_url": self.image_url,
            "price": None if self.price is None else format(self.price, "f"),
            "currency": self.currency,
            "sku": self.sku,
            "brand": self.brand,
            "availability": self.availability,
        }


Content = Article | LinkList | Product
_TARGET_TYPES = {Article: TargetType.PAGE, LinkList: TargetType.LIST, Product: TargetType.PRODUCT}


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

    @classmethod
    def of(cls, url: str, via: Via, content: Content, fetched_at: datetime, **details: Any) -> "Record":
        return cls(url_id(url), public_url(url), via, content, fetched_at, **details)

    @property
    def target_type(self) -> TargetType:
        return _TARGET_TYPES[type(self.content)]

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "url": self.url,
            "target_type": self.target_type.value,
            "via": self.via.value,
            "rule_id": self.rule_id,
            "rule_version": self.rule_version,
            **self.content.to_json(),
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
        return hashlib.sha256(orjson.dumps([self.via, fields])).digest()[:16]
