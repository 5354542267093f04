"""Pages that are stored, and wait for their first reading."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from issuetracker.domain.settlements import KeptPage, Unread
from issuetracker.domain.urls import host_of
from issuetracker.store.database import Queries, columns
from issuetracker.store.pages.parked import LEASE_SECONDS


@dataclass(frozen=True, slots=True)
class UnreadPage:
    page_id: str
    host: str
    envelope: bytes | None


async def add(db: Queries, pages: Sequence[tuple[KeptPage, Unread]]) -> None:
    if pages:
        await db.execute(
            """INSERT INTO unread_pages (page_id, host, envelope)
               SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[]) ON CONFLICT DO NOTHING""",
            *columns([(kept.id, host_of(kept.page.url), unread.envelope) for kept, unread in pages]),
        )


async def forget(db: Queries, page_ids: Sequence[str]) -> set[str]:
    """Returns those that were unread."""
    if not page_ids:
        return set()
    rows = await db.fetch("DELETE FROM unread_pages WHERE page_id = ANY ($1) RETURNING page_id", page_ids)
    return {row["page_id"] for row in rows}


async def count_by_host(db: Queries) -> Counter[str]:
    rows = await db.fetch("SELECT host, count(*) FROM unread_pages GROUP BY host")
    return Counter({row[0]: row[1] for row in rows})


async def claim_oldest(db: Queries, limit: int) -> list[UnreadPage]:
    """Only the first of each host, so that no two workers read a host's pages out of order."""
    return await _claim(
        db,
        """SELECT page_id FROM unread_pages p WHERE leased_until < now()
           AND page_id = (SELECT min(page_id) FROM unread_pages WHERE host = p.host)
           ORDER BY page_id LIMIT $2 FOR UPDATE SKIP LOCKED""",
        limit,
    )


async def claim_host(db: Queries, host: str) -> list[UnreadPage]:
    """Leased ones too: a message waits for them, their worker may be dead, and reading twice does no harm."""
    return await _claim(db, "SELECT page_id FROM unread_pages WHERE host = $2", host)


async def _claim(db: Queries, chosen: str, argument: object) -> list[UnreadPage]:
    rows = await db.fetch(
        f"""UPDATE unread_pages SET leased_until = now() + make_interval(secs => $1)
            WHERE page_id = ANY (ARRAY({chosen})) RETURNING page_id, host, envelope""",
        LEASE_SECONDS,
        argument,
    )
    return sorted((UnreadPage(*row) for row in rows), key=lambda page: page.page_id)
