"""What all workers know of a host: its last request, its pause, its robots.txt and its need for a browser."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from issuetracker.store.database import Database, Queries

# A request marks its host busy for this long, so a worker that dies in mid-request blocks nobody for longer.
MAX_BUSY_SECONDS = 55.0
MAX_ROBOTS_AGE_SECONDS = 6 * 3600.0
_LONG_WAIT_SECONDS = 15.0
_BUSY_POLL_SECONDS = 0.1
_ROBOTS_ADDRESS = re.compile(r"(https?://[^/\s]+)/robots\.txt")


@dataclass(frozen=True, slots=True)
class HostState:
    paused_for: float = 0.0
    failures: int = 0
    last_error: str | None = None
    render_streak: int = 0
    plain_tried_ago: float = 0.0


async def forget_robots(db: Queries, refusals: Sequence[str]) -> None:
    """Drops each robots.txt that these messages name. After a redirect, it is another host's than the URL's."""
    if origins := [origin for refusal in refusals for origin in _ROBOTS_ADDRESS.findall(refusal)]:
        await db.execute("DELETE FROM robots WHERE origin = ANY ($1)", origins)


class SharedHosts:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def state(self, host: str) -> HostState:
        return (await self.states([host]))[host]

    async def states(self, hosts: Sequence[str]) -> dict[str, HostState]:
        rows = await self._db.fetch(
            """SELECT host, extract(epoch FROM greatest(paused_until, now()) - now())::float, failures, last_error,
                      render_streak, extract(epoch FROM now() - plain_tried_at)::float
               FROM hosts WHERE host = ANY ($1)""",
            hosts,
        )
        return dict.fromkeys(hosts, HostState()) | {row["host"]: HostState(*row[1:]) for row in rows}

    async def begin_request(self, host: str, delay: float) -> float:
        """0 if the host is ours now. Otherwise the seconds to wait before asking again."""
        wait: float | None = await self._db.fetchval(
            """WITH begun AS (
                   INSERT INTO hosts AS h (host, busy_until) VALUES ($1, now() + make_interval(secs => $3))
                   ON CONFLICT (host) DO UPDATE SET busy_until = excluded.busy_until
                   WHERE greatest(h.busy_until, h.paused_until, h.last_request_at + make_interval(secs => $2)) <= now()
                   RETURNING 0::float)
               SELECT * FROM begun UNION ALL
               SELECT nullif(extract(epoch FROM greatest(last_request_at + make_interval(secs => $2), now()) - now()), 0)
               FROM hosts WHERE host = $1 AND NOT EXISTS (SELECT FROM begun)""",
            host,
            delay,
            MAX_BUSY_SECONDS,
        )
        if wait is not None and wait > _LONG_WAIT_SECONDS:
            # A `Crawl-delay` is learned after the request that set this. Waiting it out is no stall.
            await self._db.execute(
                """UPDATE hosts SET next_request_at = greatest(next_request_at, now() + make_interval(secs => $2))
                   WHERE host = $1""",
                host,
                _LONG_WAIT_SECONDS,
            )
        return _BUSY_POLL_SECONDS if wait is None else wait

    async def end_request(self, host: str, delay: float) -> None:
        await self._db.execute(
            """UPDATE hosts SET busy_until = '-infinity', last_request_at = now(),
                                next_request_at = now() + make_interval(secs => $2) WHERE host = $1""",
            host,
            delay,
        )

    async def note_failure(self, host: str, error: str, pause: float) -> None:
        await self._db.execute(
            """INSERT INTO hosts AS h (host, failures, last_error, paused_until)
               VALUES ($1, 1, $2, now() + make_interval(secs => $3))
               ON CONFLICT (host) DO UPDATE SET failures = h.failures + 1, last_error = $2,
                                                paused_until = greatest(h.paused_until, excluded.paused_until)""",
            host,
            error,
            pause,
        )

    async def note_recovery(self, host: str) -> None:
        await self._db.execute("UPDATE hosts SET failures = 0 WHERE host = $1", host)

    async def note_plain_fetch(self, host: str, *, needed_browser: bool) -> int:
        """Returns how many pages in a row have now needed the browser."""
        streak: int = await self._db.fetchval(
            """INSERT INTO hosts AS h (host, render_streak) VALUES ($1, $2)
               ON CONFLICT (host) DO UPDATE SET render_streak = $2 * (h.render_streak + 1), plain_tried_at = now()
               RETURNING render_streak""",
            host,
            int(needed_browser),
        )
        return streak

    async def robots(self, origin: str) -> str | None:
        body: str | None = await self._db.fetchval(
            "SELECT body FROM robots WHERE origin = $1 AND fetched_at > now() - make_interval(secs => $2)",
            origin,
            MAX_ROBOTS_AGE_SECONDS,
        )
        return body

    async def keep_robots(self, origin: str, body: str) -> None:
        await self._db.execute(
            """INSERT INTO robots (origin, body) VALUES ($1, $2)
               ON CONFLICT (origin) DO UPDATE SET body = $2, fetched_at = now()""",
            origin,
            body,
        )

    async def resume(self, host: str) -> None:
        await self._db.execute(
            """WITH queues AS (UPDATE host_queues SET due_at = now() WHERE host = $1 AND lease IS NULL)
               UPDATE hosts SET paused_until = '-infinity', failures = 0 WHERE host = $1""",
            host,
        )
