"""The pages in a WARC file. What is no page is counted, and passed over."""

import io
import mimetypes
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import structlog
from warcio.bufferedreaders import ChunkedDataReader

from issuetracker.domain import messages
from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.packing import unpack
from issuetracker.domain.pages import MAX_ARTICLE_PARTS, MAX_PAGE_BYTES, Packed, RawPage
from issuetracker.fetch.bodies import codings_in
from issuetracker.fetch.statuses import kept_headers
from issuetracker.operations.files import opened
from issuetracker.operations.warc.notes import NOTE_HEADER, read_note
from issuetracker.operations.warc.records import Damaged, Entry, entries

_PAGE_TYPE = re.compile(r"html|(?<!svg\+)xml|json")
_UNTELLING_TYPES = ("", "text/plain", "application/octet-stream")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]")
_JSON = re.compile(rb'\s*(?:\{\s*["}]|\[\s*[\[\]{"])')
_ASSET_TYPE = re.compile(r"image/|audio/|video/|font/|text/css|.*javascript")
_OTHER_FILES = "images, scripts and other files"

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Unreadable:
    url: str | None
    error: CrawlError


class _NoPage(Exception):
    """Its text says what the record is instead, in the plural."""


def _media_type(headers: Mapping[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def _decoded(body: bytes, headers: Mapping[str, str]) -> bytes:
    """Browser tools and Common Crawl store a body decoded, and may leave the headers that say otherwise."""
    if "chunked" in headers.get("transfer-encoding", "").lower():
        body = ChunkedDataReader(io.BytesIO(body)).read()
    for coding in codings_in(headers.get("content-encoding", "")):
        try:
            body = unpack(Packed(coding, body)) if body else body
        except CrawlError:
            if not (_MARKUP.match(body) or _JSON.match(body) or b"<html" in body[:1024].lower()):
                raise
    return body


def _status_and_headers(entry: Entry) -> tuple[str, dict[str, str]]:
    if entry.kind == "resource":
        return "200", {"content-type": entry.fields.get("Content-Type", "")}
    if (http := entry.http_headers()) is None:
        raise _NoPage("empty replies")
    return http.get_statuscode(), {name.lower(): value for name, value in http.headers}


def _with_note(page: RawPage, note: Mapping[str, Any]) -> RawPage:
    if not note.get("is_text"):
        return page
    headers = {name: value for name, value in page.headers.items() if name != "content-type"}
    if isinstance(declared := note.get("content_type"), str):
        headers |= kept_headers({"content-type": declared})
    return replace(page, body=page.body.decode(errors="replace").encode(), headers=headers, is_text=True)


@dataclass
class _Archive:
    path: Path
    target_type: str | None
    passed_over: Counter[str] = field(default_factory=Counter)
    _has_html: bool = False

    def items(self) -> Iterator[tuple[RawPage | Unreadable, bool]]:
        """Each with whether it continues the page before it."""
        number = 1
        with opened(self.path) as source:
            try:
                for entry in entries(source):
                    try:
                        yield self._page(entry)
                    except _NoPage as other:
                        self.passed_over[str(other)] += 1
                    except CrawlError as error:
                        yield self._unreadable(entry.url, number, error), False
                    entry.finish()
                    number += 1
            except Damaged as damage:
                error_text = f"{damage}; only what comes before it was read" if number > 1 else str(damage)
                yield self._unreadable(None, number, CrawlError(Code.UNSUPPORTED_CONTENT, error_text)), False

    def _unreadable(self, url: str | None, number: int, error: CrawlError) -> Unreadable:
        where = f"{self.path}, record {number}"
        return Unreadable(messages.url_in({"url": url}), CrawlError(error.code, f"{where}: {error.message}"))

    def _page(self, entry: Entry) -> tuple[RawPage, bool]:
        if entry.kind not in ("response", "resource") or not entry.url.startswith(("http://", "https://")):
            raise _NoPage(f"{entry.kind}s" if entry.kind in ("request", "revisit") else "metadata records")
        note = read_note(entry.fields.get(NOTE_HEADER))
        status, headers = _status_and_headers(entry)
        if note is None:
            self._check_kind(entry, status, _media_type(headers))
        if entry.unread_bytes > MAX_PAGE_BYTES:
            raise CrawlError(Code.TOO_LARGE, f"the page is over the limit of {MAX_PAGE_BYTES} bytes")
        if entry.fields.get("WARC-Truncated") or entry.fields.get("WARC-Segment-Number"):
            raise CrawlError(Code.UNSUPPORTED_CONTENT, "the record holds only a part of the page")
        body = _decoded(entry.payload(), headers)
        if note is None and not body and status == "200":
            raise _NoPage("empty replies")
        if note is None and _media_type(headers) in _UNTELLING_TYPES and not _MARKUP.match(body):
            raise _NoPage(_OTHER_FILES)
        self._has_html |= "html" in _media_type(headers)
        note = note or {}
        about = {
            "url": entry.url,
            "html": "",
            "fetched_at": entry.fields.get("WARC-Date"),
            "status": status,
            "headers": kept_headers(headers),
            "target_type": self.target_type or note.get("target_type"),
            "metadata": note.get("metadata"),
        }
        page = replace(messages.read_raw_content(about, datetime.now(UTC)), body=body, is_text=False)
        return _with_note(page, note), bool(note.get("continues"))

    def _check_kind(self, entry: Entry, status: str, media_type: str) -> None:
        if status.startswith("3"):
            raise _NoPage("redirects")
        if status.startswith("1") or status in ("204", "205", "206"):
            raise _NoPage("empty replies" if status != "206" else _OTHER_FILES)
        path = entry.url.partition("?")[0]
        # A missing picture is answered with an error page.
        is_asset = status != "200" and _ASSET_TYPE.match(mimetypes.guess_type(path)[0] or "")
        is_page = _PAGE_TYPE.search(media_type) and not media_type.startswith("application/vnd.openxml")
        may_be_page = media_type in _UNTELLING_TYPES and entry.unread_bytes <= MAX_PAGE_BYTES
        if is_asset or path.endswith("/robots.txt") or not (is_page or may_be_page):
            raise _NoPage(_OTHER_FILES)
        # Among a browser's pages, JSON is their scripts' traffic. A user's type may well be read from it.
        if "json" in media_type and self._has_html and self.target_type in (None, *BUILT_IN_TYPES):
            raise _NoPage("JSON replies")


def _joined(items: Iterator[tuple[RawPage | Unreadable, bool]]) -> Iterator[RawPage | Unreadable]:
    held: RawPage | None = None
    for item, continues in items:
        if held and continues and isinstance(item, RawPage) and len(held.continuations) < MAX_ARTICLE_PARTS:
            held = replace(held, continuations=(*held.continuations, item))
            continue
        if held:
            yield held
        held = item if isinstance(item, RawPage) else None
        if held is None:
            yield item
    if held:
        yield held


def archived_pages(path: Path, target_type: str | None) -> Iterator[RawPage | Unreadable]:
    archive, count = _Archive(path, target_type), 0
    for item in _joined(archive.items()):
        count += 1
        yield item
    others = ", ".join(f"{number:,} {kind}" for kind, number in archive.passed_over.most_common())
    if others:
        log.info("records that are no pages were passed over", file=str(path), passed_over=others)
    if not count:
        yield Unreadable(None, CrawlError(Code.UNSUPPORTED_CONTENT, f"{path} holds no page"))
