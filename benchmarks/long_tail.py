"""A host with a rule, beside a long tail of hosts with none: python -m benchmarks.long_tail --corpus DIR

DIR holds labels.jsonl, whose lines give the `file` (gzipped) and the `url` of a real page. The pages are spread over
made-up hosts and sent as raw content through the PostgreSQL queue, to a daemon with its default settings.
CPU time is that of the daemon, its child processes and PostgreSQL.
"""

import argparse
import asyncio
import gzip
import itertools
import re
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import orjson
import psutil

from benchmarks import replay
from issuetracker.domain.record_types import PAGE
from issuetracker.domain.urls import path_and_query
from issuetracker.store import queue
from issuetracker.store.database import Database
from issuetracker.store.rules import generations
from tests.support.postgres import PrivateServer, fresh_database, postmaster_pid
from tests.support.product import Product

RULED_HOST = "ruled.example"
SINGLE_PAGES = 15
MAX_WAIT_SECONDS = 900

Message = tuple[str, bytes]
Lot = tuple[int, int]  # The first and the last id of some messages.


class Pages:
    def __init__(self, corpus: Path, hosts: int) -> None:
        if not (corpus / "labels.jsonl").exists():
            raise SystemExit(f"{corpus} has no labels.jsonl")
        labels = [orjson.loads(line) for line in (corpus / "labels.jsonl").read_bytes().splitlines()]
        bodies = (gzip.decompress((corpus / label["file"]).read_bytes()) for label in labels)
        # Without their canonical links, so that no copy can be skipped as a duplicate.
        paths = {
            re.sub(rb"canonical|og:url", b"alternate", body): path_and_query(label["url"])
            for body, label in zip(bodies, labels, strict=True)
        }
        self._bodies = replay.readable(list(paths))
        self._paths = [paths[body] for body in self._bodies]
        self._hosts, self._numbers = hosts, itertools.count()

    def ruled(self, count: int) -> list[Message]:
        return [self._message(RULED_HOST, page) for page in range(count)]

    def tail(self, count: int, name: str) -> list[Message]:
        """One page for each host. The rest go to a few of the hosts that come last."""
        rest = [self._hosts - 1 - int(n**0.5) for n in range(count - self._hosts)]
        sites = [*range(min(count, self._hosts)), *rest]
        return [self._message(f"{name}{site}.example", site) for site in sites]

    def _message(self, host: str, page: int) -> Message:
        number, page = next(self._numbers), page % len(self._bodies)
        html = replay.variant([self._bodies[page]], number).decode(errors="replace")
        return host, orjson.dumps({"url": f"https://{host}/{number}{self._paths[page]}", "html": html})


class Rig:
    """Sends pages to a daemon, and watches its processes."""

    def __init__(self, db: Database, daemon: int, postgres: int) -> None:
        self.db = db
        self._daemon, self._postgres = psutil.Process(daemon), psutil.Process(postgres)
        self.alive = self.running = 0
        self.largest = self.together = 0.0

    async def watch(self) -> None:
        while True:
            states, sizes = [], []
            for child in self._daemon.children():
                with suppress(psutil.Error):
                    sizes.append(child.memory_info().rss / 2**20)
                    states.append(child.status())
            self.alive = max(self.alive, len(states))
            self.running = max(self.running, states.count(psutil.STATUS_RUNNING))
            self.largest, self.together = max([self.largest, *sizes]), max(self.together, sum(sizes))
            await asyncio.sleep(0.2)

    def cpu_seconds(self) -> float:
        total = 0.0
        for top in (self._daemon, self._postgres):
            for process in (top, *top.children()):
                with suppress(psutil.Error):
                    total += sum(process.cpu_times()[:4])
        return total

    async def stage(self, messages: Iterable[Message]) -> Lot:
        """Under a topic that the daemon does not read, so that sending costs nothing while the clock runs."""
        newest = "SELECT coalesce(max(id), 0) FROM queue_messages"
        before = await self.db.fetchval(newest)
        for host, value in messages:
            await queue.insert(self.db, ["dlq"], [host], [value])
        return before + 1, await self.db.fetchval(newest)

    async def send(self, lot: Lot) -> None:
        await self.db.execute(
            "UPDATE queue_messages SET topic = 'fetched' WHERE topic = 'dlq' AND id BETWEEN $1 AND $2", *lot
        )
        await self.db.execute("SELECT pg_notify($1, 'fetched')", queue.CHANNEL)

    async def seconds(self, lot: Lot, host: str | None = None) -> float:
        """From sending a lot until its pages, or those of one host, are stored."""
        left = """SELECT EXISTS (SELECT FROM queue_messages
                                 WHERE topic = 'fetched' AND ($1::text IS NULL OR key = $1))"""
        await self.send(lot)
        started = time.monotonic()
        async with asyncio.timeout(MAX_WAIT_SECONDS):
            while await self.db.fetchval(left, host):
                await asyncio.sleep(min(0.1, 0.01 + (time.monotonic() - started) / 20))
        return time.monotonic() - started

    async def backlog(self, lot: Lot, count: int) -> tuple[float, float]:
        """Pages a second, and milliseconds of CPU time a page."""
        before = self.cpu_seconds()
        seconds = await self.seconds(lot)
        return count / seconds, 1000 * (self.cpu_seconds() - before) / count

    async def until_read(self) -> float:
        """Seconds until no page is left unread."""
        started = time.monotonic()
        async with asyncio.timeout(MAX_WAIT_SECONDS):
            while await self.db.fetchval("SELECT EXISTS (SELECT FROM unread_pages)"):
                await asyncio.sleep(0.1)
        return time.monotonic() - started

    async def one_by_one(self, pages: Pages) -> str:
        times = []
        for message in pages.ruled(SINGLE_PAGES):
            await asyncio.sleep(0.2)
            times.append(await self.seconds(await self.stage([message]), RULED_HOST))
        return f"one page: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s"

    async def ask_for_rule(self, host: str) -> float:
        """Seconds until an operator's request is answered."""
        await generations.request(self.db, host, PAGE)
        started = time.monotonic()
        async with asyncio.timeout(MAX_WAIT_SECONDS):
            while await self.db.fetchval("SELECT bool_or(requested) FROM generations WHERE host = $1", host):
                await asyncio.sleep(0.05)
        return time.monotonic() - started

    async def hosts_tried(self) -> int:
        return int(await self.db.fetchval("SELECT count(attempted_at) FROM generations"))


