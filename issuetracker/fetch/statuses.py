"""What a response's status and headers say about the page, before its body is read."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from issuetracker.domain.failures import MAX_RETRY_AFTER_SECONDS, CrawlError, code_for_status
from issuetracker.domain.text import storable

MAX_KEPT_HEADER_CHARS = 2048

_KEPT_HEADERS = (
    "content-type",
    "content-language",
    "etag",
    "last-modified",
    "date",
    "link",
    "location",
    "retry-after",
    "x-robots-tag",
    "server",
    "cf-mitigated",
    "x-amzn-waf-action",
)
_BINARY_TYPE = re.compile(
    r"\s*(?:(?:image|audio|video|font|model)/"
    r"|application/(?:pdf|zip|msword|wasm|ogg|epub|java-archive|haansoft|hwp|font-"
    r"|x-(?:7z|rar|tar|zip|hwp|iso9660|msdownload|msi|shockwave|apple-diskimage|font-)"
    r"|vnd\.(?:ms-|openxmlformats|oasis|android|hancom|rar)))",
    re.IGNORECASE,
)
_CHALLENGE_BODY = re.compile(
    rb"_cf_chl_|cf-browser-verification|jschl[-_]|/_Incapsula_Resource\?SWUDNSAI|captcha-delivery\.com"
    rb"|/errors/validateCaptcha|<title>\s*(?:just a moment|checking your browser|ddos-guard|robot check)",
    re.IGNORECASE,
)


def status_error(status: int, headers: Mapping[str, str], url: str) -> CrawlError:
    """The failure that a status other than success or a redirect stands for."""
    wait = retry_after(headers) if status in (429, 503) else None
    asked = "" if wait is None else f" and asked for {wait:.0f} s of rest"
    return CrawlError(code_for_status(status), f"{url} answered HTTP {status}{asked}", wait)


def is_challenge(headers: Mapping[str, str], body: bytes = b"") -> bool:
    """Whether a bot check, not the site, gave this answer."""
    return (
        headers.get("cf-mitigated") == "challenge"
        or headers.get("x-amzn-waf-action") in ("challenge", "captcha")
        or _CHALLENGE_BODY.search(body) is not None
    )


def is_binary(content_type: str) -> bool:
    """Only what is surely no page or feed. Sitemaps come as octet-stream and gzip, so those pass."""
    return _BINARY_TYPE.match(content_type) is not None


def retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", value):
        seconds = float(value)
    elif until := _http_date(value):
        # Counted on the server's own clock, which need not agree with ours.
        now = _http_date(headers.get("date", "")) or datetime.now(UTC)
        seconds = (until - now).total_seconds()
    else:
        return None
    return min(max(seconds, 0.0), MAX_RETRY_AFTER_SECONDS)


def kept_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The headers worth storing with a page. Cookies are not among them."""
    return {
        name: storable(headers[name][:MAX_KEPT_HEADER_CHARS]) for name in _KEPT_HEADERS if name in headers
    }


def _http_date(value: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
