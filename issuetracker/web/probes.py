"""Liveness, readiness and metrics."""

import asyncio
import time

from aiohttp import web
from prometheus_client.exposition import choose_encoder

from issuetracker.bus.messages import BusUnavailable
from issuetracker.store.database import StorageUnavailable
from issuetracker.store.migrate import applied_versions
from issuetracker.web.replies import RequestError, json_reply
from issuetracker.web.services import SERVICES, Services, worker_of

MAX_CHECK_SECONDS = 2.0
# Anyone may probe, so one check's answer serves for this long.
_FRESH_SECONDS = 0.5


async def healthz(_: web.Request) -> web.Response:
    """An answer from here shows that the loop turns. While it does not, the watchdog answers."""
    return json_reply({"status": "ok"})


async def metrics(request: web.Request) -> web.Response:
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    body = encode(worker_of(request).metrics.registry)
    return web.Response(body=body, headers={"Content-Type": content_type})


class Readiness:
    def __init__(self) -> None:
        self._one_check = asyncio.Lock()
        self._checked_at = -_FRESH_SECONDS
        self._fault: str | None = None

    async def readyz(self, request: web.Request) -> web.Response:
        services = request.app[SERVICES]
        if services.stop.is_set():
            raise RequestError(503, "NOT_READY", "the worker is stopping")
        async with self._one_check:
            if time.monotonic() - self._checked_at >= _FRESH_SECONDS:
                self._fault, self._checked_at = await _fault(services), time.monotonic()
        if self._fault:
            raise RequestError(503, "NOT_READY", self._fault)
        return json_reply({"status": "ready"})


async def _fault(services: Services) -> str | None:
    """The cause stays in the log, since it may name private addresses."""
    awaited = "database"
    try:
        async with asyncio.timeout(MAX_CHECK_SECONDS):
            await applied_versions(services.worker.db)
            awaited = "bus"
            await services.bus.ping()
    except (StorageUnavailable, BusUnavailable, TimeoutError):
        return f"the {awaited} does not answer"
    progress = services.worker.progress
    if stalls := [stall for stall in progress.stalls() if stall.stage in progress.own_stages]:
        return "; ".join(f"{stall.stage} has stalled: {stall.message}" for stall in stalls)
    return "the worker is starting" if progress.starting else None
