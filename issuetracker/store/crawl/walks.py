"""The links that one `crawl`, or one source, has met, and what became of each."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from issuetracker.domain.jobs import DAEMON_CRAWL, Job
from issuetracker.domain.scope import COUNTED, Outcome
from issuetracker.store.database import Queries, columns

# A family of addresses is a trap once its pages that brought nothing outnumber its credit by this many.
MAX_BARREN_PAGES = 50
FRUITFUL_CREDIT = 5
# A source then meets the link as new, so it pages through its lists again, and finds which items they still have.
MAX_SOURCE_LINK_SECONDS = 14 * 86400.0

_NEVER_QUEUED = 32767  # In place of its steps.
# What a page proved to be. Meeting its link again says nothing against that.
_FETCHED = (Outcome.KEPT, Outcome.UNDATED, Outcome.LIST, Outcome.FAILED, Outcome.NO_RECORD, Outcome.TOO_OLD)


@dataclass(frozen=True, slots=True)
class Met:
    steps: int
    outcome: Outcome | None  # None while its job waits.
    published_at: datetime | None
    met_at: datetime


def walk_of(job: Job) -> int | None:
    if job.crawl_id != DAEMON_CRAWL:
        return job.crawl_id
    source_id = job.trail.source_id or job.source_id
    return -source_id if source_id else None


async def find(db: Queries, walk: int, url_ids: Collection[str]) -> dict[str, Met]:
    """Not those that were only refused, since another page may link to them with a better claim."""
    rows = await db.fetch(
        f"""SELECT url_id, steps, outcome, published_at, met_at FROM walk_links
            WHERE walk = $1 AND url_id = ANY ($2) AND (steps < {_NEVER_QUEUED} OR outcome = '{Outcome.TOO_OLD}')""",
        walk,
        list(url_ids),
    )
    return {row[0]: Met(row[1], row[2] and Outcome(row[2]), row[3], row[4]) for row in rows}


async def leave_out(db: Queries, walk: int, links: Iterable[tuple[str, Outcome]]) -> None:
    """Each by its URL id. A link that was followed by another way is not left out."""
    if rows := sorted(dict(links).items()):
        await db.execute(
            f"""INSERT INTO walk_links (walk, url_id, outcome, steps)
               SELECT $1, *, {_NEVER_QUEUED} FROM unnest($2::text[], $3::text[])
               WHERE $1::bigint > 0 OR EXISTS (SELECT FROM sources WHERE id = -$1::bigint) ON CONFLICT DO NOTHING""",
            walk,
            *columns(rows),
        )


async def note_queued(db: Queries, walk: int, links: Sequence[tuple[str, int, int | None]]) -> None:
    """Each URL id with its steps from the start, and its family."""
    if links:
        await db.execute(
            """INSERT INTO walk_links AS w (walk, url_id, steps, family)
               SELECT $1, * FROM unnest($2::text[], $3::smallint[], $4::bigint[])
               ON CONFLICT (walk, url_id) DO UPDATE SET steps = excluded.steps, family = excluded.family,
                   met_at = now(), outcome = CASE WHEN w.outcome = ANY ($5) THEN w.outcome END""",
            walk,
            *columns(sorted(links)),
            _FETCHED,
        )


async def note_outcome(
    db: Queries,
    walk: int,
    url_ids: Collection[str],
    outcome: Outcome,
    published_at: datetime | None = None,
    gain: int = 0,
) -> None:
    """Only a page's first reading counts for its family: a source's later visits seldom bring news."""
    if url_ids:
        await db.execute(
            """UPDATE walk_links SET outcome = $3, published_at = $4,
                                     gain = CASE WHEN outcome IS NULL AND family IS NOT NULL THEN $5 ELSE gain END
               WHERE walk = $1 AND url_id = ANY ($2)""",
            walk,
            list(url_ids),
            outcome,
            published_at,
            gain,
        )


async def traps(db: Queries, walk: int, families: Collection[int]) -> set[int]:
    if not families:
        return set()
    rows = await db.fetch(
        """SELECT family FROM (SELECT family FROM walk_links WHERE walk = $1 AND family = ANY ($2) AND gain <> 0
                                  AND gain < 0 GROUP BY family HAVING count(*) >= $3) suspect
           WHERE (SELECT sum(gain) FROM walk_links WHERE walk = $1 AND family = suspect.family AND gain <> 0) <= -$3""",
        walk,
        list(families),
        MAX_BARREN_PAGES,
    )
    return {row[0] for row in rows}


async def abandon(db: Queries, walk: int, families: Collection[int]) -> None:
    """Drops the jobs that wait in these traps."""
    if families:
        await db.execute(
            f"""WITH dropped AS (UPDATE walk_links SET outcome = '{Outcome.TRAP}'
                                 WHERE walk = $1 AND family = ANY ($2) AND outcome IS NULL RETURNING url_id)
                DELETE FROM jobs WHERE crawl_id = greatest($1, {DAEMON_CRAWL}) AND due_at IS NOT NULL
                    AND role IN ('item', 'listing') AND url_id IN (SELECT url_id FROM dropped)""",
            walk,
            list(families),
        )


async def kept_count(db: Queries, walk: int) -> int:
    """Apart from the pages that were given."""
    count: int = await db.fetchval(
        "SELECT count(*) FROM walk_links WHERE walk = $1 AND steps > 0 AND outcome = ANY ($2)",
        walk,
        (Outcome.KEPT, Outcome.UNDATED),
    )
    return count


async def left_out(db: Queries, walks: Sequence[int]) -> dict[int, dict[str, int]]:
    """For each walk, how many links each limit has left out."""
    rows = await db.fetch(
        f"""SELECT walk, outcome, count(*) FROM walk_links w WHERE walk = ANY ($1) AND outcome = ANY ($2)
              -- With no scope, the links that were followed have no row.
              AND NOT (outcome = '{Outcome.DEPTH}' AND CASE WHEN walk > 0
                  THEN EXISTS (SELECT FROM jobs WHERE crawl_id = w.walk AND url_id = w.url_id)
                  ELSE EXISTS (SELECT FROM seen_urls WHERE url_id = w.url_id) END)
            GROUP BY 1, 2 ORDER BY 1, 2""",
        walks,
        COUNTED,
    )
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    for walk, outcome, count in rows:
        counts[walk][outcome] = count
    return counts


async def forget(db: Queries, walks: Sequence[int], older_than: float | None = None) -> None:
    await db.execute(
        """DELETE FROM walk_links WHERE walk = ANY ($1)
           AND ($2::float IS NULL OR met_at < now() - make_interval(secs => $2))""",
        walks,
        older_than,
    )
