"""What has stopped bringing records, though no rule drifts and no host is paused."""

from issuetracker.domain.failures import Code
from issuetracker.domain.record_types import LIST
from issuetracker.store.database import Queries, Row

MIN_FAILED_PAGES = 5  # Fewer are the dead links that any site has.
MAX_FAILURES_READ = 10_000

# `last_error` starts with a failure's code, unless it tells of a limit. A page that only awaits its rule has
# not failed, and nor has a home page that has no links but a working feed. A page that is gone has been published.
FAILING_SOURCE = f"""s.parent_id IS NULL AND s.gone_at IS NULL AND s.last_error ~ '^[A-Z_]+: ' AND CASE
    WHEN s.target_type <> '{LIST}' THEN NOT starts_with(s.last_error, '{Code.NO_RULE}:')
    WHEN split_part(s.last_error, ':', 1) IN ('{Code.NO_RULE}', '{Code.NO_LINKS}') THEN s.id NOT IN (
        SELECT parent_id FROM sources WHERE parent_id IS NOT NULL AND last_error IS NULL)
    ELSE true END"""

# A page that was unchanged leaves no trace in `records`, so only the last day counts.
FAILING_HOSTS = f"""
    SELECT host, count(*) AS pages, max(failed_at) AS failed_at, mode() WITHIN GROUP (ORDER BY code) AS code
    FROM (SELECT host, array_agg(code) AS codes, array_agg(failed_at) AS times,
                 (SELECT max(updated_at) FROM records WHERE host = latest.host) AS recorded_at
          FROM (SELECT host, code, failed_at FROM failures WHERE failed_at > now() - interval '1 day'
                ORDER BY failed_at DESC LIMIT {MAX_FAILURES_READ}) latest
          WHERE host IS NOT NULL AND code <> '{Code.WALL}' GROUP BY host) by_host,
         unnest(codes, times) failed (code, failed_at)
    WHERE failed_at > coalesce(recorded_at, '-infinity') GROUP BY host HAVING count(*) >= {MIN_FAILED_PAGES}"""


async def sources(db: Queries, limit: int, host: str | None = None) -> list[Row]:
    """Of those that an operator added. Each row has the `total`."""
    return await db.fetch(
        f"""SELECT id, url, host, last_error, visited_at, count(*) OVER () AS total FROM sources s
            WHERE ($2::text IS NULL OR host = $2) AND {FAILING_SOURCE} ORDER BY visited_at DESC, id LIMIT $1""",
        limit,
        host,
    )


async def hosts(db: Queries, limit: int) -> list[Row]:
    """Those whose pages have only failed since their last record. Each row has the `total`."""
    return await db.fetch(
        f"SELECT *, count(*) OVER () AS total FROM ({FAILING_HOSTS}) failing ORDER BY pages DESC, host LIMIT $1",
        limit,
    )
