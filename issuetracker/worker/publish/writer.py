"""Gathers settlements into batches, and commits each batch in one transaction."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import structlog

from issuetracker.domain.failures import CATALOGUE, Code, CrawlError
from issuetracker.domain.settlements import Settlement
from issuetracker.domain.urls import host_of, without_credentials
from issuetracker.store import settlements
from issuetracker.store.database import Database
from issuetracker.store.settlements import FollowPolicy, Settled
from issuetracker.store.walls.screening import HoldBack
from issuetracker.worker.outcomes import after_refused_write
from issuetracker.worker.runtime.loops import finish_or_cancel, retry_on_outage
from issuetracker.worker.runtime.metrics import Metrics

MAX_BEYOND_A_BATCH = 128  # Settlements that may wait while a full one is written.
# A message holds its place in the bus's window until it is committed, so more would leave the parsers idle.
MAX_GATHERED_MESSAGES = 64
_POLL_SECONDS = 0.02

log = structlog.get_logger()

_Entry = tuple[Settlement, asyncio.Future[Settled]]


@dataclass(frozen=True, slots=True)
class Gathering:
    """A commit costs about as much as twenty pages in it, so pages are gathered while the parsers are busy."""

    pages: int
    seconds: float


# A page takes three advisory locks, and by default PostgreSQL has 6,400 for all workers.
BY_A_DAEMON = Gathering(128, 0.5)
BY_A_CRAWL = Gathering(256, 1.0)


class Writer:
    def __init__(
        self,
        db: Database,
        policy: FollowPolicy,
        hold_back: HoldBack,
        metrics: Metrics,
        more_coming: Callable[[], bool],
        gathering: Gathering,
    ) -> None:
        self._db, self._policy, self._metrics = db, policy, metrics
        self._hold_back, self._more_coming, self._gathering = hold_back, more_coming, gathering
        self._waiting: list[_Entry] = []
        self._room = asyncio.Semaphore(gathering.pages + MAX_BEYOND_A_BATCH)
        self._task: asyncio.Task[None] | None = None
        self.on_settled: Callable[[Sequence[Settled]], object] = lambda _: None

    async def submit(self, settlement: Settlement) -> asyncio.Future[Settled]:
        """Waits only for room. The future is done once the settlement is durable."""
        await self._room.acquire()
        future: asyncio.Future[Settled] = asyncio.get_running_loop().create_future()
        self._waiting.append((settlement, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return future

    async def settle(self, settlement: Settlement) -> Settled:
        return await (await self.submit(settlement))

    async def close(self) -> None:
        await finish_or_cancel([self._task] if self._task else [], 3.0)

    async def _drain(self) -> None:
        while self._waiting:
            await self._gather()
            batch = self._waiting[: self._gathering.pages]
            del self._waiting[: len(batch)]
            try:
                with self._metrics.stage_seconds.labels("store").time():
                    await self._commit(batch)
            finally:
                for _ in batch:
                    self._room.release()

    async def _gather(self) -> None:
        deadline = time.monotonic() + self._gathering.seconds
        while self._more_coming() and not self._has_enough() and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)

    def _has_enough(self) -> bool:
        messages = sum(settlement.job is None for settlement, _ in self._waiting)
        return len(self._waiting) >= self._gathering.pages or messages >= MAX_GATHERED_MESSAGES

    async def _commit(self, batch: list[_Entry]) -> None:
        try:
            results = await self._write([settlement for settlement, _ in batch])
        except Exception as error:
            if len(batch) > 1:
                # One row that PostgreSQL refuses must not take its neighbours with it.
                await self._commit(batch[: len(batch) // 2])
                await self._commit(batch[len(batch) // 2 :])
            else:
                await self._give_up(*batch[0], error)
            return
        self._announce(batch, results)

    async def _write(self, batch: list[Settlement]) -> list[Settled]:
        return await retry_on_outage(
            lambda: settlements.write(self._db, batch, self._policy, self._hold_back)
        )

    async def _give_up(
        self, settlement: Settlement, future: asyncio.Future[Settled], cause: Exception
    ) -> None:
        error = CrawlError(Code.STORAGE_ERROR, f"the database refused it: {type(cause).__name__}: {cause}")
        if dead := after_refused_write(settlement, error):
            with suppress(Exception):
                self._announce([(settlement, future)], await self._write([dead]))
        if not future.done():
            future.set_exception(cause)  # The input stays uncommitted, and comes again.

    def _announce(self, batch: list[_Entry], results: list[Settled]) -> None:
        for (_, future), result in zip(batch, results[: len(batch)], strict=True):
            if not future.done():
                future.set_result(result)
        for labels, count in Counter(map(self._report, results)).items():
            self._metrics.pages.labels(*labels).inc(count)
        self.on_settled(results)

    def _report(self, result: Settled) -> tuple[str, str]:
        """Logs and tallies it, and returns its labels for the count of pages."""
        settlement, error = result.settlement, result.settlement.error
        outcome, via = outcome_of(result), result.record.via.value if result.record else "none"
        self._metrics.activity[outcome, error.code if error else via] += 1
        if result.new_wall and settlement.trace:
            log.warning("a wall went up", host=host_of(settlement.trace.url), cause=result.new_wall.message)
        if result.left_out and settlement.url:
            log.warning("a limit is reached", url=without_credentials(settlement.url), cause=result.left_out)
        if error:
            handling = CATALOGUE[error.code]
            self._metrics.failures.labels(error.code, handling.failure_class, handling.metric_label).inc()
            log.log(
                handling.log_level,
                f"page {outcome}",
                url=settlement.url,
                code=error.code.value,
                cause=error.message,
            )
        return outcome, via


def outcome_of(result: Settled) -> str:
    settlement = result.settlement
    if settlement.retry:
        return "retried" if settlement.retry.error else "deferred"
    if settlement.dead_letter:
        return "failed"
    if settlement.parking:
        return "parked"
    if settlement.unread:
        return "deferred"
    if settlement.hand_off:
        return "handed_off"
    return "stored" if result.changed else "unchanged"
