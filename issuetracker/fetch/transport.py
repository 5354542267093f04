"""One HTTP request over a guarded connection. aiohttp's exceptions become failures here."""

import socket
import ssl
from collections.abc import Mapping
from contextvars import ContextVar
from ipaddress import ip_address

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.http_exceptions import LineTooLong
from yarl import URL

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.sites import SiteSettings
from issuetracker.domain.urls import host_of
from issuetracker.fetch.guard import Guard, ip_literal
from issuetracker.fetch.tls import explain_handshake, tls_context

MAX_HEADER_BYTES = 64 * 1024
MAX_HEADERS = 256

# Whatever a request or the reading of its body may raise, for `transport_error`.
TRANSPORT_ERRORS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)

_HUNG_UP = "it hung up without a whole answer"
# The addresses that the current request has opened a socket for. None at all means a reused connection.
_dialled: ContextVar[list[object]] = ContextVar("dialled")


class _GuardedResolver(AbstractResolver):
    """Gives aiohttp the very addresses that were checked, so a second DNS answer changes nothing."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=str(address),
                port=port,
                family=socket.AF_INET if address.version == 4 else socket.AF_INET6,
                proto=0,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in await self._guard.addresses_of(host.removesuffix("."))
        ]

    async def close(self) -> None:
        """The guard belongs to whoever made it."""


class Transport:
    """Pools of connections. It follows no redirect, keeps no cookie and sets no deadline."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._direct = _session(
            aiohttp.TCPConnector(
                limit=0, resolver=_GuardedResolver(guard), use_dns_cache=False, socket_factory=self._socket
            )
        )
        # A proxy is the operator's own choice and is often on a private address, so it is not guarded.
        self._proxied = _session(
            aiohttp.TCPConnector(limit=0, resolver=aiohttp.ThreadedResolver(), socket_factory=_open_socket)
        )

    async def get(self, url: str, headers: Mapping[str, str], site: SiteSettings) -> aiohttp.ClientResponse:
        """The response, its body unread. `url` is a checked URL without credentials."""
        host = host_of(url)
        # aiohttp asks its resolver neither about an IP literal nor about a host behind a proxy.
        if site.proxy or ip_literal(host):
            await self._guard.addresses_of(host)
        try:
            return await (self._proxied if site.proxy else self._direct).get(
                URL(url, encoded=True),  # Requoting would break a signed URL.
                headers=headers,
                allow_redirects=False,
                proxy=_proxy_url(site.proxy, host) if site.proxy else None,
                ssl=tls_context(site.legacy_tls) if url.startswith("https:") else True,
            )
        except TRANSPORT_ERRORS:
            raise
        except ValueError:
            fault = f"a header or cookie in the site settings of {host} holds a character that HTTP forbids"
            raise CrawlError(Code.UPSTREAM_ERROR, fault) from None

    async def close(self) -> None:
        await self._direct.close()
        await self._proxied.close()

    def _socket(self, address_info: aiohttp.AddrInfoType) -> socket.socket:
        """The last line of defence, should aiohttp ever read a host differently from us."""
        host = address_info[4][0]
        try:
            self._guard.check_address(ip_address(host), str(host))
        except CrawlError as refusal:
            raise PermissionError(refusal.message) from refusal  # aiohttp mishandles any other type.
        return _open_socket(address_info)


def _open_socket(address_info: aiohttp.AddrInfoType) -> socket.socket:
    family, kind, protocol, _, address = address_info
    _dialled.get().append(address)
    return socket.socket(family, kind, protocol)


async def _resend_only_if_stale(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp repeats a dropped request at once. That is right for a connection that expired while idle,
    but on a new one the site has seen the request, and a second would break the delay between them."""
    dialled: list[object] = []
    _dialled.set(dialled)
    try:
        return await send(request)
    except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError) as error:
        if not dialled or isinstance(error, aiohttp.ClientConnectorError):
            raise
        raise CrawlError(Code.UPSTREAM_ERROR, f"{request.url.host}: {_HUNG_UP}") from None


def transport_error(error: Exception, url: str, site: SiteSettings) -> CrawlError:
    """In our own words where aiohttp's would quote a proxy's password or a request's headers."""
    host = host_of(url)
    match error:
        case aiohttp.ClientHttpProxyError():
            reason = f"its proxy answered HTTP {error.status}"
        case aiohttp.ClientConnectorCertificateError():
            reason = explain_handshake(error.certificate_error, site.legacy_tls)
        case aiohttp.ClientConnectorError(os_error=cause):
            if isinstance(cause.__cause__, CrawlError):
                return cause.__cause__
            if isinstance(cause, ssl.SSLError | ConnectionResetError) and url.startswith("https:"):
                reason = explain_handshake(cause, site.legacy_tls)
            else:
                peer = "its proxy" if site.proxy else f"port {error.port}"
                reason = f"cannot connect to {peer} ({type(cause).__name__}: {cause.strerror or cause})"
        case aiohttp.ClientResponseError() if _headers_overflowed(error):
            limits = f"over {MAX_HEADERS} headers, or one over {MAX_HEADER_BYTES} bytes"
            return CrawlError(Code.TOO_LARGE, f"{host} sent {limits}")
        case aiohttp.ClientResponseError():
            reason = f"its answer is not valid HTTP ({' '.join(error.message.split())[:200]})"
        case aiohttp.ClientPayloadError():
            reason = "the body is cut short"
        case aiohttp.ServerDisconnectedError():
            reason = _HUNG_UP
        case _:
            reason = f"{type(error).__name__}: {error}"
    return CrawlError(Code.UPSTREAM_ERROR, f"{host}: {reason}")


def _headers_overflowed(error: aiohttp.ClientResponseError) -> bool:
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, LineTooLong):
        cause = cause.__cause__
    return cause is not None or "Too many headers" in error.message


def _proxy_url(proxy: str, host: str) -> URL:
    try:
        url = URL(proxy)
        if url.scheme in ("http", "https") and url.host:
            return url
    except ValueError:
        pass
    raise CrawlError(Code.UPSTREAM_ERROR, f"the proxy in the site settings of {host} is not an http(s) URL")


def _session(connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        middlewares=(_resend_only_if_stale,),
        auto_decompress=False,
        timeout=aiohttp.ClientTimeout(total=None),
        max_line_size=MAX_HEADER_BYTES,
        max_field_size=MAX_HEADER_BYTES,
        max_headers=MAX_HEADERS,
    )
