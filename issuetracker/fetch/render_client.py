"""Asking the renderer for a page, and trusting nothing in its reply."""

import asyncio
import json
from typing import Any, Self

import ada_url
import aiohttp
import orjson

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import Hop
from issuetracker.domain.sites import SiteSettings
from issuetracker.domain.text import storable_json
from issuetracker.domain.urls import checked_url
from issuetracker.fetch.bodies import read_wire
from issuetracker.fetch.credentials import split_credentials
from issuetracker.fetch.guard import Guard
from issuetracker.fetch.statuses import kept_headers, retry_after

MAX_REPLY_BYTES = 32 * 1024 * 1024
MAX_REPLY_HOPS = 50
MAX_REPLY_SECONDS = 90.0

# What the renderer can know about the page itself. Any other failure is the renderer's own.
_PAGE_FAILURES = (Code.BLOCKED_HOST, Code.INVALID_URL, Code.TOO_LARGE, Code.UNSUPPORTED_CONTENT)
# A browser can read these, and the guard cannot vouch for what it found there.
_REFUSED_SCHEMES = ("file:", "filesystem:", "ftp:", "gopher:", "chrome:", "view-source:")


class RenderClient:
    """`base_url` is the operator's own choice, so it is not guarded."""

    def __init__(
        self, base_url: str, token: str | None, guard: Guard, timeout: float = MAX_REPLY_SECONDS
    ) -> None:
        self._endpoint = base_url.rstrip("/") + "/render"
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._guard = guard
        self._timeout = timeout

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=aiohttp.ThreadedResolver()),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def render(self, url: str, site: SiteSettings, user_agent: str) -> list[Hop]:
        """At least one hop, each with a URL that passed the guard. Raises CrawlError."""
        url = checked_url(url)
        await self._guard.check_url(url)
        request = {
            "url": url,
            "user_agent": user_agent,
            "headers": {**site.headers},
            "cookies": {**site.cookies},
        }
        entries = _hop_entries(await self._post(request))
        original, _ = split_credentials(url)
        return [_hop(entry, await self._guarded(entry.get("url")) or original) for entry in entries]

    async def _post(self, request: dict[str, Any]) -> object:
        try:
            async with (
                asyncio.timeout(self._timeout),
                self._session.post(
                    self._endpoint, json=request, headers=self._headers, allow_redirects=False
                ) as response,
            ):
                body = await read_wire(response, MAX_REPLY_BYTES + 1)
        except TimeoutError:
            raise _broken(f"gave no answer within {self._timeout:g} s") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise _broken(f"cannot be reached at RENDERER_URL ({type(error).__name__})") from error
        if len(body) > MAX_REPLY_BYTES:
            raise _broken(f"sent more than {MAX_REPLY_BYTES} bytes")
        reply = _parse_json(body)
        if response.status != 200:
            raise _refusal(response, reply if isinstance(reply, dict) else {})
        return reply

    async def _guarded(self, url: object) -> str | None:
        """A hop's URL once it has passed the guard, or None if it is malformed."""
        if not isinstance(url, str):
            return None
        if url.strip().lower().startswith(_REFUSED_SCHEMES):
            raise CrawlError(Code.BLOCKED_HOST, f"the render passed through {url[:100]!r}, not http(s)")
        try:
            origin = checked_url(ada_url.URL(url).origin)  # Alone, so that an overlong path cannot hide it.
        except (CrawlError, ValueError):
            return None
        try:
            await self._guard.check_url(origin)
        except CrawlError as error:
            if error.code is Code.RESOLVER_UNAVAILABLE:
                raise
            # A name that only the renderer can resolve is a name inside its network.
            raise CrawlError(Code.BLOCKED_HOST, f"a hop of the render is refused: {error.message}") from None
        try:
            return split_credentials(checked_url(url))[0]
        except CrawlError:
            return None


def _broken(fault: str, wait: float | None = None) -> CrawlError:
    return CrawlError(Code.HEADLESS_UPSTREAM, f"the renderer {fault}", wait)


def _parse_json(body: bytes) -> object:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        pass
    try:
        return storable_json(json.loads(body))  # A DOM may hold a lone surrogate, which orjson refuses.
    except (ValueError, RecursionError):
        return None


def _refusal(response: aiohttp.ClientResponse, reply: dict[str, Any]) -> CrawlError:
    message = str(reply.get("message", "no reason given"))
    if reply.get("code") in _PAGE_FAILURES:
        return CrawlError(Code(reply["code"]), f"in the renderer: {message}")
    return _broken(f"answered HTTP {response.status}: {message}", retry_after(response.headers))


def _hop_entries(reply: object) -> list[dict[str, Any]]:
    if not isinstance(reply, dict):
        raise _broken("sent a reply that is not a JSON object")
    entries = reply.get("hops")
    if not entries and "html" in reply:  # The older reply, of one document.
        entries = [{"url": reply.get("final_url"), "status": reply.get("status"), "dom": reply["html"]}]
    if not entries:
        raise _broken("reported no hops")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise _broken("sent `hops` that is not a list of objects")
    if len(entries) > MAX_REPLY_HOPS:
        raise _broken(f"reported over {MAX_REPLY_HOPS} hops")
    return entries


def _hop(entry: dict[str, Any], url: str) -> Hop:
    match (
        entry.get("status") or 200,
        entry.get("headers") or {},
        entry.get("body") or "",
        entry.get("dom") or "",
    ):
        case int(status), dict(headers), str(body), str(dom) if 100 <= status <= 999:
            named = {name.lower(): value for name, value in headers.items() if isinstance(value, str)}
            return Hop(url, status, kept_headers(named), body, dom)
    raise _broken("sent a hop whose status, headers, body or dom has the wrong type")
