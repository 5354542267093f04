"""The rules that have proven themselves on their own hosts, and may be offered to others."""

from collections.abc import Sequence
from datetime import datetime

from issuetracker.domain.rules import BORROWED_SOURCE
from issuetracker.store.database import Queries, Row

_NEWEST_RECORDS = 200  # Of a host, among which one of the rule's is looked for.


async def may_borrow(db: Queries, host: str, target_type: str, *, has_model: bool) -> bool:
    """A host gets one offer. An operator who asks for a new proposal gets the model's, if there is a model."""
    allowed: bool = await db.fetchval(
        f"""SELECT NOT EXISTS (SELECT FROM rule_history WHERE (host_pattern, target_type) = ($1, $2)
                               AND source_name = '{BORROWED_SOURCE}')
               AND NOT ($3 AND EXISTS (SELECT FROM generations WHERE (host, target_type) = ($1, $2) AND requested))""",
        host,
        target_type,
        has_model,
    )
    return allowed


async def fingerprint(db: Queries, target_type: str) -> int:
    """Changes whenever the enabled rules of the type do."""
    value: int = await db.fetchval(
        """SELECT coalesce(bit_xor(timestamp_hash_extended(updated_at AT TIME ZONE 'UTC', id)), 0)
           FROM parsing_rules WHERE enabled AND target_type = $1""",
        target_type,
    )
    return value


async def change_times(db: Queries, target_type: str) -> dict[int, datetime]:
    rows = await db.fetch(
        "SELECT id, updated_at FROM parsing_rules WHERE enabled AND target_type = $1", target_type
    )
    return {row["id"]: row["updated_at"] for row in rows}


async def selectors_of(db: Queries, rule_ids: Sequence[int]) -> list[Row]:
    return await db.fetch("SELECT id, selectors FROM parsing_rules WHERE id = ANY ($1)", rule_ids)


async def proven(db: Queries, rule_ids: Sequence[int], borrower: str, limit: int) -> list[Row]:
    """The first of these that are in use, have no alarm or repair, and have read a page that is still kept.

    Each comes with that page's id.
    """
    return await db.fetch(
        f"""SELECT r.id, read.page_id FROM unnest($1::bigint[]) WITH ORDINALITY given (id, place)
            JOIN parsing_rules r USING (id), LATERAL (
                SELECT page_id FROM (
                    SELECT r.host_pattern AS host UNION ALL
                    (SELECT host FROM rule_health WHERE rule_id = r.id AND r.host_pattern LIKE '*%' LIMIT 5)) hosts,
                LATERAL (SELECT rule_id, page_id FROM records WHERE host = hosts.host
                         ORDER BY updated_at DESC LIMIT {_NEWEST_RECORDS}) newest
                WHERE hosts.host <> $2 AND rule_id = r.id AND rule_is_current(r.id, hosts.host)
                  AND EXISTS (SELECT FROM raw_pages WHERE id = page_id) LIMIT 1) read
            WHERE r.enabled
              AND NOT EXISTS (SELECT FROM rule_health WHERE rule_id = r.id AND alarm IS NOT NULL)
              AND NOT EXISTS (SELECT FROM generations g WHERE (g.host, g.repair_rule_id) = (r.host_pattern, r.id))
            ORDER BY place LIMIT $3""",
        rule_ids,
        borrower,
        limit,
    )


async def forget(db: Queries, host: str) -> None:
    """Takes a lender's name out of the rules that were borrowed from it, and of their copies for an undo."""
    words = f" of {host},"  # As a borrowed rule's description has it.
    await db.execute(
        """UPDATE parsing_rules SET description = replace(description, $2, ','), evidence = CASE
               WHEN evidence #>> '{borrowed_from,host}' = $1 THEN jsonb_set(evidence, '{borrowed_from,host}', '""')
               ELSE evidence END
           WHERE evidence #>> '{borrowed_from,host}' = $1
              OR starts_with(description, 'Borrowed from') AND strpos(description, $2) > 0""",
        host,
        words,
    )
    await db.execute(
        """UPDATE rule_history SET former = jsonb_set(former, '{evidence,borrowed_from,host}', '""')
           WHERE former IS NOT NULL AND former #>> '{evidence,borrowed_from,host}' = $1""",
        host,
    )
    await db.execute(
        """UPDATE rule_history
           SET former = jsonb_set(former, '{description}', to_jsonb(replace(former ->> 'description', $1, ',')))
           WHERE former IS NOT NULL AND starts_with(former ->> 'description', 'Borrowed from')
             AND strpos(former ->> 'description', $1) > 0""",
        words,
    )
