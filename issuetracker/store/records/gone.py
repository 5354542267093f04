"""Records whose pages have gone."""

from collections.abc import Sequence
from datetime import UTC, datetime

import orjson

from issuetracker.store import outbox
from issuetracker.store.crawl import seen_urls
from issuetracker.store.database import Queries, columns
from issuetracker.store.records import versions

# Ends a gone record's digest, so that a worker that knows no `gone_at` also publishes the page's return.
GONE = b"gone"


async def mark_gone(db: Queries, record_ids: Sequence[str]) -> list[str]:
    """Publishes each as gone, with its last values. Returns those that were not yet. Call it in a transaction."""
    if not record_ids:
        return []
    await versions.take_turn(db, record_ids)
    rows = await db.fetch(
        "SELECT id, host, data FROM records WHERE id = ANY ($1) AND gone_at IS NULL ORDER BY id", record_ids
    )
    if not (hosts := {row["id"]: row["host"] for row in rows}):
        return []
    now = datetime.now(UTC)  # By the clock that dates a fetch.
    news = {"gone_at": now.isoformat(), "changes": {"gone_at": None}}
    await versions.keep(db, list(hosts))
    await db.execute(
        """UPDATE records r SET data = given.data, gone_at = $3, digest = digest || $4, first_fetched_at = NULL,
                                updated_at = now()
           FROM unnest($1::text[], $2::json[]) given (id, data) WHERE r.id = given.id""",
        *columns([(row["id"], orjson.dumps(row["data"] | news)) for row in rows]),
        now,
        GONE,
    )
    await outbox.add_records(db, hosts)
    # If the page returned with its old ETag, a 304 would leave the record gone.
    await seen_urls.forget_validators(db, list(hosts))
    return list(hosts)
