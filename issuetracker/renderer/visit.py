"""One page, followed from its link until it settles, as a list of hops."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Error

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import Hop
from issuetracker.domain.urls import host_of, origin_of
from issuetracker.fetch.guard import Guard
from issuetracker.renderer.proxy import GuardedProxy
from issuetracker.renderer.request import RenderRequest
from issuetracker.renderer.settling import MAX_PATIENCE_SECONDS, Activity, Pulse
from issuetracker.renderer.traffic import MAX_DOCUMENT_BYTES, Arrival, Event, Traffic

MAX_HOPS = 20
MAX_SNAPSHOT_SECONDS = 5.0

_TICK_SECONDS = 0.1
_WORLD = "renderer"
# Navigations that end without a new document, although the site did answer.
_ANSWERED = ("net::ERR_ABORTED", "net::ERR_HTTP_RESPONSE_CODE_FAILURE", "net::ERR_TOO_MANY_REDIRECTS")


async def visit(
    context: BrowserContext, request: RenderRequest, guard: Guard, proxy: GuardedProxy
) -> list[Hop]:
    """Raises CrawlError, or Playwright's Error if the browser goes away. The caller sets the deadline."""
    site = origin_of(request.url) + "/"
    await context.add_cookies(
        [{"name": name, "value": value, "url": site} for name, value in request.cookies.items()]
    )
    page = await context.new_page()
    session = await context.new_cdp_session(page)
    main_frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
    journey = _Journey(session, request, main_frame)
    page.on("crash", lambda _: journey.fail(CrawlError(Code.HEADLESS_UPSTREAM, "the page crashed")))
    page.on(
        "close", lambda _: journey.fail(CrawlError(Code.HEADLESS_UPSTREAM, "the page or its browser closed"))
    )
    try:
        await journey.run()
    except _DeadEnd as dead_end:
        error = await dead_end.explain(guard, proxy)
        # A host that is gone will not come back, but an earlier hop may hold what is wanted.
        if error.code is not Code.INVALID_URL or not journey.hops:
            raise error from None
    return list(journey.hops)  # A copy, as the page has a last word when it is closed.


class _DeadEnd(Exception):
    """A main-frame navigation that got no answer."""

    def __init__(self, url: str, reason: str) -> None:
        self.url = url
        self.reason = reason

    async def explain(self, guard: Guard, proxy: GuardedProxy) -> CrawlError:
        try:
            host = host_of(self.url)
            if host in proxy.refusals:
                return proxy.refusals[host]
            await guard.check_url(self.url)  # Chromium refuses some ports without asking the proxy.
        except CrawlError as refusal:
            return refusal
        return CrawlError(Code.HEADLESS_UPSTREAM, f"{host} could not be loaded ({self.reason})")


@cache
def _script(name: str, *arguments: float) -> str:
    return f"({files(__package__).joinpath(name).read_text()})(...{json.dumps(arguments)})"


