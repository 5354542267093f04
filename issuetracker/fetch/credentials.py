"""The cookies and passwords of one chain of redirects, each kept to the site that it belongs to."""

from base64 import b64encode
from collections.abc import Sequence
from urllib.parse import unquote_to_bytes

import ada_url
from aiohttp import CookieJar
from yarl import URL

from issuetracker.domain.urls import host_of, origin_of, site_of


def split_credentials(url: str) -> tuple[str, str | None]:
    """A checked URL without its `user:password@`, and the Authorization header that stands for them."""
    if "@" not in url:
        return url, None
    parsed = ada_url.URL(url)
    if not parsed.username and not parsed.password:
        return url, None
    secret = b64encode(unquote_to_bytes(f"{parsed.username}:{parsed.password}")).decode()
    parsed.username = parsed.password = ""
    return parsed.href, f"Basic {secret}"


class ChainCredentials:
    def __init__(self) -> None:
        self._authorizations: dict[str, str] = {}
        # A jar for each site, since aiohttp's would let `Domain=co.kr` reach every Korean company.
        self._jars: dict[str, CookieJar] = {}

    def take_password(self, url: str) -> str:
        """The URL without its credentials, which from now on go to its origin."""
        url, authorization = split_credentials(url)
        if authorization:
            origin = origin_of(url)
            self._authorizations[origin] = authorization
            self._authorizations[origin.replace("http://", "https://", 1)] = authorization
        return url

    def take_cookies(self, url: str, set_cookies: Sequence[str]) -> None:
        if not set_cookies:
            return
        site = site_of(host_of(url))
        if site not in self._jars:
            self._jars[site] = CookieJar(unsafe=True, quote_cookie=False)
        self._jars[site].update_cookies_from_headers(set_cookies, URL(url, encoded=True))

    def authorization(self, url: str) -> str | None:
        return self._authorizations.get(origin_of(url)) if self._authorizations else None

    def cookies(self, url: str) -> dict[str, str]:
        jar = self._jars.get(site_of(host_of(url))) if self._jars else None
        if jar is None:
            return {}
        morsels = jar.filter_cookies(URL(url, encoded=True))
        as_received = {(morsel.key, morsel.value): morsel.coded_value for morsel in jar}  # With any quotes.
        return {
            name: as_received.get((name, morsel.value), morsel.value)
            for name, morsel in morsels.items()
            if morsel.value.isprintable()  # aiohttp cannot write a header that is not UTF-8.
        }
