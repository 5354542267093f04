"""Rules' health, and the repairs that it opens and closes."""

from collections.abc import Mapping, Sequence
from typing import Any

from issuetracker.domain.settlements import READ_AGAIN
from issuetracker.store.database import Queries, Row, columns

# So many parked pages open a repair even without an alarm: the site has a template that the rule lacks.
PARKED_PAGES_TO_REPAIR = 5

Key = tuple[int, str]  # A rule's id, and a host that it covers.


async def lock(db: Queries, keys: Sequence[Key]) -> dict[Key, Row]:
    rows = await db.fetch(
        """INSERT INTO rule_health AS h (rule_id, host, health) SELECT *, '{}' FROM unnest($1::bigint[], $2::text[])
           ON CONFLICT (rule_id, host) DO UPDATE SET updated_at = now() RETURNING rule_id, host, health, alarm""",
        *columns(sorted(keys)),
    )
    return {(row["rule_id"], row["host"]): row for row in rows}


async def save(db: Queries, rows: Sequence[tuple[int, str, Mapping[str, Any], str | None]]) -> None:
    await db.execute(
        """UPDATE rule_health h SET health = n.health, alarm = n.alarm,
               alarmed_at = CASE WHEN n.alarm IS NOT NULL THEN coalesce(h.alarmed_at, now()) END
           FROM unnest($1::bigint[], $2::text[], $3::jsonb[], $4::text[]) n (rule_id, host, health, alarm)
           WHERE (h.rule_id, h.host) = (n.rule_id, n.host)""",
        *columns(rows),
    )


async def of_rule(db: Queries, rule_id: int) -> list[Row]:
    return await db.fetch(
        "SELECT host, health, alarm, alarmed_at FROM rule_health WHERE rule_id = $1", rule_id
    )


async def alarms(db: Queries) -> list[Row]:
    return await db.fetch(
        """SELECT rule_id, host, alarm, alarmed_at FROM rule_health
           WHERE alarm IS NOT NULL AND rule_is_current(rule_id, host) ORDER BY alarmed_at"""
    )


async def reconcile_repairs(db: Queries) -> None:
    """Opens a repair for each host and type whose current rule is ailing, and closes the others."""
    await db.execute(
        """WITH ailing AS (
               SELECT DISTINCT ON (host, target_type) host, target_type, rule_id FROM (
                   SELECT rule_id, host FROM rule_health WHERE alarm IS NOT NULL
                   UNION SELECT rule_id, host FROM parked_pages WHERE rule_id IS NOT NULL
                         GROUP BY 1, 2 HAVING count(*) >= $1) signs
               JOIN parsing_rules r ON r.id = rule_id WHERE rule_is_current(rule_id, host)
               ORDER BY host, target_type, rule_id
           ), closed AS (
               UPDATE generations g SET repair_rule_id = NULL WHERE repair_rule_id IS NOT NULL
               AND NOT EXISTS (SELECT FROM ailing a WHERE (a.host, a.target_type) = (g.host, g.target_type)))
           INSERT INTO generations AS g (host, target_type, repair_rule_id)
           SELECT * FROM ailing a WHERE NOT EXISTS (SELECT FROM generations g
               WHERE (g.host, g.target_type, g.repair_rule_id) = (a.host, a.target_type, a.rule_id))
           ON CONFLICT (host, target_type) DO UPDATE SET repair_rule_id = excluded.repair_rule_id, wanted_at = now()""",
        PARKED_PAGES_TO_REPAIR,
    )


async def take_ended_alarms(db: Queries) -> list[Row]:
    """Removes the alarms of rules that have since been replaced, edited, disabled or deleted."""
    return await db.fetch(
        """DELETE FROM rule_health h WHERE alarm IS NOT NULL AND (
               NOT rule_is_current(rule_id, host)
               OR EXISTS (SELECT FROM parsing_rules WHERE id = rule_id AND updated_at > h.alarmed_at))
           RETURNING rule_id, host, health, alarmed_at"""
    )


async def replay_misread(db: Queries, alarm: Row, suspects: Sequence[str]) -> None:
    """Parks the pages that the rule read while it was drifting, to be read again."""
    await db.execute(
        """INSERT INTO parked_pages (url_id, page_id, url, host, target_type, code, message, stamp, fetched_at)
           SELECT r.id, p.id, p.url, r.host, r.target_type, 'PARSE_FAILURE', 'read by a rule that had drifted', $5,
                  p.fetched_at
           FROM records r JOIN raw_pages p ON p.id = r.page_id
           WHERE r.host = $2 AND r.rule_id = $1
             AND r.updated_at >= least($3, (SELECT min(updated_at) FROM records WHERE id = ANY ($4)
                                            AND NOT EXISTS (SELECT FROM parked_pages WHERE url_id = records.id)))
           ON CONFLICT DO NOTHING""",
        alarm["rule_id"],
        alarm["host"],
        alarm["alarmed_at"],
        suspects,
        READ_AGAIN,
    )
