"""Memory of the renderer's whole process tree over many renders: python -m benchmarks.renders

Each render follows a share link on a loopback shop through two script redirects to a hydrated product.
Exits 1 if a render fails, if memory grows, or if a process is left behind.
"""

import argparse
import asyncio
import statistics
import sys
import time
from contextlib import suppress

import aiohttp
import psutil

from issuetracker.domain.failures import CrawlError
from tests.support import shop_site as shop
from tests.support.rendering import Renderer, loopback_renderer

MAX_GROWTH = 1.15  # Of the last quarter's median over the first's.
ROWS = 20


def tree() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def megabytes(processes: list[psutil.Process]) -> float:
    """Proportional set size where the system gives it, since Chromium's processes share pages."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", 0) or memory.rss
    return total / 2**20


async def finds_product(renderer: Renderer, link: str, slots: asyncio.Semaphore) -> bool:
    try:
        async with slots:
            return shop.NAME in (await renderer.render(link))[-1].dom
    except CrawlError as error:
        print(error, file=sys.stderr)
        return False


async def wait_for_browser(renderer: Renderer) -> None:
    """A sample taken between a worn browser and its successor would flatter the result."""
    async with aiohttp.request("GET", f"{renderer.url}/healthz", raise_for_status=True):
        pass


async def run(count: int, concurrency: int) -> bool:
    samples: list[float] = []
    good, slots = 0, asyncio.Semaphore(concurrency)
    print("renders  seconds  processes  tree MB  service MB")
    async with shop.shop_site() as site, loopback_renderer(concurrency=concurrency) as renderer:
        link, started = site.url(shop.SHARE_PATH), time.monotonic()
        step = max(concurrency, count // ROWS)
        for done in range(0, count, step):
            size = min(step, count - done)
            good += sum(await asyncio.gather(*(finds_product(renderer, link, slots) for _ in range(size))))
            site.seen.clear()
            await wait_for_browser(renderer)
            processes = tree()
            samples.append(megabytes(processes))
            seconds, own = time.monotonic() - started, megabytes(processes[:1])
            print(
                f"{done + size:7}  {seconds:7.0f}  {len(processes):9}  {samples[-1]:7.0f}  {own:10.0f}",
                flush=True,
            )
    quarter = max(1, len(samples) // 4)
    growth = statistics.median(samples[-quarter:]) / statistics.median(samples[:quarter])
    left = len(tree()) - 1
    print(
        f"{good} of {count} renders found the product; memory grew {growth:.2f} times; {left} processes left"
    )
    return good == count and growth <= MAX_GROWTH and not left


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--concurrency", type=int, default=4)
    arguments = parser.parse_args()
    sys.exit(not asyncio.run(run(arguments.count, arguments.concurrency)))
