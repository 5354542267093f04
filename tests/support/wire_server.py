"""A loopback HTTP server that sends exactly the bytes it is given, however wrong they are."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from inspect import isawaitable


@dataclass(frozen=True)
class Seen:
    target: str
    headers: dict  # Names in lower case.
    body: bytes


class Last(bytes):
    """Bytes after which the server hangs up."""


def reply(body=b"", status=200, **headers):
    """A whole response. `content_type=None` leaves that header out, and a list repeats one."""
    body = body.encode() if isinstance(body, str) else body
    lines = [b"HTTP/1.1 %d Status" % status]
    for name, values in {"content_type": "text/html", "content_length": len(body), **headers}.items():
        for value in values if isinstance(values, list) else [] if values is None else [values]:
            raw = value if isinstance(value, bytes) else str(value).encode()
            lines.append(name.replace("_", "-").encode() + b": " + raw)
    return b"\r\n".join(lines) + b"\r\n\r\n" + body


def redirect(location, status=302, **headers):
    return reply(status=status, location=location, **headers)


async def never(_):
    await asyncio.Event().wait()


class WireServer:
    """`routes` maps a request target, or its path, to bytes or to a function from a Seen to bytes."""

    def __init__(self):
        self.routes = {}
        self.seen = []
        self.connections = 0
        self.port = None
        self.tasks = set()

    def url(self, path="/", host="127.0.0.1", scheme="http"):
        return f"{scheme}://{host}:{self.port}{path}"

    def serve(self, response, path="/"):
        self.routes[path] = response
        return self.url(path)

    @property
    def targets(self):
        return [seen.target for seen in self.seen]

    async def answer(self, reader, writer):
        self.connections += 1
        self.tasks.add(asyncio.current_task())
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            response = b""
            while not isinstance(response, Last):
                response = await self._respond(await _read_request(reader))
                writer.write(response)
                await writer.drain()
        writer.close()
        self.tasks.discard(asyncio.current_task())

    async def _respond(self, seen):
        self.seen.append(seen)
        route = self.routes.get(
            seen.target, self.routes.get(seen.target.partition("?")[0], reply(status=404))
        )
        response = route(seen) if callable(route) else route
        return await response if isawaitable(response) else response


async def _read_request(reader):
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    return Seen(first.split(" ")[1], headers, await reader.readexactly(int(headers.get("content-length", 0))))


@asynccontextmanager
async def wire_server(host="127.0.0.1", tls=None):
    server = WireServer()
    listener = await asyncio.start_server(server.answer, host, 0, ssl=tls)
    server.port = listener.sockets[0].getsockname()[1]
    try:
        yield server
    finally:
        listener.close()
        for task in server.tasks:
            task.cancel()
        await asyncio.gather(*server.tasks)
