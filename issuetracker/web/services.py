"""What the handlers work with. The server answers probes before the worker exists."""

import asyncio
from dataclasses import dataclass

from aiohttp import web

from issuetracker.bus.interface import Bus
from issuetracker.settings import Settings
from issuetracker.store.database import Database
from issuetracker.web.replies import RequestError
from issuetracker.worker.context import Worker


@dataclass(slots=True)
class Services:
    settings: Settings
    stop: asyncio.Event
    running: tuple[Worker, Bus] | None = None

    @property
    def worker(self) -> Worker:
        return self._running()[0]

    @property
    def bus(self) -> Bus:
        return self._running()[1]

    def _running(self) -> tuple[Worker, Bus]:
        if self.running is None:
            raise RequestError(503, "NOT_READY", "the worker is starting, or waiting for its database")
        return self.running


SERVICES = web.AppKey("services", Services)


def worker_of(request: web.Request) -> Worker:
    return request.app[SERVICES].worker


def db_of(request: web.Request) -> Database:
    return worker_of(request).db
