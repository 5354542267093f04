"""The URLs that we have fetched, so that a list's links are fetched once."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from issuetracker.domain.cheap_values import read_only
from issuetracker.domain.jobs import Job
from issuetracker.domain.urls import url_id
from issuetracker.store.database import Queries, columns


@read_only
class Sighting:
    url_id: str
    record_id: str | None
    validators: Mapping[str, str] | None
    modified_at: datetime | None
    changed: bool


async def note(db: Queries, sightings: Sequence[Sighting]) -> None:
    latest = {sighting.url_id: sighting for sighting in sightings}
    rows = [
        (key, s.record_id, s.validators, s.modified_at, int(not s.changed))
        for key, s in sorted(latest.items())
    ]
    if rows:
        await db.execute(
            """INSERT INTO seen_urls AS s (url_id, record_id, validators, modified_at, unchanged)
               SELECT * FROM unnest($1::text[], $2::text[], $3::json[], $4::timestamptz[], $5::int[])
               ON CONFLICT (url_id) DO UPDATE SET
                   record_id = coalesce(excluded.record_id, s.record_id), validators = excluded.validators,
                   modified_at = greatest(s.modified_at, excluded.modified_at),
                   unchanged = excluded.unchanged * (s.unchanged + 1), fetched_at = now(), listed_at = now()""",
            *columns(rows),
        )


async def forget_validators(db: Queries, url_ids: Sequence[str]) -> None:
    """So that the next fetch brings the page itself, not a 304."""
    await db.execute("UPDATE seen_urls SET validators = NULL WHERE url_id = ANY ($1)", url_ids)


async def forget_lists(db: Queries, url_ids: Sequence[str]) -> None:
    """Those of them that proved to be lists, so that they are fetched again for their links."""
    if url_ids:
        await db.execute(
            """DELETE FROM seen_urls s WHERE url_id = ANY ($1) AND 'list' IN (
                   SELECT target_type FROM records WHERE id = s.record_id
                   UNION ALL SELECT target_type FROM parked_pages WHERE url_id = s.url_id)""",
            url_ids,
        )


async def worth_fetching(db: Queries, jobs: Sequence[Job], revisit: float) -> tuple[list[Job], set[str]]:
    """The listed jobs that are new or may have been edited, and the URL ids of those seen before.

    An article that a feed dates anew is fetched again, less readily each time that this proved false.
    An undated one is looked at again after `revisit` seconds, until it has twice been found unchanged.
    """
    ids = [url_id(job.url) for job in jobs]
    rows = await db.fetch(
        """SELECT s.url_id, s.listed_at < now() - interval '1 day' AS aging, CASE
               WHEN listed.modified_at IS NULL
               THEN s.unchanged < 2 AND s.fetched_at + make_interval(secs => $3 * (1 + 3 * s.unchanged)) < now()
               ELSE listed.modified_at > coalesce(s.modified_at, s.fetched_at)
                    AND s.fetched_at + (4 ^ least(s.unchanged, 7) - 1) * interval '5 minutes' < now() END AS again
           FROM unnest($1::text[], $2::timestamptz[]) listed (url_id, modified_at) JOIN seen_urls s USING (url_id)""",
        ids,
        [job.modified_at for job in jobs],
        revisit,
    )
    if aging := sorted(row["url_id"] for row in rows if row["aging"]):
        await db.execute("UPDATE seen_urls SET listed_at = now() WHERE url_id = ANY ($1)", aging)
    settled = {row["url_id"] for row in rows if not row["again"]}
    return [job for job, key in zip(jobs, ids, strict=True) if key not in settled], {
        row["url_id"] for row in rows
    }


async def record_ids(db: Queries, url_ids: Sequence[str], *, lists: bool = True) -> dict[str, str]:
    """The final, not provisional, record that each of these URLs led to, unless it is gone."""
    rows = await db.fetch(
        """SELECT s.url_id, r.id FROM seen_urls s JOIN records r ON r.id = s.record_id
           WHERE s.url_id = ANY ($1) AND r.via <> 'generic' AND r.gone_at IS NULL
             AND ($2 OR r.target_type <> 'list')""",
        url_ids,
        lists,
    )
    return {row["url_id"]: row["id"] for row in rows}
