"""A worker that is behind stores the pages of hosts with no rule unread, and reads them later."""

import asyncio
import base64
import json
import signal
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import count

import pytest

from issuetracker.bus.messages import Delivery, Topic
from issuetracker.operations.purge import purge_host
from issuetracker.settings import Settings
from issuetracker.store import retention
from issuetracker.store.pages import unread
from issuetracker.worker.context import open_worker
from issuetracker.worker.intake import Intake
from issuetracker.worker.parse import deferring
from issuetracker.worker.pipeline import PipelineOptions
from issuetracker.worker.runtime.pressure import LINGER_SECONDS, Pressure
from tests.support import shops
from tests.support.news_site import PAGE_RULE, article, feed, listing, raw_articles
from tests.support.topics import produce, wait_until_idle

SENT_AT = datetime(2026, 3, 1, tzinfo=UTC)
OUTCOMES = {
    "records": "id, data::text",
    "record_versions": "data::text",
    "parked_pages": "url, target_type, code, message, stamp, follow_links, blank, model_due_at IS NULL",
    "failures": "url, code, message, attempts",
    "generations": "host, target_type",
    "jobs": "url",
    "seen_urls": "url_id, record_id, unchanged",
    "page_marks": "url",
    "raw_pages": "url, state",
}


class Load(Pressure):
    behind = True

    def is_behind(self):
        return self.behind


class Rig:
    """A worker whose load the test sets, and whose rounds it calls."""

    def __init__(self, worker):
        self.worker, self.db, self.load = worker, worker.db, Load(0, 0)

    async def start(self):
        """Anew, it knows only what is in the database."""
        worker = self.worker
        self.deferring = deferring.Deferring(
            self.db, worker.parsing, worker.rules, self.load, clock=count(step=10).__next__
        )
        self.intake = Intake(self.db, worker.rules, worker.parsing, worker.writer, self.deferring)

    async def send(self, *messages):
        deliveries = [Delivery(Topic.FETCHED, json.dumps(m).encode(), SENT_AT, "test") for m in messages]
        await asyncio.gather(*map(self.intake.handle, deliveries))

    async def read_all(self):
        self.load.behind = False
        while not await self.deferring.read_some():
            pass

    async def column(self, query):
        return [row[0] for row in await self.db.fetch(query)]

    async def unread(self):
        return await self.column("SELECT host FROM unread_pages ORDER BY page_id")

    async def prices(self):
        kept = await self.column("SELECT data FROM record_versions UNION ALL SELECT data FROM records")
        return sorted(int(version["price"]) for version in kept)

    async def outcomes(self):
        found = {
            table: sorted(map(tuple, await self.db.fetch(f"SELECT {columns} FROM {table}")))
            for table, columns in OUTCOMES.items()
        }
        letters = map(json.loads, await self.column("SELECT message FROM outbox WHERE topic = 'dlq'"))
        return found | {"originals": {letter["url"]: letter["original"] for letter in letters}}


@pytest.fixture
async def rig(db):
    async with open_worker(Settings(parse_processes=1), db, PipelineOptions()) as worker:
        rig = Rig(worker)
        await rig.start()
        await rig.deferring.read_some()
        yield rig


def offer(price):
    """Each price is a later version of one page."""
    html = f"<html><head>{shops.jsonld(shops.product(price=str(price)))}</head><body><h1>Oak stool</h1></body></html>"
    return {
        "url": "https://shop.example/p/1",
        "html": html,
        "fetched_at": f"2026-02-01T09:00:00.{price:03}+09:00",
    }


def tail(hosts):
    return [page for number in range(hosts) for page in raw_articles(f"site{number}.example", [number])]


async def test_a_page_shows_nothing_until_it_is_read_and_then_has_the_same_outcome(rig):
    missing = {"url": "https://gone.example/1", "html": "<h1>없음</h1>", "status": 404, "their_key": [1]}
    picture = {"url": "https://files.example/1", "html_base64": base64.b64encode(b"%PDF-1.7\xff").decode()}
    pages = [
        *tail(1),
        offer(1) | {"metadata": {"job": 41}},
        {"url": "https://list.example/", "html": listing(range(12))},
        {"url": "https://feed.example/rss", "html": feed(["https://feed.example/1"])},
        {"url": "https://blank.example/1", "html": " "},
        {"url": "https://asked.example/1", "html": article(1), "target_type": "list"},
        missing,
        picture,
    ]
    rig.load.behind = False
    await rig.send(*pages)
    assert not await rig.unread()
    at_once = await rig.outcomes()
    assert at_once["records"] and at_once["parked_pages"] and at_once["jobs"]
    assert [at_once["originals"][page["url"]] for page in (missing, picture)] == [missing, picture]

    await rig.db.execute(f"TRUNCATE {', '.join(OUTCOMES)}, outbox, host_queues")
    rig.load.behind = True
    await rig.send(*pages)
    assert len(await rig.unread()) == len(pages)
    assert {table for table, rows in (await rig.outcomes()).items() if rows} == {"raw_pages"}
    await retention.enforce(rig.db, retention.Retention(0, 1e6, 1e6, 0, 1, 1e6))
    await rig.read_all()
    assert await rig.outcomes() == at_once
    assert not await rig.unread()


