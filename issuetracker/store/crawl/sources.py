"""What is visited again and again: lists, feeds and sitemaps for their links, other pages for themselves."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from issuetracker.domain.jobs import DAEMON_CRAWL, Job, Priority, Role
from issuetracker.domain.record_types import LIST
from issuetracker.domain.scope import Scope, Trail, load_scope
from issuetracker.domain.urls import host_of, url_id
from issuetracker.store.crawl import frontier, hosts, walks, watched
from issuetracker.store.database import Database, Queries, Row

_COLUMNS = """id, url, host, target_type, parent_id, revisit_every, shortest, longest, next_visit_at, visited_at,
              links_found, last_error, leads_to, created_at, scope, gone_at"""


async def add(
    db: Queries,
    url: str,
    shortest: float,
    longest: float,
    target_type: str | None = None,
    scope: Scope | None = None,
) -> Row:
    """With no type it is a list, until a visit shows otherwise.

    Adding it again changes the interval, the scope and any type given, and makes it due.
    """
    key, stored = url_id(url), asdict(scope) if scope else None
    before = await db.fetchval("SELECT scope FROM sources WHERE url_id = $1 FOR UPDATE", key)
    [row] = await db.fetch(
        f"""WITH added AS (
                INSERT INTO sources AS s (url_id, url, host, revisit_every, shortest, longest, target_type, detect, scope)
                VALUES ($1, $2, $3, $4, $4, $5, coalesce($6, '{LIST}'), $6 IS NULL, $7)
                ON CONFLICT (url_id) DO UPDATE SET revisit_every = $4, shortest = $4, longest = $5, parent_id = NULL,
                    next_visit_at = now(), detect = excluded.detect, scope = $7,
                    target_type = coalesce($6, CASE WHEN $7 IS NULL THEN s.target_type ELSE '{LIST}' END)
                RETURNING {_COLUMNS}
            ), waiting_visit AS (
                UPDATE jobs j SET target_type = added.target_type FROM added
                WHERE (j.crawl_id, j.url_id, j.source_id) = ({DAEMON_CRAWL}, $1, added.id)
            ), announced_as_a_list AS (
                DELETE FROM sources WHERE parent_id = (SELECT id FROM added WHERE target_type <> '{LIST}'))
            SELECT * FROM added""",
        key,
        url,
        host_of(url),
        shortest,
        longest,
        target_type,
        stored,
    )
    if (earlier := load_scope(before) if before else None) != scope:
        await _change_scope(db, row["id"], earlier or Scope(), scope)
    return row


async def _change_scope(db: Queries, source_id: int, earlier: Scope, scope: Scope | None) -> None:
    """The source and its feeds start over. Their items stay watched if only the interval has changed."""
    rows = await db.fetch(
        "UPDATE sources SET scope = $2, next_visit_at = now() WHERE $1 IN (id, parent_id) RETURNING id",
        source_id,
        asdict(scope) if scope else None,
    )
    family = [row["id"] for row in rows]
    await db.execute(
        f"DELETE FROM jobs WHERE crawl_id = {DAEMON_CRAWL} AND role <> 'item' AND source_id = ANY ($1)",
        family,
    )
    await walks.forget(db, [-member for member in family])
    same_items = scope and replace(earlier, recheck=scope.recheck) == scope
    await watched.change_interval(db, family, scope.recheck if scope and same_items else None)


async def adopt(db: Queries, parent_id: int, urls: Sequence[str]) -> None:
    """Adds what a source announced, with its scope. These go when it does."""
    await db.execute(
        """INSERT INTO sources (url_id, url, host, parent_id, revisit_every, shortest, longest, scope, detect)
           SELECT found.*, id, shortest, shortest, longest, scope, false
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
) -> list[dict[str, Any]]:
    rows = await db.fetch(
        f"SELECT {_COLUMNS} FROM sources WHERE id > $2 AND ($1::text IS NULL OR host = $1) ORDER BY id LIMIT $3",
        host,
        after,
        limit,
    )
    return await described(db, rows)


async def described(db: Queries, rows: Sequence[Row]) -> list[dict[str, Any]]:
    """Each with its scope spelt out, what that left out, and the state of its rechecked items."""
    left_out = await walks.left_out(db, [-row["id"] for row in rows])
    rechecked = await watched.summaries(db, [row["id"] for row in rows])
    return [
        {name: value for name, value in row.items() if name != "scope"}
        | {
            name: value
            for name, value in asdict(load_scope(row["scope"] or {})).items()
            if name != "item_type"
        }
        | {"left_out": left_out.get(-row["id"], {}), "rechecked": rechecked.get(row["id"])}
        for row in rows
    ]


async def schedule_due(db: Database, limit: int) -> int:
    """Turns each due source, and each due item of theirs, into one job, whichever worker comes first."""
    async with db.transaction() as connection:
        rows = await connection.fetch(
            f"""UPDATE sources s SET next_visit_at = now() + make_interval(secs => longest) WHERE id = ANY (ARRAY(
                   SELECT id FROM sources WHERE next_visit_at <= now() LIMIT $1 FOR UPDATE SKIP LOCKED))
               RETURNING id, url, target_type, scope, detect AND parent_id IS NULL AS detect, misses,
                   ({watched.records_of("s.url_id")} LIMIT 1) AS record_id""",
            limit,
        )
        await frontier.enqueue(connection, [_visit(row) for row in rows])
    async with db.transaction() as connection:
        return max(len(rows), await watched.schedule_due(connection, limit))


def _visit(row: Row) -> Job:
    if row["target_type"] == LIST:
        scope = load_scope(row["scope"]) if row["scope"] else None
        trail = Trail(scope, row["id"], detect=row["detect"] and scope is None)
    else:
        trail = Trail(watched=True, misses=row["misses"], record_id=row["record_id"])
    return Job(
        row["url"], Priority.HIGH, row["target_type"], role=Role.SOURCE, source_id=row["id"], trail=trail
    )


async def note_type(db: Queries, source_id: int, target_type: str) -> None:
    """Unless the user has named one meanwhile."""
    await db.execute(
        "UPDATE sources SET target_type = $2, detect = false WHERE id = $1 AND detect", source_id, target_type
    )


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
