"""Host names to addresses, telling a host that does not exist from a resolver that is down."""

import asyncio
import socket
import time
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address

import aiodns

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.fetch.addresses import Address

MAX_LOOKUP_SECONDS = 10.0
MAX_CACHED_NAMES = 10_000
MAX_CACHE_SECONDS = 300

_QUERY_SECONDS = 2.0
_NO_SUCH_HOST = (aiodns.error.ARES_ENOTFOUND, aiodns.error.ARES_ENODATA, aiodns.error.ARES_EBADNAME)


@dataclass(frozen=True, slots=True)
class _Answer:
    addresses: tuple[Address, ...]
    expires: float


class NameResolver:
    """Reads the hosts file, then asks `nameservers` ("ip" or "ip:port"), or else the machine's."""

    def __init__(self, nameservers: Sequence[str] = (), timeout: float = MAX_LOOKUP_SECONDS) -> None:
        self._nameservers = list(nameservers)
        self._timeout = min(timeout, MAX_LOOKUP_SECONDS)
        self._dns: aiodns.DNSResolver | None = None
        self._answers: dict[str, _Answer] = {}

    async def resolve(self, host: str) -> tuple[Address, ...]:
        """Raises INVALID_URL or RESOLVER_UNAVAILABLE."""
        answer = self._answers.get(host)
        if answer is None or answer.expires <= time.monotonic():
            answer = await self._look_up(host)
            if len(self._answers) >= MAX_CACHED_NAMES:
                del self._answers[next(iter(self._answers))]
            self._answers[host] = answer
        return answer.addresses

    async def close(self) -> None:
        if self._dns is not None:
            await self._dns.close()
            self._dns = None

    async def _look_up(self, host: str) -> _Answer:
        if host.rpartition(".")[2] == "invalid":  # RFC 6761 asks us not to send the query.
            raise CrawlError(Code.INVALID_URL, f"no such host: {host} (.invalid names never exist)")
        if self._dns is None:
            self._dns = aiodns.DNSResolver(self._nameservers, timeout=_QUERY_SECONDS, tries=2)
        try:
            async with asyncio.timeout(self._timeout):
                nodes = (await self._dns.getaddrinfo(host, type=socket.SOCK_STREAM)).nodes
        except TimeoutError:
            reason = f"no answer in {self._timeout:g} s"
            raise CrawlError(Code.RESOLVER_UNAVAILABLE, f"cannot look up {host}: {reason}") from None
        except aiodns.error.DNSError as error:
            if error.args[0] in _NO_SUCH_HOST:
                raise CrawlError(Code.INVALID_URL, f"no such host: {host} ({error.args[-1]})") from error
            raise CrawlError(Code.RESOLVER_UNAVAILABLE, f"cannot look up {host}: {error.args[-1]}") from error
        if not nodes:
            raise CrawlError(Code.INVALID_URL, f"no such host: {host} (it has no address)")
        addresses = dict.fromkeys(ip_address(node.addr[0].decode()) for node in nodes)
        seconds = min(MAX_CACHE_SECONDS, *(node.ttl for node in nodes))
        return _Answer(tuple(addresses), time.monotonic() + seconds)
