"""Jobs that wait for their host's turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from issuetracker.domain.jobs import DAEMON_CRAWL, Job, Priority, Role
from issuetracker.domain.rules import host_patterns
from issuetracker.domain.scope import NO_TRAIL, dump_trail, load_trail
from issuetracker.domain.urls import host_of, url_id
from issuetracker.store.database import Database, Queries, Row, columns

JOBS_CHANNEL = "issuetracker_jobs"
LEASE_SECONDS = 40.0
# Of ten turns of a host, eight start with its high jobs, one with its normal and one with its low ones.
_FIRST_PRIORITY = (0, 0, 0, 0, 0, 1, 0, 0, 0, 2)
# A trigger adds 3 to the priority of a host that older workers must not see.
_QUEUE_PRIORITIES = "generate_series(0, 5)"


@dataclass(frozen=True, slots=True)
class Lane:
    """One host's waiting jobs, leased to one worker."""

    crawl_id: int
    host: str
    lease: UUID
    turn: int


async def enqueue(db: Queries, jobs: Sequence[Job]) -> set[str]:
    """Adds the jobs that are not waiting already, and returns their URL ids."""
    unique: dict[tuple[int, str], Job] = {}
    for job in sorted(jobs, key=lambda job: job.priority):
        unique.setdefault((job.crawl_id, url_id(job.url)), job)
    rows = [
        (
            *key,
            j.url,
            host_of(j.url),
            j.priority,
            j.role,
            j.depth,
            j.target_type,
            j.context,
            j.source_id,
            j.modified_at,
            j.visit,
            None if j.trail is NO_TRAIL else dump_trail(j.trail),
        )
        for key, j in unique.items()
    ]
    if not rows:
        return set()
    added = await db.fetch(
        f"""WITH added AS (
                INSERT INTO jobs AS j (crawl_id, url_id, url, host, priority, role, depth, target_type, context,
                                       source_id, modified_at, visit, trail, due_at)
                SELECT *, now() FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::smallint[],
                    $6::text[], $7::smallint[], $8::text[], $9::json[], $10::bigint[], $11::timestamptz[],
                    $12::bigint[], $13::text[])
                -- A producer's newer word wins. The new position keeps a fetch under way from finishing it.
                ON CONFLICT (crawl_id, url_id) DO UPDATE SET
                    priority = least(j.priority, excluded.priority), role = excluded.role, depth = 0,
                    target_type = excluded.target_type, context = coalesce(excluded.context, j.context),
                    position = excluded.position, trail = NULL
                WHERE j.crawl_id = {DAEMON_CRAWL} AND excluded.role = 'given' AND (
                    excluded.priority < j.priority OR excluded.target_type IS DISTINCT FROM j.target_type
                    OR excluded.context::text <> coalesce(j.context::text, ''))
                RETURNING crawl_id, url_id, host, priority
            ), queued AS (
                INSERT INTO host_queues AS q (crawl_id, host, priority, due_at)
                SELECT crawl_id, host, min(priority), now() FROM added GROUP BY 1, 2 ORDER BY 1, 2
                ON CONFLICT (crawl_id, host) DO UPDATE SET priority = least(q.priority, excluded.priority),
                    due_at = CASE WHEN q.lease IS NOT NULL THEN q.due_at ELSE least(q.due_at, greatest(now(), (
                        SELECT greatest(next_request_at, paused_until) FROM hosts WHERE host = q.host))) END)
            SELECT url_id, (SELECT pg_notify('{JOBS_CHANNEL}', min(priority)::text) FROM added) FROM added""",
        *columns(rows),
    )
    return {row["url_id"] for row in added}


async def claim_lanes(db: Queries, crawl_id: int, lease: UUID, limit: int) -> list[Lane]:
    """Higher priority goes first, but five minutes of waiting count as one step up."""
    rows = await db.fetch(
        f"""UPDATE host_queues SET lease = $2, due_at = now() + make_interval(secs => $4), turns = turns + 1
           WHERE crawl_id = $1 AND host = ANY (ARRAY(
               SELECT host FROM {_QUEUE_PRIORITIES} step, LATERAL (
                   SELECT host, due_at FROM host_queues WHERE crawl_id = $1 AND priority = step AND due_at <= now()
                   ORDER BY due_at LIMIT $3 FOR UPDATE SKIP LOCKED) ready
               ORDER BY due_at + step % 3 * interval '5 minutes' LIMIT $3))
           RETURNING host, turns""",
        crawl_id,
        lease,
        limit,
        LEASE_SECONDS,
    )
    return [Lane(crawl_id, row["host"], lease, row["turns"]) for row in rows]


