"""Per-site settings."""

from collections.abc import Mapping
from typing import Any

from issuetracker.domain.rules import host_patterns
from issuetracker.store.database import Queries, rows_changed

SITES_CHANNEL = "issuetracker_sites"


async def load_all(db: Queries) -> dict[str, dict[str, Any]]:
    return {
        row[0]: row[1]
        for row in await db.fetch("SELECT host_pattern, settings FROM site_settings ORDER BY 1")
    }


async def load_covering(db: Queries, host_pattern: str) -> dict[str, dict[str, Any]]:
    """Its own row, and those of the wildcards above it."""
    rows = await db.fetch(
        "SELECT host_pattern, settings FROM site_settings WHERE host_pattern = ANY ($1) ORDER BY 1",
        host_patterns(host_pattern),
    )
    return {row[0]: row[1] for row in rows}


async def save(db: Queries, host_pattern: str, settings: Mapping[str, Any]) -> None:
    await db.execute(
        "INSERT INTO site_settings VALUES ($1, $2) ON CONFLICT (host_pattern) DO UPDATE SET settings = $2",
        host_pattern,
        dict(settings),
    )
    await _reschedule(db, host_pattern)


async def remove(db: Queries, host_pattern: str) -> bool:
    status = await db.execute("DELETE FROM site_settings WHERE host_pattern = $1", host_pattern)
    await _reschedule(db, host_pattern)
    return rows_changed(status) > 0


async def _reschedule(db: Queries, host_pattern: str) -> None:
    """A queue may be asleep for the length of the old delay. The new one is enforced at the request."""
    await db.execute(
        """UPDATE host_queues SET due_at = now()
           WHERE lease IS NULL AND due_at > now() AND $1 = ANY (covering_patterns(host))""",
        host_pattern,
    )
