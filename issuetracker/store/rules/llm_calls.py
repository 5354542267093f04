"""The audit table of model calls, which is also the budget."""

from collections.abc import Sequence
from datetime import datetime

from issuetracker.store.database import Database, Queries, Row

_LOCK = 0x69745F6C6C6D
_TODAY = "started_at >= date_trunc('day', now(), 'UTC')"
_PAUSED = "coalesce((SELECT is_on FROM switches WHERE name = 'llm_paused'), false)"


async def is_paused(db: Queries) -> bool:
    return bool(await db.fetchval(f"SELECT {_PAUSED}"))


async def set_paused(db: Queries, paused: bool, actor: str) -> None:
    await db.execute(
        """INSERT INTO switches (name, is_on, changed_by) VALUES ('llm_paused', $1, $2)
           ON CONFLICT (name) DO UPDATE SET is_on = $1, changed_by = $2, changed_at = now()""",
        paused,
        actor,
    )


async def calls_today(db: Queries) -> int:
    count: int = await db.fetchval(f"SELECT count(*) FROM llm_calls WHERE {_TODAY}")
    return count


async def begin(
    db: Database, *, provider: str, model: str, purpose: str, host: str, daily_limit: int, host_limit: int
) -> int | str:
    """The new call's id, or why there may be no call."""
    async with db.transaction() as connection:
        await connection.execute("SELECT pg_advisory_xact_lock($1)", _LOCK)
        [(paused, today, for_host)] = await connection.fetch(
            # A provider's outage is not the host's doing, and must not use up the host's day.
            f"""SELECT {_PAUSED}, count(*),
                       count(*) FILTER (WHERE host = $1 AND outcome NOT IN ('error', 'rate_limited', 'rejected'))
                FROM llm_calls WHERE {_TODAY}""",
            host,
        )
        if paused:
            return "model calls are paused"
        if today >= daily_limit:
            return f"LLM_DAILY_LIMIT ({daily_limit}) is used up for today"
        if for_host >= host_limit:
            return f"LLM_HOST_DAILY_LIMIT ({host_limit}) is used up for {host} today"
        call_id: int = await connection.fetchval(
            "INSERT INTO llm_calls (provider, model, purpose, host) VALUES ($1, $2, $3, $4) RETURNING id",
            provider,
            model,
            purpose,
            host,
        )
        return call_id


async def end(
    db: Queries, call_id: int, outcome: str, detail: str, tokens: tuple[int, int], seconds: float
) -> None:
    await db.execute(
        """UPDATE llm_calls SET outcome = $2, detail = nullif($3, ''), input_tokens = $4, output_tokens = $5,
                                seconds = $6 WHERE id = $1""",
        call_id,
        outcome,
        detail,
        *(min(count, 2**31 - 1) for count in tokens),
        seconds,
    )


async def note_invalid(db: Queries, call_id: int, reason: str) -> None:
    await db.execute("UPDATE llm_calls SET outcome = 'invalid', detail = $2 WHERE id = $1", call_id, reason)


async def link_to_rule(db: Queries, call_ids: Sequence[int], rule_id: int) -> None:
    await db.execute("UPDATE llm_calls SET rule_id = $2 WHERE id = ANY ($1)", call_ids, rule_id)


async def usage(db: Queries, since: datetime) -> list[Row]:
    return await db.fetch(
        """SELECT (started_at AT TIME ZONE 'UTC')::date AS day, provider, model, outcome, count(*) AS calls,
                  coalesce(sum(input_tokens), 0) AS input_tokens, coalesce(sum(output_tokens), 0) AS output_tokens,
                  round(coalesce(sum(seconds), 0)::numeric, 1)::float AS seconds, count(DISTINCT rule_id) AS rules
           FROM llm_calls WHERE started_at >= $1 GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4""",
        since,
    )


async def remembered_reply(db: Queries, prompt_digest: bytes) -> str | None:
    """An empty reply stands for a failure, and holds for a day: the server may have been mended since."""
    reply: str | None = await db.fetchval(
        """SELECT reply FROM llm_replies
           WHERE prompt_digest = $1 AND (reply <> '' OR created_at > now() - interval '1 day')""",
        prompt_digest,
    )
    return reply


async def remember_reply(db: Queries, prompt_digest: bytes, reply: str, host: str) -> None:
    await db.execute(
        """INSERT INTO llm_replies (prompt_digest, reply, host) VALUES ($1, $2, $3)
           ON CONFLICT (prompt_digest) DO UPDATE SET reply = $2, created_at = now()""",
        prompt_digest,
        reply,
        host,
    )