async def seconds_until_due(db: Queries, crawl_id: int) -> float | None:
    """None if no job waits, here or in another worker's hands."""
    seconds: float | None = await db.fetchval(
        f"""SELECT extract(epoch FROM min(due_at) - clock_timestamp())::float FROM {_QUEUE_PRIORITIES} step,
           LATERAL (SELECT due_at FROM host_queues WHERE crawl_id = $1 AND priority = step ORDER BY 1 LIMIT 1) q""",
        crawl_id,
    )
    return seconds


async def has_due_work(db: Queries) -> bool:
    """Whether a host of the daemon's is due or in a worker's hands, other than for a pause or a polite delay."""
    due: bool = await db.fetchval(
        f"""SELECT EXISTS (SELECT FROM host_queues q
                WHERE crawl_id = {DAEMON_CRAWL} AND (due_at <= now() OR lease IS NOT NULL) AND NOT EXISTS (
                    SELECT FROM hosts WHERE host = q.host AND greatest(next_request_at, paused_until) > now()))"""
    )
    return due


async def renew_lanes(db: Database, lanes: Sequence[Lane]) -> None:
    """It never waits for one row while it holds another, which could deadlock with whoever adds jobs."""
    renewed = await _renew(db, lanes, "SKIP LOCKED")
    for lane in lanes:
        if (lane.crawl_id, lane.host) not in renewed:
            await _renew(db, [lane], "")


async def _renew(db: Database, lanes: Sequence[Lane], if_locked: str) -> set[tuple[int, str]]:
    rows = await db.fetch(
        f"""UPDATE host_queues SET due_at = now() + make_interval(secs => $4) WHERE (crawl_id, host) IN (
                SELECT crawl_id, host FROM host_queues q
                JOIN unnest($1::bigint[], $2::text[], $3::uuid[]) held (crawl_id, host, lease)
                USING (crawl_id, host, lease) FOR UPDATE OF q {if_locked})
            RETURNING crawl_id, host""",
        *columns([(lane.crawl_id, lane.host, lane.lease) for lane in lanes]),
        LEASE_SECONDS,
    )
    return {(row["crawl_id"], row["host"]) for row in rows}


def _job(row: Row, validators: Mapping[str, str] | None) -> Job:
    return Job(
        row["url"],
        Priority(row["priority"]),
        row["target_type"],
        row["context"],
        Role(row["role"]),
        row["depth"],
        row["crawl_id"],
        row["source_id"],
        row["modified_at"],
        row["position"],
        row["attempts"],
        validators,
        row["url_id"],
        row["visit"],
        load_trail(row["trail"]) if row["trail"] else NO_TRAIL,
    )


async def due_jobs(db: Queries, lane: Lane, limit: int) -> list[Job]:
    rows = await db.fetch(
        """SELECT j.*, (SELECT validators FROM seen_urls WHERE url_id = j.url_id)
           FROM generate_series(0, 2) step, LATERAL (
               SELECT * FROM jobs WHERE crawl_id = $1 AND host = $2 AND priority = step AND due_at <= now()
               ORDER BY due_at, position LIMIT $3) j
           ORDER BY step <> $4, step, due_at, position LIMIT $3""",
        lane.crawl_id,
        lane.host,
        limit,
        _FIRST_PRIORITY[lane.turn % len(_FIRST_PRIORITY)],
    )
    # Apart, because it is slow to plan, and most URLs are new.
    seen = [row["url_id"] for row in rows if row["validators"] and not _job(row, None).needs_reading]
    conditional = await _may_go_unchanged(db, lane, seen) if seen else set()
    return [_job(row, row["validators"] if row["url_id"] in conditional else None) for row in rows]


async def _may_go_unchanged(db: Queries, lane: Lane, url_ids: Sequence[str]) -> set[str]:
    """A 304 leaves things as they are, so we ask for one only if a new reading would give the same record."""
    rows = await db.fetch(
        # A `crawl` needs a list's links; the daemon followed them when it kept the validators.
        f"""SELECT url_id FROM jobs j JOIN seen_urls s USING (url_id) LEFT JOIN records r ON r.id = s.record_id
            WHERE j.crawl_id = $1 AND url_id = ANY ($2) AND j.context IS NULL AND r.gone_at IS NULL
              AND coalesce(j.target_type = coalesce(r.target_type, 'list'), true)
              AND CASE WHEN coalesce(r.target_type, 'list') = 'list'
                       THEN j.crawl_id = {DAEMON_CRAWL} AND j.role IN ('source', 'listing') ELSE true END
              AND NOT EXISTS (SELECT FROM rule_history WHERE host_pattern = ANY ($3)
                              AND at > s.fetched_at AND action <> 'proposed')
              AND NOT EXISTS (SELECT FROM record_type_changes WHERE changed_at > s.fetched_at AND (
                              name = coalesce(r.target_type, 'list') OR name IN (
                                  SELECT target_type FROM parsing_rules WHERE enabled AND host_pattern = ANY ($3))))""",
        lane.crawl_id,
        url_ids,
        host_patterns(lane.host),
    )
    return {row["url_id"] for row in rows}


