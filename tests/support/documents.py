"""Small pages for the tests of metadata and the generic readers."""

import json
from datetime import UTC, datetime

from issuetracker.domain.pages import RawPage
from issuetracker.extract.document.tree import parse_document
from issuetracker.extract.embedded.metadata import read_metadata

FETCHED_AT = datetime(2026, 3, 9, 3, 0, tzinfo=UTC)


def document_of(body="", head="", url="https://ilbo.example/news/101", lang=None):
    language = f' lang="{lang}"' if lang else ""
    html = f"<!DOCTYPE html><html{language}><head>{head}</head><body>{body}</body></html>"
    return parse_document(RawPage.from_text(url, html, fetched_at=FETCHED_AT))


def with_metadata(*parts, time_zone=None, **details):
    document = document_of(*parts, **details)
    return document, read_metadata(document, time_zone)


def meta(name, content):
    return f'<meta property="{name}" content="{content}">'


def jsonld(value):
    source = value if isinstance(value, str) else json.dumps(value)
    return f'<script type="application/ld+json">{source}</script>'
