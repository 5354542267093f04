"""Freeing the bytes of deleted pages. A segment goes whole, once the pages that it still holds have moved."""

from collections.abc import Sequence

from issuetracker.domain.urls import host_of
from issuetracker.store.database import Database, Row, columns
from issuetracker.store.segments import segments, warc
from issuetracker.store.segments.segments import WITH_SEGMENTS

SEGMENTS_VERSION = 13  # Of the schema.
MAX_SEGMENTS_AT_ONCE = 200
MAX_MOVED_BYTES = 16 * 1024 * 1024
MAX_SWEEP_SECONDS = 120.0
# How long a segment may wait for its transaction, within what RAW_RETENTION allows.
MIN_ORPHAN_SECONDS, MAX_ORPHAN_SECONDS = 30.0, 600.0

_EXPIRED = """swept_until IS NOT NULL OR adopted AND live_bytes * 2 <= bytes
              OR created_at < now() - make_interval(secs => CASE WHEN adopted THEN $1::float ELSE $2::float END)"""
_HOLDS_HOST = "$1 = ANY (hosts)"


async def sweep(db: Database, retention: float) -> int:
    """Takes some segments that are half empty, orphaned, or past `retention` with a deleted page. Returns how many."""
    orphan_seconds = min(max(retention, MIN_ORPHAN_SECONDS), MAX_ORPHAN_SECONDS)
    return await _sweep(db, _EXPIRED, retention, orphan_seconds)


async def sweep_host(db: Database, host: str) -> int:
    """Takes some segments that may hold a deleted page of this host. Returns how many."""
    return await _sweep(db, _HOLDS_HOST, host)


async def count_holding(db: Database, host: str) -> int:
    """The segments that `sweep_host` has yet to free."""
    count: int = await db.fetchval(
        f"SELECT count(*) FROM raw_segments WHERE live_bytes < bytes AND {_HOLDS_HOST}", host
    )
    return count


async def _sweep(db: Database, condition: str, *arguments: object) -> int:
    due = f"""FROM raw_segments WHERE live_bytes < bytes AND ({condition})
              AND coalesce(swept_until, '-infinity') < now() ORDER BY id"""
    # One store at a time, so that one which is away holds up no other.
    claimed = await db.fetch(
        f"""WITH free AS (
                SELECT id, store, live_bytes {due} LIMIT {MAX_SEGMENTS_AT_ONCE} FOR UPDATE SKIP LOCKED
            ), sized AS (
                SELECT id, sum(live_bytes) OVER (ORDER BY id) - live_bytes AS before FROM free
                WHERE store = (SELECT store FROM free ORDER BY id LIMIT 1))
            UPDATE raw_segments SET swept_until = now() + make_interval(secs => {MAX_SWEEP_SECONDS})
            WHERE id = ANY (ARRAY(SELECT id FROM sized WHERE before < {MAX_MOVED_BYTES})) RETURNING id, store, name""",
        *arguments,
    )
    if not claimed:
        return 0
    ids, written_to = [segment["id"] for segment in claimed], claimed[0]["store"]
    kept = await db.fetch(f"{WITH_SEGMENTS} WHERE p.segment_id = ANY ($1) ORDER BY p.id", ids)
    await _move(db, kept, db.stores.current or written_to)
    empty = await db.fetch(
        """SELECT id, name FROM raw_segments s
           WHERE id = ANY ($1) AND NOT EXISTS (SELECT FROM raw_pages WHERE segment_id = s.id)""",
        ids,
    )
    if empty:
        for store in db.stores.holding(written_to):
            await store.delete([segment["name"] for segment in empty])
        await _forget(db, [segment["id"] for segment in empty])
    return len(claimed)


async def _forget(db: Database, ids: Sequence[int]) -> None:
    """A new segment's bytes may still be on their way. Its row stays, so that a later sweep deletes them."""
    await db.execute(
        """WITH gone AS (
               DELETE FROM raw_segments
               WHERE id = ANY ($1) AND (adopted OR created_at < now() - make_interval(secs => $2)) RETURNING id)
           UPDATE raw_segments SET hosts = '{}' WHERE id = ANY ($1) AND id NOT IN (SELECT id FROM gone)""",
        ids,
        MIN_ORPHAN_SECONDS,
    )


async def _move(db: Database, pages: Sequence[Row], store: str) -> None:
    records = await segments.read(db, pages)
    segments.report_missing(page for page in pages if page["id"] not in records)
    if not (pages := [page for page in pages if page["id"] in records]):
        return
    whole = {page_id: [record] for page_id, record in records.items()}
    places = await segments.write(db, store, whole, (host_of(page["url"]) for page in pages))
    moves = [(p["id"], p["segment_id"], places[p["id"]].segment_id, places[p["id"]].offset) for p in pages]
    async with db.transaction() as tx:
        moved = await tx.fetch(
            """UPDATE raw_pages p SET segment_id = m.target, segment_offset = m.target_offset
               FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[]) m (id, source, target, target_offset)
               WHERE p.id = m.id AND p.segment_id = m.source RETURNING p.id""",
            *columns(moves),
        )
        await segments.adopt(tx, [places[row["id"]] for row in moved])


async def move_into_table(db: Database) -> int:
    """For a release that knows no segments. Returns how many pages moved."""
    count, after = 0, ""
    while pages := await db.fetch(
        f"{WITH_SEGMENTS} WHERE p.segment_id IS NOT NULL AND p.id > $1 ORDER BY p.id LIMIT 100", after
    ):
        records, after = await segments.read(db, pages), pages[-1]["id"]
        await db.executemany(
            """UPDATE raw_pages SET body = $2, coding = segment_coding, segment_id = NULL, segment_offset = NULL,
                                    segment_length = NULL, segment_coding = NULL WHERE id = $1""",
            [(page_id, warc.body_of(record)) for page_id, record in records.items()],
        )
        count += len(records)
    await db.execute("UPDATE raw_segments SET live_bytes = 0")
    while await _sweep(db, "NOT EXISTS (SELECT FROM raw_pages WHERE segment_id = raw_segments.id)"):
        pass
    return count
