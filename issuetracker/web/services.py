"""What the handlers work with. The server answers probes before the worker exists."""

import asyncio
from dataclasses import dataclass

from aiohttp import web

from issuetracker.bus.interface import Bus
from issuetracker.domain.record_types import RecordType, RecordTypes
from issuetracker.settings import Settings
from issuetracker.store.database import Database
from issuetracker.store.rules import record_types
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


async def types_of(request: web.Request) -> RecordTypes:
    """Not from the worker's cache, so that a request sees what the one before it changed."""
    return await record_types.load_all(db_of(request))


async def type_named(request: web.Request, name: str) -> RecordType:
    """One that has been removed, or whose schema is broken, has no fields."""
    return (await types_of(request)).get(name) or RecordType(name)
