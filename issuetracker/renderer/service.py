"""The renderer's HTTP service: POST /render and GET /healthz."""

import asyncio
import hmac
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from aiohttp import web

from issuetracker.domain.failures import CATALOGUE, Code, CrawlError
from issuetracker.domain.pages import Hop
from issuetracker.domain.urls import host_of
from issuetracker.fetch.addresses import Network
from issuetracker.fetch.guard import Guard, ip_literal
from issuetracker.fetch.names import NameResolver
from issuetracker.renderer.browsers import Browsers
from issuetracker.renderer.chromium import BrowserUnavailable
from issuetracker.renderer.proxy import GuardedProxy
from issuetracker.renderer.replies import encode_hops
from issuetracker.renderer.request import RenderRequest
from issuetracker.renderer.visit import visit

MAX_REQUEST_BYTES = 256 * 1024
MAX_RENDER_SECONDS = 45.0
MAX_QUEUE_SECONDS = 30.0
MAX_QUEUED = 64
MAX_DRAIN_SECONDS = 10.0

_BUSY_RETRY_SECONDS = 10

_log = logging.getLogger(__name__)


class StartupError(Exception):
    """The renderer cannot start. The message says what to do."""


@dataclass(frozen=True, slots=True)
class RendererConfig:
    host: str = "127.0.0.1"
    port: int = 8090  # 0 takes a free one.
    token: str | None = field(default=None, repr=False)
    allow_networks: Sequence[str | Network] = ()
    concurrency: int = 4
    chromium_path: Path | None = None
    timeout: float = MAX_RENDER_SECONDS
    nameservers: Sequence[str] = ()


async def serve(config: RendererConfig, stop: asyncio.Event) -> None:
    """Raises StartupError."""
    async with running(config) as url:
        _log.info("The renderer listens on %s", url)
        await stop.wait()


@asynccontextmanager
async def running(config: RendererConfig) -> AsyncIterator[str]:
    """The service, for the length of the block. Gives its base URL."""
    address = ip_literal(config.host)
    if not config.token and not (address.is_loopback if address else config.host == "localhost"):
        raise StartupError(f"set RENDERER_TOKEN to listen on {config.host}, or bind to 127.0.0.1")
    async with AsyncExitStack() as resources:
        guard = Guard(config.allow_networks, NameResolver(config.nameservers))
        resources.push_async_callback(guard.close)
        try:
            browsers = await resources.enter_async_context(Browsers(config.chromium_path))
        except BrowserUnavailable as error:
            raise StartupError(str(error)) from error
        routes = _Routes(config, guard, browsers)
        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        app.add_routes([web.post("/render", routes.render), web.get("/healthz", routes.health)])
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=MAX_DRAIN_SECONDS
        )
        await runner.setup()
        resources.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, config.host, config.port).start()
        except OSError as error:
            fault = f"cannot listen on {config.host}:{config.port} ({error.strerror}); change RENDERER_ADDR"
            raise StartupError(fault) from error
        host, port, *_ = runner.addresses[0]
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Routes:
    def __init__(self, config: RendererConfig, guard: Guard, browsers: Browsers) -> None:
        self._config = config
        self._guard = guard
        self._browsers = browsers
        self._slots = asyncio.Semaphore(config.concurrency)
        self._queued = 0

    async def health(self, _: web.Request) -> web.Response:
        try:
            await self._browsers.ensure_running()
        except BrowserUnavailable as error:
            return _failure(503, Code.HEADLESS_UPSTREAM, str(error))
        return web.json_response({"status": "ok"})

    async def render(self, http: web.Request) -> web.Response:
        if not self._is_authorized(http):
            return _failure(401, "UNAUTHORIZED", "send the renderer's RENDERER_TOKEN as a bearer token")
        if "Origin" in http.headers:  # Browsers always send it with a POST, and workers never do.
            return _failure(403, "FORBIDDEN", "web pages may not call the renderer")
        try:
            request = RenderRequest.parse(await http.read())
            await self._guard.check_url(request.url)
            if not await self._take_slot():
                busy = _failure(503, Code.HEADLESS_UPSTREAM, "every browser slot is taken")
                busy.headers["Retry-After"] = str(_BUSY_RETRY_SECONDS)
                return busy
            try:
                hops = await self._render(request)
            finally:
                self._slots.release()
            return web.Response(body=encode_hops(hops), content_type="application/json")
        except CrawlError as error:
            return _failure(CATALOGUE[error.code].http_status, error.code, error.message)

    def _is_authorized(self, http: web.Request) -> bool:
        offered = http.headers.get("Authorization", "").encode(errors="replace")
        return not self._config.token or hmac.compare_digest(offered, f"Bearer {self._config.token}".encode())

    async def _take_slot(self) -> bool:
        if self._queued >= MAX_QUEUED:
            return False
        self._queued += 1
        try:
            async with asyncio.timeout(MAX_QUEUE_SECONDS):
                return await self._slots.acquire()
        except TimeoutError:
            return False
        finally:
            self._queued -= 1

    async def _render(self, request: RenderRequest) -> list[Hop]:
        try:
            async with (
                asyncio.timeout(self._config.timeout),
                GuardedProxy(self._guard) as proxy,
                self._browsers.context(proxy, request.user_agent) as context,
            ):
                return await visit(context, request, self._guard, proxy)
        except CrawlError:
            raise
        except TimeoutError:
            fault = f"the render took longer than {self._config.timeout:g} s"
        except Exception as error:  # Playwright raises a bare Exception when its driver is gone.
            fault = "the browser failed: " + str(error).partition("\n")[0]
        _log.warning("Rendering a page of %s: %s", host_of(request.url), fault)
        raise CrawlError(Code.HEADLESS_UPSTREAM, fault)


def _failure(status: int, code: str, message: str) -> web.Response:
    return web.json_response({"code": code, "message": message}, status=status)