async def test_a_big_host_is_read_at_once_after_its_first_pages_and_loses_no_version(rig):
    most = deferring.MAX_UNREAD_OF_HOST
    await rig.send(*map(offer, range(1, most + 1)))
    assert len(await rig.unread()) == most
    for price in (most + 1, most + 2):
        await rig.send(offer(price))
        assert await rig.prices() == list(range(1, price + 1))
        assert not await rig.unread()
        await rig.deferring.read_some()


async def test_a_page_waits_for_earlier_ones_that_are_not_yet_committed(rig):
    prices = list(range(1, deferring.MAX_UNREAD_OF_HOST + 2))
    await rig.send(*map(offer, prices))
    assert await rig.prices() == prices


async def test_versions_keep_their_order_past_a_dead_workers_lease(rig):
    await rig.send(offer(1), offer(2))
    assert len(await unread.claim_oldest(rig.db, 10)) == 1
    await rig.start()
    newest = asyncio.create_task(rig.send(offer(3)))
    await rig.read_all()
    await newest
    assert await rig.prices() == [1, 2, 3]


async def test_past_the_bound_pages_are_read_at_once_and_the_oldest_are_never_starved(rig, monkeypatch):
    monkeypatch.setattr(deferring, "MAX_UNREAD", 10)
    await rig.send(*tail(12))
    waiting = await rig.unread()
    assert len(waiting) == 10 and len(await rig.column("SELECT url FROM parked_pages")) == 2
    assert await rig.deferring.read_some() == deferring.ROUND_SECONDS
    assert await rig.unread() == waiting[deferring.PAGES_A_ROUND_WHILE_BEHIND :]


async def test_a_purged_or_lost_page_waits_no_longer(rig):
    await rig.send(*tail(2))
    await purge_host(rig.db, "site0.example")
    assert await rig.unread() == ["site1.example"]
    await rig.db.execute("DELETE FROM raw_pages")
    await rig.read_all()
    assert not await rig.unread()


@pytest.mark.parametrize(
    "sizes, behind", [([1, 1], False), ([500], False), ([1, 1, 1], True), ([100, 1], True)]
)
def test_a_worker_is_behind_for_a_while_after_its_hands_were_full(sizes, behind):
    now = 0.0
    pressure = Pressure(2, 100, lambda: now)
    with ExitStack() as stack:
        for size in sizes:
            stack.enter_context(pressure.holding(size))
    assert pressure.is_behind() is behind
    now += LINGER_SECONDS
    assert not pressure.is_behind()


def test_the_daemon_reads_a_ruled_page_first_and_loses_nothing_at_a_kill(product):
    product.add_rule("news.example", PAGE_RULE)
    product.sql(
        "CREATE FUNCTION no_lease() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$",
        "CREATE TRIGGER no_lease BEFORE UPDATE ON unread_pages FOR EACH ROW EXECUTE FUNCTION no_lease()",
    )
    produce(product, "fetched", [*tail(70), *raw_articles("news.example", [1])])
    worker = product.daemon("--stages", "parse", STALL_TIMEOUT="2s")
    product.wait_for_count("queue_messages WHERE topic = 'fetched'", 0)
    assert len(product.records()) == 1
    worker.wait_until_unready("work waits in the unread pages")
    assert "70 unread pages, 0 URLs, 0 parked pages" in product.run("status", expect=None).stdout
    assert not worker.events("page parked")
    worker.stop(signal.SIGKILL)

    product.sql("DROP FUNCTION no_lease CASCADE")
    product.daemon("--stages", "parse")
    wait_until_idle(product)
    assert product.value("SELECT count(*) FROM parked_pages WHERE code = 'NO_RULE'") == 70