@asynccontextmanager
async def rig_of(folder: Path, postgres: PrivateServer, pages: Pages, *arguments: str) -> AsyncIterator[Rig]:
    with fresh_database(postgres.url) as url, Product(folder, url) as product:
        for shortened in ("PARSE_PROCESSES", "SAMPLE_WAIT", "RETRY_DELAY"):
            del product.settings[shortened]
        product.settings["RAW_STORE_URL"] = (folder / "raw").as_uri()
        product.add_rule(RULED_HOST, replay.RULE)
        daemon = product.start("run", *arguments, LOG_LEVEL="error")
        db = await Database.connect(url)
        rig = Rig(db, daemon.process.pid, postmaster_pid(postgres.data_dir))
        watching = asyncio.create_task(rig.watch())
        try:
            await rig.seconds(await rig.stage([*pages.ruled(60)]))  # The processes have started.
            yield rig
        finally:
            watching.cancel()
            daemon.stop()
            await db.close()


async def measure(folder: Path, postgres: PrivateServer, options: argparse.Namespace) -> None:
    pages, count = Pages(options.corpus, options.hosts), options.ruled
    async with rig_of(folder, postgres, pages, "--stages", "parse") as rig:
        usual, cost = await rig.backlog(await rig.stage(pages.ruled(count)), count)
        print(f"ruled pages alone      {usual:5.0f} pages/s, {cost:.1f} ms of CPU a page")
        print(f"                       {await rig.one_by_one(pages)}")
        tail = await rig.stage(pages.tail(options.pages, "parked"))
        before = rig.cpu_seconds()
        rate, storing = await rig.backlog(tail, options.pages)
        print(f"storing the tail       {rate:5.0f} pages/s, {storing:.1f} ms of CPU a page", end="")
        print(f" ({storing / cost:.2f} of a ruled page)", flush=True)
        seconds, whole = await rig.until_read(), 1000 * (rig.cpu_seconds() - before) / options.pages
        print(f"reading it afterwards  {seconds:5.1f} s, {whole:.1f} ms of CPU a page in all", end="")
        print(f" ({whole / cost:.2f} of a ruled page)", flush=True)
    async with rig_of(folder, postgres, pages) as rig:
        tail = await rig.stage([*pages.tail(options.pages, "site"), *pages.ruled(1)])
        sooner, later = await rig.stage(pages.ruled(count)), await rig.stage(pages.ruled(count))
        print(f"one page behind it     {await rig.seconds(tail, RULED_HOST):5.1f} s")
        rate, _ = await rig.backlog(sooner, count)
        print(f"while it is unread     {rate:5.0f} pages/s ({rate / usual:.2f} of the usual rate)")
        print(f"                       {await rig.one_by_one(pages)}", flush=True)
        await rig.until_read()
        rate, _ = await rig.backlog(later, count)
        print(f"while it is learned    {rate:5.0f} pages/s ({rate / usual:.2f} of the usual rate)")
        print(f"                       {await rig.one_by_one(pages)}", flush=True)
        pairs = zip(pages.ruled(count), pages.tail(count, "more"), strict=True)
        rate, _ = await rig.backlog(await rig.stage(itertools.chain(*pairs)), count)
        print(f"one to one among more  {rate:5.0f} pages/s ({rate / usual:.2f} of the usual rate)")
        print(f"reading those          {await rig.until_read():5.1f} s")
        print(f"an operator's request  {await rig.ask_for_rule('more0.example'):5.1f} s")
        before = await rig.hosts_tried()
        await asyncio.sleep(options.learning)
        rate = (await rig.hosts_tried() - before) / options.learning
        print(f"learning, left alone   {rate:5.1f} hosts/s")
        print(
            f"parsers and learners   at most {rig.alive} alive and {rig.running} running; "
            f"the largest {rig.largest:.0f} MB, together {rig.together:.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", type=Path, required=True, help="holds labels.jsonl")
    parser.add_argument("--pages", type=int, default=1914, help="of the tail")
    parser.add_argument("--hosts", type=int, default=1500, help="of the tail")
    parser.add_argument(
        "--ruled", type=int, default=1000, help="pages in each backlog of the host with a rule"
    )
    parser.add_argument("--learning", type=float, default=30.0, help="seconds to watch the learners for")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, PrivateServer(Path(folder) / "data") as postgres:
        asyncio.run(measure(Path(folder), postgres, options))


if __name__ == "__main__":
    main()
