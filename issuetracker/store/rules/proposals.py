"""The rules that await review, in the order of how many pages wait for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum

from issuetracker.store.database import Queries, Row

MAX_COUNTED = 10_000  # Parked pages of one proposal.


class Standing(IntEnum):
    """As `proposal_standing` gives it."""

    ANY = 0
    PASSING = 1
    NO_DOUBTS = 2


@dataclass(frozen=True, slots=True)
class ProposalFilter:
    host: str | None = None
    target_type: str | None = None
    standing: Standing = Standing.ANY
    min_pages: int = 0
    borrowed_from: int | None = None
    ids: Sequence[int] | None = None
    # Leaves out the proposals and the pages that came later, so the same filter never finds more.
    as_of: datetime | None = None


def _count(hosts: str) -> str:
    return f"""(SELECT count(*) FROM (SELECT FROM parked_pages p WHERE {hosts} AND p.target_type = r.target_type
                AND ($7::timestamptz IS NULL OR p.parked_at <= $7) LIMIT {MAX_COUNTED}) counted)"""


async def ranked(db: Queries, selection: ProposalFilter) -> list[Row]:
    """Each with the `parked_pages` of its host and type."""
    return await db.fetch(
        f"""WITH counted AS MATERIALIZED (
                SELECT id, host_pattern, target_type, CASE WHEN host_pattern LIKE '*%'
                    THEN {_count("p.host LIKE '%' || substr(r.host_pattern, 2)")}
                    ELSE {_count("p.host = r.host_pattern")} END AS parked_pages
                FROM parsing_rules r
                WHERE review = 'pending' AND ($1::text IS NULL OR host_pattern = $1)
                  AND ($2::text IS NULL OR target_type = $2)
                  -- The evidence of a proposal that was edited is of other selectors.
                  AND ($3 = 0 OR proposal_standing(evidence) >= $3 AND updated_at = created_at)
                  AND ($5::text IS NULL OR proposal_lender(evidence) = $5)
                  AND ($6::bigint[] IS NULL OR id = ANY ($6)) AND ($7::timestamptz IS NULL OR updated_at <= $7))
            SELECT * FROM counted WHERE parked_pages >= $4::bigint ORDER BY parked_pages DESC, id""",
        selection.host,
        selection.target_type,
        selection.standing,
        min(selection.min_pages, MAX_COUNTED),
        None if selection.borrowed_from is None else str(selection.borrowed_from),
        selection.ids and [each for each in selection.ids if abs(each) < 2**63],
        selection.as_of,
    )


async def pending_ids(db: Queries) -> list[int]:
    return [row[0] for row in await db.fetch("SELECT id FROM parsing_rules WHERE review = 'pending'")]


async def summaries(db: Queries, rule_ids: Sequence[int]) -> dict[int, Row]:
    rows = await db.fetch(
        """SELECT id, path_pattern, version, source_name, created_at, evidence -> 'scores' AS scores,
                  evidence -> 'doubts' AS doubts, evidence ->> 'active_version' AS replaces,
                  evidence -> 'borrowed_from' AS borrowed_from,
                  evidence IS NOT NULL AND updated_at = created_at AS is_validated,
                  proposal_standing(evidence) > 0 AS passes
           FROM parsing_rules WHERE id = ANY ($1)""",
        rule_ids,
    )
    return {row["id"]: row for row in rows}


async def now(db: Queries) -> datetime:
    """By the clock that stamps rules and pages."""
    moment: datetime = await db.fetchval("SELECT clock_timestamp()")
    return moment


async def decide(db: Queries, rule_ids: Sequence[int], *, enable: bool) -> None:
    await db.execute(
        """UPDATE parsing_rules SET enabled = $2, review = CASE WHEN $2 THEN 'approved' ELSE 'rejected' END
           WHERE id = ANY ($1)""",
        rule_ids,
        enable,
    )


async def with_earlier_proposals(db: Queries, rule_ids: Sequence[int]) -> list[int]:
    """Those of these rules that have a lower version which awaits review."""
    rows = await db.fetch(
        """SELECT id FROM parsing_rules r WHERE id = ANY ($1) AND EXISTS (
               SELECT FROM parsing_rules p WHERE p.review = 'pending' AND p.version < r.version
               AND (p.host_pattern, p.path_pattern, p.target_type) = (r.host_pattern, r.path_pattern, r.target_type))""",
        rule_ids,
    )
    return [row[0] for row in rows]
