"""Choosing the stored pages that a rule is learned from or tried on."""

from collections.abc import Sequence
from typing import Any

from issuetracker.store.database import Queries

MAX_SAMPLES = 8
MAX_COUNTER_URLS = 50
_WORKING_SAMPLES = 3


async def waiting(db: Queries, host: str, target_type: str) -> list[str]:
    """Pages with no rule. Those that a newly enabled rule is about to read are left out."""
    rows = await db.fetch(
        # Ids are hashes, so their order spreads the samples over the newest pages.
        """SELECT page_id FROM (
               SELECT page_id, url_id FROM parked_pages
               WHERE (host, target_type) = ($1, $2) AND code = 'NO_RULE' AND stamp = (SELECT rules_fingerprint($1))
               ORDER BY parked_at DESC LIMIT 200) newest
           ORDER BY url_id LIMIT $3""",
        host,
        target_type,
        MAX_SAMPLES,
    )
    return [row[0] for row in rows]


async def for_repair(db: Queries, host: str, rule_id: int, suspects: Sequence[str]) -> list[str]:
    """The newest pages that the rule fails on or misreads, and a few that it has read well since.

    After a redesign there are none of the latter. Where a site has gained a second template there are,
    and they keep the repair from breaking the first.
    """
    rows = await db.fetch(
        """WITH bad AS (
               SELECT * FROM (
                   (SELECT page_id, fetched_at FROM parked_pages WHERE rule_id = $2 AND host = $1
                    ORDER BY fetched_at DESC LIMIT $4)
                   UNION SELECT page_id, fetched_at FROM records r WHERE id = ANY ($3)
                         AND NOT EXISTS (SELECT FROM parked_pages WHERE url_id = r.id)) both_kinds
               ORDER BY fetched_at DESC LIMIT $4)
           SELECT page_id FROM bad UNION ALL
           (SELECT page_id FROM records WHERE host = $1 AND rule_id = $2 AND id <> ALL ($3)
              AND updated_at > (SELECT max(fetched_at) - interval '1 day' FROM bad)
              AND fetched_at > (SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY fetched_at) FROM bad)
            ORDER BY updated_at DESC LIMIT $5)""",
        host,
        rule_id,
        suspects,
        MAX_SAMPLES - _WORKING_SAMPLES,
        _WORKING_SAMPLES,
    )
    return [row[0] for row in rows]


async def recent(db: Queries, host_pattern: str, target_type: str, limit: int = MAX_SAMPLES) -> list[str]:
    """The newest pages of a host, parked ones first."""
    covered = "host LIKE '%' || substr($1, 2)" if host_pattern.startswith("*") else "host = $1"
    rows = await db.fetch(
        f"""(SELECT page_id FROM parked_pages WHERE {covered} AND target_type = $2 AND NOT blank
             ORDER BY parked_at DESC LIMIT $3) UNION ALL
            (SELECT page_id FROM records WHERE {covered} AND target_type = $2 ORDER BY updated_at DESC LIMIT $3)""",
        host_pattern,
        target_type,
        limit,
    )
    return list(dict.fromkeys(row[0] for row in rows))[:limit]


async def counter_urls(db: Queries, host: str, target_type: str) -> tuple[str, ...]:
    rows = await db.fetch(
        """(SELECT url FROM parked_pages WHERE host = $1 AND target_type <> $2 AND NOT blank LIMIT $3) UNION
           (SELECT url FROM (SELECT url, target_type FROM records WHERE host = $1 ORDER BY updated_at DESC LIMIT 500) r
            WHERE target_type <> $2 LIMIT $3)""",
        host,
        target_type,
        MAX_COUNTER_URLS,
    )
    return tuple(sorted(row[0] for row in rows))


async def earlier_records(db: Queries, page_ids: Sequence[str]) -> dict[str, dict[str, Any]]:
    """What a rule read from these addresses before their markup changed."""
    rows = await db.fetch(
        """SELECT r.id, r.data FROM parked_pages p JOIN records r ON r.id = p.url_id
           WHERE p.page_id = ANY ($1) AND r.via = 'rule'""",
        page_ids,
    )
    return {row["id"]: row["data"] for row in rows}


async def keep(db: Queries, rule_id: int, page_ids: Sequence[str]) -> None:
    await db.execute(
        "INSERT INTO rule_samples SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING", rule_id, page_ids
    )


async def of_rule(db: Queries, rule_id: int) -> list[str]:
    return [
        row[0]
        for row in await db.fetch("SELECT page_id FROM rule_samples WHERE rule_id = $1 ORDER BY 1", rule_id)
    ]


async def not_before_rule(db: Queries, rule_id: int, page_ids: Sequence[str]) -> list[str]:
    """Without the pages that are older than all that the rule was learned from."""
    rows = await db.fetch(
        """SELECT id FROM raw_pages WHERE id = ANY ($2) AND fetched_at >= coalesce((
               SELECT min(fetched_at) FROM rule_samples JOIN raw_pages ON id = page_id WHERE rule_id = $1), '-infinity')
           ORDER BY array_position($2, id)""",
        rule_id,
        page_ids,
    )
    return [row[0] for row in rows]
