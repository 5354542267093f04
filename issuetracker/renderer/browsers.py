"""A fresh browser context for each render, from a Chromium that is replaced when it breaks or ages."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from playwright.async_api import BrowserContext

from issuetracker.renderer.chromium import MAX_CLOSE_SECONDS, Chromium, proxy_settings
from issuetracker.renderer.proxy import GuardedProxy

MAX_RENDERS_PER_BROWSER = 200  # Whatever Chromium or its driver leaks is given back this often.


@dataclass(eq=False, slots=True)
class _Generation:
    chromium: Chromium
    renders: int = 0
    open_contexts: int = 0
    broken: bool = False

    @property
    def usable(self) -> bool:
        worn_out = self.renders >= MAX_RENDERS_PER_BROWSER
        return not self.broken and not worn_out and self.chromium.browser.is_connected()


class Browsers:
    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._generations: list[_Generation] = []  # The last takes new renders; the others finish theirs.
        self._starting = asyncio.Lock()
        self._chores: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        await self.ensure_running()
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._chores:
            await asyncio.wait(self._chores)
        for generation in self._generations:
            await generation.chromium.close()

    async def ensure_running(self) -> None:
        """Raises BrowserUnavailable."""
        # Shielded, since a start that is cancelled halfway would leave a process that nobody owns.
        await asyncio.shield(self._chore(self._replace_if_unusable()))

    @asynccontextmanager
    async def context(self, proxy: GuardedProxy, user_agent: str | None) -> AsyncIterator[BrowserContext]:
        await self.ensure_running()
        generation = self._generations[-1]
        generation.renders += 1
        generation.open_contexts += 1
        context = None
        try:
            context = await generation.chromium.browser.new_context(
                proxy=proxy_settings(proxy),
                user_agent=user_agent,
                accept_downloads=False,
                service_workers="block",
            )
            yield context
        finally:
            await asyncio.shield(self._chore(self._release(generation, context)))

    def _chore(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
        return task

    async def _replace_if_unusable(self) -> None:
        async with self._starting:
            if not self._generations or not self._generations[-1].usable:
                await self._close_idle()
                self._generations.append(_Generation(await Chromium.start(self._path)))

    async def _release(self, generation: _Generation, context: BrowserContext | None) -> None:
        try:
            if context is None:
                generation.broken = True
            else:
                async with asyncio.timeout(MAX_CLOSE_SECONDS):
                    await context.close()
        except Exception:  # A dead driver raises a bare Exception.
            generation.broken = True
        generation.open_contexts -= 1
        await self._close_idle()

    async def _close_idle(self) -> None:
        idle = [each for each in self._generations if not each.usable and not each.open_contexts]
        self._generations = [each for each in self._generations if each not in idle]
        for generation in idle:
            await generation.chromium.close()
