"""Counts of what waits, for `status` and the metrics."""

from issuetracker.store.database import Queries, Row

# Counting stops here, and the planner's estimate stands in, so that a status never reads a huge table.
MAX_EXACT_COUNT = 50_000


def _count(table: str, condition: str = "true") -> str:
    return f"""(SELECT CASE WHEN count(*) < {MAX_EXACT_COUNT} THEN count(*) ELSE greatest(count(*), (
                    SELECT reltuples::bigint FROM pg_class WHERE oid = '{table}'::regclass)) END
                FROM (SELECT FROM {table} WHERE {condition} LIMIT {MAX_EXACT_COUNT}) counted)"""


async def totals(db: Queries) -> dict[str, int]:
    [row] = await db.fetch(
        f"""SELECT {_count("jobs", "crawl_id = 0")} AS jobs, {_count("parked_pages")} AS parked,
                   (SELECT count(*) FROM unread_pages) AS unread_pages,
                   {_count("outbox")} AS unpublished, {_count("failures")} AS failures, {_count("records")} AS records,
                   (SELECT count(*) FROM parsing_rules WHERE enabled) AS enabled_rules,
                   (SELECT count(*) FROM parsing_rules WHERE review = 'pending') AS proposals,
                   (SELECT count(*) FROM rule_health
                    WHERE alarm IS NOT NULL AND rule_is_current(rule_id, host)) AS drifting_rules,
                   (SELECT count(*) FROM hosts WHERE paused_until > now()) AS paused_hosts,
                   (SELECT count(DISTINCT host) FROM failures WHERE code = 'WALL') AS walled_hosts,
                   (SELECT count(*) FROM sources) AS sources"""
    )
    return dict(row.items())


async def parked_by_host(db: Queries, limit: int) -> list[Row]:
    return await db.fetch(
        """SELECT host, target_type, code, count(*) AS pages FROM parked_pages
           GROUP BY 1, 2, 3 ORDER BY pages DESC, 1, 2, 3 LIMIT $1""",
        limit,
    )


async def paused_hosts(db: Queries, limit: int) -> list[Row]:
    return await db.fetch(
        """SELECT host, paused_until, failures, last_error FROM hosts WHERE paused_until > now()
           ORDER BY paused_until DESC LIMIT $1""",
        limit,
    )


async def waiting_jobs(db: Queries, host: str | None, after: str, limit: int) -> list[Row]:
    """The daemon's, in the order of their ids."""
    return await db.fetch(
        """SELECT url_id AS id, url, host, priority, target_type, attempts, last_error, created_at, due_at FROM jobs
           WHERE crawl_id = 0 AND due_at IS NOT NULL AND url_id > $2 AND ($1::text IS NULL OR host = $1)
           ORDER BY url_id LIMIT $3""",
        host,
        after,
        limit,
    )
