"""What the console's first screens show: the proposals that wait, and counts over time."""

from datetime import datetime, timedelta

from issuetracker.store.database import Queries, Row
from issuetracker.store.retention import MAX_ACTIVITY_SECONDS


def _slot(column: str) -> str:
    return f"floor(date_part('epoch', {column} - $1::timestamptz) / $2::float)::int AS slot"


async def count_proposals(db: Queries) -> int:
    count: int = await db.fetchval("SELECT count(*) FROM parsing_rules WHERE review = 'pending'")
    return count


async def pause_switch(db: Queries) -> Row | None:
    return await db.fetchrow("SELECT is_on, changed_by, changed_at FROM switches WHERE name = 'llm_paused'")


async def note_backlog(db: Queries, jobs: int, parked: int, unread: int) -> None:
    await db.execute(
        """WITH expired AS (DELETE FROM backlog_history WHERE minute < now() - make_interval(secs => $4))
           INSERT INTO backlog_history VALUES (date_trunc('minute', now()), $1, $2, $3)
           ON CONFLICT (minute) DO UPDATE SET jobs = $1, parked = $2, unread = $3""",
        jobs,
        parked,
        unread,
        MAX_ACTIVITY_SECONDS,
    )


async def last_unread(db: Queries) -> int:
    return await db.fetchval("SELECT unread FROM backlog_history ORDER BY minute DESC LIMIT 1") or 0


async def pages_over_time(db: Queries, start: datetime, step: timedelta) -> list[Row]:
    return await db.fetch(
        f"""SELECT {_slot("minute")}, outcome, detail, sum(pages)::bigint AS pages FROM activity
            WHERE minute >= $1 GROUP BY 1, 2, 3""",
        start,
        step.total_seconds(),
    )


async def backlog_over_time(db: Queries, start: datetime, step: timedelta) -> list[Row]:
    return await db.fetch(
        f"""SELECT {_slot("minute")}, max(jobs) AS jobs, max(parked) AS parked, max(unread) AS unread
            FROM backlog_history WHERE minute >= $1 GROUP BY 1""",
        start,
        step.total_seconds(),
    )


async def spend_over_time(db: Queries, start: datetime, step: timedelta) -> list[Row]:
    return await db.fetch(
        f"""SELECT {_slot("started_at")}, count(*) AS calls, coalesce(sum(input_tokens), 0) AS input,
                   coalesce(sum(output_tokens), 0) AS output
            FROM llm_calls WHERE started_at >= $1 GROUP BY 1""",
        start,
        step.total_seconds(),
    )
