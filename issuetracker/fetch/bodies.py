"""Reading a response's body within limits, and undoing its Content-Encoding."""

from aiohttp import ClientResponse

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.packing import CODINGS, unpack, unpack_start
from issuetracker.domain.pages import MAX_PAGE_BYTES, Packed

MAX_STACKED_CODINGS = 3


async def read_whole(response: ClientResponse, keep_packed: bool) -> tuple[bytes, Packed | None]:
    """The decoded body, and its compressed form where that is worth storing.

    With `keep_packed`, the body is empty where that form can stand in for it.
    """
    too_large = (response.content_length or 0) > MAX_PAGE_BYTES
    body = b"" if too_large else await read_wire(response, MAX_PAGE_BYTES + 1)
    if too_large or len(body) > MAX_PAGE_BYTES:
        raise CrawlError(Code.TOO_LARGE, f"the body is larger than {MAX_PAGE_BYTES} bytes")
    packed, codings = None, _codings(response)
    for coding in codings:
        if not _is_plain(coding, body):
            packed = Packed(coding, body)
            if keep_packed and len(codings) == 1 and coding != "deflate":
                return b"", packed
            body = unpack(packed)
    return body, None if packed and packed.coding == "deflate" else packed


async def read_start(response: ClientResponse, size: int) -> bytes:
    """The decoded body, or its first `size` bytes."""
    body = await read_wire(response, size)
    clipped = len(body) >= size
    for coding in _codings(response):
        if not _is_plain(coding, body):
            body, complete = unpack_start(Packed(coding, body), size)
            clipped = clipped or len(body) >= size
            if not complete and not clipped:
                raise CrawlError(Code.UPSTREAM_ERROR, f"the {coding} body is cut short")
    return body[:size]


async def read_wire(response: ClientResponse, enough: int) -> bytes:
    """The bytes as they arrive, until they end or there are at least `enough`."""
    chunks = []
    while enough > 0 and (chunk := await response.content.readany()):
        chunks.append(chunk)
        enough -= len(chunk)
    return b"".join(chunks)


def _codings(response: ClientResponse) -> list[str]:
    return codings_in(",".join(response.headers.getall("content-encoding", ())))


def codings_in(header: str) -> list[str]:
    """Outermost first. Like a browser we pass over nonsense, such as `Content-Encoding: UTF-8`."""
    names = header.lower().replace("x-gzip", "gzip")
    codings = [name for name in map(str.strip, reversed(names.split(","))) if name in CODINGS]
    if len(codings) > MAX_STACKED_CODINGS:
        raise CrawlError(Code.UNSUPPORTED_CONTENT, f"the body is compressed {len(codings)} times over")
    return codings


def _is_plain(coding: str, body: bytes) -> bool:
    """Some servers announce gzip on everything, compressed or not."""
    return not body or (coding == "gzip" and body[:64].lstrip().startswith(b"<"))
