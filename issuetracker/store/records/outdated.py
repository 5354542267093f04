"""Records that another rule read than the one which now covers them."""

from collections.abc import Sequence

from issuetracker.domain.rules import Rule
from issuetracker.domain.settlements import READ_AGAIN
from issuetracker.store.database import Queries, Row


def _candidates(rule: Rule) -> str:
    covered = "r.host LIKE '%' || substr($1, 2)" if rule.host_pattern.startswith("*") else "r.host = $1"
    # A rule with a longer pattern keeps its pages, and a parked page is read again anyway.
    return f"""FROM records r WHERE {covered} AND r.target_type = $2 AND r.rule_id <> $3
               AND r.rule_id NOT IN (SELECT id FROM parsing_rules WHERE enabled AND host_pattern = $1
                                     AND length(path_pattern) > length($4))
               AND NOT EXISTS (SELECT FROM parked_pages WHERE url_id = r.id)
               AND EXISTS (SELECT FROM raw_pages WHERE id = r.page_id)"""


def _arguments(rule: Rule) -> tuple[object, ...]:
    return rule.host_pattern, rule.target_type, rule.id, rule.path_pattern


async def count_candidates(db: Queries, rule: Rule) -> int:
    total: int = await db.fetchval(f"SELECT count(*) {_candidates(rule)}", *_arguments(rule))
    return total


async def candidates(db: Queries, rule: Rule, after: str, limit: int) -> list[Row]:
    """By id, of the rule's hosts and type, whose pages are still stored. The caller matches their URLs."""
    return await db.fetch(
        f"""SELECT r.id, r.host, r.page_id, (SELECT url FROM raw_pages WHERE id = r.page_id) AS url
            {_candidates(rule)} AND r.id > $5 ORDER BY r.id LIMIT $6""",
        *_arguments(rule),
        after,
        limit,
    )


async def park(db: Queries, record_ids: Sequence[str], most_per_host: int) -> int:
    """Has any worker read their pages again. Pages past a host's limit would be given up on, so they are left."""
    rows = await db.fetch(
        """WITH asked AS (
               SELECT r.id, p.id AS page_id, p.url, r.host, r.target_type, p.fetched_at,
                      row_number() OVER (PARTITION BY r.host) AS place
               FROM records r JOIN raw_pages p ON p.id = r.page_id WHERE r.id = ANY ($1)
           ), held AS (
               SELECT host, count(*) AS pages FROM parked_pages WHERE host IN (SELECT host FROM asked) GROUP BY host)
           INSERT INTO parked_pages (url_id, page_id, url, host, target_type, code, message, stamp, fetched_at)
           SELECT id, page_id, url, host, target_type, 'PARSE_FAILURE', 'waits to be read again', $2, fetched_at
           FROM asked LEFT JOIN held USING (host) WHERE place + coalesce(pages, 0) <= $3 ORDER BY id
           ON CONFLICT DO NOTHING RETURNING url_id""",
        record_ids,
        READ_AGAIN,
        most_per_host,
    )
    return len(rows)
