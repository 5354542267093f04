"""Binding HTTP_ADDR, and serving on it for as long as the worker runs."""

import asyncio
import errno
import logging
import os
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

import structlog
from aiohttp import web

from issuetracker.bus.interface import Bus
from issuetracker.operations.errors import OperationError
from issuetracker.settings import Settings
from issuetracker.web.access import is_loopback
from issuetracker.web.app import make_app
from issuetracker.web.console.overview import sample_backlog
from issuetracker.web.services import Services
from issuetracker.web.watchdog import watching
from issuetracker.worker.context import Worker
from issuetracker.worker.runtime.loops import finish_or_cancel, repeat

MAX_DRAIN_SECONDS = 5.0

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Server:
    """Probes are answered from the start, and the other routes once there is a worker."""

    url: str | None  # None: another process has the default port.
    _services: Services
    _runner: web.AppRunner
    _listener: socket.socket | None

    @asynccontextmanager
    async def serving(self, worker: Worker, bus: Bus) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            self._services.running = worker, bus
            # Requests under way finish while the worker's database and parsers are still there.
            stack.push_async_callback(self._runner.cleanup)
            if self._listener:
                stack.enter_context(watching(self._listener))
                sampling = asyncio.create_task(
                    repeat(partial(sample_backlog, worker.db, bus), self._services.stop)
                )
                stack.push_async_callback(finish_or_cancel, [sampling], 0.0)
            yield


@asynccontextmanager
async def open_server(
    settings: Settings, stop: asyncio.Event, *, any_port: bool = False
) -> AsyncIterator[Server]:
    """With `any_port`, a free port stands in for a default one that is taken. Raises OperationError."""
    listener = _bind(settings, any_port)
    services = Services(settings, stop)
    # A client's malformed request is answered with 400, and is not worth a traceback in our log.
    quiet = logging.getLogger("aiohttp.server")
    quiet.setLevel(logging.DEBUG if settings.log_level == "debug" else logging.CRITICAL)
    runner = web.AppRunner(make_app(services), access_log=None, shutdown_timeout=MAX_DRAIN_SECONDS)
    await runner.setup()
    try:
        url = None
        if listener:
            await web.SockSite(runner, listener).start()
            host, port, *_ = listener.getsockname()
            url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            log.info("serving the console, the API and metrics", url=url)
        yield Server(url, services, runner, listener)
    finally:
        await runner.cleanup()


def _bind(settings: Settings, any_port: bool) -> socket.socket | None:
    host, port = settings.http_addr
    if not settings.api_token and not is_loopback(host.lower()):
        raise OperationError(
            f"HTTP_ADDR {host}:{port} is beyond loopback; set API_TOKEN, or bind to 127.0.0.1"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, ValueError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        if "http_addr" in settings.model_fields_set or number != errno.EADDRINUSE:
            reason = os.strerror(number) if number > 0 else error
            raise OperationError(f"cannot listen on {host}:{port} ({reason}); change HTTP_ADDR") from None
    if any_port:
        return socket.create_server((host, 0))
    log.warning("the default port is taken, so this worker serves no HTTP; set HTTP_ADDR", port=port)
    return None
