"""Pages as they arrived."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import orjson

from issuetracker.domain.packing import pack, unpack
from issuetracker.domain.pages import Packed, RawPage
from issuetracker.domain.settlements import KeptPage
from issuetracker.domain.urls import host_of
from issuetracker.store.database import Database, Queries, Row, columns
from issuetracker.store.segments import segments, warc
from issuetracker.store.segments.segments import WITH_SEGMENTS, Place

_COLUMNS = """id, parent_id, url, fetched_at, status, headers, is_text, target_type, context, state, asked_url, moved,
              coding, body, segment_id, segment_offset, segment_length, segment_coding"""
_IN_A_SEGMENT = "segment"  # As a coding, it makes a release that knows no segments refuse the page.


def _parts(kept: KeptPage) -> Iterator[tuple[str, RawPage, Packed]]:
    for number, page in enumerate((kept.page, *kept.page.continuations)):
        yield f"{kept.id}.{number:03}" if number else kept.id, page, page.packed or pack(page.body)


def _rows(kept: KeptPage, state: str, places: Mapping[str, Place]) -> Iterator[tuple[object, ...]]:
    for part_id, page, packed in _parts(kept):
        body: tuple[object, ...] = (packed.coding, packed.data, None, None, None, None)
        if place := places.get(part_id):
            body = (_IN_A_SEGMENT, b"", place.segment_id, place.offset, place.length, packed.coding)
        yield (
            *(part_id, None if part_id == kept.id else kept.id, page.url, page.fetched_at, page.status),
            *(orjson.dumps(dict(page.headers)), page.is_text, page.target_type),
            *(
                None if page.context is None else orjson.dumps(page.context),
                state,
                kept.asked_url,
                page.moved,
            ),
            *body,
        )


async def put_away(db: Database, pages: Iterable[KeptPage | None]) -> dict[str, Place]:
    """Makes new pages' bytes durable in the raw store, if there is one. Call it before `insert`'s transaction."""
    if db.stores.current is None:
        return {}
    parts = [part for kept in pages if kept and not kept.is_stored for part in _parts(kept)]
    if not parts:
        return {}
    records = {part_id: warc.record(part_id, page, packed) for part_id, page, packed in parts}
    return await segments.write(db, db.stores.current, records, (host_of(page.url) for _, page, _ in parts))


async def insert(
    tx: Queries, pages: Sequence[KeptPage], places: Mapping[str, Place], *, awaiting: bool = False
) -> None:
    """A page with no place keeps its bytes in the table."""
    rows = [row for kept in pages for row in _rows(kept, "awaiting" if awaiting else "current", places)]
    if rows and places:
        added = await tx.fetch(
            f"""INSERT INTO raw_pages ({_COLUMNS}) SELECT * FROM unnest(
                    $1::text[], $2::text[], $3::text[], $4::timestamptz[], $5::int[], $6::json[], $7::bool[], $8::text[],
                    $9::json[], $10::text[], $11::text[], $12::bool[], $13::text[], $14::bytea[], $15::bigint[],
                    $16::bigint[], $17::int[], $18::text[])
                ON CONFLICT DO NOTHING RETURNING id""",
            *columns(rows),
        )
        await segments.adopt(tx, [places[row[0]] for row in added if row[0] in places])
    elif rows:
        # Row by row: as an array, megabytes of bodies would be copied several times on either side.
        values = ", ".join(f"${number + 1}" for number in range(len(rows[0])))
        await tx.executemany(
            f"INSERT INTO raw_pages ({_COLUMNS}) VALUES ({values}) ON CONFLICT DO NOTHING", rows
        )


async def keep(db: Database, kept: KeptPage, *, awaiting: bool = False) -> None:
    """Stores one page that belongs to no settlement."""
    places = await put_away(db, [kept])
    async with db.transaction() as tx:
        await insert(tx, [kept], places, awaiting=awaiting)


async def mark(db: Queries, page_ids: Sequence[str], state: str) -> None:
    if page_ids:
        await db.execute(
            "UPDATE raw_pages SET state = $2 WHERE id = ANY ($1) AND state <> $2", page_ids, state
        )


async def _with_bodies(db: Database, page_ids: Sequence[str]) -> list[tuple[Row, Packed]]:
    """The rows of these pages and their parts. A page is left out whole if the store has lost some of it."""
    records: dict[str, bytes] = {}
    for _ in range(2):  # A sweep may move a page between the reading of its row and of its bytes.
        rows = await db.fetch(
            f"{WITH_SEGMENTS} WHERE p.id = ANY ($1) OR parent_id = ANY ($1) ORDER BY p.id", page_ids
        )
        records |= await segments.read(db, [row for row in rows if row["id"] not in records])
        if not (missing := [row for row in rows if row["segment_id"] and row["id"] not in records]):
            break
    segments.report_missing(missing)
    lost = {row["parent_id"] or row["id"] for row in missing}
    return [
        (row, Packed(row["segment_coding"], warc.body_of(records.pop(row["id"]))))
        if row["segment_id"]
        else (row, Packed(row["coding"], row["body"]))
        for row in rows
        if (row["parent_id"] or row["id"]) not in lost
    ]


def _page(row: Row, packed: Packed, keep_packed: bool) -> RawPage:
    return RawPage(
        row["url"],
        b"" if keep_packed else unpack(packed),
        packed=packed if keep_packed else None,
        fetched_at=row["fetched_at"],
        status=row["status"],
        headers=row["headers"],
        is_text=row["is_text"],
        target_type=row["target_type"],
        context=row["context"],
        moved=row["moved"],
    )


async def load(db: Database, page_ids: Sequence[str], *, keep_packed: bool = False) -> list[KeptPage]:
    """Those that are still kept, in the order asked for. With `keep_packed`, their parser unpacks them."""
    parts: dict[str, list[RawPage]] = defaultdict(list)
    pages, asked = {}, {}
    for row, packed in await _with_bodies(db, page_ids):
        if row["parent_id"]:
            parts[row["parent_id"]].append(_page(row, packed, keep_packed))
        else:
            pages[row["id"]], asked[row["id"]] = _page(row, packed, keep_packed), row["asked_url"]
    return [
        KeptPage(replace(pages[page_id], continuations=tuple(parts[page_id])), page_id, True, asked[page_id])
        for page_id in dict.fromkeys(page_ids)
        if page_id in pages
    ]


async def load_one(db: Database, page_id: str, *, keep_packed: bool = False) -> KeptPage | None:
    return next(iter(await load(db, [page_id], keep_packed=keep_packed)), None)


async def urls(db: Queries, page_ids: Sequence[str]) -> list[tuple[str, str]]:
    """The id and URL of those that are still kept, in the order asked for."""
    rows = await db.fetch(
        "SELECT id, url FROM raw_pages WHERE id = ANY ($1) ORDER BY array_position($1, id)", page_ids
    )
    return [(row["id"], row["url"]) for row in rows]
