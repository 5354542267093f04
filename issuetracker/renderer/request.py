"""What a caller asks the renderer for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import orjson

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.urls import checked_url, host_of
from issuetracker.fetch.credentials import split_credentials

_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")


@dataclass(frozen=True, slots=True)
class RenderRequest:
    url: str  # Checked, and without credentials.
    user_agent: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # Names in lower case.
    cookies: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def parse(cls, body: bytes) -> Self:
        """Raises INVALID_MESSAGE or INVALID_URL."""
        try:
            fields = orjson.loads(body)
        except orjson.JSONDecodeError:
            fields = None
        if not isinstance(fields, dict) or not isinstance(fields.get("url"), str):
            raise CrawlError(Code.INVALID_MESSAGE, 'send a JSON object such as {"url": "https://..."}')
        url, authorization = split_credentials(checked_url(fields["url"]))
        headers = {name.lower(): value for name, value in _pairs(fields.get("headers"), "headers").items()}
        if authorization:
            headers["authorization"] = authorization
        # The browser writes these two headers itself.
        user_agent = headers.pop("user-agent", fields.get("user_agent"))
        crumbs = (crumb.strip().partition("=") for crumb in headers.pop("cookie", "").split(";"))
        cookies = {name: value for name, _, value in crumbs if name} | _pairs(
            fields.get("cookies"), "cookies"
        )
        if user_agent is not None and not _is_header_text(user_agent):
            raise CrawlError(Code.INVALID_MESSAGE, "`user_agent` must be one line of text")
        return cls(url, user_agent, headers, cookies)

    def is_own_site(self, url: str) -> bool:
        """Whether `headers` may go there: the same host, and never from https down to http."""
        try:
            return host_of(url) == host_of(self.url) and url.startswith(("https:", self.url[:5]))
        except CrawlError:
            return False


def _is_header_text(value: object) -> bool:
    return isinstance(value, str) and value.isprintable()


def _pairs(value: object, name: str) -> dict[str, str]:
    if value is None:
        return {}
    if not isinstance(value, dict) or not all(
        _NAME.fullmatch(key) and _is_header_text(value[key]) for key in value
    ):
        raise CrawlError(Code.INVALID_MESSAGE, f"`{name}` must be an object of names and one-line values")
    return value
