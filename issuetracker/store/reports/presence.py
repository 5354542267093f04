"""Which workers are alive, and what they have been doing."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from issuetracker.store.database import Queries, Row, columns

_ALIVE = "seen_at > now() - interval '20 seconds'"


async def report(
    db: Queries,
    worker_id: UUID,
    name: str,
    stages: Sequence[str],
    *,
    model: bool,
    moves: Mapping[str, int] | None = None,
    stalls: Sequence[object] = (),
) -> None:
    await db.execute(
        """INSERT INTO workers (id, name, stages, model, moves, stalls) VALUES ($1, $2, $3, $4, $5, $6)
           ON CONFLICT (id) DO UPDATE SET seen_at = now(), model = $4, moves = $5, stalls = $6""",
        worker_id,
        name,
        stages,
        model,
        moves,
        stalls,
    )


async def progress(db: Queries) -> list[Row]:
    return await db.fetch(
        f"SELECT name, stages, moves, stalls FROM workers WHERE {_ALIVE} ORDER BY started_at"
    )


async def try_writing(db: Queries) -> None:
    """Changes nothing, and fails on a database that is read-only. An account that may only read passes."""
    await db.execute(
        """DO $$ BEGIN DELETE FROM workers WHERE false; EXCEPTION WHEN insufficient_privilege THEN NULL; END $$"""
    )


async def leave(db: Queries, worker_id: UUID) -> None:
    await db.execute("DELETE FROM workers WHERE id = $1", worker_id)


async def live_workers(db: Queries) -> list[Row]:
    return await db.fetch(
        f"SELECT name, stages, model, started_at FROM workers WHERE {_ALIVE} ORDER BY started_at"
    )


async def stage_is_running(db: Queries, stage: str) -> bool:
    return bool(
        await db.fetchval(f"SELECT true FROM workers WHERE {_ALIVE} AND $1 = ANY (stages) LIMIT 1", stage)
    )


async def add_activity(db: Queries, pages: Mapping[tuple[str, str], int]) -> None:
    """Pages by outcome and detail, added to this minute's."""
    if pages:
        await db.execute(
            """INSERT INTO activity AS a SELECT date_trunc('minute', now()), *
               FROM unnest($1::text[], $2::text[], $3::bigint[])
               ON CONFLICT (minute, outcome, detail) DO UPDATE SET pages = a.pages + excluded.pages""",
            *columns([(*key, count) for key, count in sorted(pages.items())]),
        )
