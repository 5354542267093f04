"""Takes a wall's readings out of a record's history."""

from collections.abc import Sequence

import orjson

from issuetracker.domain.changes import changes
from issuetracker.store.database import Queries
from issuetracker.store.records import versions


async def forget(db: Queries, record_id: str, page_ids: Sequence[str], digest: bytes | None) -> None:
    """The versions that came from these pages, or that have this digest."""
    if last := await db.fetchval(
        """WITH junk AS (
               DELETE FROM record_versions WHERE record_id = $1 AND (page_id = ANY ($2) OR digest = $3) RETURNING id)
           SELECT max(id) FROM junk""",
        record_id,
        page_ids,
        digest,
    ):
        await _close_gap(db, record_id, last)


async def _close_gap(db: Queries, record_id: str, junk_id: int) -> None:
    """The page may have been read well since. That version's `changes` would quote the wall."""
    if not (later := await versions.oldest(db, record_id, junk_id, 1)):
        return
    data = {name: value for name, value in later[0].record.items() if name != "changes"}
    for before in await versions.newest(db, record_id, junk_id, 1):
        if changed := changes(before.record, data):
            data["changes"] = changed
        else:  # The two are one version.
            data |= {"changes": before.record["changes"]} if "changes" in before.record else {}
            await db.execute(
                "DELETE FROM record_versions WHERE record_id = $1 AND id = $2", record_id, before.id
            )
    await db.execute(
        f"""WITH replaced AS (UPDATE record_versions SET data = $3 WHERE record_id = $1 AND id = $2)
            UPDATE records SET data = $3 WHERE id = $1 AND $2 = {versions.CURRENT}""",
        record_id,
        later[0].id,
        orjson.dumps(data),
    )


async def forget_copy_of_current(db: Queries, record_id: str) -> None:
    """A record that is again what it was is no earlier version of itself."""
    await db.execute(
        """DELETE FROM record_versions v USING records r
           WHERE r.id = $1 AND (v.record_id, v.digest, v.updated_at) = (r.id, r.digest, r.updated_at)""",
        record_id,
    )
