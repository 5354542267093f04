"""Pages that wait for a rule."""

from collections.abc import Sequence
from dataclasses import dataclass

from issuetracker.domain.rules import Rule, path_matches
from issuetracker.domain.settlements import READ_AGAIN, KeptPage, Parking
from issuetracker.domain.urls import host_of, url_id
from issuetracker.store.database import Queries, Row, columns
from issuetracker.store.pages import raw_pages

LEASE_SECONDS = 45.0

# `stamp` holds the fingerprint of the host's rules when the page was read.
_PARKED_COLUMNS = """url_id, page_id, url, host, fetched_at, target_type, code, message, rule_id, stamp,
                     follow_links, blank, attempts"""


@dataclass(frozen=True, slots=True)
class ParkedPage:
    page_id: str
    follow_links: bool
    attempts: int


async def park(db: Queries, pages: Sequence[tuple[KeptPage, Parking]]) -> None:
    """One copy of a URL waits: the newest, unless that is blank."""
    ordered = sorted(pages, key=lambda item: (not item[1].blank, item[0].page.fetched_at))
    latest = {url_id(kept.page.url): (kept, parking) for kept, parking in ordered}
    rows = [
        (
            *(key, kept.id, kept.page.url, host_of(kept.page.url), kept.page.fetched_at),
            *(p.target_type, p.error.code, p.error.message, p.rule_id, p.rules_fingerprint),
            *(p.follow_links, p.blank, p.attempts, p.model_due_in),
        )
        for key, (kept, p) in sorted(latest.items())
    ]
    if not rows:
        return
    if again := [(kept.id, key) for key, (kept, _) in latest.items() if kept.is_stored]:
        await db.execute(  # An earlier release may have given the URL another id.
            """DELETE FROM parked_pages p USING unnest($1::text[], $2::text[]) given (page_id, url_id)
               WHERE p.page_id = given.page_id AND p.url_id <> given.url_id""",
            *columns(again),
        )
    displaced = await db.fetch(
        f"""WITH earlier AS (SELECT url_id, page_id FROM parked_pages WHERE url_id = ANY ($1)), parked AS (
               INSERT INTO parked_pages AS p ({_PARKED_COLUMNS}, model_due_at)
               SELECT {_PARKED_COLUMNS}, now() + make_interval(secs => model_due_in)
               FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::timestamptz[], $6::text[], $7::text[],
                           $8::text[], $9::bigint[], $10::bigint[], $11::bool[], $12::bool[], $13::int[], $14::float[])
                    given ({_PARKED_COLUMNS}, model_due_in)
               ON CONFLICT (url_id) DO UPDATE SET
                   (page_id, url, fetched_at, target_type, code, message, rule_id, stamp, follow_links, blank,
                    attempts, model_due_at, leased_until)
                 = (excluded.page_id, excluded.url, excluded.fetched_at, excluded.target_type, excluded.code,
                    excluded.message, excluded.rule_id, excluded.stamp, excluded.follow_links OR p.follow_links,
                    excluded.blank, excluded.attempts, excluded.model_due_at, '-infinity')
               WHERE (NOT excluded.blank, excluded.fetched_at) >= (NOT p.blank, p.fetched_at)
               RETURNING url_id, page_id)
           SELECT earlier.page_id FROM earlier JOIN parked USING (url_id) WHERE earlier.page_id <> parked.page_id""",
        *columns(rows),
    )
    await raw_pages.mark(db, [row["page_id"] for row in displaced], "replaced")


async def unpark(db: Queries, read: Sequence[KeptPage], failed: Sequence[KeptPage]) -> None:
    """A record frees every copy of its URL that is no newer. A failure frees only the copy that failed."""
    if read:
        await db.execute(
            """DELETE FROM parked_pages p USING unnest($1::text[], $2::timestamptz[]) r (url_id, fetched_at)
               WHERE p.url_id = r.url_id AND (p.fetched_at <= r.fetched_at OR p.blank)""",
            *columns([(url_id(kept.page.url), kept.page.fetched_at) for kept in read]),
        )
    await forget(db, [kept.id for kept in (*read, *failed) if kept.is_stored])


async def forget(db: Queries, page_ids: Sequence[str]) -> None:
    if page_ids:
        await db.execute("DELETE FROM parked_pages WHERE page_id = ANY ($1)", page_ids)


