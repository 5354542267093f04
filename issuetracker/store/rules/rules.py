"""The rule repository."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import asyncpg

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.record_types import RecordTypes
from issuetracker.domain.rules import Review, Rule
from issuetracker.domain.text import storable_json
from issuetracker.store.database import Database, Queries, Row
from issuetracker.store.rules.record_types import parse_stored

_COLUMNS = """id, source_name, host_pattern, path_pattern, target_type, version, enabled, selectors,
              description, created_at, updated_at, review, auto_enabled"""


class DuplicateRule(Exception):
    def __init__(self, rule: Rule) -> None:
        path = f" and path {rule.path_pattern!r}" if rule.path_pattern else ""
        super().__init__(
            f"a {rule.target_type} rule for {rule.host_pattern}{path} with version {rule.version} exists; "
            "give this one a higher version, or none"
        )


class RuleNotFound(LookupError):
    def __init__(self, rule_id: int | None) -> None:
        super().__init__(f"there is no rule {rule_id}; `issuetracker rules list` shows them")


@dataclass(frozen=True, slots=True)
class HostRules:
    """The enabled rules that cover a host, and the fingerprint that they had together."""

    rules: tuple[Rule, ...] = ()
    rules_fingerprint: int = 0
    types: RecordTypes = field(default_factory=dict)  # The user's that they read, and extended built-in ones.


def _rule(row: Row) -> Rule:
    return Rule(
        id=row["id"],
        source_name=row["source_name"],
        host_pattern=row["host_pattern"],
        path_pattern=row["path_pattern"],
        target_type=row["target_type"],
        version=row["version"],
        enabled=row["enabled"],
        selectors=row["selectors"],
        description=row["description"] or "",
        created_at=row["created_at"],
        updated_at=row["updated_at"],
        review=Review(row["review"]),
        auto_enabled=row["auto_enabled"],
    )


def _found(row: Row | None, rule_id: int | None) -> Rule:
    if row is None:
        raise RuleNotFound(rule_id)
    return _rule(row)


def _values(rule: Rule) -> tuple[object, ...]:
    return (
        rule.source_name,
        rule.host_pattern,
        rule.path_pattern,
        rule.target_type,
        rule.version,
        rule.enabled,
        storable_json(dict(rule.selectors)),
        rule.description,
        rule.auto_enabled,
        rule.review,
    )


@asynccontextmanager
async def acting_as(db: Database, actor: str) -> AsyncIterator[Queries]:
    """A transaction whose changes to rules stand under this name in `rule_history`."""
    async with db.transaction() as connection:
        await connection.execute("SELECT set_config('issuetracker.actor', $1, true)", actor)
        yield connection


async def insert(db: Queries, rule: Rule, evidence: Mapping[str, Any] | None = None) -> Rule:
    row = await db.fetchrow(
        f"""INSERT INTO parsing_rules (source_name, host_pattern, path_pattern, target_type, version, enabled,
                                       selectors, description, auto_enabled, review, evidence)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
            ON CONFLICT ON CONSTRAINT parsing_rules_identity DO NOTHING RETURNING {_COLUMNS}""",
        *_values(rule),
        storable_json(evidence),
    )
    if row is None:
        raise DuplicateRule(rule)
    return _rule(row)


async def update(db: Queries, rule: Rule) -> Rule:
    try:
        row = await db.fetchrow(
            f"""UPDATE parsing_rules SET source_name = $1, host_pattern = $2, path_pattern = $3, target_type = $4,
                    version = $5, enabled = $6, selectors = $7, description = $8, auto_enabled = $9, review = $10
                WHERE id = $11 RETURNING {_COLUMNS}""",
            *_values(rule),
            rule.id,
        )
    except asyncpg.UniqueViolationError:
        raise DuplicateRule(rule) from None
    return _found(row, rule.id)


async def get(db: Queries, rule_id: int, *, lock: bool = False) -> Rule:
    query = f"SELECT {_COLUMNS} FROM parsing_rules WHERE id = $1 {'FOR UPDATE' if lock else ''}"
    return _found(await db.fetchrow(query, rule_id) if abs(rule_id) < 2**63 else None, rule_id)


async def get_many(db: Queries, rule_ids: Sequence[int], *, lock: bool = False) -> dict[int, Rule]:
    """Those that exist, by id."""
    query = (
        f"SELECT {_COLUMNS} FROM parsing_rules WHERE id = ANY ($1) ORDER BY id {'FOR UPDATE' if lock else ''}"
    )
    return {row["id"]: _rule(row) for row in await db.fetch(query, rule_ids)}


async def delete(db: Queries, rule_id: int) -> Rule:
    rule = await get(db, rule_id)
    await db.execute("DELETE FROM parsing_rules WHERE id = $1", rule_id)
    return rule


async def find_active(db: Queries, host: str) -> HostRules:
    """In one statement, so that the fingerprint is that of these very rules and schemas."""
    rows = await db.fetch(
        f"""WITH active AS (
                SELECT {_COLUMNS} FROM parsing_rules WHERE enabled AND host_pattern = ANY (covering_patterns($1))
            ), shared AS MATERIALIZED (
                SELECT rules_fingerprint($1) AS fingerprint, json_object_agg(name, schema::text) AS schemas
                FROM record_types WHERE NOT is_user_type(name) OR name IN (SELECT target_type FROM active))
            SELECT * FROM shared LEFT JOIN active ON true""",
        host,
    )
    types = parse_stored(rows[0]["schemas"] or {})
    # A rule whose type's schema is broken reads nothing, so its pages wait.
    usable = [row for row in rows if row["target_type"] in BUILT_IN_TYPES or row["target_type"] in types]
    return HostRules(tuple(map(_rule, usable)), rows[0]["fingerprint"], types)


async def list_rules(
    db: Queries,
    *,
    host_pattern: str | None = None,
    review: Review | None = None,
    source_name: str | None = None,
    after: int = 0,
    limit: int | None = None,
) -> list[Rule]:
    rows = await db.fetch(
        f"""SELECT {_COLUMNS} FROM parsing_rules
            WHERE id > $4 AND ($1::text IS NULL OR host_pattern = $1) AND ($2::text IS NULL OR review = $2)
              AND ($3::text IS NULL OR source_name = $3)
            ORDER BY id LIMIT $5""",
        host_pattern,
        review,
        source_name,
        after,
        limit,
    )
    return [_rule(row) for row in rows]


async def versions_of(db: Queries, rule: Rule) -> list[Rule]:
    """The stored rules with this one's host, path and type, newest first."""
    rows = await db.fetch(
        f"""SELECT {_COLUMNS} FROM parsing_rules WHERE (host_pattern, path_pattern, target_type) = ($1, $2, $3)
            ORDER BY version DESC""",
        rule.host_pattern,
        rule.path_pattern,
        rule.target_type,
    )
    return [_rule(row) for row in rows]


