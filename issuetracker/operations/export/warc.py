"""The records' raw pages as a WARC file."""

import io
import re
from collections.abc import Callable
from datetime import UTC
from http.client import responses
from typing import BinaryIO

from warcio.recordloader import ArcWarcRecord
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.packing import pack, unpacked
from issuetracker.domain.pages import RawPage
from issuetracker.domain.urls import without_credentials
from issuetracker.operations.export.selection import Selection
from issuetracker.operations.warc.notes import NOTE_HEADER, note_for
from issuetracker.store.database import Database
from issuetracker.store.pages import raw_pages

MAX_PAGES_AT_ONCE = 16

_ABOUT_THE_WIRE = ("content-length", "content-encoding", "transfer-encoding")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def _http_headers(page: RawPage) -> StatusAndHeaders:
    """They describe the body as it is written: not compressed, and UTF-8 if it came as text."""
    headers = {
        name: _CONTROL.sub(" ", value)
        for name, value in page.headers.items()
        if name not in _ABOUT_THE_WIRE and _HEADER_NAME.fullmatch(name)
    }
    if page.is_text:
        guess = "application/json" if page.body.lstrip()[:1] in (b"{", b"[") else "text/html"
        headers["content-type"] = (
            f"{headers.get('content-type', '').partition(';')[0] or guess}; charset=utf-8"
        )
    headers["content-length"] = str(len(page.body))
    status = f"{page.status} {responses.get(page.status, 'Unknown')}"
    return StatusAndHeaders(status, [(name.title(), value) for name, value in headers.items()], "HTTP/1.1")


class _GzippingWriter(WARCWriter):  # type: ignore[misc]  # warcio has no types.
    """warcio's own gzip is zlib's slowest level, which would take most of an export's time."""

    def write_record(self, record: ArcWarcRecord) -> None:
        plain = io.BytesIO()
        WARCWriter(plain, gzip=False).write_record(record)
        self.out.write(pack(plain.getvalue()).data)


def _write(writer: WARCWriter, page: RawPage) -> None:
    # Not every reader opens brotli or zstd. A page that will not unpack leaves no part of itself behind.
    parts = [unpacked(part) for part in (page, *page.continuations)]
    for number, part in enumerate(parts):
        date = part.fetched_at.astimezone(UTC).replace(tzinfo=None).isoformat()
        record = writer.create_warc_record(
            without_credentials(part.url),
            "response",
            payload=io.BytesIO(part.body),
            length=len(part.body),
            http_headers=_http_headers(part),
            warc_headers_dict={"WARC-Date": f"{date}Z", NOTE_HEADER: note_for(part, continues=number > 0)},
        )
        writer.write_record(record)


async def _write_batch(db: Database, writer: WARCWriter, page_ids: list[str]) -> int:
    """Returns how many of the pages are missing."""
    written = set()
    for kept in await raw_pages.load(db, [page_id for page_id in page_ids if page_id], keep_packed=True):
        try:
            _write(writer, kept.page)
        except CrawlError:
            continue
        written.add(kept.id)
    return sum(page_id not in written for page_id in page_ids)


async def write_warc(
    db: Database, selection: Selection, stream: BinaryIO, advance: Callable[[], None], *, gzip: bool
) -> int:
    """Returns how many records no longer have their page."""
    writer = (_GzippingWriter if gzip else WARCWriter)(stream, gzip=False, warc_version="1.1")
    about = {"software": "issuetracker", "format": "WARC File Format 1.1"}
    writer.write_record(writer.create_warcinfo_record(None, about))
    missing, page_ids = 0, []
    async for _, page_id in selection.each(db):
        page_ids.append(page_id or "")
        advance()
        if len(page_ids) == MAX_PAGES_AT_ONCE:
            missing += await _write_batch(db, writer, page_ids)
            page_ids = []
    return missing + await _write_batch(db, writer, page_ids)
