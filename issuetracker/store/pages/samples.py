"""Choosing the stored pages that a rule is learned from or tried on."""

from collections.abc import Collection, Sequence
from datetime import datetime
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


async def untyped(db: Queries, host: str) -> list[tuple[str, str]]:
    """The id and URL of the newest pages that came with no type, and were taken for articles or products."""
    rows = await db.fetch(
        """SELECT p.id, p.url FROM (
               (SELECT page_id FROM parked_pages WHERE host = $1 AND target_type IN ('page', 'product') AND NOT blank
                ORDER BY parked_at DESC LIMIT 200) UNION
               (SELECT page_id FROM (SELECT page_id, target_type FROM records WHERE host = $1
                                     ORDER BY updated_at DESC LIMIT 200) r WHERE target_type IN ('page', 'product'))
           ) newest JOIN raw_pages p ON p.id = page_id WHERE p.target_type IS NULL ORDER BY p.id DESC""",
        host,
    )
    return [(row["id"], row["url"]) for row in rows]


async def newest_copies(db: Queries, url_ids: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The id and URL of the stored page that each of these URLs last led to."""
    rows = await db.fetch(
        """SELECT DISTINCT ON (asked) asked, p.id, p.url FROM unnest($1::text[]) asked, LATERAL (
               SELECT page_id FROM parked_pages WHERE url_id = asked AND NOT blank UNION
               SELECT page_id FROM records
               WHERE id IN (asked, (SELECT record_id FROM seen_urls WHERE url_id = asked))) copies
           JOIN raw_pages p ON p.id = page_id ORDER BY asked, p.fetched_at DESC""",
        url_ids,
    )
    return {row["asked"]: (row["id"], row["url"]) for row in rows}


async def first_fetched(db: Queries, page_ids: Sequence[str]) -> datetime | None:
    moment: datetime | None = await db.fetchval(
        "SELECT min(fetched_at) FROM raw_pages WHERE id = ANY ($1)", page_ids
    )
    return moment


async def earlier_records(
    db: Queries, page_ids: Sequence[str], target_type: str
) -> dict[str, dict[str, Any]]:
    """What a rule read from these addresses before their markup changed."""
    rows = await db.fetch(
        """SELECT r.id, r.data FROM parked_pages p JOIN records r ON r.id = p.url_id
           WHERE p.page_id = ANY ($1) AND r.via = 'rule' AND r.target_type = $2""",
        page_ids,
        target_type,
    )
    return {row["id"]: row["data"] for row in rows}


async def records_by_id(db: Queries, url_ids: Sequence[str], target_type: str) -> dict[str, dict[str, Any]]:
    rows = await db.fetch(
        "SELECT id, data FROM records WHERE id = ANY ($1) AND via = 'rule' AND target_type = $2",
        url_ids,
        target_type,
    )
    return {row["id"]: row["data"] for row in rows}


async def read_before(
    db: Queries, host: str, rule_id: int, ailing: Sequence[str], filled: Collection[str], limit: int
) -> list[dict[str, Any]]:
    """The rule's newest records from before these pages, in which these fields have a value.

    There are none if the pages came as text, as a producer's do, since a fetch would not bring their like.
    """
    rows = await db.fetch(
        """WITH first AS (SELECT min(fetched_at) AS at FROM raw_pages WHERE id = ANY ($3) HAVING NOT bool_or(is_text))
           SELECT data FROM (SELECT * FROM records WHERE host = $1 ORDER BY updated_at DESC LIMIT 5000) r
           WHERE rule_id = $2 AND fetched_at < (SELECT at FROM first)
             AND NOT EXISTS (SELECT FROM parked_pages WHERE url_id = r.id)
             AND NOT EXISTS (SELECT FROM unnest($4::text[]) name WHERE coalesce(data -> 'fields' ->> name, '[]') = '[]')
           ORDER BY updated_at DESC LIMIT $5""",
        host,
        rule_id,
        ailing,
        list(filled),
        limit,
    )
    return [row[0] for row in rows]


async def maybe_redesigned(db: Queries, url_ids: Sequence[str]) -> set[str]:
    """The ids of these URLs' fetched pages that a rule read which is now being repaired."""
    rows = await db.fetch(
        """SELECT p.id FROM generations g JOIN records r ON (r.host, r.rule_id) = (g.host, g.repair_rule_id)
           JOIN raw_pages p ON p.id = r.page_id WHERE r.id = ANY ($1) AND NOT p.is_text""",
        url_ids,
    )
    return {row[0] for row in rows}


async def peers(db: Queries, host: str, target_type: str, limit: int) -> tuple[dict[str, Any], ...]:
    """The `fields` of other hosts' newest records of this type, from as many hosts as there are."""
    rows = await db.fetch(
        """SELECT fields FROM (
               SELECT DISTINCT h.host FROM parsing_rules p JOIN rule_health h ON h.rule_id = p.id
               WHERE p.enabled AND p.target_type = $2 AND h.host <> $1 AND h.alarm IS NULL LIMIT $3) others,
           LATERAL (
               SELECT data -> 'fields' AS fields, row_number() OVER () AS place
               FROM (SELECT * FROM records WHERE host = others.host ORDER BY updated_at DESC LIMIT 50) newest
               WHERE target_type = $2 AND via = 'rule' LIMIT $3) own
           WHERE fields IS NOT NULL ORDER BY place LIMIT $3""",
        host,
        target_type,
        limit,
    )
    return tuple(row[0] for row in rows)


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
