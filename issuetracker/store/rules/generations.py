"""Which host and type gets a rule written next, and by whom: one worker at a time, across all workers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from issuetracker.domain.examples import NEEDS_EXAMPLE
from issuetracker.domain.jobs import DAEMON_CRAWL
from issuetracker.domain.rules import BORROWED_SOURCE, HEURISTIC_SOURCE, LLM_SOURCE
from issuetracker.store.database import Queries, Row, columns

LEASE_SECONDS = 40.0
ENOUGH_SAMPLES = 5
MAX_COUNTED_PAGES = 10_000  # Hosts on which more wait rank alike.
OVERDUE_SECONDS = 600.0
SETBACK_DISCOUNT = 50  # Each setback in a row divides the weight of a host's pages.

# The page of an example is on its way. One that is slow to come starts another generation when it does.
_FETCHING_EXAMPLE = f"""SELECT FROM examples e JOIN jobs j ON (j.crawl_id, j.url_id) = ({DAEMON_CRAWL}, e.url_id)
                        WHERE (e.host, e.target_type) = (g.host, g.target_type) AND e.page_id IS NULL
                          AND j.attempts = 0 AND e.taught_at > now() - interval '1 minute'"""

# A rule awaits review, and no rule has been enabled over its head since.
_PENDING = """SELECT FROM parsing_rules p
              WHERE p.review = 'pending' AND (p.host_pattern, p.target_type) = (g.host, g.target_type)
                AND NOT EXISTS (SELECT FROM parsing_rules e WHERE e.enabled AND e.created_at > p.created_at
                                AND (e.host_pattern, e.target_type, e.path_pattern)
                                  = (p.host_pattern, p.target_type, p.path_pattern))"""

# Takes the fields of a ClaimPolicy.
_OPEN = f"""
    SELECT host, target_type, wanted_at, requested AS is_requested, repair_rule_id IS NOT NULL AS is_repair,
           $1 AND (requested OR model_after <= now()
                   AND NOT EXISTS ({_PENDING} AND source_name <> '{HEURISTIC_SOURCE}')) AS use_model,
           requested OR heuristic_after <= now() AND NOT EXISTS ({_PENDING}) AS use_heuristic,
           attempted_at, setbacks AS refusals
    FROM generations g
    WHERE (wanted OR requested OR repair_rule_id IS NOT NULL) AND leased_until < now()
      AND ($4::text[] IS NULL OR host = ANY ($4))
      -- The type of a `crawl --schema` is not stored.
      AND (NOT is_user_type(target_type) OR target_type IN (SELECT name FROM record_types))
      AND NOT EXISTS ({_FETCHING_EXAMPLE})
      AND (requested OR coalesce(withdrawn_at + make_interval(secs => $2) <= now(), true) AND (
          wanted_at + make_interval(secs => $3) <= now() OR EXISTS (
              SELECT FROM parked_pages p WHERE (p.host, p.target_type) = (g.host, g.target_type)
              OFFSET {ENOUGH_SAMPLES - 1})))"""

_PAGES_WAITING = f"""(SELECT count(*) FROM (
    SELECT FROM parked_pages p WHERE (p.host, p.target_type) = (open.host, open.target_type)
    LIMIT {MAX_COUNTED_PAGES}) counted)"""


@dataclass(frozen=True, slots=True)
class Generation:
    host: str
    target_type: str
    lease: UUID
    requested: bool
    repair_rule_id: int | None
    setbacks: int
    use_model: bool
    use_heuristic: bool

    @property
    def is_urgent(self) -> bool:
        return self.requested or self.repair_rule_id is not None


class GenerationOutcome(NamedTuple):
    reason: str | None  # What fell short.
    setbacks: int  # In a row.
    model_wait: float | None  # Seconds before the model tries again. None leaves its time as it is.
    heuristic_wait: float | None


@dataclass(frozen=True, slots=True)
class ClaimPolicy:
    model_ready: bool
    cooldown: float
    sample_wait: float
    hosts: Sequence[str] | None = None


class Shortlist(NamedTuple):
    """Hosts that could be claimed."""

    busiest: list[str]  # Those on which most pages wait, first.
    overdue: list[str]  # Those that have waited longest, first.


async def shortlist(db: Queries, policy: ClaimPolicy, limit: int) -> Shortlist:
    """It looks at every host that wants a rule, so let one serve many claims."""
    [row] = await db.fetch(
        f"""WITH ready AS MATERIALIZED (
                -- Or busy hosts that cannot be learned would come round again before the others had a turn.
                SELECT host, greatest(wanted_at, attempted_at) AS since,
                       {_PAGES_WAITING} / {SETBACK_DISCOUNT} ^ least(refusals, 9) AS pages
                FROM ({_OPEN}) open WHERE use_model OR use_heuristic)
            SELECT ARRAY(SELECT host FROM ready ORDER BY pages DESC, since LIMIT $5),
                   ARRAY(SELECT host FROM ready WHERE since < now() - make_interval(secs => $6)
                         ORDER BY since LIMIT $5)""",
        policy.model_ready,
        policy.cooldown,
        policy.sample_wait,
        policy.hosts,
        limit,
        OVERDUE_SECONDS,
    )
    return Shortlist(*row)


async def claim(
    db: Queries, lease: UUID, policy: ClaimPolicy, limit: int, *, urgent_only: bool = False
) -> list[Generation]:
    """Operators' requests first, then repairs, then by how many pages wait."""
    rows = await db.fetch(
        f"""WITH open AS ({_OPEN}),
                 chosen AS (SELECT * FROM open WHERE (use_model OR use_heuristic)
                                AND (is_requested OR is_repair OR NOT $8)
                            ORDER BY is_requested DESC, is_repair DESC, {_PAGES_WAITING} DESC, wanted_at LIMIT $6)
            UPDATE generations g SET lease = $5, leased_until = now() + make_interval(secs => $7)
            FROM chosen c WHERE (g.host, g.target_type) = (c.host, c.target_type)
                -- Checked again once the row is ours: another worker may have claimed or finished it meanwhile.
                AND g.leased_until < now() AND g.attempted_at IS NOT DISTINCT FROM c.attempted_at
            RETURNING g.host, g.target_type, lease, requested, repair_rule_id, setbacks, use_model, use_heuristic""",
        policy.model_ready,
        policy.cooldown,
        policy.sample_wait,
        policy.hosts,
        lease,
        limit,
        LEASE_SECONDS,
        urgent_only,
    )
    return [Generation(*row) for row in rows]


