"""Removing all that is stored about one host."""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress

from issuetracker.domain import messages
from issuetracker.domain.failures import CrawlError
from issuetracker.domain.urls import host_of, url_id
from issuetracker.store.database import Database, Queries, Row, rows_changed

MAX_ROWS_AT_ONCE = 2000
MAX_ROWS_SCANNED_AT_ONCE = 50_000
MAX_MESSAGES_AT_ONCE = 8  # Each may hold a whole page.

# What is asked to be done goes first, so that a running worker adds little behind us.
_WORK = ("sources", "watched_items", "jobs", "host_queues", "unread_pages", "generations")
_RESULTS = ("parked_pages", "failures", "examples", "walls", "hosts", "rule_health")
_OUTPUT = {"outbox": "key = $1", "queue_messages": "key = $1", "webhook_messages": "host = $1"}
# The host's own rows in tables that hold only URLs are told from the rest by `host_of`.
_MENTIONS = "strpos(lower({}), $1) > 0"


async def _delete(db: Queries, table: str, condition: str, host: str) -> int:
    count = 0
    # Not until nothing is deleted: a row that a worker updates meanwhile has moved, and is missed.
    while await db.fetchval(f"SELECT true FROM {table} WHERE {condition} LIMIT 1", host):
        status = await db.execute(
            f"""DELETE FROM {table} WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM {table} WHERE {condition} LIMIT {MAX_ROWS_AT_ONCE} FOR UPDATE))""",
            host,
        )
        count += rows_changed(status)
    return count


def _is_on(url: str | None, host: str) -> bool:
    try:
        return url is not None and host_of(url) == host
    except CrawlError:
        return False


async def _pages(db: Queries, host: str) -> AsyncIterator[list[Row]]:
    """No index knows a raw page's host, so this walks the table a stretch at a time."""
    after = ""
    while last := await db.fetchval(
        f"SELECT max(id) FROM (SELECT id FROM raw_pages WHERE id > $1 ORDER BY id LIMIT {MAX_ROWS_SCANNED_AT_ONCE}) p",
        after,
    ):
        rows = await db.fetch(
            f"""SELECT id, url, asked_url FROM raw_pages
                WHERE id > $2 AND id <= $3 AND parent_id IS NULL AND {_MENTIONS.format("url")}""",
            host,
            after,
            last,
        )
        yield [row for row in rows if _is_on(row["url"], host)]
        after = last


async def count_stored(db: Queries, host: str) -> Counter[str]:
    """What an operator would miss most, by table."""
    row = await db.fetchrow(
        """SELECT (SELECT count(*) FROM records WHERE host = $1) AS records,
                  (SELECT count(*) FROM parked_pages WHERE host = $1) AS parked_pages,
                  (SELECT count(*) FROM unread_pages WHERE host = $1) AS unread_pages,
                  (SELECT count(*) FROM failures WHERE host = $1) AS failures,
                  (SELECT count(*) FROM jobs WHERE host = $1) AS jobs,
                  (SELECT count(*) FROM sources WHERE host = $1) AS sources,
                  (SELECT count(*) FROM parsing_rules WHERE host_pattern = $1) AS parsing_rules,
                  (SELECT count(*) FROM site_settings WHERE host_pattern = $1) AS site_settings""",
        host,
    )
    return +Counter(dict(row or {}))


async def remove_rows(db: Database, host: str, *, keep_rules: bool) -> Counter[str]:
    """How many went from each table. Each statement commits by itself; after an interruption, call it again."""
    removed: Counter[str] = Counter()
    await _forget_links(db, host)
    await _remove_producers_messages(db, host)
    for table in (*_WORK, *_RESULTS):
        removed[table] += await _delete(db, table, "host = $1", host)
    for table, condition in _OUTPUT.items():
        removed[table] += await _delete(db, table, condition, host)
    for table in ("records", "record_versions"):
        removed[table] += await _delete(db, table, "host = $1", host)
    async for pages in _pages(db, host):
        removed["raw_pages"] += await _remove_pages(db, pages)
    await _remove_traces(db, host)
    if not keep_rules:
        for table in ("parsing_rules", "site_settings"):
            removed[table] += await _delete(db, table, "host_pattern = $1", host)
        # Deleting a rule has just written to both.
        await _delete(db, "rule_history", "host_pattern = $1", host)
        await _delete(db, "generations", "host = $1", host)
    return +removed


async def _forget_links(db: Queries, host: str) -> None:
    """These tables hold only hashes. What stayed in them would keep a later crawl from the host's pages."""
    await db.execute(
        """WITH known AS (
               SELECT url_id FROM sources WHERE host = $1 UNION ALL SELECT url_id FROM jobs WHERE host = $1
               UNION ALL SELECT url_id FROM watched_items WHERE host = $1
               UNION ALL SELECT url_id FROM parked_pages WHERE host = $1
               UNION ALL SELECT id FROM failures WHERE host = $1 UNION ALL SELECT id FROM records WHERE host = $1
           ), walked AS (
               DELETE FROM walk_links WHERE url_id IN (SELECT url_id FROM known) OR walk IN (
                   SELECT crawl_id FROM jobs WHERE crawl_id > 0 GROUP BY 1 HAVING bool_and(host = $1)))
           DELETE FROM seen_urls WHERE url_id = ANY (ARRAY(
               SELECT url_id FROM known
               UNION ALL SELECT s.url_id FROM seen_urls s JOIN records r ON r.id = s.record_id WHERE r.host = $1))""",
        host,
    )


async def _remove_producers_messages(db: Queries, host: str) -> None:
    """Ours are keyed by their host, but a producer may give any key or none."""
    after = 0
    while rows := await db.fetch(
        f"""SELECT id, value FROM queue_messages
            WHERE id > $2 AND topic <> 'normalized' AND key IS DISTINCT FROM $1
              AND position(convert_to($1, 'UTF8') IN value) > 0 ORDER BY id LIMIT {MAX_MESSAGES_AT_ONCE}""",
        host,
        after,
    ):
        own, after = [], rows[-1]["id"]
        for row in rows:
            with suppress(CrawlError):
                if _is_on(messages.url_in(messages.decode_message(row["value"])), host):
                    own.append(row["id"])
        await db.execute("DELETE FROM queue_messages WHERE id = ANY ($1)", own)


async def _remove_pages(db: Queries, pages: list[Row]) -> int:
    addresses = [url_id(url) for page in pages for url in (page["url"], page["asked_url"]) if url]
    await db.execute(
        """WITH unseen AS (DELETE FROM seen_urls WHERE url_id = ANY ($2)),
                samples AS (DELETE FROM rule_samples WHERE page_id = ANY ($1))
           DELETE FROM raw_pages WHERE id = ANY ($1) OR parent_id = ANY ($1)""",
        [page["id"] for page in pages],
        addresses,
    )
    return len(pages)


async def _remove_traces(db: Queries, host: str) -> None:
    for table, column in (("page_marks", "url"), ("robots", "origin")):
        rows = await db.fetch(f"SELECT {column} FROM {table} WHERE {_MENTIONS.format(column)}", host)
        own = [row[0] for row in rows if _is_on(row[0], host)]
        await db.execute(f"DELETE FROM {table} WHERE {column} = ANY ($1)", own)
    await _delete(db, "llm_replies", "host = $1", host)
    # The calls were paid for, and count against the day's limit.
    await db.execute("UPDATE llm_calls SET host = '', detail = NULL WHERE host = $1", host)
    await db.execute(
        "UPDATE sources SET leads_to = array_remove(leads_to, $1) WHERE $1 = ANY (leads_to)", host
    )
