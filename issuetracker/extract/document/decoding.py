"""Which encoding a page's bytes are in: byte-order mark, header, declaration, then a guess."""

import codecs
import re
from contextlib import suppress
from functools import lru_cache

from w3lib.encoding import (
    html_body_declared_encoding,
    html_encoding,
    http_content_type_encoding,
    read_bom,
    to_unicode,
)

from issuetracker.domain.cheap_values import read_only
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.extract.document.excess import without_scripts

UTF8 = "utf-8"
# Legacy text is sometimes valid UTF-8 by chance for a syllable or two, but not for longer.
_UTF8_EVIDENCE_BYTES = 5
# So much of a text, and no less, shows another encoding and not a few damaged characters.
_LEAST_UNREADABLE = 8
_LEAST_UNREADABLE_SHARE = 0.05
_TAG_OR_SPACE = re.compile(rb"<[a-zA-Z/][^<>]*+>|\s+")
_WIDE_START = re.compile(
    rb"(?P<little>(?:[\t\n\r ]\x00)*<\x00[!?a-zA-Z]\x00)|(?:\x00[\t\n\r ])*\x00<\x00[!?a-zA-Z]"
)
_UTF32_MARKS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)
_VENDOR_LABEL = re.compile(r"(?<==)([\"']?)x-(?=windows-9)", re.IGNORECASE)


@read_only
class Decoded:
    utf8: bytes  # Bytes that are invalid stay in it; the parser reads them as U+FFFD.
    link_encoding: str  # What a browser would write the queries of this page's links in.


def decode_page(page: RawPage) -> Decoded:
    body = page.body
    if body.startswith(_UTF32_MARKS):
        return Decoded(body.decode("utf-32", "replace").encode(), UTF8)
    marked, mark = read_bom(body)
    if marked and mark:
        return Decoded(_as_utf8(body[len(mark) :], marked), UTF8)
    if wide := _WIDE_START.match(body):
        return Decoded(_as_utf8(body, "utf-16-le" if wide["little"] else "utf-16-be"), UTF8)

    in_header = _header_encoding(page.headers.get("content-type", ""))
    in_page = _usable(html_body_declared_encoding(body))
    declared = in_header or in_page
    if page.is_text:
        return Decoded(body, declared or UTF8)
    if declared is None:
        encoding = UTF8 if _is_mostly_utf8(body) else _usable(html_encoding(None, body, url=page.url)) or UTF8
    elif declared != UTF8 and _is_plainly_utf8(body):
        # The page was converted or saved again, or its server's default label is wrong.
        return Decoded(body, in_page or declared)
    elif in_page and declared in (UTF8, "cp1252") and _header_is_wrong(body, declared, in_page):
        encoding = in_page
    else:
        encoding = declared
    return Decoded(_as_utf8(body, encoding), encoding)


def refuse_mislabelled(page: RawPage) -> None:
    """Raises UNSUPPORTED_CONTENT for a page that says it is UTF-8 and is not."""
    body = decode_page(page).utf8
    with suppress(UnicodeDecodeError):
        body.decode()
        return
    shown = _TAG_OR_SPACE.sub(b"", without_scripts(body))
    text = shown.decode(UTF8, "replace")
    if text.count("\ufffd") >= max(_LEAST_UNREADABLE, _LEAST_UNREADABLE_SHARE * len(text)):
        likely = _usable(html_encoding(None, shown.replace(b"<", b" "), url=page.url))
        guess = f" (they look like {likely.upper()})" if likely and likely != UTF8 else ""
        why = f"the page is labelled UTF-8, but its bytes are in another encoding{guess}"
        raise CrawlError(Code.UNSUPPORTED_CONTENT, f"{why}; correct its charset, or save it as UTF-8")


@lru_cache(maxsize=64)
def _header_encoding(content_type: str) -> str | None:
    return _usable(http_content_type_encoding(_VENDOR_LABEL.sub(r"\1", content_type).replace("'", "")))


def _usable(encoding: str | None) -> str | None:
    """Python's name for an encoding, if a page that has no byte-order mark can be in it."""
    try:
        name = codecs.lookup(encoding).name if encoding else None
    except LookupError:
        return None
    return None if name and name.startswith(("utf-16", "utf-32")) else name


def _as_utf8(body: bytes, encoding: str) -> bytes:
    return body if encoding == UTF8 else to_unicode(body, encoding).encode(UTF8, "replace")


def _is_plainly_utf8(body: bytes) -> bool:
    try:
        return len(body) - len(body.decode()) >= _UTF8_EVIDENCE_BYTES
    except UnicodeDecodeError:
        return False


def _is_mostly_utf8(body: bytes) -> bool:
    """True also where a few bytes are damaged, as when a summary was cut inside a character."""
    text = body.decode(UTF8, "replace")
    damaged = text.count("\ufffd")
    return not damaged or len(text) - len(text.encode("ascii", "ignore")) >= 5 * damaged


def _header_is_wrong(body: bytes, in_header: str, in_page: str) -> bool:
    """Whether the bytes bear out the page against one of the two labels that servers send by default."""
    if in_header == in_page:
        return False
    if in_header == UTF8 and _is_mostly_utf8(body):
        return False
    # The guesser obeys declarations, so it is shown none.
    return _usable(html_encoding(None, body.replace(b"<", b" "))) == in_page
