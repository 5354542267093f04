"""Which IP addresses a crawler may connect to."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

# `is_global` lets some of these through, and which ones depends on the Python release.
_SPECIAL = tuple(
    ip_network(network)
    for network in (
        "168.63.129.16/32",  # Azure's host endpoint.
        "192.0.0.0/24",  # Protocol assignments, and Oracle's metadata service.
        "192.88.99.0/24",  # 6to4 relays.
        "2001::/23",  # Protocol assignments, Teredo among them.
        "3fff::/20",  # Documentation.
    )
)
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")


def parse_networks(networks: Iterable[str | Network]) -> tuple[Network, ...]:
    """Raises ValueError, naming the entry that is not a range."""
    return tuple(ip_network(str(network).strip(), strict=False) for network in networks)


def is_allowed(address: Address, allow_networks: Iterable[Network]) -> bool:
    """Whether the address is public, or in a range that the operator opened."""
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    return any(address in network for network in allow_networks) or _is_public(address)


def _is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        # A gateway passes these on to the IPv4 address inside them.
        if address in _NAT64:
            return _is_public(IPv4Address(int(address) & 0xFFFFFFFF))
        if address.sixtofour:
            return _is_public(address.sixtofour)
        if address not in _GLOBAL_UNICAST:
            return False
    special = address.is_multicast or any(address in network for network in _SPECIAL)
    return address.is_global and not special
