"""A raw page as one record of a segment.

warcio reads these. Its writer is not used, since it hashes each body twice; the body's own compression has a checksum.
"""

import re
from datetime import UTC
from http.client import responses

from issuetracker.domain.pages import Packed, RawPage

_END = b"\r\n\r\n"
_ABOUT_THE_BYTES = frozenset({"content-length", "content-encoding", "transfer-encoding"})
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def warc_date(page: RawPage) -> str:
    return f"{page.fetched_at.astimezone(UTC).replace(tzinfo=None).isoformat()}Z"


def http_status(page: RawPage) -> str:
    return f"{page.status} {responses.get(page.status, 'Unknown')}"


def http_headers(page: RawPage, length: int, likely_type: str = "text/html") -> dict[str, str]:
    """They describe the body as it is written: of this length, and UTF-8 if it came as text."""
    headers = {
        name: _CONTROL.sub(" ", value)
        for name, value in page.headers.items()
        if name not in _ABOUT_THE_BYTES and _HEADER_NAME.fullmatch(name)
    }
    if page.is_text:
        media_type = headers.get("content-type", "").partition(";")[0] or likely_type
        headers["content-type"] = f"{media_type}; charset=utf-8"
    headers["content-length"] = str(length)
    return headers


def _opening(page_id: str) -> bytes:
    return (
        f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:issuetracker:page:{page_id}>\r\n".encode()
    )


def record(page_id: str, page: RawPage, body: Packed) -> tuple[bytes, ...]:
    """In pieces, so that the body need not be copied."""
    headers = http_headers(page, len(body.data)) | {"content-encoding": body.coding}
    lines = [f"HTTP/1.1 {http_status(page)}", *map(": ".join, headers.items())]
    http = "\r\n".join(lines).encode(errors="replace")
    warc = (
        f"WARC-Date: {warc_date(page)}\r\n"
        f"WARC-Target-URI: {_CONTROL.sub(' ', page.url)}\r\n"
        "Content-Type: application/http; msgtype=response\r\n"
        f"Content-Length: {len(http) + len(_END) + len(body.data)}"
    )
    return _opening(page_id), warc.encode(errors="replace"), _END, http, _END, body.data, _END


def is_record_of(page_id: str, data: bytes, length: int) -> bool:
    return len(data) == length and data.startswith(_opening(page_id))


def body_of(data: bytes) -> bytes:
    return data.split(_END, 2)[2].removesuffix(_END)
