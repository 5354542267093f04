"""robots.txt, by RFC 9309."""

import codecs
import re

from protego import Protego

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.text import storable
from issuetracker.domain.urls import resolve_link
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
_PRODUCT = re.compile(r"(?:.*\bcompatible;)?\s*([\w-]*)")
_US, _OTHERS = "self", "other"


async def fetch_robots(fetcher: Fetcher, origin: str, turn: Turn) -> str:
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
    text = storable(body.decode("utf-16" if is_utf16 else "utf-8-sig", "replace"))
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
        self._rules = Protego.parse(marked)
        delay = self._rules.crawl_delay(_US)
        self.delay: float | None = None if delay is None else min(delay, MAX_CRAWL_DELAY_SECONDS)
        links = (resolve_link(url, url) for url in self._rules.sitemaps)
        self.sitemaps: tuple[str, ...] = tuple(dict.fromkeys(filter(None, links)))

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, _US)


def _product_token(user_agent: str) -> str:
    """The crawler's name in `name/1.0 (+url)` and in `Mozilla/5.0 (compatible; name/1.0)`."""
    match = _PRODUCT.match(user_agent.lower())
    return match[1] if match else ""
