"""What is known of each host, for the console."""

from issuetracker.store.database import Queries, Row
from issuetracker.store.reports.failing import FAILING_HOSTS, FAILING_SOURCE

MAX_COUNTED = 1000  # Of one host's parked pages or failures, in the list of hosts.

_NAMED_IN = (
    ("records", "host"),
    ("parked_pages", "host"),
    ("failures", "host"),
    ("parsing_rules", "host_pattern"),
    ("site_settings", "host_pattern"),
    ("hosts", "host"),
)


def _hosts_in(table: str, column: str) -> str:
    # The recursion hops from one host to the next in an index, so its cost does not grow with the rows.
    return f"""(WITH RECURSIVE hop (name) AS (
                    SELECT min({column}) FROM {table} WHERE {column} > $1
                    UNION ALL
                    SELECT (SELECT min({column}) FROM {table} WHERE {column} > name) FROM hop WHERE name IS NOT NULL)
                SELECT name FROM hop WHERE strpos(name, $2) > 0 LIMIT $3)"""


def _count(table: str) -> str:
    return f"(SELECT count(*) FROM (SELECT FROM {table} WHERE host = name LIMIT {MAX_COUNTED}) counted)"


async def list_hosts(db: Queries, after: str, containing: str, limit: int) -> list[Row]:
    return await db.fetch(
        f"""SELECT name AS host, {_count("parked_pages")} AS parked, {_count("failures")} AS failures,
                   (SELECT max(updated_at) FROM records WHERE host = name) AS last_record_at,
                   (SELECT count(*) FROM parsing_rules WHERE enabled AND host_pattern = name) AS rules,
                   (SELECT min(id) FROM parsing_rules WHERE review = 'pending' AND host_pattern = name) AS proposal_id,
                   EXISTS (SELECT FROM hosts WHERE host = name AND paused_until > now()) AS paused,
                   (SELECT count(*) FROM sources s WHERE host = name AND {FAILING_SOURCE}) AS failing_sources,
                   name IN (SELECT host FROM ({FAILING_HOSTS}) failing) AS failing,
                   EXISTS (SELECT FROM failures WHERE code = 'WALL' AND host = name) AS walled,
                   EXISTS (SELECT FROM jobs WHERE crawl_id = 0 AND last_error IS NOT NULL AND host = name) AS retrying,
                   (SELECT min(leads_to[1]) FROM sources WHERE host = name) AS leads_to,
                   EXISTS (SELECT FROM rule_health WHERE alarm IS NOT NULL AND host = name
                           AND rule_is_current(rule_id, host)) AS drifting
            FROM ({" UNION ".join(_hosts_in(*place) for place in _NAMED_IN)}
                  UNION SELECT host FROM sources WHERE host > $1 AND strpos(host, $2) > 0
                  ORDER BY 1 LIMIT $3) known ORDER BY name""",
        after,
        containing,
        limit,
    )


async def rule_history(db: Queries, patterns: list[str], limit: int) -> list[Row]:
    """Newest first. `earlier` has the selectors that an entry changed: the row's own, or the last version's."""
    return await db.fetch(
        """SELECT h.*, (SELECT selectors FROM rule_history e
                        WHERE (e.host_pattern, e.path_pattern, e.target_type)
                            = (h.host_pattern, h.path_pattern, h.target_type) AND e.id < h.id
                          AND CASE WHEN h.action IN ('added', 'proposed') THEN e.version < h.version
                                   ELSE e.rule_id = h.rule_id END
                        ORDER BY e.version DESC, e.id DESC LIMIT 1) AS earlier
           FROM (SELECT * FROM rule_history WHERE host_pattern = ANY ($1) ORDER BY id DESC LIMIT $2) h
           ORDER BY id DESC""",
        patterns,
        limit,
    )


async def parked_by_cause(db: Queries, host: str) -> list[Row]:
    return await db.fetch(
        """SELECT target_type, code, count(*) AS pages, min(message) AS message, min(parked_at) AS since
           FROM parked_pages WHERE host = $1 GROUP BY 1, 2 ORDER BY pages DESC""",
        host,
    )


async def rule_health(db: Queries, host: str) -> list[Row]:
    """Of the rules that are in use."""
    return await db.fetch(
        """SELECT rule_id, target_type, version, health, alarm FROM rule_health JOIN parsing_rules r ON r.id = rule_id
           WHERE r.enabled AND host_pattern = ANY (covering_patterns($1)) AND host = $1 AND rule_is_current(rule_id, host)
           ORDER BY alarm IS NULL, rule_id""",
        host,
    )
