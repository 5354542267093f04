"""The values that label stored pages: a person's examples, and the records that a repair learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from issuetracker.domain.examples import MAX_EXAMPLES_A_HOST, Example
from issuetracker.store.database import Queries, Row, columns

BY_PERSON = 0  # In place of the id of the rule whose record it was.


@dataclass(frozen=True, slots=True)
class StoredExample:
    url: str
    fields: Mapping[str, Any]
    page_id: str | None  # The copy of the page that it describes. None until that arrives.
    taught_at: datetime
    failure: str | None = None  # Why the page has not arrived.


async def save(
    db: Queries, target_type: str, examples: Sequence[tuple[Example, str | None]], rule_id: int = BY_PERSON
) -> None:
    """Each with the id of its page, if that is stored. It replaces an earlier one about its URL."""
    await db.executemany(
        """INSERT INTO examples (url_id, target_type, rule_id, url, host, fields, page_id)
           VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (url_id, target_type, rule_id) DO UPDATE SET
               (url, host, fields, page_id, taught_at)
             = (excluded.url, excluded.host, excluded.fields, excluded.page_id, now())""",
        [(e.id, target_type, rule_id, e.url, e.host, dict(e.fields), page_id) for e, page_id in examples],
    )


async def of_host(db: Queries, host: str, target_type: str, rule_id: int = BY_PERSON) -> list[StoredExample]:
    """The newest first."""
    rows = await db.fetch(
        """SELECT e.url, fields, e.page_id, taught_at, f.code || ': ' || f.message
           FROM examples e LEFT JOIN failures f ON f.id = e.url_id
           WHERE (e.host, target_type, rule_id) = ($1, $2, $3) ORDER BY taught_at DESC, e.url LIMIT $4""",
        host,
        target_type,
        rule_id,
        MAX_EXAMPLES_A_HOST,
    )
    return [StoredExample(*row) for row in rows]


async def attach_pages(db: Queries, pages: Sequence[tuple[str, str, str]]) -> list[Row]:
    """Takes a URL id, and the id and host of the page that it led to. Returns the hosts and types that waited."""
    if not pages:
        return []
    return await db.fetch(
        """UPDATE examples e SET page_id = p.id, host = p.host
           FROM unnest($1::text[], $2::text[], $3::text[]) p (url_id, id, host)
           WHERE e.url_id = p.url_id AND e.page_id IS NULL RETURNING e.host, e.target_type""",
        *columns(pages),
    )


async def forget(db: Queries, target_type: str, url_ids: Sequence[str] | None = None) -> None:
    """Those about these URLs, or else all of the type."""
    await db.execute(
        "DELETE FROM examples WHERE target_type = $1 AND ($2::text[] IS NULL OR url_id = ANY ($2))",
        target_type,
        url_ids,
    )
