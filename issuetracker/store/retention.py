"""Removing what has been kept long enough. Each statement takes a bounded bite."""

from dataclasses import dataclass

from issuetracker.domain.walls import WINDOW_SECONDS
from issuetracker.store.crawl.hosts import MAX_ROBOTS_AGE_SECONDS
from issuetracker.store.database import Queries, Row, rows_changed
from issuetracker.store.rules.examples import BY_PERSON

MAX_ROWS_AT_ONCE = 2000
MAX_AUDIT_SECONDS = 400 * 86400.0
MAX_ACTIVITY_SECONDS = 30 * 86400.0
MAX_INTERRUPTED_CRAWL_SECONDS = 30 * 86400.0
MAX_VISIT_SECONDS = 7 * 86400.0

_RULE_IS_GONE = "NOT EXISTS (SELECT FROM parsing_rules WHERE id = rule_id)"
_REPAIR_IS_OVER = f"""rule_id <> {BY_PERSON} AND NOT EXISTS (
    SELECT FROM generations WHERE (host, target_type, repair_rule_id) = (t.host, t.target_type, t.rule_id))"""


@dataclass(frozen=True, slots=True)
class Retention:
    raw: float
    failures: float
    seen: float
    parked: float
    parked_per_host: int
    versions: float


def _older(column: str) -> str:
    return f"{column} < now() - make_interval(secs => $1)"


async def _delete(db: Queries, table: str, condition: str, *arguments: object) -> int:
    status = await db.execute(
        f"""DELETE FROM {table} WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM {table} t WHERE {condition} LIMIT {MAX_ROWS_AT_ONCE} FOR UPDATE SKIP LOCKED))""",
        *arguments,
    )
    return rows_changed(status)


async def _delete_pages(db: Queries, state: str, age: float) -> int:
    count: int = await db.fetchval(
        f"""WITH gone AS (
                DELETE FROM raw_pages WHERE id = ANY (ARRAY(
                    SELECT id FROM raw_pages p WHERE state = $2 AND {_older("stored_at")} AND parent_id IS NULL
                       AND NOT EXISTS (SELECT FROM parked_pages WHERE page_id = p.id)
                       AND NOT EXISTS (SELECT FROM unread_pages WHERE page_id = p.id)
                       AND NOT EXISTS (SELECT FROM failures WHERE page_id = p.id)
                       AND NOT EXISTS (SELECT FROM rule_samples WHERE page_id = p.id)
                       AND NOT EXISTS (SELECT FROM examples WHERE page_id = p.id)
                    LIMIT {MAX_ROWS_AT_ONCE} FOR UPDATE SKIP LOCKED)) RETURNING id
            ), parts AS (DELETE FROM raw_pages WHERE parent_id IN (SELECT id FROM gone))
            SELECT count(*) FROM gone""",
        age,
        state,
    )
    return count


async def enforce(db: Queries, keep: Retention) -> bool:
    """Whether more remains to be removed."""
    counts = [
        await _delete(db, "failures", _older("failed_at"), keep.failures),
        await _delete(db, "record_versions", _older("replaced_at"), keep.versions),
        await _delete(db, "rule_samples", _RULE_IS_GONE),
        await _delete(db, "rule_health", f"alarm IS NULL AND {_RULE_IS_GONE}"),
        await _delete(db, "examples", f"page_id IS NULL AND {_older('taught_at')}", keep.parked),
        await _delete(db, "examples", _REPAIR_IS_OVER),
        await _delete_pages(db, "replaced", min(keep.raw, 600.0)),
        await _delete_pages(db, "current", keep.raw),
        await _delete_pages(db, "awaiting", max(keep.raw, keep.parked)),
        await _delete(db, "seen_urls", _older("listed_at"), keep.seen),
        await _delete(db, "page_marks", _older("seen_at"), WINDOW_SECONDS),
        await _delete(db, "walls", f"NOT accepted AND {_older('seen_at')}", keep.failures),
        await _delete(db, "visits", _older("started_at"), MAX_VISIT_SECONDS),
        await _delete(db, "llm_replies", _older("created_at"), keep.seen),
        await _delete(db, "llm_calls", _older("started_at"), MAX_AUDIT_SECONDS),
        await _delete(db, "activity", _older("minute"), MAX_ACTIVITY_SECONDS),
        await _delete(db, "robots", _older("fetched_at"), MAX_ROBOTS_AGE_SECONDS),
        await _delete(db, "workers", _older("seen_at"), 3600.0),
        await _delete(db, "jobs", f"crawl_id > 0 AND {_older('created_at')}", MAX_INTERRUPTED_CRAWL_SECONDS),
        await _delete(
            db, "host_queues", f"crawl_id > 0 AND {_older('due_at')}", MAX_INTERRUPTED_CRAWL_SECONDS
        ),
    ]
    return max(counts) == MAX_ROWS_AT_ONCE


async def take_overdue_parked(db: Queries, keep: Retention) -> list[Row]:
    """Unparks pages that have waited too long, and the oldest of a host that has too many."""
    return await db.fetch(
        f"""DELETE FROM parked_pages WHERE url_id = ANY (ARRAY(
                (SELECT url_id FROM parked_pages WHERE {_older("parked_at")}
                 UNION SELECT url_id FROM (SELECT host FROM parked_pages GROUP BY host HAVING count(*) > $2) crowded,
                       LATERAL (SELECT url_id FROM parked_pages WHERE host = crowded.host
                                ORDER BY parked_at DESC OFFSET $2) oldest)
                LIMIT {MAX_ROWS_AT_ONCE}))
            RETURNING url_id, page_id, url, target_type, code, message""",
        keep.parked,
        keep.parked_per_host,
    )
