"""What a purge must not miss."""

import asyncio
import json

from issuetracker.domain.jobs import Job
from issuetracker.domain.rules import Rule
from issuetracker.domain.scope import Outcome
from issuetracker.domain.urls import url_id
from issuetracker.operations.purge import purge_host
from issuetracker.store import webhooks
from issuetracker.store.crawl import frontier, walks
from issuetracker.store.rules import rules, undoing
from tests.store.test_versions import URL, offer, write

HOST = "shop.example"


async def test_versions_and_undelivered_messages_go(db):
    await webhooks.turn_on(db, webhooks.WebhookTopic.RECORDS)
    await write(db, offer(100, 1), offer(90, 2))
    assert await purge_host(db, HOST) == {
        "records": 1,
        "record_versions": 1,
        "outbox": 2,
        "webhook_messages": 2,
    }


async def test_an_interrupted_crawl_does_not_remember_the_links(db):
    other = "https://other.example/1"
    await frontier.enqueue(db, [Job(URL, crawl_id=1), Job(URL, crawl_id=2), Job(other, crawl_id=2)])
    await walks.note_queued(db, 1, [(url_id(URL), 1, None)])
    await walks.leave_out(db, 1, [(url_id(f"{URL}/old"), Outcome.TOO_OLD)])
    await walks.note_queued(db, 2, [(url_id(URL), 1, None), (url_id(other), 1, None)])
    await purge_host(db, HOST)
    assert [tuple(row) for row in await db.fetch("SELECT walk, url_id FROM walk_links")] == [
        (2, url_id(other))
    ]


async def test_a_producers_messages_go_whatever_their_key(db):
    others = [json.dumps({"url": "https://other.example/", "html": URL}).encode(), URL.encode()]
    own = [json.dumps({"url": f"{URL}/{number}"}).encode() for number in range(20)]
    await db.execute(
        "INSERT INTO queue_messages (topic, value) SELECT 'fetched', unnest($1::bytea[])", [*others, *own]
    )
    await purge_host(db, HOST)
    assert [row[0] for row in await db.fetch("SELECT value FROM queue_messages ORDER BY id")] == others


async def test_a_row_that_a_worker_is_updating_goes_too(db):
    await frontier.enqueue(db, [Job(URL)])
    async with db.transaction() as tx:
        await tx.execute("UPDATE jobs SET due_at = now()")
        purging = asyncio.create_task(purge_host(db, HOST))
        waiting = "SELECT true FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        while not (purging.done() or await db.fetchval(waiting)):
            await asyncio.sleep(0.01)
    assert (await purging)["jobs"] == 1


async def test_rules_that_were_borrowed_from_it_no_longer_name_it(db):
    async def borrow(host, lender):
        description = f"Borrowed from rule 7 of {lender}, and validated on 5 pages"
        rule = Rule(host, "page", {"title": {"css": "h1"}}, description=description)
        return await rules.insert(db, rule, {"borrowed_from": {"rule_id": 7, "host": lender}})

    async def origins():
        rows = await db.fetch("SELECT description, evidence FROM parsing_rules ORDER BY id")
        return [(row[0].partition(",")[0], row[1]["borrowed_from"]["host"]) for row in rows]

    await borrow("a.example", HOST)
    await borrow("b.example", f"{HOST}.org")
    pruned = await borrow("c.example", HOST)
    await undoing.prune(db, pruned)
    await purge_host(db, HOST, keep_rules=True)
    assert (await origins())[0] == (f"Borrowed from rule 7 of {HOST}", HOST)
    await purge_host(db, HOST)
    await undoing.undo_prune(db, pruned.id)
    nameless = ("Borrowed from rule 7", "")
    assert await origins() == [nameless, (f"Borrowed from rule 7 of {HOST}.org", f"{HOST}.org"), nameless]
