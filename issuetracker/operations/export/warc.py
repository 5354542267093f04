"""The records' raw pages as a WARC file."""

import io
from collections.abc import Callable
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
from issuetracker.store.segments.warc import http_headers, http_status, warc_date

MAX_PAGES_AT_ONCE = 16


def _http_headers(page: RawPage) -> StatusAndHeaders:
    is_json = page.is_text and page.body.lstrip()[:1] in (b"{", b"[")
    headers = http_headers(page, len(page.body), "application/json" if is_json else "text/html")
    titled = [(name.title(), value) for name, value in headers.items()]
    return StatusAndHeaders(http_status(page), titled, "HTTP/1.1")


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
        fields = {"WARC-Date": warc_date(part), NOTE_HEADER: note_for(part, continues=number > 0)}
        record = writer.create_warc_record(
            without_credentials(part.url),
            "response",
            payload=io.BytesIO(part.body),
            length=len(part.body),
            http_headers=_http_headers(part),
            warc_headers_dict=fields,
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
