"""Compressed bodies: making them, and opening them without trusting what they expand to."""

import sys
from typing import Protocol

import brotli
from isal import isal_zlib

from issuetracker.domain.cheap_values import evolve
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import MAX_PAGE_BYTES, Packed, RawPage

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CODINGS = ("gzip", "deflate", "br", "zstd")
MAX_MEMBERS = 1000  # Of gzip or zstd streams laid end to end.

_MAGIC = {"gzip": b"\x1f\x8b", "zstd": b"\x28\xb5\x2f\xfd"}
# Input goes in by slices, because the end of each member copies whatever follows it.
_SLICE_BYTES = 256 * 1024
_START_BYTES = 1024
_BLANKS = b" \t\r\n\x00\xef\xbb\xbf"


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


def pack(body: bytes) -> Packed:
    # Every reader of WARC files opens gzip. ISA-L's is faster than zstd, and a tenth larger.
    return Packed("gzip", isal_zlib.compress(body, 1, 31))


def packed_only(page: RawPage) -> RawPage:
    if page.packed and not page.body and not page.continuations:
        return page
    parts = tuple(map(packed_only, page.continuations))
    return evolve(page, body=b"", packed=page.packed or pack(page.body), continuations=parts)


def unpack(packed: Packed) -> bytes:
    """The whole body. Raises TOO_LARGE, or UPSTREAM_ERROR if it is corrupt or cut short."""
    body, complete = unpack_start(packed, MAX_PAGE_BYTES + 1)
    if len(body) > MAX_PAGE_BYTES:
        raise CrawlError(Code.TOO_LARGE, f"the {packed.coding} body expands past {MAX_PAGE_BYTES} bytes")
    if not complete:
        raise CrawlError(Code.UPSTREAM_ERROR, f"the {packed.coding} body is cut short")
    return body


def unpacked(page: RawPage) -> RawPage:
    """The page with its body, where its packed form stood in for that."""
    return evolve(page, body=unpack(page.packed)) if page.packed and not page.body else page


def is_blank(page: RawPage) -> bool:
    """Nearly every page shows in its first bytes that it is not."""
    if page.packed and not page.body and unpack_start(page.packed, _START_BYTES)[0].strip(_BLANKS):
        return False
    return not unpacked(page).body.strip(_BLANKS)


def unpack_start(packed: Packed, size: int) -> tuple[bytes, bool]:
    """Up to `size` bytes of the body, and whether the stream was read to its proper end."""
    try:
        if packed.coding == "br":
            decompressor = brotli.Decompressor()
            body = decompressor.process(packed.data, output_buffer_limit=size)
            return body[:size], decompressor.is_finished()
        return _read_members(packed, size)
    except (brotli.error, isal_zlib.error, zstd.ZstdError) as error:  # type: ignore[misc]  # isal's stubs
        raise CrawlError(Code.UPSTREAM_ERROR, f"the {packed.coding} body is corrupt: {error}") from None


def _read_members(packed: Packed, size: int) -> tuple[bytes, bool]:
    data, position = packed.data, 0
    parts: list[bytes] = []
    for _ in range(MAX_MEMBERS):
        decompressor = _decompressor(packed)
        while not decompressor.eof:
            if size <= 0 or position == len(data):
                return b"".join(parts), False
            piece = data[position : position + _SLICE_BYTES]
            position += len(piece)
            parts.append(decompressor.decompress(piece, size))
            size -= len(parts[-1])
        position -= len(decompressor.unused_data)
        # Browsers ignore stray bytes after the stream, such as a script's closing newline.
        if packed.coding not in _MAGIC or not data.startswith(_MAGIC[packed.coding], position):
            return b"".join(parts), True
    raise CrawlError(Code.TOO_LARGE, f"the {packed.coding} body has over {MAX_MEMBERS} members")


def _decompressor(packed: Packed) -> _Decompressor:
    match packed.coding:
        case "gzip":
            return isal_zlib.decompressobj(31)
        case "deflate":
            header = int.from_bytes(packed.data[:2])
            has_zlib_header = header & 0x8F00 == 0x0800 and header % 31 == 0
            return isal_zlib.decompressobj(15 if has_zlib_header else -15)
        case "zstd":
            return zstd.ZstdDecompressor()
    raise CrawlError(Code.UNSUPPORTED_CONTENT, f"{packed.coding!r} is not a known compression")
