"""List pages, feeds and sitemaps that are visited again and again."""

from collections.abc import Sequence

from issuetracker.domain.jobs import Job, Priority, Role
from issuetracker.domain.record_types import LIST
from issuetracker.domain.urls import host_of, url_id
from issuetracker.store.crawl import frontier
from issuetracker.store.database import Database, Queries, Row, rows_changed

_COLUMNS = """id, url, host, parent_id, revisit_every, shortest, longest, next_visit_at, visited_at, links_found,
              last_error, created_at"""


async def add(db: Queries, url: str, shortest: float, longest: float) -> Row:
    """Adding a source again changes its interval and makes it due."""
    [row] = await db.fetch(
        f"""INSERT INTO sources (url_id, url, host, revisit_every, shortest, longest) VALUES ($1, $2, $3, $4, $4, $5)
            ON CONFLICT (url_id) DO UPDATE SET revisit_every = $4, shortest = $4, longest = $5, parent_id = NULL,
                                               next_visit_at = now()
            RETURNING {_COLUMNS}""",
        url_id(url),
        url,
        host_of(url),
        shortest,
        longest,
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


async def remove(db: Queries, source: int | str) -> bool:
    """By id or by URL. Visits that wait are dropped; the articles already found are still fetched."""
    column, key = ("id", source) if isinstance(source, int) else ("url_id", url_id(source))
    status = await db.execute(
        f"""WITH family AS (SELECT id FROM sources WHERE {column} = $1
                            UNION SELECT c.id FROM sources c JOIN sources p ON p.id = c.parent_id WHERE p.{column} = $1),
            visits AS (DELETE FROM jobs WHERE crawl_id = 0 AND role <> 'item' AND source_id IN (SELECT id FROM family))
            DELETE FROM sources WHERE {column} = $1""",
        key,
    )
    return rows_changed(status) > 0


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
               RETURNING id, url""",
            limit,
        )
        visits = [Job(r["url"], Priority.HIGH, LIST, role=Role.SOURCE, source_id=r["id"]) for r in rows]
        await frontier.enqueue(connection, visits)
    return len(rows)


async def note_visit(db: Queries, source_id: int, new_links: int, error: str | None) -> None:
    """New links halve the interval, and none lengthen it by half."""
    await db.execute(
        """UPDATE sources SET (revisit_every, next_visit_at) = (
                   SELECT every, now() + make_interval(secs => every) FROM (SELECT greatest(shortest, least(longest,
                       revisit_every * CASE WHEN $2 > 0 THEN 0.5 ELSE 1.5 END))) adapted (every)),
               visited_at = now(), links_found = links_found + $2, last_error = $3
           WHERE id = $1""",
        source_id,
        new_links,
        error,
    )


async def note_deeper_links(db: Queries, source_id: int, new_links: int) -> None:
    """New links on a source's later page, or in its child sitemap, show that it changes too."""
    await db.execute(
        """UPDATE sources SET links_found = links_found + $2, revisit_every = greatest(shortest, revisit_every / 3),
               next_visit_at = least(next_visit_at, now() + make_interval(secs => greatest(shortest, revisit_every / 3)))
           WHERE id = $1""",
        source_id,
        new_links,
    )
