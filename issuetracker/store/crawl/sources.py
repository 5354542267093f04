"""What is visited again and again: lists, feeds and sitemaps for their links, other pages for themselves."""

from collections.abc import Sequence

from issuetracker.domain.jobs import DAEMON_CRAWL, Job, Priority, Role
from issuetracker.domain.record_types import LIST
from issuetracker.domain.urls import host_of, url_id
from issuetracker.store.crawl import frontier, hosts
from issuetracker.store.database import Database, Queries, Row

_COLUMNS = """id, url, host, target_type, parent_id, revisit_every, shortest, longest, next_visit_at, visited_at,
              links_found, last_error, leads_to, created_at"""


async def add(db: Queries, url: str, shortest: float, longest: float, target_type: str | None = None) -> Row:
    """A list, unless a type is given. Adding it again changes the interval, and any type given, and makes it due."""
    [row] = await db.fetch(
        f"""WITH added AS (
                INSERT INTO sources AS s (url_id, url, host, revisit_every, shortest, longest, target_type)
                VALUES ($1, $2, $3, $4, $4, $5, coalesce($6, '{LIST}'))
                ON CONFLICT (url_id) DO UPDATE SET revisit_every = $4, shortest = $4, longest = $5, parent_id = NULL,
                                                   next_visit_at = now(), target_type = coalesce($6, s.target_type)
                RETURNING {_COLUMNS}
            ), waiting_visit AS (
                UPDATE jobs j SET target_type = added.target_type FROM added
                WHERE (j.crawl_id, j.url_id, j.source_id) = ({DAEMON_CRAWL}, $1, added.id)
            ), announced_as_a_list AS (
                DELETE FROM sources WHERE parent_id = (SELECT id FROM added WHERE target_type <> '{LIST}'))
            SELECT * FROM added""",
        url_id(url),
        url,
        host_of(url),
        shortest,
        longest,
        target_type,
    )
    return row


async def adopt(db: Queries, parent_id: int, urls: Sequence[str]) -> None:
    """Adds what a source announced. These go when it does."""
    await db.execute(
        """INSERT INTO sources (url_id, url, host, parent_id, revisit_every, shortest, longest)
           SELECT found.*, id, shortest, shortest, longest
           FROM sources, unnest($2::text[], $3::text[], $4::text[]) found WHERE id = $1 AND parent_id IS NULL
           ON CONFLICT DO NOTHING""",
        parent_id,
        [url_id(url) for url in urls],
        urls,
        [host_of(url) for url in urls],
    )


async def remove(db: Queries, source: int | str) -> list[Row]:
    """By id or URL, with those it announced. Waiting visits are dropped; articles already found are still fetched."""
    column, key = ("id", source) if isinstance(source, int) else ("url_id", url_id(source))
    if isinstance(source, str):  # An earlier release may have given its URL another id.
        key = await db.fetchval("SELECT url_id FROM sources WHERE url = $1", source) or key
    return await db.fetch(
        f"""WITH family AS (SELECT id FROM sources WHERE {column} = $1
                            UNION SELECT c.id FROM sources c JOIN sources p ON p.id = c.parent_id WHERE p.{column} = $1),
            visits AS (DELETE FROM jobs WHERE crawl_id = 0 AND role <> 'item' AND source_id IN (SELECT id FROM family))
            DELETE FROM sources WHERE id IN (SELECT id FROM family) RETURNING url_id, url, host, leads_to""",
        key,
    )


async def leading_to(db: Queries, host: str, limit: int) -> list[str]:
    """The other hosts whose sources bring this one's pages."""
    rows = await db.fetch(
        "SELECT DISTINCT host FROM sources WHERE $1 = ANY (leads_to) ORDER BY 1 LIMIT $2", host, limit
    )
    return [row[0] for row in rows]


async def visit_now(db: Queries, source_id: int) -> bool:
    """Under today's robots.txt. A visit that waits for a retry is hurried."""
    row = await db.fetchrow(
        "UPDATE sources SET next_visit_at = now() WHERE id = $1 RETURNING url_id, last_error", source_id
    )
    if row:
        await hosts.forget_robots(db, [row["last_error"] or ""])
        await frontier.wake(db, [row["url_id"]])
    return row is not None


async def list_sources(
    db: Queries, host: str | None = None, after: int = 0, limit: int | None = None
) -> list[Row]:
    return await db.fetch(
        f"SELECT {_COLUMNS} FROM sources WHERE id > $2 AND ($1::text IS NULL OR host = $1) ORDER BY id LIMIT $3",
        host,
        after,
        limit,
    )


async def schedule_due(db: Database, limit: int) -> int:
    """Turns each due source into one job, whichever worker comes first."""
    async with db.transaction() as connection:
        rows = await connection.fetch(
            """UPDATE sources SET next_visit_at = now() + make_interval(secs => longest) WHERE id = ANY (ARRAY(
                   SELECT id FROM sources WHERE next_visit_at <= now() LIMIT $1 FOR UPDATE SKIP LOCKED))
               RETURNING id, url, target_type""",
            limit,
        )
        visits = [
            Job(r["url"], Priority.HIGH, r["target_type"], role=Role.SOURCE, source_id=r["id"]) for r in rows
        ]
        await frontier.enqueue(connection, visits)
    return len(rows)


async def note_visit(
    db: Queries,
    source_id: int,
    new_links: int,
    error: str | None,
    leads_to: Sequence[str] | None,
    *,
    news: bool,
) -> None:
    """News halves the interval, and none lengthens it by half. A visit that got no page has no `leads_to`."""
    await db.execute(
        """UPDATE sources SET (revisit_every, next_visit_at) = (
                   SELECT every, now() + make_interval(secs => every) FROM (SELECT greatest(shortest, least(longest,
                       revisit_every * CASE WHEN $4 THEN 0.5 ELSE 1.5 END))) adapted (every)),
               visited_at = now(), links_found = links_found + $2, last_error = $3,
               leads_to = coalesce(array_remove($5::text[], host), leads_to)
           WHERE id = $1""",
        source_id,
        new_links,
        error,
        news,
        leads_to,
    )


async def note_hand_off(db: Queries, source_id: int) -> None:
    """Keeps to the interval until a parser says what the visit found."""
    await db.execute(
        """UPDATE sources SET visited_at = now(), next_visit_at = now() + make_interval(secs => revisit_every)
           WHERE id = $1""",
        source_id,
    )


async def note_limit(db: Queries, source_id: int, left_out: str) -> None:
    await db.execute("UPDATE sources SET last_error = $2 WHERE id = $1", source_id, left_out)


async def note_deeper_links(db: Queries, source_id: int, new_links: int) -> None:
    """New links on a source's later page, or in its child sitemap, show that it changes too."""
    await db.execute(
        """UPDATE sources SET links_found = links_found + $2, revisit_every = greatest(shortest, revisit_every / 3),
               next_visit_at = least(next_visit_at, now() + make_interval(secs => greatest(shortest, revisit_every / 3)))
           WHERE id = $1""",
        source_id,
        new_links,
    )
