"""A raw page as one record of a segment.

warcio reads these. Its writer is not used, since it hashes each body twice; the body's own compression has a checksum.
"""

from datetime import UTC
from http.client import responses

from issuetracker.domain.pages import Packed, RawPage

_END = b"\r\n\r\n"
_ABOUT_THE_BYTES = frozenset({"content-length", "content-encoding", "transfer-encoding"})


def _one_line(text: str) -> str:
    return text.replace("\r", " ").replace("\n", " ")


def _opening(page_id: str) -> bytes:
    return (
        f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:issuetracker:page:{page_id}>\r\n".encode()
    )


def record(page_id: str, page: RawPage, body: Packed) -> bytes:
    headers = {name: value for name, value in page.headers.items() if name not in _ABOUT_THE_BYTES}
    if page.is_text:
        media_type = headers.get("content-type", "text/html").partition(";")[0]
        headers["content-type"] = f"{media_type}; charset=utf-8"
    headers |= {"content-encoding": body.coding, "content-length": str(len(body.data))}
    lines = [f"HTTP/1.1 {page.status} {responses.get(page.status, 'Unknown')}"]
    lines += [_one_line(f"{name}: {value}") for name, value in headers.items()]
    http = "\r\n".join(lines).encode(errors="replace")
    warc = (
        f"WARC-Date: {page.fetched_at.astimezone(UTC).replace(tzinfo=None).isoformat()}Z\r\n"
        f"WARC-Target-URI: {_one_line(page.url)}\r\n"
        "Content-Type: application/http; msgtype=response\r\n"
        f"Content-Length: {len(http) + len(_END) + len(body.data)}"
    )
    return b"".join((_opening(page_id), warc.encode(errors="replace"), _END, http, _END, body.data, _END))


def is_record_of(page_id: str, data: bytes, length: int) -> bool:
    return len(data) == length and data.startswith(_opening(page_id))


def body_of(data: bytes) -> bytes:
    return data.split(_END, 2)[2].removesuffix(_END)
