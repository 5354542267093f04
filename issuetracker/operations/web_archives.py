"""Pages that a browser saved as one file (`.mhtml`, `.mht`)."""

import codecs
import re
from dataclasses import replace
from email import message_from_bytes
from email.errors import CloseBoundaryNotFoundDefect
from email.message import Message

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.domain.urls import resolve_link

_HEADER = re.compile(rb"\s*[\w-]+:")
_MIME = re.compile(rb"^(?:mime-version:|content-type:\s*multipart/related)", re.IGNORECASE | re.MULTILINE)
_HEADER_BYTES = 8192


def _tidied(data: bytes) -> bytes:
    """As an editor may have left it. A space after a soft line break would keep that break in the text."""
    return b"\n".join(
        line.rstrip(b" \t") for line in data.removeprefix(codecs.BOM_UTF8).lstrip().splitlines()
    )


def is_web_archive(data: bytes) -> bool:
    start = _tidied(data[:_HEADER_BYTES])
    return bool(_HEADER.match(start) and _MIME.search(start))


def archived_page(data: bytes) -> RawPage:
    """The page in it, or that page's frame if it is only a shell. Its `url` is empty if none is stated."""
    archive = message_from_bytes(_tidied(data))
    parts = [part for part in archive.walk() if not part.is_multipart()]
    documents = [part for part in parts if part.get_content_type() in ("text/html", "application/xhtml+xml")]
    if not documents:
        raise CrawlError(Code.UNSUPPORTED_CONTENT, "the web archive holds no HTML page")
    root = next(
        (part for part in documents if part["Content-ID"] == archive.get_param("start", "")), documents[0]
    )
    if root is parts[-1] and any(isinstance(fault, CloseBoundaryNotFoundDefect) for fault in archive.defects):
        raise CrawlError(Code.UNSUPPORTED_CONTENT, "the web archive is cut short; save the page again")
    page = _page(root)
    return _framed(page, [part for part in documents if part is not root]) or page


def _page(part: Message) -> RawPage:
    location = "".join(str(part.get("Content-Location", "")).split())  # A long one is folded.
    body = part.get_payload(decode=True)
    headers = {"content-type": str(part["Content-Type"])}
    return RawPage(
        resolve_link(location, location) or "", body if isinstance(body, bytes) else b"", headers=headers
    )


def _framed(page: RawPage, parts: list[Message]) -> RawPage | None:
    from issuetracker.extract.document.tree import parse_document
    from issuetracker.extract.screening.block_pages import block_page_failure
    from issuetracker.extract.screening.frames import framed_url

    if not (page.url and parts):
        return None
    body, frames = page.body, {}
    for part in parts:
        frame = _page(part)
        frames[frame.url] = frame
        if name := str(part.get("Content-ID", "")).strip("<> "):  # Chrome names a frame by its part.
            body = body.replace(f"cid:{name}".encode(errors="replace"), frame.url.encode())
    document = parse_document(replace(page, body=body))
    url = framed_url(document, block_page_failure(document))
    return frames.get(url) if url else None
