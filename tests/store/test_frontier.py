import asyncio
from uuid import uuid4

from issuetracker.domain.jobs import DAEMON_CRAWL, Job
from issuetracker.store.crawl import frontier
from issuetracker.store.crawl.hosts import SharedHosts
from tests.support.consuming import until


async def test_renewing_leases_holds_no_row_while_it_waits_for_one_who_adds_jobs(db):
    hosts = ["a.example", "b.example", "c.example"]
    await frontier.enqueue(db, [Job(f"https://{host}/") for host in hosts])
    lanes = await frontier.claim_lanes(db, DAEMON_CRAWL, uuid4(), 3)
    await db.execute("UPDATE host_queues SET due_at = now()")
    blocked = (
        "SELECT true FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    )
    async with db.transaction() as adding:
        await frontier.enqueue(adding, [Job("https://b.example/2")])
        renewing = asyncio.create_task(frontier.renew_lanes(db, lanes))
        await until(lambda: db.fetchval(blocked))
        await adding.execute("SELECT FROM host_queues FOR UPDATE NOWAIT")
    await renewing
    assert await db.fetchval("SELECT count(*) FROM host_queues WHERE due_at > now()") == 3


async def test_a_polite_delay_a_pause_and_a_wait_for_a_retry_are_no_due_work(db):
    hosts = SharedHosts(db)
    await frontier.enqueue(db, [Job("https://a.example/")])
    assert await frontier.has_due_work(db)
    [lane] = await frontier.claim_lanes(db, DAEMON_CRAWL, uuid4(), 1)
    await hosts.note_failure("a.example", "503", 3600)
    assert not await frontier.has_due_work(db)
    await hosts.resume("a.example")
    assert await frontier.has_due_work(db)
    await hosts.end_request("a.example", 3600)
    assert not await frontier.has_due_work(db)
    await hosts.end_request("a.example", 0)
    await frontier.postpone(db, [(job, 3600, "503") for job in await frontier.due_jobs(db, lane, 1)])
    await frontier.release_lane(db, lane)
    assert not await frontier.has_due_work(db)
