"""Records whose ids an earlier release made from a URL with a session id in it. They keep those ids."""

from collections.abc import Sequence
from dataclasses import replace

from issuetracker.domain.settlements import Settlement
from issuetracker.domain.urls import has_session
from issuetracker.store.database import Queries


async def under_former_ids(db: Queries, batch: Sequence[Settlement]) -> Sequence[Settlement]:
    pages = [(s.record.url, s.kept.page.url) for s in batch if s.record and s.kept]
    if not (asked := [pair for pair in pages if has_session(pair[1])]):
        return batch
    rows = await db.fetch(
        """SELECT given.fetched, r.id, r.url FROM unnest($1::text[], $2::text[]) given (plain, fetched), LATERAL (
               SELECT id, url FROM records
               WHERE md5(without_session(url)) = md5(plain) AND (url LIKE '%/(%' OR url LIKE '%;%')
               ORDER BY url <> fetched, created_at, id LIMIT 1) r""",
        *map(list, zip(*asked, strict=True)),
    )
    former = {row["fetched"]: row for row in rows}
    return [
        replace(s, record=replace(s.record, id=row["id"], url=row["url"]))
        if s.record and s.kept and (row := former.get(s.kept.page.url))
        else s
        for s in batch
    ]