async def is_neglected(db: Queries, policy: ClaimPolicy) -> bool:
    """Whether one could be claimed, while none is under way."""
    neglected: bool = await db.fetchval(
        f"""SELECT NOT EXISTS (SELECT FROM generations WHERE leased_until > now())
                   AND EXISTS (SELECT FROM ({_OPEN}) open WHERE use_model OR use_heuristic)""",
        policy.model_ready,
        policy.cooldown,
        policy.sample_wait,
        policy.hosts,
    )
    return neglected


async def last_attempt(db: Queries) -> int:
    """In seconds since the epoch."""
    return await db.fetchval("SELECT extract(epoch FROM max(attempted_at))::bigint FROM generations") or 0


async def seize(db: Queries, host: str, target_type: str, lease: UUID, *, use_model: bool) -> Generation:
    """For a rule that was learned out of turn. A generation that is under way loses its lease."""
    [row] = await db.fetch(
        """INSERT INTO generations (host, target_type, lease, leased_until)
           VALUES ($1, $2, $3, now() + make_interval(secs => $4))
           ON CONFLICT (host, target_type) DO UPDATE SET lease = $3, leased_until = excluded.leased_until
           RETURNING requested, repair_rule_id, setbacks""",
        host,
        target_type,
        lease,
        LEASE_SECONDS,
    )
    requested, repair_rule_id, setbacks = row
    return Generation(host, target_type, lease, requested, repair_rule_id, setbacks, use_model, True)


async def rule_in_repair(db: Queries, host: str, target_type: str) -> int | None:
    rule_id: int | None = await db.fetchval(
        "SELECT repair_rule_id FROM generations WHERE (host, target_type) = ($1, $2)", host, target_type
    )
    return rule_id


async def renew(db: Queries, leases: Sequence[UUID]) -> None:
    await db.execute(
        """UPDATE generations SET leased_until = now() + make_interval(secs => $2)
           WHERE (wanted OR requested OR repair_rule_id IS NOT NULL) AND lease = ANY ($1)""",
        leases,
        LEASE_SECONDS,
    )


async def hold(db: Queries, generation: Generation) -> bool:
    """Locks the row for this transaction. False if the lease has passed to another worker."""
    return bool(
        await db.fetchval(
            "SELECT true FROM generations WHERE (host, target_type, lease) = ($1, $2, $3) FOR UPDATE",
            generation.host,
            generation.target_type,
            generation.lease,
        )
    )


