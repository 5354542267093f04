"""Taking the next job, with ten thousand URLs waiting and with a million: python -m benchmarks.frontier

A turn claims a host, reads its next job, finishes it and releases the host. The peer is the usual queue: one
indexed table and SKIP LOCKED, which knows nothing of hosts. Then a real worker takes the URLs in and works on them.
"""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

from benchmarks.memory import megabytes_by_process
from issuetracker.domain.jobs import DAEMON_CRAWL
from issuetracker.store.crawl import frontier
from issuetracker.store.database import Database
from tests.support.news_site import PAGE_RULE, Site
from tests.support.postgres import PrivateServer, fresh_database
from tests.support.product import Product, wait_for

SIZES = (10_000, 1_000_000)
HOSTS = [f"127.0.0.{number}" for number in range(1, 21)]
TURNS = 1000


async def milliseconds(step: Callable[[], Awaitable[object]]) -> float:
    times = []
    for _ in range(TURNS):
        started = time.perf_counter()
        await step()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


async def time_turns(url: str) -> tuple[float, float]:
    db = await Database.connect(url)

    async def turn() -> None:
        [lane] = await frontier.claim_lanes(db, DAEMON_CRAWL, uuid4(), 1)
        [job] = await frontier.due_jobs(db, lane, 1)
        await frontier.finish(db, [(job, None, None)])
        await frontier.release_lane(db, lane)

    async def plain_queue() -> None:
        await db.execute(
            "DELETE FROM plain WHERE position = (SELECT position FROM plain ORDER BY 1 LIMIT 1 FOR UPDATE SKIP LOCKED)"
        )

    try:
        await db.execute(
            "CREATE TABLE plain AS SELECT position, url FROM jobs; CREATE INDEX ON plain (position)"
        )
        await db.execute("ANALYZE plain; UPDATE host_queues SET due_at = now()")
        return await milliseconds(turn), await milliseconds(plain_queue)
    finally:
        await db.close()


def measure(product: Product, sites: list[Site], size: int) -> None:
    rules = [{"host_pattern": site.host, "selectors": PAGE_RULE} for site in sites]
    product.run("rules", "add", product.write("rules.json", rules))
    urls = (sites[number % len(sites)].url(f"/news/{number}") for number in range(size))
    product.run("submit", "--from-file", product.write("urls.txt", "\n".join(urls)))
    worker, peak = product.start("run", CRAWL_DELAY="1s", LOG_LEVEL="error"), 0.0

    def taken_in() -> bool:
        nonlocal peak
        peak = max([peak, *megabytes_by_process(worker.process.pid)])
        time.sleep(0.4)
        waiting = "SELECT 1 FROM queue_messages WHERE topic = 'crawl.normal' LIMIT 1"
        return not product.value(waiting) and product.value("SELECT count(*) FROM records") >= 200

    wait_for(taken_in, seconds=3600)
    worker.stop()
    product.sql("UPDATE hosts SET next_request_at = '-infinity'")
    ours, plain = asyncio.run(time_turns(product.settings["DATABASE_URL"]))
    print(
        f"{size:>9,} URLs: {ours:.2f} ms a turn (plain queue {plain:.2f} ms); largest process {peak:.0f} MB"
    )


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = stack.enter_context(PrivateServer(folder / "data"))
        sites = [stack.enter_context(Site(host)) for host in HOSTS]
        for size in SIZES:
            with fresh_database(postgres.url) as url, Product(folder, url) as product:
                measure(product, sites, size)


if __name__ == "__main__":
    main()
