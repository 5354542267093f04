"""A retried dead letter that the bus will not take."""

import json

from issuetracker.bus.messages import Topic
from issuetracker.bus.postgres.bus import PostgresBus
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.store.pages import failures
from issuetracker.worker.outcomes import dead_message
from issuetracker.worker.publish.publishing import publish_some
from issuetracker.worker.runtime.metrics import Metrics

URL, EVERY = "https://news.example/1", failures.FailureFilter()


async def test_it_is_listed_again_with_the_reason_and_the_others_go_out(db):
    large, small = (json.dumps({"url": URL, "html": "a" * size}).encode() for size in (5000, 10))
    garbage, error = b"\xff" * 3000, CrawlError(Code.INVALID_MESSAGE, "the first cause")
    letters = [dead_message("fetched", str(len(m)), m, URL, error) for m in (large, small, garbage)]
    await failures.add(db, [(letter, None) for letter in letters])
    for retried in (3, 2):
        assert await failures.retry(db, EVERY) == retried
        await publish_some(db, PostgresBus(db, max_message_bytes=1000), Metrics(), Topic.FETCHED)
        rows = await failures.newest(db, EVERY, None)
        assert {await failures.original(db, row["id"]): (row["url"], row["code"]) for row in rows} == {
            large: (URL, "TOO_LARGE"),
            garbage: (None, "TOO_LARGE"),
        }
        assert all("cannot be retried" in row["message"] for row in rows)
    assert [row[0] for row in await db.fetch("SELECT value FROM queue_messages")] == [small]