async def finish(db: Queries, generation: Generation, outcome: GenerationOutcome) -> None:
    await db.execute(
        """UPDATE generations SET lease = NULL, leased_until = '-infinity', attempted_at = now(),
               requested = requested AND NOT $4, reason = $5, setbacks = $6,
               model_after = coalesce(now() + make_interval(secs => $7), model_after),
               heuristic_after = coalesce(now() + make_interval(secs => $8), heuristic_after)
           WHERE (host, target_type, lease) = ($1, $2, $3)""",
        generation.host,
        generation.target_type,
        generation.lease,
        generation.requested,
        *outcome,
    )


async def abandon(db: Queries, generation: Generation) -> None:
    await db.execute(
        """UPDATE generations SET lease = NULL, leased_until = '-infinity'
           WHERE (host, target_type, lease) = ($1, $2, $3)""",
        generation.host,
        generation.target_type,
        generation.lease,
    )


async def want(db: Queries, hosts_and_types: Collection[tuple[str, str]]) -> None:
    if hosts_and_types:
        await db.execute(
            """INSERT INTO generations AS g (host, target_type, wanted)
               SELECT *, true FROM unnest($1::text[], $2::text[])
               ON CONFLICT (host, target_type) DO UPDATE SET wanted = true, wanted_at = now() WHERE NOT g.wanted""",
            *columns(sorted(hosts_and_types)),
        )


async def settle_want(db: Queries, generation: Generation) -> None:
    """Stops wanting a rule if no page waits for one. Hold the row first, or a page parked now is missed."""
    await db.execute(
        """UPDATE generations g SET wanted = false WHERE (host, target_type) = ($1, $2) AND NOT EXISTS (
               SELECT FROM parked_pages WHERE (host, target_type) = ($1, $2) AND code = 'NO_RULE')""",
        generation.host,
        generation.target_type,
    )


async def supersede_proposals(db: Queries, generation: Generation) -> None:
    """Removes the proposals that a new one replaces. That is no operator's verdict, so no cool-down follows."""
    key = generation.host, generation.target_type
    await db.execute(
        f"""DELETE FROM parsing_rules WHERE (host_pattern, target_type) = ($1, $2) AND review = 'pending'
            AND source_name IN ('{LLM_SOURCE}', '{HEURISTIC_SOURCE}', '{BORROWED_SOURCE}')""",
        *key,
    )
    await db.execute("UPDATE generations SET withdrawn_at = NULL WHERE (host, target_type) = ($1, $2)", *key)


async def waive_cooldown(db: Queries, host: str, target_type: str) -> None:
    """Ends the cool-down that this transaction started."""
    await db.execute(
        "UPDATE generations SET withdrawn_at = NULL WHERE (host, target_type, withdrawn_at) = ($1, $2, now())",
        host,
        target_type,
    )


async def request(db: Queries, host: str, target_type: str) -> None:
    await db.execute(
        """INSERT INTO generations (host, target_type, requested) VALUES ($1, $2, true)
           ON CONFLICT (host, target_type) DO UPDATE SET requested = true, withdrawn_at = NULL, setbacks = 0,
               model_after = '-infinity', heuristic_after = '-infinity'""",
        host,
        target_type,
    )


async def restart(db: Queries, hosts_and_types: Collection[tuple[str, str]]) -> None:
    """As `request`, and a generation that is under way is dropped, since it has not seen the new examples."""
    for host, target_type in sorted(hosts_and_types):
        await request(db, host, target_type)
        await db.execute(
            "UPDATE generations SET lease = NULL, leased_until = '-infinity' WHERE (host, target_type) = ($1, $2)",
            host,
            target_type,
        )


async def setbacks(db: Queries, host: str | None = None, limit: int | None = None) -> list[Row]:
    """The hosts whose last attempt fell short, and why. Of all hosts, only those where it still matters."""
    return await db.fetch(
        f"""SELECT host, target_type, attempted_at, reason, needs_example
           FROM generations g, LATERAL (
               SELECT strpos(reason, $3) > 0 OR is_user_type(target_type) AND repair_rule_id IS NOT NULL
                      AND NOT EXISTS ({_PENDING}) AS needs_example) asked
           WHERE reason IS NOT NULL AND (host = $1 OR $1::text IS NULL AND (
                     wanted OR repair_rule_id IS NOT NULL OR EXISTS (
                         SELECT FROM examples e WHERE (e.host, e.target_type) = (g.host, g.target_type)
                         AND taught_at > now() - interval '1 day')))
             -- A person may have written the rule since.
             AND (NOT needs_example OR repair_rule_id IS NOT NULL OR NOT wanted OR EXISTS (
                  SELECT FROM parked_pages p WHERE (p.host, p.target_type) = (g.host, g.target_type)))
           ORDER BY attempted_at DESC LIMIT $2""",
        host,
        limit,
        NEEDS_EXAMPLE,
    )
