"""The books after a fault run: read from the tables and topics, and compared with what was sent."""

import asyncio
import io
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from warcio.archiveiterator import ArchiveIterator

from benchmarks.fault_inputs import Fate, Input
from issuetracker.operations.connection import open_database
from issuetracker.settings import Settings
from issuetracker.store.segments.sweeping import sweep
from tests.support.product import Product
from tests.support.s3_server import S3Server
from tests.support.topics import consumed

Json = dict[str, Any]
Violation = tuple[str, object]  # What is wrong, and with what.


@dataclass(frozen=True)
class Books:
    records: list[Json]
    parked: list[Json]  # url, and whether its raw page is kept
    failures: list[Json]  # id, url, code, original
    normalized: list[Json]
    dlq: list[Json]
    proposals: list[Json]  # host, of the rules that are there now
    proposed: list[Json]  # host and source of every proposal ever made
    pages: list[Json] = field(default_factory=list)  # url, segment and offset of each row of raw_pages
    segments: dict[str, dict[int, str]] = field(
        default_factory=dict
    )  # As warcio reads them: each offset's URL.
    swept: int = 0


async def _sweep_orphans(product: Product) -> int:
    """As a worker would, once they are old enough."""
    settings = Settings.model_validate({name.lower(): value for name, value in product.settings.items()})
    async with open_database(settings) as db:
        orphans = await db.fetch(
            "UPDATE raw_segments SET created_at = created_at - interval '1 hour' WHERE NOT adopted RETURNING id"
        )
        await db.execute("UPDATE raw_segments SET swept_until = now() WHERE swept_until > now()")
        while await sweep(db, settings.raw_retention):
            pass
    return len(orphans)


def _urls_by_offset(segment: bytes) -> dict[int, str]:
    records = ArchiveIterator(io.BytesIO(segment))
    whole = (record for record in records if record.content_stream().read())
    return {records.get_record_offset(): record.rec_headers["WARC-Target-URI"] for record in whole}


def read_books(product: Product, s3: S3Server) -> Books:
    swept = asyncio.run(_sweep_orphans(product))

    def rows(query: str) -> list[Json]:
        return [dict(row) for row in product.sql(query)]

    return Books(
        product.records(),
        rows("SELECT url, page_id IN (SELECT id FROM raw_pages) AS kept FROM parked_pages"),
        rows("SELECT id, url, code, original FROM failures"),
        consumed(product, "normalized"),
        consumed(product, "dlq"),
        rows("SELECT host_pattern AS host FROM parsing_rules WHERE source_name LIKE '%-auto'"),
        rows(
            "SELECT host_pattern AS host, source_name AS source FROM rule_history WHERE action = 'proposed'"
        ),
        rows(
            """SELECT url, name AS segment, segment_offset AS offset
               FROM raw_pages LEFT JOIN raw_segments s ON s.id = segment_id"""
        ),
        {name: _urls_by_offset(data) for name, data in s3.objects()},
        swept,
    )


def _accounting(inputs: Sequence[Input], books: Books) -> Iterator[Violation]:
    keys = {item.key for item in inputs}
    fates: defaultdict[str | bytes, list[Fate]] = defaultdict(list)
    for record in books.records:
        fates[record["url"]].append(Fate.STORED)
    for page in books.parked:
        fates[page["url"]].append(Fate.PARKED)
    for failure in books.failures:
        fates[failure["original"] if failure["original"] in keys else failure["url"]].append(Fate.DEAD)
    for item in inputs:
        found = fates.pop(item.key, [])
        if not found:
            yield "lost", item.key
        elif len(found) > 1:
            yield "accounted for twice", (item.key, *map(str, found))
        elif found != [item.fate]:
            yield "wrong outcome", (item.key, f"{found[0]}, not {item.fate}")
    yield from (("never sent", key) for key in fates)


def _contents(inputs: Sequence[Input], books: Books) -> Iterator[Violation]:
    titles = {item.key: item.title for item in inputs}
    for record in books.records:
        if record["title"] != titles.get(record["url"], record["title"]):
            yield "another page's record", record["url"]
    yield from (("parked without its page", page["url"]) for page in books.parked if not page["kept"])


def _raw_store(books: Books) -> Iterator[Violation]:
    for page in books.pages:
        if books.segments.get(page["segment"], {}).get(page["offset"]) != page["url"]:
            yield "raw page not in its segment", page["url"]
    yield from (
        ("orphan segment", name) for name in books.segments.keys() - {p["segment"] for p in books.pages}
    )


def _is_refetched(record: Json, message: Json) -> bool:
    """A redelivered job fetches its page again. That moves `fetched_at`, and an unchanged record is not republished."""
    return record["fetched_at"] > message["fetched_at"] and record == message | {
        "fetched_at": record["fetched_at"]
    }


def refetched(books: Books) -> int:
    latest = {message["id"]: message for message in books.normalized}
    return sum(_is_refetched(record, latest.get(record["id"], record)) for record in books.records)


def _publishing(books: Books) -> Iterator[Violation]:
    latest = {message["id"]: message for message in books.normalized}
    for record in books.records:
        message = latest.pop(record["id"], None)
        if message is None:
            yield "record not published", record["url"]
        elif message != record and not _is_refetched(record, message):
            yield (
                "record not published as stored",
                (record["url"], *(k for k in record if record[k] != message.get(k))),
            )
    yield from (("published but not stored", message["url"]) for message in latest.values())
    announced = {(message["id"], message["error"]["code"]) for message in books.dlq}
    for failure in books.failures:
        if (failure["id"], failure["code"]) not in announced:
            yield "dead letter not published", failure["url"] or failure["id"]


def _proposals(books: Books) -> Iterator[Violation]:
    standing = Counter(rule["host"] for rule in books.proposals)
    yield from (("two proposals", host) for host, count in standing.items() if count > 1)
    # A new proposal replaces the one before it, so only the history shows the same work done twice.
    made = Counter(json.dumps(rule) for rule in books.proposed)
    yield from (("proposed twice", rule) for rule, count in made.items() if count > 1)


def audit(inputs: Sequence[Input], books: Books) -> list[Violation]:
    checks = (_accounting(inputs, books), _contents(inputs, books), _raw_store(books))
    return [violation for check in (*checks, _publishing(books), _proposals(books)) for violation in check]
