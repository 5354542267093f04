"""Pages as they arrived."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from issuetracker.domain.packing import pack, unpack
from issuetracker.domain.pages import Packed, RawPage
from issuetracker.domain.settlements import KeptPage
from issuetracker.store.database import Queries, Row


def _rows(kept: KeptPage, state: str) -> Iterator[tuple[object, ...]]:
    for number, page in enumerate((kept.page, *kept.page.continuations)):
        packed = page.packed or pack(page.body)
        yield (
            f"{kept.id}.{number:03}" if number else kept.id,
            kept.id if number else None,
            page.url,
            page.fetched_at,
            page.status,
            dict(page.headers),
            page.is_text,
            page.target_type,
            page.context,
            state,
            packed.coding,
            packed.data,
            kept.asked_url,
            page.moved,
        )


async def insert(db: Queries, pages: Sequence[KeptPage], *, awaiting: bool = False) -> None:
    rows = [row for kept in pages for row in _rows(kept, "awaiting" if awaiting else "current")]
    if rows:
        # Row by row: as an array, megabytes of bodies would be copied several times on either side.
        await db.executemany(
            """INSERT INTO raw_pages (id, parent_id, url, fetched_at, status, headers, is_text, target_type, context,
                                      state, coding, body, asked_url, moved)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
               ON CONFLICT DO NOTHING""",
            rows,
        )


async def mark(db: Queries, page_ids: Sequence[str], state: str) -> None:
    if page_ids:
        await db.execute(
            "UPDATE raw_pages SET state = $2 WHERE id = ANY ($1) AND state <> $2", page_ids, state
        )


def _page(row: Row, keep_packed: bool) -> RawPage:
    packed = Packed(row["coding"], row["body"])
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


async def load(db: Queries, page_ids: Sequence[str], *, keep_packed: bool = False) -> list[KeptPage]:
    """Those that are still kept, in the order asked for. With `keep_packed`, their parser unpacks them."""
    parts: dict[str, list[RawPage]] = defaultdict(list)
    pages, asked = {}, {}
    for row in await db.fetch(
        "SELECT * FROM raw_pages WHERE id = ANY ($1) OR parent_id = ANY ($1) ORDER BY id", page_ids
    ):
        if row["parent_id"]:
            parts[row["parent_id"]].append(_page(row, keep_packed))
        else:
            pages[row["id"]], asked[row["id"]] = _page(row, keep_packed), row["asked_url"]
    return [
        KeptPage(replace(pages[page_id], continuations=tuple(parts[page_id])), page_id, True, asked[page_id])
        for page_id in dict.fromkeys(page_ids)
        if page_id in pages
    ]


async def load_one(db: Queries, page_id: str, *, keep_packed: bool = False) -> KeptPage | None:
    return next(iter(await load(db, [page_id], keep_packed=keep_packed)), None)


async def urls(db: Queries, page_ids: Sequence[str]) -> list[tuple[str, str]]:
    """The id and URL of those that are still kept, in the order asked for."""
    rows = await db.fetch(
        "SELECT id, url FROM raw_pages WHERE id = ANY ($1) ORDER BY array_position($1, id)", page_ids
    )
    return [(row["id"], row["url"]) for row in rows]
