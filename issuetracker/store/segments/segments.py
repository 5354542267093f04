"""Writing and reading segments.

A segment's row is committed first, then its bytes are made durable, and only then does a transaction name it. So
no page points at bytes that are not there, and a worker that dies in between leaves a row that the sweep finds.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain

import structlog

from issuetracker.domain.cheap_values import read_only
from issuetracker.domain.settlements import new_page_id
from issuetracker.store.database import Database, Queries, RawStoreUnavailable, Row, columns, rows_changed
from issuetracker.store.segments import warc

MAX_READS_AT_ONCE = 16

# What `read` needs to know of a row of raw_pages.
WITH_SEGMENTS = """SELECT p.*, s.store, s.name AS segment_name
                   FROM raw_pages p LEFT JOIN raw_segments s ON s.id = p.segment_id"""

log = structlog.get_logger()


@read_only
class Place:
    segment_id: int
    offset: int
    length: int


async def write(
    db: Database, store: str, records: Mapping[str, Sequence[bytes]], hosts: Iterable[str]
) -> dict[str, Place]:
    """One new segment of these WARC records, by page id. It is swept unless a transaction calls `adopt`."""
    name = f"{datetime.now(UTC):%Y-%m-%dT%H}/{new_page_id()}.warc"
    pieces = [*chain.from_iterable(records.values())]
    segment_id = await db.fetchval(
        "INSERT INTO raw_segments (store, name, bytes, hosts) VALUES ($1, $2, $3, $4) RETURNING id",
        store,
        name,
        sum(map(len, pieces)),
        sorted(set(hosts)),
    )
    await db.stores.open(store).put(name, *pieces)
    places, offset = {}, 0
    for page_id, record in records.items():
        places[page_id] = Place(segment_id, offset, length := sum(map(len, record)))
        offset += length
    return places


async def adopt(tx: Queries, places: Iterable[Place]) -> None:
    """Counts these as in use. Call it in the transaction that makes pages point at them."""
    used: Counter[int] = Counter()
    for place in places:
        used[place.segment_id] += place.length
    if used:
        status = await tx.execute(
            """UPDATE raw_segments s SET live_bytes = live_bytes + used.bytes, adopted = true
               FROM unnest($1::bigint[], $2::bigint[]) used (id, bytes) WHERE s.id = used.id AND swept_until IS NULL""",
            *columns(list(used.items())),
        )
        if rows_changed(status) < len(used):
            raise RawStoreUnavailable("a segment was swept before its pages were committed")


async def read(db: Database, rows: Sequence[Row]) -> dict[str, bytes]:
    """The WARC record of each row of `WITH_SEGMENTS`, by page id, if its segment still holds it."""
    by_segment: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        if row["segment_name"]:
            by_segment[row["store"], row["segment_name"]].append(row)
    found: dict[str, bytes] = {}
    room = asyncio.Semaphore(MAX_READS_AT_ONCE)

    async def read_one(written_to: str, name: str, pages: list[Row]) -> None:
        spans = [(page["segment_offset"], page["segment_length"]) for page in pages]
        async with room:
            for store in db.stores.holding(written_to):
                if records := await store.read(name, spans):
                    found.update(
                        (page["id"], record)
                        for page, record in zip(pages, records, strict=True)
                        if warc.is_record_of(page["id"], record, page["segment_length"])
                    )
                    return

    await asyncio.gather(*(read_one(*segment, pages) for segment, pages in by_segment.items()))
    return found


def report_missing(rows: Iterable[Row]) -> None:
    for store, name in {(row["store"], row["segment_name"]) for row in rows}:
        log.error("a segment of raw pages is missing or damaged", store=store, segment=name)


async def check_access(db: Database) -> None:
    """Raises RawStoreUnavailable now, before any work is done, if pages could not be kept."""
    if url := db.stores.current:
        store, name = db.stores.open(url), f"probe-{new_page_id()}"
        await store.put(name, b"")
        await store.delete([name])