async def release_lane(db: Database, lane: Lane) -> None:
    async with db.transaction() as connection:
        # Locking first makes the next statement see the jobs of anyone who touched this row before us.
        if not await connection.fetchval(
            "SELECT true FROM host_queues WHERE (crawl_id, host, lease) = ($1, $2, $3) FOR UPDATE",
            lane.crawl_id,
            lane.host,
            lane.lease,
        ):
            return
        await connection.execute(
            """WITH next AS (
                   SELECT step, greatest(j.due_at, now(), (
                              SELECT greatest(next_request_at, paused_until) FROM hosts WHERE host = $2)) AS due_at
                   FROM generate_series(0, 2) step, LATERAL (
                       SELECT due_at FROM jobs WHERE crawl_id = $1 AND host = $2 AND priority = step
                       AND due_at IS NOT NULL ORDER BY due_at LIMIT 1) j
                   ORDER BY 2, 1 LIMIT 1
               ), emptied AS (
                   DELETE FROM host_queues WHERE crawl_id = $1 AND host = $2 AND NOT EXISTS (SELECT FROM next))
               UPDATE host_queues SET lease = NULL, priority = next.step, due_at = next.due_at
               FROM next WHERE crawl_id = $1 AND host = $2""",
            lane.crawl_id,
            lane.host,
        )


def _key(job: Job) -> tuple[int, str, int]:
    return job.crawl_id, job.stored_id or url_id(job.url), job.position


async def postpone(db: Queries, retries: Sequence[tuple[Job, float, str | None]]) -> None:
    """Each job with its wait in seconds and its error. One with no error spends no attempt."""
    if retries:
        await db.execute(
            """UPDATE jobs j SET due_at = now() + make_interval(secs => r.wait), attempts = r.attempts,
                                 last_error = coalesce(r.error, j.last_error)
               FROM unnest($1::bigint[], $2::text[], $3::float[], $4::text[], $5::int[])
                    r (crawl_id, url_id, wait, error, attempts)
               WHERE (j.crawl_id, j.url_id) = (r.crawl_id, r.url_id)""",
            *columns(
                [(*_key(job)[:2], wait, error, job.attempts + bool(error)) for job, wait, error in retries]
            ),
        )


async def wake(db: Queries, url_ids: Sequence[str]) -> None:
    """Makes the daemon's jobs for these URLs due now, if they wait for a retry."""
    if url_ids:
        await db.execute(
            f"""WITH woken AS (UPDATE jobs SET due_at = now()
                               WHERE crawl_id = {DAEMON_CRAWL} AND url_id = ANY ($1) AND due_at > now() RETURNING host)
                UPDATE host_queues SET due_at = CASE WHEN lease IS NULL THEN least(due_at, now()) ELSE due_at END
                WHERE crawl_id = {DAEMON_CRAWL} AND host IN (SELECT host FROM woken)""",
            url_ids,
        )


async def finish(db: Queries, results: Sequence[tuple[Job, str | None, dict[str, object] | None]]) -> None:
    """Each job with its record's id or its failure, which a `crawl` keeps so that it can resume."""
    if done := [_key(job) for job, _, _ in results if job.crawl_id == DAEMON_CRAWL]:
        await db.execute(
            """DELETE FROM jobs j USING unnest($1::bigint[], $2::text[], $3::bigint[]) d (crawl_id, url_id, position)
               WHERE (j.crawl_id, j.url_id, j.position) = (d.crawl_id, d.url_id, d.position)""",
            *columns(done),
        )
    if kept := [(*_key(job)[:2], *result) for job, *result in results if job.crawl_id != DAEMON_CRAWL]:
        await db.execute(
            """UPDATE jobs j SET due_at = NULL, record_id = d.record_id, failure = d.failure
               FROM unnest($1::bigint[], $2::text[], $3::text[], $4::json[]) d (crawl_id, url_id, record_id, failure)
               WHERE (j.crawl_id, j.url_id) = (d.crawl_id, d.url_id)""",
            *columns(kept),
        )
