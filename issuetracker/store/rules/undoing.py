"""Overwriting and deleting rules so that it can be undone. Call these inside `rules.acting_as`."""

from dataclasses import replace

from issuetracker.domain.rules import Rule
from issuetracker.store.database import Queries
from issuetracker.store.rules import rules

_FORMER = "jsonb_populate_record(NULL::parsing_rules, h.former)"


async def _row_of(db: Queries, rule: Rule) -> str:
    row: str | None = await db.fetchval(
        "SELECT to_jsonb(r)::text FROM parsing_rules r WHERE id = $1 FOR UPDATE", rule.id
    )
    if row is None:
        raise rules.RuleNotFound(rule.id)
    return row


async def _remember(db: Queries, rule: Rule, row: str) -> None:
    """Beside the entry that the table's trigger has just made."""
    await db.execute(
        """UPDATE rule_history SET former = $3::text::jsonb
           WHERE id = (SELECT max(id) FROM rule_history WHERE host_pattern = $1 AND rule_id = $2)""",
        rule.host_pattern,
        rule.id,
        row,
    )


async def overwrite(db: Queries, stored: Rule, rule: Rule) -> Rule:
    row = await _row_of(db, stored)
    written = await rules.update(db, replace(rule, id=stored.id, version=stored.version))
    await _remember(db, stored, row)
    return written


async def prune(db: Queries, stored: Rule) -> None:
    row = await _row_of(db, stored)
    await db.execute("DELETE FROM parsing_rules WHERE id = $1", stored.id)
    await _remember(db, stored, row)


async def undo_overwrite(db: Queries, rule: Rule) -> Rule | None:
    """The rule as it was before its last overwrite. None if there was none, or it has been edited since."""
    rule_id: int | None = await db.fetchval(
        f"""WITH last AS (
                SELECT h.id AS entry, h.selectors AS written, f.* FROM rule_history h, {_FORMER} f
                WHERE h.rule_id = $1 AND h.former IS NOT NULL AND h.action <> 'deleted' ORDER BY h.id DESC LIMIT 1
            ), undone AS (
                UPDATE parsing_rules r
                SET (selectors, enabled, source_name, description, review, auto_enabled)
                  = (l.selectors, l.enabled, l.source_name, l.description, l.review, l.auto_enabled)
                FROM last l
                WHERE r.id = $1 AND r.selectors = l.written AND (r.selectors, r.enabled) <> (l.selectors, l.enabled)
                RETURNING l.entry)
            UPDATE rule_history SET former = NULL WHERE id IN (SELECT entry FROM undone) RETURNING rule_id""",
        rule.id,
    )
    return None if rule_id is None else await rules.get(db, rule_id)


async def undo_prune(db: Queries, rule_id: int) -> Rule | None:
    """The rule under its old id. None if it was not pruned. Raises ValueError if it cannot come back."""
    if abs(rule_id) >= 2**63:
        return None
    entry = await db.fetchrow(
        """SELECT id, target_type, is_user_type(target_type) AND target_type NOT IN (SELECT name FROM record_types) AS lost
           FROM rule_history WHERE rule_id = $1 AND former IS NOT NULL AND action = 'deleted' FOR UPDATE""",
        rule_id,
    )
    if entry is None:
        return None
    if entry["lost"]:
        raise ValueError(f"its type {entry['target_type']} has been removed; add that first")
    if not await db.fetchval(
        f"""INSERT INTO parsing_rules SELECT f.* FROM rule_history h, {_FORMER} f WHERE h.id = $1
            ON CONFLICT DO NOTHING RETURNING true""",
        entry["id"],
    ):
        raise ValueError("another rule has its host, path, type and version now; delete that first")
    await db.execute("UPDATE rule_history SET former = NULL WHERE id = $1", entry["id"])
    return await rules.get(db, rule_id)
