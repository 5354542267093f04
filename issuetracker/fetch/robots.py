"""robots.txt, by RFC 9309."""

import codecs
import re
from typing import TYPE_CHECKING
from urllib.parse import quote

from protego import Protego

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.text import storable
from issuetracker.domain.urls import resolve_link

if TYPE_CHECKING:
    from issuetracker.fetch.client import Fetcher, Turn

MAX_ROBOTS_BYTES = 512 * 1024
MAX_CRAWL_DELAY_SECONDS = 600.0

# A file that is "unavailable", in the RFC's word, allows everything.
_UNAVAILABLE = (
    Code.NOT_FOUND,
    Code.ACCESS_BLOCKED,
    Code.FETCH_CLIENT_ERROR,
    Code.TOO_MANY_REDIRECTS,
    Code.MALFORMED_REDIRECT,
)
_AGENT_LINE = re.compile(r"^[ \t]*user[- ]?agent[ \t:]+([\w-]+).*", re.IGNORECASE | re.MULTILINE)
_GROUP_LINE = re.compile(r"\s*(?:user[- ]?agent|allow|di\w+l[ao]w)\b", re.IGNORECASE)  # With Protego's typos.
_UNDECODED = re.compile("[\udc80-\udcff]+")
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_HIGH_ESCAPE = re.compile("%([89a-f][0-9a-f])", re.IGNORECASE)
_PRODUCT = re.compile(r"(?:.*\bcompatible;)?\s*([\w-]*)")
_US, _OTHERS = "self", "other"


async def fetch_robots(fetcher: "Fetcher", origin: str, turn: "Turn") -> str:
    """The text to obey; "" allows all. While the file cannot be had, raises a transient CrawlError."""
    try:
        body = await fetcher.fetch_start(f"{origin.rstrip('/')}/robots.txt", turn, MAX_ROBOTS_BYTES)
    except CrawlError as error:
        if error.code in _UNAVAILABLE:
            return ""
        if error.code in (Code.UPSTREAM_ERROR, Code.TOO_LARGE, Code.UNSUPPORTED_CONTENT):
            message = f"robots.txt cannot be read, so nothing is fetched for now: {error.message}"
            raise CrawlError(Code.UPSTREAM_ERROR, message, error.retry_after) from error
        raise
    is_utf16 = body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = body.decode("utf-16", "replace") if is_utf16 else body.decode("utf-8-sig", "surrogateescape")
    text = storable(_UNDECODED.sub(_escaped, text))  # A rule in raw CP949 means those very bytes.
    if len(body) == MAX_ROBOTS_BYTES:
        return text[: max(text.rfind("\n"), text.rfind("\r")) + 1]  # Half a rule would be another rule.
    return text


class Robots:
    """What one robots.txt asks of the crawler that sends `user_agent`."""

    def __init__(self, text: str, user_agent: str) -> None:
        token = _product_token(user_agent)
        # Protego matches by prefix, so a group for "issue" would bind "issuetracker". The RFC wants the
        # whole token, so each group is marked as ours or not beforehand.
        marked = _AGENT_LINE.sub(
            lambda line: f"User-agent: {_US if line[1].lower() == token else _OTHERS}",
            "\n".join(text.lstrip("\ufeff").splitlines()),
        )
        # Protego lets any other line end a run of `User-agent` lines, which the RFC forbids (2.2.4).
        groups = "\n".join(filter(_GROUP_LINE.match, marked.split("\n")))
        self._rules = Protego.parse(_bytewise(groups)) if groups else None
        others = Protego.parse(marked)
        delay = others.crawl_delay(_US)
        self.delay: float | None = None if delay is None else min(delay, MAX_CRAWL_DELAY_SECONDS)
        links = (resolve_link(url, url) for url in others.sitemaps)
        self.sitemaps: tuple[str, ...] = tuple(dict.fromkeys(filter(None, links)))

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(_bytewise(url), _US)


def _escaped(run: re.Match[str]) -> str:
    return quote(run[0], errors="surrogateescape")


def _bytewise(text: str) -> str:
    """Each byte as a character of its own. Protego reads escapes as UTF-8, where all invalid ones are alike."""
    return _HIGH_ESCAPE.sub(lambda byte: quote(chr(int(byte[1], 16))), _NON_ASCII.sub(_escaped, text))


def _product_token(user_agent: str) -> str:
    """The crawler's name in `name/1.0 (+url)` and in `Mozilla/5.0 (compatible; name/1.0)`."""
    match = _PRODUCT.match(user_agent.lower())
    return match[1] if match else ""
