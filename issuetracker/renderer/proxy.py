"""The browser's only way out: a SOCKS5 proxy that connects to checked addresses and no others.

Intercepting requests in the browser is no guard: it misses workers and WebSockets, and the browser would
look the name up again after our check. SOCKS carries every scheme alike, and a refusal is a failed
connection, which no page can mistake for the site's own answer.
"""

import asyncio
from contextlib import suppress
from ipaddress import ip_address
from typing import Self

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.urls import normalize_host
from issuetracker.fetch.guard import Guard

MAX_TRANSFER_BYTES = 100 * 1024 * 1024
MAX_TUNNELS = 256
MAX_CONNECT_SECONDS = 10.0

_CHUNK_BYTES = 64 * 1024
_NO_AUTHENTICATION = b"\x05\x00"
_CONNECT = b"\x05\x01\x00"
_NAME = 3
_ADDRESS_BYTES = {1: 4, 4: 16}
_GRANTED, _REFUSED = (bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]) for code in (0, 2))

_Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class GuardedProxy:
    """Serves one render, so its refusals and its byte count are that render's. No guard refuses all."""

    def __init__(self, guard: Guard | None) -> None:
        self.refusals: dict[str, CrawlError] = {}  # By host.
        self._guard = guard
        self._tunnels: set[asyncio.Task[None]] = set()
        self._bytes_left = MAX_TRANSFER_BYTES

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for tunnel in self._tunnels:
            tunnel.cancel()
        await asyncio.gather(*self._tunnels, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self._guard is None or len(self._tunnels) >= MAX_TUNNELS or not self._server.is_serving():
            writer.close()
            return
        tunnel = asyncio.create_task(self._tunnel(self._guard, reader, writer))
        self._tunnels.add(tunnel)
        tunnel.add_done_callback(self._tunnels.discard)
        tunnel.add_done_callback(lambda _: writer.close())

    async def _tunnel(self, guard: Guard, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            site_reader, site_writer = await self._connect(guard, *await _destination(reader, writer))
        except (CrawlError, OSError, EOFError, ValueError):
            if not writer.is_closing():
                writer.write(_REFUSED)
            return
        try:
            if not writer.is_closing():
                writer.write(_GRANTED)
                await asyncio.gather(self._relay(reader, site_writer), self._relay(site_reader, writer))
        finally:
            site_writer.close()

    async def _connect(self, guard: Guard, host: str, port: int) -> _Stream:
        try:
            addresses = await guard.addresses_of(host)
        except CrawlError as refusal:
            self.refusals[host] = refusal
            raise
        for address in addresses:
            with suppress(OSError):
                async with asyncio.timeout(MAX_CONNECT_SECONDS):
                    return await asyncio.open_connection(str(address), port)
        raise ConnectionError(f"no address of {host} answers")

    async def _relay(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while (
                self._bytes_left > 0 and (chunk := await source.read(_CHUNK_BYTES)) and not sink.is_closing()
            ):
                self._bytes_left -= len(chunk)
                sink.write(chunk)
                await sink.drain()
        sink.close()


async def _destination(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int]:
    """The client's half of RFC 1928's greeting and request."""
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_AUTHENTICATION)
    head = await reader.readexactly(4)
    if not head.startswith(_CONNECT):
        raise ValueError("only SOCKS5 CONNECT is served")
    if head[3] == _NAME:
        (length,) = await reader.readexactly(1)
        host = (await reader.readexactly(length)).decode()
    else:
        host = str(ip_address(await reader.readexactly(_ADDRESS_BYTES.get(head[3], 0))))
    return normalize_host(host), int.from_bytes(await reader.readexactly(2))
