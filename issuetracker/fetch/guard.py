"""The address guard: a crawled URL must not lead into the operator's own network."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import ip_address

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.urls import host_of
from issuetracker.fetch.addresses import Address, Network, is_allowed, parse_networks
from issuetracker.fetch.names import NameResolver

MAX_CACHED_VERDICTS = 4096


class Guard:
    def __init__(
        self, allow_networks: Iterable[str | Network] = (), names: NameResolver | None = None
    ) -> None:
        networks = parse_networks(allow_networks)
        self._names = names or NameResolver()
        self._allows = lru_cache(MAX_CACHED_VERDICTS)(lambda address: is_allowed(address, networks))

    async def check_url(self, url: str) -> None:
        """Raises BLOCKED_HOST, INVALID_URL or RESOLVER_UNAVAILABLE."""
        await self.addresses_of(host_of(url))

    async def addresses_of(self, host: str) -> tuple[Address, ...]:
        """The checked addresses of a normalised host. Connect to these, never to the name."""
        literal = ip_literal(host)
        addresses = (literal,) if literal else await self._names.resolve(host)
        if host.rpartition(".")[2] == "localhost":
            # It stands for ::1 too, yet an operator who opened 127.0.0.0/8 expects it to work.
            addresses = tuple(filter(self._allows, addresses)) or addresses
        # One bad address among good ones refuses the host: whoever runs its DNS chose them all.
        for address in addresses:
            self.check_address(address, host)
        return addresses

    def check_address(self, address: Address, host: str) -> None:
        if not self._allows(address):
            subject = f"{host} is" if ip_literal(host) else f"{host} resolves to {address}, which is"
            advice = "add its range to ALLOW_NETWORKS to fetch it"
            raise CrawlError(Code.BLOCKED_HOST, f"{subject} not a public address; {advice}")

    async def close(self) -> None:
        await self._names.close()


@lru_cache(MAX_CACHED_VERDICTS)
def ip_literal(host: str) -> Address | None:
    """The address, if a normalised host is one. The URL parser has undone octal, hex and the like."""
    try:
        return ip_address(host)
    except ValueError:
        return None
