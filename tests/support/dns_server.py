"""A DNS server on loopback, for `FetchConfig.nameservers`."""

import asyncio
import struct
from contextlib import asynccontextmanager
from ipaddress import ip_address

SERVFAIL, NXDOMAIN, REFUSED = 2, 3, 5
SILENT = "silent"
_IP_VERSIONS = {1: 4, 28: 6}  # A and AAAA.


class DnsServer(asyncio.DatagramProtocol):
    """`records` maps a name to a list of addresses, a response code, or SILENT. Other names do not exist."""

    def __init__(self, records, ttl):
        self.records = dict(records)
        self.ttl = ttl
        self.asked = []

    def connection_made(self, transport):
        self._transport = transport
        self.address = "{}:{}".format(*transport.get_extra_info("sockname"))

    def datagram_received(self, query, peer):
        labels, end = [], 12
        while length := query[end]:
            labels.append(query[end + 1 : end + 1 + length].decode().lower())
            end += 1 + length
        name, (kind,) = ".".join(labels), struct.unpack_from("!H", query, end + 1)
        self.asked.append(name)
        record = self.records.get(name, NXDOMAIN)
        if record == SILENT:
            return
        code, addresses = (record, []) if isinstance(record, int) else (0, map(ip_address, record))
        answers = [
            struct.pack("!HHHIH", 0xC00C, kind, 1, self.ttl, len(address.packed)) + address.packed
            for address in addresses
            if address.version == _IP_VERSIONS.get(kind)
        ]
        head = query[:2] + struct.pack("!5H", 0x8180 | code, 1, len(answers), 0, 0)
        self._transport.sendto(head + query[12 : end + 5] + b"".join(answers), peer)


@asynccontextmanager
async def dns_server(records=(), ttl=0):
    transport, server = await asyncio.get_running_loop().create_datagram_endpoint(
        lambda: DnsServer(records, ttl), local_addr=("127.0.0.1", 0)
    )
    try:
        yield server
    finally:
        transport.close()
