"""The console's sessions. Only their end is written, so an operator can sign in to a read-only database."""

from issuetracker.store.database import Queries


async def key(db: Queries) -> str:
    [row] = await db.fetch("SELECT secret FROM session_key")
    return str(row[0])


async def end(db: Queries, session_id: str, expiry: int) -> None:
    await db.execute(
        """WITH expired AS (DELETE FROM ended_sessions WHERE expires_at < now() - interval '1 day')
           INSERT INTO ended_sessions VALUES ($1, to_timestamp($2)) ON CONFLICT DO NOTHING""",
        session_id,
        expiry,
    )


async def has_ended(db: Queries, session_id: str) -> bool:
    return bool(await db.fetchval("SELECT true FROM ended_sessions WHERE id = $1", session_id))
