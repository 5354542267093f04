"""The marks of recent readings, which show a wall however many workers meet it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from issuetracker.domain.failures import Code
from issuetracker.domain.records import Via
from issuetracker.domain.settlements import Settlement
from issuetracker.domain.urls import host_of, url_id
from issuetracker.domain.walls import WALL_REWRITES, WINDOW_SECONDS, Finding, Mark, Trace, is_rewrite
from issuetracker.store.database import Queries, columns

_MAX_COMPARED = 100


@dataclass(slots=True)
class Case:
    """One reading, and what is known of it and of its like."""

    settlement: Settlement
    trace: Trace
    is_known: bool = False  # A record is stored under its id.
    earlier: dict[str, Any] | None = None  # That record's row, if it says something else.
    rewrites: bool = False
    seen_before: bool = False
    holds: int = 0
    wall: Mark | None = None
    finding: Finding | None = None

    @property
    def url_id(self) -> str:
        return url_id(self.trace.url)


@dataclass(slots=True)
class _Tally:
    subjects: set[int] = field(default_factory=set)
    rewritten: set[int] = field(default_factory=set)
    accepted: bool | None = None  # None: it is not known as a wall.

    def is_wall(self, mark: Mark) -> bool:
        if self.accepted is not None:
            return not self.accepted
        return len(self.rewritten) >= WALL_REWRITES or bool(mark.needs and len(self.subjects) >= mark.needs)


async def judge(db: Queries, cases: Sequence[Case]) -> dict[int, tuple[str, Mark]]:
    """Gives a finding to each case that is held back. Returns the walls that are new, with their hosts."""
    asked = [(mark.key, case.url_id) for case in cases for mark in case.trace.marks]
    # Two workers that meet one wall take turns, so that each counts the other's pages.
    await db.execute(
        "SELECT count(pg_advisory_xact_lock(key)) FROM unnest($1::bigint[]) key",
        sorted({key for key, _ in asked}),
    )
    await _compare_with_records(db, cases)
    tallies = await _tallies(db, cases, asked)
    walls: dict[int, tuple[str, Mark]] = {}
    for case in cases:
        marks = [(mark, tallies[mark.key]) for mark in case.trace.marks]
        if any(tally.accepted for _, tally in marks):
            continue
        if found := [mark for mark, tally in marks if tally.is_wall(mark)]:
            case.wall = found[0]
            walls |= {mark.key: (host_of(case.trace.url), mark) for mark in found}
        elif not case.seen_before and (
            case.rewrites or any(mark.needs and len(tally.subjects) > 1 for mark, tally in marks)
        ):
            case.finding = Finding()
    if walls:
        await _confirm(db, [case for case in cases if case.wall], walls)
    return {key: wall for key, wall in walls.items() if tallies[key].accepted is None}


async def _compare_with_records(db: Queries, cases: Sequence[Case]) -> None:
    read = [(case, record) for case in cases if (record := case.settlement.record)]
    if not read:
        return
    rows = await db.fetch(
        "SELECT id, digest FROM records WHERE id = ANY ($1)", [record.id for _, record in read]
    )
    digests = {row["id"]: row["digest"] for row in rows}
    for case, record in read:
        case.is_known = record.id in digests
    differing = [
        (case, record) for case, record in read if case.is_known and record.digest() != digests[record.id]
    ]
    if not differing:
        return
    rows = await db.fetch(
        "SELECT id, to_json(r) FROM records r WHERE id = ANY ($1)", [record.id for _, record in differing]
    )
    earlier = {row[0]: row[1] for row in rows}
    for case, record in differing:
        if (old := earlier.get(record.id)) is None:
            continue
        case.earlier = old
        # Another reading of the same page is a rule's doing, not the site's.
        is_sites = not (old["page_id"] == case.settlement.page_id or case.trace.redirected)
        if is_sites and old["via"] != Via.GENERIC:
            case.rewrites = is_rewrite(record, old["title"], old["data"].get("main_content"))


async def _tallies(db: Queries, cases: Sequence[Case], asked: list[tuple[int, str]]) -> dict[int, _Tally]:
    tallies: dict[int, _Tally] = defaultdict(_Tally)
    holds: dict[tuple[int, str], int] = {}
    for row in await db.fetch(
        f"""SELECT mark, url_id, subject, rewrote, holds, NULL AS accepted
            FROM unnest($1::bigint[], $2::text[]) asked (key, id), LATERAL (
                (SELECT * FROM page_marks WHERE mark = key AND url_id = id)
                UNION ALL (SELECT * FROM page_marks WHERE mark = key LIMIT {_MAX_COMPARED})) m
            WHERE seen_at > now() - make_interval(secs => $3)
            UNION SELECT mark, NULL, NULL, NULL, NULL, accepted FROM walls WHERE mark = ANY ($1)""",
        *columns(asked),
        WINDOW_SECONDS,
    ):
        tally = tallies[row["mark"]]
        if row["url_id"] is None:
            tally.accepted = row["accepted"]
            continue
        holds[row["mark"], row["url_id"]] = row["holds"]
        tally.subjects.add(row["subject"])
        if row["rewrote"]:
            tally.rewritten.add(row["subject"])
    for case in cases:
        for mark in case.trace.marks:
            tallies[mark.key].subjects.add(case.trace.subject)
            if case.rewrites:
                tallies[mark.key].rewritten.add(case.trace.subject)
            if (before := holds.get((mark.key, case.url_id))) is not None:
                case.seen_before, case.holds = True, max(case.holds, before)
    return tallies


async def _confirm(db: Queries, cases: Sequence[Case], walls: Mapping[int, tuple[str, Mark]]) -> None:
    await db.execute(
        """INSERT INTO walls (mark, host) SELECT * FROM unnest($1::bigint[], $2::text[])
           ON CONFLICT (mark) DO UPDATE SET seen_at = now()""",
        *columns([(key, host) for key, (host, _) in sorted(walls.items())]),
    )
    rows = await db.fetch(
        "SELECT id FROM failures WHERE id = ANY ($1) AND code = $2",
        [case.url_id for case in cases],
        Code.WALL,
    )
    reported = {row["id"] for row in rows}
    for case in cases:
        assert case.wall is not None
        is_reported = case.url_id in reported
        case.holds = (
            case.holds if is_reported else 0
        )  # It came through meanwhile, or the operator retried it.
        case.finding = Finding(case.wall.error, case.holds, is_reported)


async def note(db: Queries, cases: Sequence[tuple[Case, str | None]]) -> None:
    """Each with the id of the record that it was stored as, if it was."""
    rows = {
        (mark.key, case.url_id): row
        for case, record_id in cases
        for row in [_row(case, record_id)]
        for mark in case.trace.marks
    }
    if rows:
        await db.execute(
            """INSERT INTO page_marks AS m (mark, url_id, subject, rewrote, redirected, holds, url, crawl_id,
                   priority, role, target_type, context, page_id, record_id, created, earlier)
               SELECT * FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::bool[], $5::bool[], $6::int[],
                   $7::text[], $8::bigint[], $9::smallint[], $10::text[], $11::text[], $12::json[], $13::text[],
                   $14::text[], $15::bool[], $16::json[])
               ON CONFLICT (mark, url_id) DO UPDATE SET
                   rewrote = m.rewrote OR excluded.rewrote, holds = excluded.holds, crawl_id = excluded.crawl_id,
                   priority = excluded.priority, role = excluded.role, page_id = excluded.page_id,
                   record_id = coalesce(excluded.record_id, m.record_id), created = m.created OR excluded.created,
                   earlier = coalesce(m.earlier, excluded.earlier), seen_at = now()""",
            *columns([(*key, *row) for key, row in rows.items()]),
        )


def _row(case: Case, record_id: str | None) -> tuple[object, ...]:
    trace, job, settlement = case.trace, case.trace.job, case.settlement
    page = settlement.kept.page if settlement.kept else None
    is_own = settlement.record is not None and settlement.record.id == record_id
    return (
        *(trace.subject, case.rewrites, trace.redirected, case.holds + 1 if case.wall else 0, trace.url),
        *((job.crawl_id, job.priority, job.role) if job else (None, None, None)),
        *((page.target_type, page.context) if page else (None, None)),
        *(settlement.page_id, record_id, is_own and not case.is_known, case.earlier if is_own else None),
    )
