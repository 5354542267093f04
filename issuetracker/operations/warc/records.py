"""The records of a WARC file, one at a time.

warcio parses each record. Its iterator is not used, because it refuses a file that was gzipped whole, takes a
file that is cut short for one that has ended, and reads a line of any length.
"""

import codecs
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord, ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeaders

MAX_HEADER_BYTES = 1024 * 1024

_SKIPPED_AT_ONCE = 1024 * 1024
_CUT_SHORT = "the archive is cut short"


class Damaged(Exception):
    """Nothing more can be read."""


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise Damaged(_CUT_SHORT) from None
    except (OSError, zlib.error) as error:
        raise Damaged(f"the archive is damaged ({error})") from None


class _Source:
    """Gives all the bytes that are asked for, and a bounded amount of header lines for each record."""

    def __init__(self, source: "io.BufferedReader[Any]") -> None:
        self._source, self.header_bytes = source, 0

    def read(self, size: int) -> bytes:
        with _damage_named():
            data = self._source.read(size)
        if len(data) < size:
            raise Damaged(_CUT_SHORT)
        return data

    def readline(self, size: int = MAX_HEADER_BYTES) -> bytes:
        with _damage_named():
            line = self._source.readline(min(size, MAX_HEADER_BYTES + 1))
        self.header_bytes += len(line)
        if self.header_bytes > MAX_HEADER_BYTES:
            raise Damaged(f"a record's headers are over {MAX_HEADER_BYTES:,} bytes")
        return line


class Entry:
    def __init__(self, record: ArcWarcRecord, loader: ArcWarcRecordLoader, source: _Source) -> None:
        self.kind: str = (record.rec_type or "").lower()
        self.fields: StatusAndHeaders = record.rec_headers
        self.url: str = self.fields.get("WARC-Target-URI", "")
        self._record, self._loader, self._source = record, loader, source
        self._is_finished = False

    @property
    def unread_bytes(self) -> int:
        return int(self._record.raw_stream.limit)

    def http_headers(self) -> StatusAndHeaders | None:
        """Call it once, before `payload`."""
        with _damage_named():
            return self._loader.load_http_headers(
                self.kind, self.url, self._record.raw_stream, self._record.length
            )

    def payload(self) -> bytes:
        data: bytes = self._record.raw_stream.read()
        self.finish()
        return data

    def finish(self) -> None:
        if self._is_finished:
            return
        while self._record.raw_stream.read(_SKIPPED_AT_ONCE):
            pass
        self._is_finished = True
        if self._source.readline(64).strip():
            raise Damaged("a record's Content-Length is wrong, as happens when an archive is saved as text")


def entries(stream: "io.BufferedReader[Any]") -> Iterator[Entry]:
    """`stream` is not compressed. Raises Damaged, and so may an entry's methods."""
    source, loader = _Source(stream), ArcWarcRecordLoader(verify_http=False, arc2warc=False)
    while line := source.readline():
        if not (line := line.removeprefix(codecs.BOM_UTF8)).strip():
            continue
        try:
            record = loader.parse_record_stream(source, line, "warc", no_record_parse=True)
        except ArchiveLoadFailed:
            raise Damaged("this is not a WARC record" if line.endswith(b"\n") else _CUT_SHORT) from None
        if not (record.rec_headers.get("Content-Length") or "").isdecimal():
            raise Damaged("a record has no Content-Length" if source.readline() else _CUT_SHORT)
        entry = Entry(record, loader, source)
        yield entry
        entry.finish()
        source.header_bytes = 0