async def next_version(db: Queries, rule: Rule) -> int:
    return 1 + max((other.version for other in await versions_of(db, rule)), default=0)


async def next_version_on_any_path(db: Queries, rule: Rule) -> int:
    """For a draft, whose path pattern may change before it is saved."""
    version: int = await db.fetchval(
        "SELECT coalesce(max(version), 0) + 1 FROM parsing_rules WHERE (host_pattern, target_type) = ($1, $2)",
        rule.host_pattern,
        rule.target_type,
    )
    return version


async def is_current(db: Queries, rule_id: int, host: str) -> bool:
    """Enabled, and not replaced by a later version."""
    return bool(await db.fetchval("SELECT rule_is_current($1, $2)", rule_id, host))


async def evidence_of(db: Queries, rule_id: int) -> dict[str, Any] | None:
    evidence: dict[str, Any] | None = await db.fetchval(
        "SELECT evidence FROM parsing_rules WHERE id = $1", rule_id
    )
    return evidence


async def pages_read(db: Queries, rule: Rule, host_pattern: str, limit: int) -> list[str]:
    """The ids of the newest pages of these hosts that any version of the rule has read."""
    covered = "host LIKE '%' || substr($1, 2)" if host_pattern.startswith("*") else "host = $1"
    rows = await db.fetch(
        f"""SELECT page_id FROM records WHERE {covered} AND rule_id = ANY ($2) AND page_id IS NOT NULL
            ORDER BY updated_at DESC, id LIMIT $3""",
        host_pattern,
        [version.id for version in await versions_of(db, rule)],
        limit,
    )
    return [row[0] for row in rows]
