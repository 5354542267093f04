"""Sends the pages that wait for a parser to it together.

One page at a time, the worker and the parser keep driving each other out of the CPU's caches. Pages that have
a rule and pages that have none wait apart, and take turns.
"""

import asyncio
from collections import deque
from typing import cast

from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Reading, ReadOptions
from issuetracker.domain.rules import ActiveRules
from issuetracker.worker.runtime.places import Place
from issuetracker.worker.runtime.pool_functions import read_page
from issuetracker.worker.runtime.process_pool import Call, CutOff, ProcessPool

MAX_BATCH = 32
MAX_BATCH_WITHOUT_RULE = 8  # A page that has a rule waits for one such batch at most.
MAX_BATCHED_PAGE_BYTES = 1024 * 1024
# A page that needs longer breaks its batch up, and then runs beside the others, with the whole deadline.
MAX_BATCHED_PAGE_SECONDS = 2.0

_Queue = deque[tuple[Call, asyncio.Future[Reading | CutOff | None]]]


class PageBatches:
    def __init__(self, parsers: ProcessPool) -> None:
        self._parsers = parsers
        self._deadline = min(parsers.deadline, MAX_BATCHED_PAGE_SECONDS)
        self._ruled: _Queue = deque()
        self._unruled: _Queue = deque()
        self._was_ruled = False
        self._gathering = False
        self._tasks: set[asyncio.Task[None]] = set()

    async def read(self, page: RawPage, rules: ActiveRules, options: ReadOptions) -> Reading:
        """Raises CutOff. A page never waits for others: a batch is what gathered while the parsers were busy."""
        size = len(page.packed.data if page.packed else page.body)
        result = None
        if size <= MAX_BATCHED_PAGE_BYTES and not page.continuations:
            call = read_page, (page, rules, options)
            future: asyncio.Future[Reading | CutOff | None] = asyncio.get_running_loop().create_future()
            (self._ruled if rules else self._unruled).append((call, future))
            self._gather()
            result = await future or await self._alone(call)
        if isinstance(result, CutOff) and self._deadline == self._parsers.deadline:
            raise result
        if result is None or isinstance(result, CutOff):
            return await self._parsers.run(read_page, page, rules, options, is_slow=result is not None)
        return result

    def is_busy(self) -> bool:
        return bool(self._tasks)

    def close(self) -> None:
        self._ruled.clear()
        self._unruled.clear()
        for task in self._tasks:
            task.cancel()

    def _gather(self) -> None:
        if (self._ruled or self._unruled) and not self._gathering:
            self._gathering = True
            task = asyncio.create_task(self._send())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _send(self) -> None:
        async with self._parsers.place() as place:
            self._was_ruled = bool(self._ruled) and not (self._was_ruled and self._unruled)
            queue, most = (
                (self._ruled, MAX_BATCH) if self._was_ruled else (self._unruled, MAX_BATCH_WITHOUT_RULE)
            )
            batch = [queue.popleft() for _ in range(min(most, -(-len(queue) // self._parsers.size)))]
            self._gathering = False
            self._gather()
            results = await self._read(place, [call for call, _ in batch])
        queue.extendleft(reversed(batch[len(results) :]))
        self._gather()
        for (_, future), result in zip(batch, results, strict=False):
            if not future.done():
                future.set_result(result)

    async def _alone(self, call: Call) -> Reading | CutOff | None:
        async with self._parsers.place() as place:
            return (await self._read(place, [call]))[0]

    async def _read(self, place: Place, calls: list[Call]) -> list[Reading | CutOff | None]:
        """None for a page that may be at fault. Alone, the one that is shows itself."""
        try:
            outcomes = await self._parsers.call(place, calls, self._deadline)
        except Exception as error:
            return [error if isinstance(error, CutOff) and len(calls) == 1 else None] * len(calls)
        return [cast(Reading | None, value) for value, _ in outcomes]