class _Journey:
    """Turns the DevTools events of the main frame into hops."""

    def __init__(self, session: CDPSession, request: RenderRequest, main_frame: str) -> None:
        self.hops: list[Hop] = []
        self._session = session
        self._request = request
        self._main_frame = main_frame
        self._traffic = Traffic(session, request, main_frame, self._on_arrival)
        self._navigation: tuple[str, str] | None = None  # The request id and URL of the one under way.
        self._shown: int | None = None  # The index of the hop whose document is in the frame.
        # By navigation id: the index of its last hop, and the delay of that hop's Refresh header.
        self._arrived: dict[str, tuple[int, float | None]] = {}
        self._activity = Activity(time.monotonic())
        self._handlers: set[asyncio.Task[None]] = set()
        self._failure: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()

    def fail(self, error: Exception) -> None:
        if not self._failure.done():
            self._failure.set_result(error)

    async def run(self) -> None:
        following = asyncio.create_task(self._follow())
        try:
            # A crashed page answers no command, so waiting on the commands alone would never end.
            waits: list[asyncio.Future[Any]] = [following, self._failure]
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            if self._failure.done():
                raise self._failure.result()
            following.result()
        finally:
            self._session.remove_listener("Fetch.requestPaused", self._on_paused)
            for task in (following, *self._handlers):
                task.cancel()
            await asyncio.gather(following, *self._handlers, return_exceptions=True)

    async def _follow(self) -> None:
        await self._listen()
        await self._session.send("Page.navigate", {"url": self._request.url})
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if self._navigation is None and (self._shown is None or await self._finish()):
                break
        if self._traffic.unsupported and self._shown is None:
            raise self._traffic.unsupported

    async def _listen(self) -> None:
        session = self._session
        session.on("Fetch.requestPaused", self._on_paused)
        session.on("Network.requestWillBeSent", self._on_request)
        session.on("Network.loadingFinished", self._on_request_end)
        session.on("Network.loadingFailed", self._on_request_end)
        session.on("Page.frameNavigated", self._on_commit)
        session.on("Runtime.bindingCalled", self._on_report)
        watcher = _script("watcher.js", MAX_DOCUMENT_BYTES, _TICK_SECONDS * 1000)
        timers = _script("timers.js", MAX_PATIENCE_SECONDS * 1000)
        await asyncio.gather(
            session.send("Page.enable"),
            session.send("Runtime.enable"),
            session.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0}),
            session.send("Runtime.addBinding", {"name": "report", "executionContextName": _WORLD}),
            session.send("Page.addScriptToEvaluateOnNewDocument", {"source": watcher, "worldName": _WORLD}),
            session.send("Page.addScriptToEvaluateOnNewDocument", {"source": timers}),
            self._traffic.enable(),
        )

    async def _finish(self) -> bool:
        """Takes the last DOM, unless the page is still settling or turns out to be leaving."""
        if not self._activity.is_over(time.monotonic()):
            return False
        shown = self._shown
        snapshot = await self._snapshot()
        if self._navigation is not None or self._shown != shown:
            return False
        if snapshot is None:
            raise CrawlError(Code.HEADLESS_UPSTREAM, "the page hangs: a script of its own never returns")
        if snapshot["dom"] is None:
            raise CrawlError(Code.TOO_LARGE, f"the DOM is longer than {MAX_DOCUMENT_BYTES} characters")
        self._keep(snapshot)
        return True

    async def _snapshot(self) -> Event | None:
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(MAX_SNAPSHOT_SECONDS):
                place = {"frameId": self._main_frame, "worldName": _WORLD}
                world = (await self._session.send("Page.createIsolatedWorld", place))["executionContextId"]
                command = {"expression": "snapshot()", "contextId": world, "returnByValue": True}
                snapshot: Event | None = (await self._session.send("Runtime.evaluate", command))[
                    "result"
                ].get("value")
                return snapshot
        return None

    def _keep(self, snapshot: Event) -> None:
        if self._shown is not None:
            hop = self.hops[self._shown]
            # The address too, since a single-page site names its page with pushState.
            self.hops[self._shown] = replace(hop, url=snapshot["url"], dom=snapshot["dom"] or "")

    def _on_arrival(self, arrival: Arrival) -> bool:
        if len(self.hops) >= MAX_HOPS:
            return False
        self._arrived[arrival.navigation_id] = len(self.hops), arrival.refresh
        self.hops.append(arrival.hop)
        return True

    def _on_paused(self, paused: Event) -> None:
        handler = asyncio.create_task(self._handle(paused))
        self._handlers.add(handler)
        handler.add_done_callback(self._handlers.discard)

    async def _handle(self, paused: Event) -> None:
        try:
            await self._traffic.handle(paused)
        except Error:
            pass  # The page gave the request up meanwhile.
        except Exception as error:
            self.fail(error)

    def _on_request(self, event: Event) -> None:
        if event.get("type") == "Document" and event.get("frameId") == self._main_frame:
            self._navigation = event["requestId"], event["request"]["url"]
        elif event.get("type") in ("Script", "XHR", "Fetch", "Stylesheet") and event.get("loaderId"):
            self._activity.requests.add(event["requestId"])

    def _on_request_end(self, event: Event) -> None:
        self._activity.end_request(event["requestId"], time.monotonic())
        if self._navigation and self._navigation[0] == event["requestId"] and "errorText" in event:
            url, self._navigation = self._navigation[1], None
            if event["errorText"] not in _ANSWERED:
                self.fail(_DeadEnd(url, event["errorText"]))

    def _on_commit(self, event: Event) -> None:
        frame = event["frame"]
        if frame["id"] != self._main_frame:
            return
        # The browser's own error pages, and about:blank, are no hop's DOM.
        index, refresh = self._arrived.get(frame["loaderId"], (None, None))
        self._shown = None if "unreachableUrl" in frame else index
        self._activity = Activity(time.monotonic(), refresh=refresh)
        if self._navigation and self._navigation[0] == frame["loaderId"]:
            self._navigation = None

    def _on_report(self, event: Event) -> None:
        match json.loads(event["payload"]):
            case {"snapshot": snapshot}:
                self._keep(snapshot)
            case {"pulse": pulse}:
                self._activity.feel(Pulse(**pulse), time.monotonic())
