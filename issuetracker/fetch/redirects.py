"""Where a response sends us next: by Location, a Refresh header or a meta refresh."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.urls import public_url, resolve_link

MAX_REFRESH_SECONDS = 5  # A longer one leaves time to read the page, so the page is the content.
MAX_REFRESH_SCAN_BYTES = 32 * 1024

_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_REFRESH = re.compile(r"\s*([0-9]{1,9}|(?=\.))[0-9.]*[\s;,]+(?:url\s*=\s*)?(.*)", re.IGNORECASE | re.DOTALL)
_MAY_REFRESH = re.compile(rb"http-equiv\s*=\s*[\"']?\s*refresh")
# What a browser that runs scripts does not read as markup.
_INERT = re.compile(
    r"<!--.*?(?:-->|\Z)|<(noscript|script|style|template|textarea)\b.*?(?:</\1|\Z)", re.IGNORECASE | re.DOTALL
)


def redirect_target(url: str, status: int, headers: Mapping[str, str]) -> str:
    """Raises MALFORMED_REDIRECT."""
    location = _escape_bytes(headers.get("location", "")).strip()
    target = resolve_link(url, location) if location else None
    if target is None:
        fault = f"to {location[:200]!r}, which is no http(s) address" if location else "without a Location"
        raise CrawlError(Code.MALFORMED_REDIRECT, f"{public_url(url)} redirects (HTTP {status}) {fault}")
    _, hash_mark, fragment = url.partition("#")
    return target if "#" in target else resolve_link(target, hash_mark + fragment) or target


def refresh_target(url: str, headers: Mapping[str, str], body: bytes) -> str | None:
    """Where a browser would go within moments. A page that only reloads itself goes nowhere."""
    if not body and "refresh" not in headers:
        return None
    href = _refresh_href(_escape_bytes(headers.get("refresh", "")))
    target = resolve_link(url, href) if href else _meta_target(url, headers.get("content-type", ""), body)
    return target if target and target.partition("#")[0] != url.partition("#")[0] else None


def _meta_target(url: str, content_type: str, body: bytes) -> str | None:
    start = body[:MAX_REFRESH_SCAN_BYTES]
    lowered = start.lower()
    if (
        b"refresh" not in lowered
        or not _MAY_REFRESH.search(lowered)
        or (content_type and "html" not in content_type.lower())
    ):
        return None
    from selectolax.lexbor import LexborHTMLParser
    from w3lib.encoding import html_to_unicode

    encoding, text = html_to_unicode(content_type, start)
    tree = LexborHTMLParser(_INERT.sub("", text))
    if base := tree.css_first("base[href]"):
        url = resolve_link(url, base.attributes["href"] or "") or url
    for meta in tree.css("meta[http-equiv][content]"):
        if (meta.attributes["http-equiv"] or "").strip().lower() == "refresh":
            href = _refresh_href(meta.attributes["content"] or "")
            return resolve_link(url, href, encoding) if href else None
    return None


def _refresh_href(value: str) -> str | None:
    match = _REFRESH.match(value)
    if not match or int(match[1] or 0) > MAX_REFRESH_SECONDS:
        return None
    href = match[2].strip()
    return href[1:].partition(href[0])[0] if href.startswith(("'", '"')) else href


def _escape_bytes(value: str) -> str:
    """A header's non-ASCII bytes, escaped as they arrived: they may be CP949 just as well as UTF-8."""
    return _NON_ASCII.sub(lambda run: quote(run[0], errors="surrogateescape"), value)
