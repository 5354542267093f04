"""What can be told of a page before it is parsed: its status, size and kind of content."""

import re
import zlib
from dataclasses import replace

from issuetracker.domain.failures import Code, CrawlError, code_for_status
from issuetracker.domain.packing import unpacked
from issuetracker.domain.pages import MAX_PAGE_BYTES, RawPage
from issuetracker.domain.records import Article, LinkList, Record
from issuetracker.domain.urls import host_of
from issuetracker.extract.document.decoding import refuse_mislabelled
from issuetracker.extract.document.tree import Document, parse_document

MAX_INFLATED_BYTES = 50 * 1024 * 1024  # What the sitemap protocol allows.
MAX_GZIP_LAYERS = 3

_SNIFFED_BYTES = 1024
_GZIP = b"\x1f\x8b"
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|\x00\x00\xfe\xff|\x00?(?:\s\x00)*<\x00[!?a-zA-Z]\x00")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?[\s\x00]*<[!?a-zA-Z]")
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\x0c\r\x1b"))
_FILE_KINDS = {
    "a PDF": re.compile(rb"\s*%PDF-"),
    "an image": re.compile(
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|(?:<\?xml[^>]*>\s*)?<svg\b", re.DOTALL
    ),
    "an archive or an office file": re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf"),
}


def precheck(page: RawPage) -> RawPage:
    """The page, inflated if it is a gzip file. Raises for a bad URL, an error status or a binary body."""
    host_of(page.url)
    if page.status >= 400:
        raise CrawlError(code_for_status(page.status), f"the server answered {page.status}")
    page = unpacked(page)
    _check_size(page)
    for _ in range(MAX_GZIP_LAYERS):
        if page.body.startswith(_GZIP):
            page = replace(page, body=_inflate(page.body), packed=None)
    if kind := _foreign_kind(page.body[:_SNIFFED_BYTES]):
        raise CrawlError(Code.UNSUPPORTED_CONTENT, f"the content is {kind}, not HTML or a feed")
    return page


def open_document(page: RawPage) -> Document:
    """A page that has passed `precheck`, parsed. Raises if it is blank, or too large now that it is inflated."""
    _check_size(page)
    document = parse_document(page)
    if not document.is_json and (not document.markup or document.markup.isspace()):
        raise CrawlError(Code.PARSE_FAILURE, "the HTML is blank")
    return document


def check_encoding(page: RawPage, record: Record | None) -> None:
    """Raises for bytes that belie their label. That takes a pass over the page, which a sound record spares."""
    content = record.content if record else None
    if isinstance(content, Article):
        texts = [content.title, content.main_content]
    elif isinstance(content, LinkList):
        texts = [link.title or "" for link in content.links]
    else:
        texts = [str(record.to_json()) if record else "\ufffd"]
    if any("\ufffd" in text for text in texts):
        refuse_mislabelled(page)


def _check_size(page: RawPage) -> None:
    if len(page.body) > MAX_PAGE_BYTES:
        raise CrawlError(
            Code.TOO_LARGE, f"the page has {len(page.body):,} bytes; the limit is {MAX_PAGE_BYTES:,}"
        )


def _inflate(data: bytes) -> bytes:
    inflated = b""
    while data.startswith(_GZIP):  # A file may be several members, end to end.
        inflater = zlib.decompressobj(wbits=31)
        try:
            inflated += inflater.decompress(data, MAX_INFLATED_BYTES + 1 - len(inflated))
        except zlib.error as error:
            raise CrawlError(
                Code.UNSUPPORTED_CONTENT, f"the content is a damaged gzip file: {error}"
            ) from None
        if len(inflated) > MAX_INFLATED_BYTES:
            raise CrawlError(Code.TOO_LARGE, f"the gzip file inflates to over {MAX_INFLATED_BYTES:,} bytes")
        if not inflater.eof:
            raise CrawlError(Code.UPSTREAM_ERROR, "the gzip file is cut short")
        data = inflater.unused_data
    return inflated


def _foreign_kind(start: bytes) -> str | None:
    for kind, signature in _FILE_KINDS.items():
        if signature.match(start):
            return kind
    if _MARKUP.match(start) or _WIDE_TEXT.match(start):
        return None
    controls = len(start) - len(start.translate(None, _CONTROL_BYTES))
    return "binary" if controls * 25 > len(start) else None
