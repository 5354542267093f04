"""Running a step again and again, through outages, until the worker stops."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import structlog

from issuetracker.bus.messages import BusUnavailable
from issuetracker.store.database import RawStoreUnavailable, StorageFull, StorageReadOnly, StorageUnavailable
from issuetracker.worker.runtime.progress import Failing, stall_from

T = TypeVar("T")

OUTAGES = (StorageUnavailable, BusUnavailable)
_OUTAGE_LOG_SECONDS = 30.0

log = structlog.get_logger()
_last_logged: dict[type, float] = {}
held_up = Failing()
"""The work that this process cannot take up or store."""


def note_outage(error: Exception) -> None:
    """Every loop meets the same outage, so it is logged now and then, not by each."""
    now = time.monotonic()
    if now - _last_logged.get(type(error), -_OUTAGE_LOG_SECONDS) >= _OUTAGE_LOG_SECONDS:
        _last_logged[type(error)] = now
        service = "the database" if isinstance(error, StorageUnavailable) else "the bus"
        if isinstance(error, RawStoreUnavailable):
            service = "the store of raw pages"
        log.warning(f"waiting for {service}", cause=str(error))


async def rest(seconds: float, *events: asyncio.Event) -> None:
    """Sleeps, but no longer than until one of the events is set."""
    if seconds <= 0 or any(event.is_set() for event in events):
        return await asyncio.sleep(0)
    waits = [asyncio.create_task(event.wait()) for event in events]
    try:
        await asyncio.wait(waits, timeout=min(seconds, 1e8), return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()


async def retry_on_outage(action: Callable[[], Awaitable[T]]) -> T:
    """Our own outage pauses the work. It is no fault of the page's, and spends none of its retries."""
    wait, attempt = 0.05, object()
    try:
        while True:
            try:
                return await action()
            except OUTAGES as error:
                held_up.note(attempt, stall_from("store", error))
                if wait > 0.1:  # A deadlock is over at the next try, and is no outage.
                    note_outage(error)
            await asyncio.sleep(wait)
            wait = min(wait * 2, 2.0)
    finally:
        held_up.forget(attempt)


@contextmanager
def _refusal_noted(step: object) -> Iterator[None]:
    """Other errors may be this step's own, such as a slow query, while the work goes on."""
    refusal = None
    try:
        yield
    except (StorageFull, StorageReadOnly) as error:
        refusal = stall_from("store", error)
        raise
    finally:
        if refusal:
            held_up.note(step, refusal)
        else:
            held_up.forget(step)


async def repeat(
    step: Callable[[], Awaitable[float]], stop: asyncio.Event, wake: asyncio.Event | None = None
) -> None:
    """Each step returns the seconds until the next, which `wake` cuts short."""
    wake = wake or asyncio.Event()
    while not stop.is_set():
        wake.clear()
        try:
            with _refusal_noted(step):
                seconds = await step()
            await rest(seconds, stop, wake)
        except OUTAGES as error:
            note_outage(error)
            await rest(1.0, stop)
        except Exception:
            log.exception("a step failed, and will be tried again", step=getattr(step, "__qualname__", step))
            await rest(5.0, stop)
    held_up.forget(step)


async def finish_or_cancel(tasks: Collection[asyncio.Task[Any]], seconds: float) -> None:
    if tasks:
        _, late = await asyncio.wait(tasks, timeout=seconds)
        for task in late:
            task.cancel()
        if late:
            await asyncio.wait(late, timeout=3.0)


class Background:
    """Tasks that run side by side. A failure in one is logged and harms no other."""

    def __init__(self, on_done: Callable[[], object] = lambda: None) -> None:
        self._tasks: set[asyncio.Task[None]] = set()
        self._on_done = on_done

    def __len__(self) -> int:
        return len(self._tasks)

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._done)

    async def drain(self, seconds: float) -> None:
        await finish_or_cancel(set(self._tasks), seconds)

    def _done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self._on_done()
        try:
            with suppress(asyncio.CancelledError):
                task.result()
        except OUTAGES as error:
            note_outage(error)
        except Exception:
            log.exception("a background task failed")
