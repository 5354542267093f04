"""Sends the pages that wait for a parser to it together.

One page at a time, the worker and the parser keep driving each other out of the CPU's caches.
"""

import asyncio
from collections import deque
from typing import cast

from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Reading, ReadOptions
from issuetracker.domain.rules import ActiveRules
from issuetracker.extract.read import read_page
from issuetracker.worker.runtime.process_pool import Call, ProcessPool

MAX_BATCH = 32
MAX_BATCHED_PAGE_BYTES = 1024 * 1024
# A page that needs longer breaks its batch up, and each page then runs alone, with the whole deadline.
MAX_BATCHED_PAGE_SECONDS = 2.0


class PageBatches:
    def __init__(self, parsers: ProcessPool) -> None:
        self._parsers = parsers
        self._waiting: deque[tuple[Call, asyncio.Future[Reading | None]]] = deque()
        self._gathering = False
        self._tasks: set[asyncio.Task[None]] = set()

    async def read(self, page: RawPage, rules: ActiveRules, options: ReadOptions) -> Reading:
        """Raises CutOff. A page never waits for others: a batch is what gathered while the parsers were busy."""
        size = len(page.packed.data if page.packed else page.body)
        if size <= MAX_BATCHED_PAGE_BYTES and not page.continuations:
            future: asyncio.Future[Reading | None] = asyncio.get_running_loop().create_future()
            self._waiting.append(((read_page, (page, rules, options)), future))
            self._gather()
            if reading := await future:
                return reading
        return await self._parsers.run(read_page, page, rules, options)

    def is_busy(self) -> bool:
        return bool(self._tasks)

    def close(self) -> None:
        self._waiting.clear()
        for task in self._tasks:
            task.cancel()

    def _gather(self) -> None:
        if self._waiting and not self._gathering:
            self._gathering = True
            task = asyncio.create_task(self._send())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _send(self) -> None:
        parsers = self._parsers
        async with parsers.place():
            share = min(MAX_BATCH, -(-len(self._waiting) // parsers.size))
            batch = [self._waiting.popleft() for _ in range(share)]
            self._gathering = False
            self._gather()
            try:
                deadline = min(parsers.deadline, MAX_BATCHED_PAGE_SECONDS)
                readings = [value for value, _ in await parsers.call([call for call, _ in batch], deadline)]
            except Exception:
                readings = [None] * len(batch)  # Alone, the page at fault shows itself.
        self._waiting.extendleft(reversed(batch[len(readings) :]))
        self._gather()
        for (_, future), reading in zip(batch, readings, strict=False):
            if not future.done():
                future.set_result(cast(Reading | None, reading))
