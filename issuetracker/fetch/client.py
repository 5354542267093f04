"""Fetching one URL: a turn for every request, redirects by hand, and one deadline for them all."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

from aiohttp import ClientResponse
from multidict import CIMultiDict, MultiMapping

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.packing import CODINGS, unpack_start
from issuetracker.domain.pages import RawPage
from issuetracker.domain.sites import SiteSettings
from issuetracker.domain.urls import checked_url, public_url
from issuetracker.fetch.addresses import Network
from issuetracker.fetch.bodies import read_start, read_whole
from issuetracker.fetch.credentials import ChainCredentials
from issuetracker.fetch.guard import Guard
from issuetracker.fetch.names import NameResolver
from issuetracker.fetch.redirects import MAX_REFRESH_SCAN_BYTES, redirect_target, refresh_target
from issuetracker.fetch.statuses import is_binary, is_challenge, kept_headers, status_error
from issuetracker.fetch.transport import TRANSPORT_ERRORS, Transport, transport_error

MAX_REDIRECTS = 20
MAX_ERROR_BODY_BYTES = 64 * 1024

_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}

# Entered around every request, with its URL. It gives the settings of that URL's site.
Turn = Callable[[str], AbstractAsyncContextManager[SiteSettings]]


@dataclass(frozen=True, slots=True)
class FetchConfig:
    user_agent: str
    allow_networks: Sequence[str | Network] = ()
    timeout: float = 30.0  # For all of a fetch's requests together.
    nameservers: Sequence[str] = ()  # "ip" or "ip:port"; none means the machine's.


@dataclass(frozen=True, slots=True)
class _Onward:
    url: str
    by_refresh: bool = False
    for_good: bool = False


# Reads a response that is not a redirect.
_Reader = Callable[[str, ClientResponse], Awaitable[RawPage | _Onward]]


@dataclass(slots=True)
class RedirectChain:
    """What one fetch carries from request to request."""

    url: str  # Of the next request, or of the last if that gave a page.
    turn: Turn
    read: _Reader
    seconds_left: float
    conditions: Mapping[str, str]
    credentials: ChainCredentials = field(default_factory=ChainCredentials)
    last_headers: MultiMapping[str] = field(default_factory=CIMultiDict)  # All of the last answer's.
    redirects: int = 0
    refreshed: bool = False
    moved: bool = False  # There were redirects, and all were permanent.

    def go_on(self, onward: _Onward) -> None:
        self.credentials.take_cookies(self.url, self.last_headers.getall("set-cookie", ()))
        self.redirects += 1
        if self.redirects > MAX_REDIRECTS:
            fault = f"still redirected after {MAX_REDIRECTS} hops, at {public_url(self.url)}"
            raise CrawlError(Code.TOO_MANY_REDIRECTS, fault)
        self.url = onward.url
        self.refreshed |= onward.by_refresh
        self.moved = onward.for_good and (self.moved or self.redirects == 1)

    def enter_frame(self, url: str) -> None:
        self.go_on(_Onward(url, by_refresh=True))

    def takes_refresh(self, page: RawPage) -> bool:
        """Whether a page that came back packed has a meta refresh, which the chain then stands ready to follow."""
        if page.body or page.packed is None:
            return False
        start, _ = unpack_start(page.packed, MAX_REFRESH_SCAN_BYTES)
        if target := refresh_target(page.url, self.last_headers, start):
            self.go_on(_Onward(target, by_refresh=True))
        return target is not None


class Fetcher:
    def __init__(self, config: FetchConfig) -> None:
        self.config = config
        # A silent resolver has to give up before the fetch does, or it would pass for a slow site.
        self.guard = Guard(config.allow_networks, NameResolver(config.nameservers, config.timeout / 2))
        self._headers = CIMultiDict(
            {
                "User-Agent": config.user_agent,
                "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
                "Accept-Encoding": ", ".join(CODINGS),
            }
        )

    async def __aenter__(self) -> Self:
        self._transport = Transport(self.guard)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._transport.close()
        await self.guard.close()

    async def fetch(self, url: str, turn: Turn, validators: Mapping[str, str] | None = None) -> RawPage:
        """The page, or with `validators` ("etag", "last-modified") perhaps an empty one of status 304.

        A request's CrawlError is raised inside its turn. What a turn raises passes through untouched.
        """
        return await self.follow(self.chain(url, turn, validators))

    async def fetch_start(self, url: str, turn: Turn, size: int) -> bytes:
        """The first `size` bytes of a file, whatever its type."""
        chain = RedirectChain(checked_url(url), turn, partial(_read_file, size), self.config.timeout, {})
        return (await self.follow(chain)).body

    def chain(
        self, url: str, turn: Turn, validators: Mapping[str, str] | None, *, keep_packed: bool = False
    ) -> RedirectChain:
        """A fetch, for `follow`. With `keep_packed`, a compressed page comes back unopened.

        Whoever reads that page finds out if it is whole, and asks `takes_refresh` if it may lead on.
        """
        conditions = {
            _CONDITIONS[name]: value
            for name, value in (validators or {}).items()
            if name in _CONDITIONS and value and value.isprintable()
        }
        return RedirectChain(
            checked_url(url), turn, partial(_read_page, keep_packed), self.config.timeout, conditions
        )

    async def follow(self, chain: RedirectChain) -> RawPage:
        while True:
            chain.url = chain.credentials.take_password(chain.url)
            async with chain.turn(chain.url) as site:
                outcome = await self._request(chain.url, site, chain)
                if isinstance(outcome, RawPage):
                    page = replace(outcome, moved=True) if chain.moved else outcome
                    return _without_validators(page) if chain.refreshed else page
                chain.go_on(outcome)

    async def _request(self, url: str, site: SiteSettings, chain: RedirectChain) -> RawPage | _Onward:
        started = time.monotonic()
        try:
            async with asyncio.timeout(chain.seconds_left):
                async with await self._transport.get(url, self._headers_for(url, site, chain), site) as reply:
                    outcome: RawPage | _Onward
                    if reply.status == 304 and chain.conditions:
                        outcome = RawPage(url, b"", status=304, headers=kept_headers(reply.headers))
                    elif 300 <= reply.status < 400 and reply.status != 304:
                        target = redirect_target(url, reply.status, reply.headers)
                        outcome = _Onward(target, for_good=reply.status in (301, 308))
                    else:
                        outcome = await chain.read(url, reply)
        except TimeoutError:
            fault = f"{public_url(url)} timed out: no whole answer within {self.config.timeout:g} s"
            raise CrawlError(Code.UPSTREAM_ERROR, fault) from None
        except TRANSPORT_ERRORS as error:
            raise transport_error(error, url, site) from None
        chain.seconds_left -= time.monotonic() - started
        chain.last_headers = reply.headers
        return outcome

    def _headers_for(self, url: str, site: SiteSettings, chain: RedirectChain) -> CIMultiDict[str]:
        headers = self._headers.copy()
        headers.update(site.headers)
        if not chain.refreshed:
            headers.update(chain.conditions)
        if authorization := chain.credentials.authorization(url):
            headers["Authorization"] = authorization
        if cookies := {**site.cookies, **chain.credentials.cookies(url)}:
            pairs = (f"{name}={value}" for name, value in cookies.items())
            headers["Cookie"] = "; ".join([*headers.getall("Cookie", ()), *pairs])
        return headers


async def _read_page(keep_packed: bool, url: str, response: ClientResponse) -> RawPage | _Onward:
    status, headers = response.status, response.headers
    if status not in (200, 429) and await _is_challenged(response):
        raise CrawlError(
            Code.ACCESS_BLOCKED, f"{public_url(url)} answered HTTP {status} with a bot challenge"
        )
    if not 200 <= status < 300:
        raise status_error(status, headers, public_url(url))
    if is_binary(content_type := headers.get("content-type", "")):
        raise CrawlError(Code.UNSUPPORTED_CONTENT, f"{public_url(url)} is {content_type[:100]}, not a page")
    body, packed = await read_whole(response, keep_packed)
    if target := refresh_target(url, headers, body):
        return _Onward(target, by_refresh=True)
    return RawPage(url, body, status=status, headers=kept_headers(headers), packed=packed)


async def _read_file(size: int, url: str, response: ClientResponse) -> RawPage:
    if not 200 <= response.status < 300:
        raise status_error(response.status, response.headers, public_url(url))
    return RawPage(url, await read_start(response, size), status=response.status)


async def _is_challenged(response: ClientResponse) -> bool:
    body = b""
    # A 503 that names a time to come back is an outage, whatever scripts its page carries.
    if response.status == 503 and "retry-after" not in response.headers:
        with suppress(CrawlError, *TRANSPORT_ERRORS):  # The status says enough without the body.
            body = await read_start(response, MAX_ERROR_BODY_BYTES)
    return is_challenge(response.headers, body)


def _without_validators(page: RawPage) -> RawPage:
    """Next time they would go to the page that refreshes, and its 304 would hide an edit of this one."""
    return replace(page, headers={name: page.headers[name] for name in page.headers.keys() - _CONDITIONS})