async def outdated(db: Queries, hosts: Sequence[str] | None = None) -> list[tuple[str, int]]:
    """Each host and fingerprint whose pages were read under other rules than today's."""
    rows = await db.fetch(
        # The recursion hops from one distinct pair to the next, so its cost does not grow with the pages.
        """WITH RECURSIVE pairs AS (
               (SELECT host, stamp FROM parked_pages ORDER BY host, stamp LIMIT 1)
               UNION ALL
               SELECT next.* FROM pairs, LATERAL (
                   SELECT host, stamp FROM parked_pages WHERE (host, stamp) > (pairs.host, pairs.stamp)
                   ORDER BY host, stamp LIMIT 1) next)
           SELECT host, stamp FROM pairs WHERE ($1::text[] IS NULL OR host = ANY ($1)) AND stamp <> CASE
               -- Most of these hosts have no rule, and that is far cheaper to tell than a fingerprint.
               WHEN host IN (SELECT host_pattern FROM parsing_rules WHERE enabled) OR host LIKE ANY (ARRAY(
                   SELECT DISTINCT '%' || substr(host_pattern, 2) FROM parsing_rules
                   WHERE enabled AND host_pattern LIKE '*.%'))
               THEN rules_fingerprint(host) ELSE 0 END""",
        hosts,
    )
    return [(row["host"], row["stamp"]) for row in rows]


async def claim_outdated(db: Queries, host: str, rules_fingerprint: int, limit: int) -> list[ParkedPage]:
    rows = await db.fetch(
        """UPDATE parked_pages SET leased_until = now() + make_interval(secs => $4) WHERE url_id = ANY (ARRAY(
               SELECT url_id FROM parked_pages WHERE host = $1 AND stamp = $2 AND leased_until < now()
               LIMIT $3 FOR UPDATE SKIP LOCKED))
           RETURNING page_id, follow_links, attempts""",
        host,
        rules_fingerprint,
        limit,
        LEASE_SECONDS,
    )
    return [ParkedPage(*row) for row in rows]


async def claim_for_model(db: Queries, limit: int, seconds: float) -> list[ParkedPage]:
    rows = await db.fetch(
        """UPDATE parked_pages SET model_due_at = now() + make_interval(secs => $2) WHERE url_id = ANY (ARRAY(
               SELECT url_id FROM parked_pages WHERE model_due_at <= now() ORDER BY model_due_at
               LIMIT $1 FOR UPDATE SKIP LOCKED))
           RETURNING page_id, follow_links, attempts""",
        limit,
        seconds,
    )
    return [ParkedPage(*row) for row in rows]


async def urls_of(db: Queries, host: str) -> list[Row]:
    """The URL, requested type and context of each page of the host that is parked."""
    return await db.fetch(
        """SELECT p.url, r.target_type, r.context FROM parked_pages p JOIN raw_pages r ON r.id = p.page_id
           WHERE p.host = $1 AND NOT r.is_text  -- Text came from a browser or a producer, not a plain fetch.""",
        host,
    )


async def failing_rule(db: Queries, page_ids: Sequence[str], target_type: str) -> int | None:
    """The newest rule of this type that fails on one of the pages."""
    rule_id: int | None = await db.fetchval(
        "SELECT max(rule_id) FROM parked_pages WHERE page_id = ANY ($1) AND target_type = $2",
        page_ids,
        target_type,
    )
    return rule_id


async def put_off_model(db: Queries, page_id: str, seconds: float) -> None:
    await db.execute(
        "UPDATE parked_pages SET model_due_at = now() + make_interval(secs => $2) WHERE page_id = $1",
        page_id,
        seconds,
    )


async def ask_again(db: Queries, host: str | None, target_type: str | None, rule_id: int | None) -> None:
    """Has parked pages read once more, although their rules have not changed."""
    await db.execute(
        """UPDATE parked_pages SET stamp = $4 WHERE ($1::text IS NULL OR host = $1)
           AND ($2::text IS NULL OR target_type = $2) AND ($3::bigint IS NULL OR rule_id = $3)""",
        host,
        target_type,
        rule_id,
        READ_AGAIN,
    )


async def count_covered(db: Queries, rule: Rule, sample: int | None = None) -> int:
    """How many parked pages this rule would be tried on. With `sample`, so many addresses stand for them all."""
    covered = "host LIKE '%' || substr($1, 2)" if rule.host_pattern.startswith("*") else "host = $1"
    where = f"FROM parked_pages WHERE {covered} AND target_type = $2 AND NOT blank"
    total: int = await db.fetchval(f"SELECT count(*) {where}", rule.host_pattern, rule.target_type)
    if not rule.path_pattern:
        return total
    rows = await db.fetch(f"SELECT url {where} LIMIT $3", rule.host_pattern, rule.target_type, sample)
    try:
        return sum(path_matches(rule.path_pattern, row["url"]) for row in rows) * total // max(len(rows), 1)
    except ValueError:
        return 0
