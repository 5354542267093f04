"""Takes back what a wall's first pages did before it was known for one."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from issuetracker.domain.jobs import Job, Priority, Role
from issuetracker.domain.messages import PageReference
from issuetracker.store import outbox
from issuetracker.store.database import Queries, Row
from issuetracker.store.pages import parked, raw_pages
from issuetracker.store.records import versions
from issuetracker.store.walls import junk_versions


@dataclass(frozen=True, slots=True)
class TakenBack:
    mark: int
    page: PageReference
    job: Job | None  # None if a producer sent the page.


async def take_back(db: Queries, marks: Collection[int]) -> list[TakenBack]:
    """Returns the URLs that still stand at the wall."""
    rows = await db.fetch(
        """WITH taken AS (UPDATE page_marks SET holds = 1 WHERE mark = ANY ($1) AND holds = 0 RETURNING *)
           SELECT t.*, coalesce(s.fetched_at > t.seen_at, false) AS read_since
           FROM taken t LEFT JOIN seen_urls s USING (url_id) ORDER BY t.seen_at""",
        list(marks),
    )
    by_record: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if row["record_id"]:
            by_record[row["record_id"]].append(row)
    for record_id, readings in sorted(by_record.items()):
        await _restore(db, record_id, readings)
    await parked.forget(db, [row["page_id"] for row in rows])
    waiting = {row["url_id"]: row for row in rows if not row["read_since"]}
    # The wall's ETag would keep the wall, and the record that a redirect led to is not this URL's.
    await db.execute(
        """UPDATE seen_urls SET validators = NULL, record_id = (SELECT id FROM records WHERE id = url_id)
           WHERE url_id = ANY ($1)""",
        list(waiting),
    )
    return [_taken_back(row) for row in waiting.values()]


def _taken_back(row: Row) -> TakenBack:
    url, target_type, job = row["url"], row["target_type"], None
    if row["role"]:
        priority, role = Priority(row["priority"]), Role(row["role"])
        job = Job(url, priority, target_type, row["context"], role, crawl_id=row["crawl_id"])
    return TakenBack(row["mark"], PageReference(url, row["page_id"], target_type), job)


async def _restore(db: Queries, record_id: str, readings: Sequence[Row]) -> None:
    """The record goes, or is again what it was. A page that redirects lead to keeps one that it had."""
    if all(row["redirected"] and not row["created"] for row in readings):
        return
    page_ids = [row["page_id"] for row in readings]
    await versions.take_turn(db, [record_id])
    digest = await db.fetchval(
        "DELETE FROM records WHERE id = $1 AND page_id = ANY ($2) RETURNING digest", record_id, page_ids
    )
    await junk_versions.forget(db, record_id, page_ids, digest)
    first = next((row for row in readings if row["earlier"] or row["created"]), None)
    if digest is not None and first and not first["created"]:
        earlier = first["earlier"]
        await db.execute("INSERT INTO records SELECT * FROM json_populate_record(NULL::records, $1)", earlier)
        await junk_versions.forget_copy_of_current(db, record_id)
        # Dated now, so that whoever exports what has changed gets it again.
        await db.execute("UPDATE records SET updated_at = now() WHERE id = $1", record_id)
        await raw_pages.mark(db, [earlier["page_id"]], "current")
        await outbox.add_records(db, {record_id: earlier["host"]})


async def drop_records(db: Queries, record_ids: Sequence[str]) -> None:
    """With any earlier versions that say the same."""
    if record_ids:
        await db.execute(
            """WITH dropped AS (DELETE FROM records WHERE id = ANY ($1) RETURNING id, digest)
               DELETE FROM record_versions v USING dropped d WHERE (v.record_id, v.digest) = (d.id, d.digest)""",
            record_ids,
        )
