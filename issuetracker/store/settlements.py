"""Writes a batch of settlements in one transaction. Writing a batch twice does no harm."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from issuetracker.domain.cheap_values import read_only
from issuetracker.domain.failures import CrawlError, failure_json
from issuetracker.domain.jobs import Role
from issuetracker.domain.messages import PageReference
from issuetracker.domain.record_types import LIST
from issuetracker.domain.records import Record
from issuetracker.domain.settlements import Settlement
from issuetracker.domain.urls import host_of, url_id, without_credentials
from issuetracker.store import outbox
from issuetracker.store.crawl import following, frontier, seen_urls, sources, watched
from issuetracker.store.crawl.following import FollowPolicy as FollowPolicy
from issuetracker.store.crawl.seen_urls import Sighting
from issuetracker.store.database import Database, Queries
from issuetracker.store.pages import failures, parked, raw_pages, unread
from issuetracker.store.records import writes as record_writes
from issuetracker.store.records.former_ids import under_former_ids
from issuetracker.store.records.gone import mark_gone
from issuetracker.store.rules import examples, generations
from issuetracker.store.segments.segments import Place
from issuetracker.store.walls import marks, standing
from issuetracker.store.walls.screening import HoldBack, screen

_LINKS_TO_TELL_HOST = 100


@read_only
class Settled:
    settlement: Settlement
    record: Record | None = None  # As stored.
    record_id: str | None = None  # Also known when the record that was there stays.
    changed: bool = False
    jobs_added: int = 0
    reused_ids: tuple[str, ...] = ()  # Of the stored records that this list led a `crawl` to.
    left_out: str | None = None  # The limit that kept some of its links from being followed.
    new_wall: CrawlError | None = None  # The wall that this page was the first to show.
    data: dict[str, Any] | None = None  # `record` as JSON.


async def write(
    db: Database, given: Sequence[Settlement], policy: FollowPolicy, hold_back: HoldBack
) -> list[Settled]:
    """One result for each settlement, then one for each earlier reading that a new wall takes back."""
    places = await raw_pages.put_away(db, (settlement.kept for settlement in given))
    async with db.transaction(bulk=True) as tx:
        given = await following.within_limit(tx, given, policy.crawl_limit)
        screened = await screen(tx, await under_former_ids(tx, given), hold_back)
        batch = screened.batch
        await _keep_pages(tx, batch, places)
        readings = [(s.record, s.page_id) for s in batch if s.record]
        written = iter(await record_writes.write(tx, readings))
        unchanged = [url_id(s.job.url) for s in batch if s.job and s.unchanged]
        known = await seen_urls.record_ids(tx, unchanged) if unchanged else {}
        results = []
        for place, settlement in enumerate(batch):
            record, record_id, data, changed = None, None, None, settlement.parking is not None
            if settlement.record:
                stored = next(written)
                record, record_id, data, changed = stored.record, stored.id, stored.data, stored.changed
            elif settlement.job and settlement.unchanged:
                record_id = known.get(url_id(settlement.job.url))
            followed = await following.follow(tx, settlement, policy)
            new_wall = screened.new_walls.get(place)
            results.append(Settled(settlement, record, record_id, changed, *followed, new_wall, data))
            await _report_to_source(tx, results[-1])
        await marks.note(tx, [(case, results[place].record_id) for place, case in screened.cases.items()])
        await watched.note_readings(tx, batch)
        await mark_gone(tx, await watched.gone_records(tx, batch))
        await _park_and_fail(tx, batch)
        await _meet_examples(tx, batch)
        first_read = await unread.forget(tx, [s.kept.id for s in given if s.kept and s.kept.is_stored])
        await _close_jobs(tx, results, first_read)
    return results


async def _keep_pages(db: Queries, batch: Sequence[Settlement], places: Mapping[str, Place]) -> None:
    new = [s.kept for s in batch if s.kept and not s.kept.is_stored and not s.hand_off and not s.unread]
    await raw_pages.insert(db, new, places)
    await raw_pages.mark(db, [s.kept.id for s in batch if s.kept and s.kept.is_stored], "current")
    handed = [(s.kept, s.job) for s in batch if s.kept and s.job and s.hand_off]
    deferred = [(s.kept, s.unread) for s in batch if s.kept and s.unread]
    await raw_pages.insert(db, [kept for kept, _ in (*handed, *deferred)], places, awaiting=True)
    await unread.add(db, deferred)
    references = [
        PageReference(kept.page.url, kept.id, job.target_type, job.role is not Role.ITEM, job.visited_source)
        for kept, job in handed
    ]
    await outbox.add_messages(
        db, [outbox.OutboxMessage("fetched", host_of(r.url), r.to_message()) for r in references]
    )


async def _park_and_fail(db: Queries, batch: Sequence[Settlement]) -> None:
    parkings = [(s.kept, s.parking) for s in batch if s.kept and s.parking]
    await parked.park(db, parkings)
    await generations.want(
        db, {(host_of(kept.page.url), p.target_type) for kept, p in parkings if p.wants_rule}
    )
    await parked.unpark(
        db,
        read=[s.kept for s in batch if s.kept and s.record and not s.parking],
        failed=[s.kept for s in batch if s.kept and s.dead_letter],
    )
    await failures.add(db, [(s.dead_letter, s.page_id) for s in batch if s.dead_letter])
    recovered = [s for s in batch if s.record or s.parking or s.unchanged or s.is_passed_over]
    if hosts := await failures.clear(db, [key for s in recovered for key in _url_ids(s)]):
        await standing.note_recovery(db, hosts)


async def _meet_examples(db: Queries, batch: Sequence[Settlement]) -> None:
    """An example that waited for its page gets this copy, and its host a new proposal."""
    pages = [
        (key, s.kept.id, host_of(s.kept.page.url))
        for s in batch
        if s.kept and not (s.unread or s.dead_letter or s.held_back or (s.parking and s.parking.blank))
        for key in _url_ids(s)
    ]
    await generations.restart(db, {(row[0], row[1]) for row in await examples.attach_pages(db, pages)})


def _url_ids(settlement: Settlement) -> set[str]:
    """Of the address that was asked for, and the one that it led to."""
    job, kept = settlement.job, settlement.kept
    return {url_id(url) for url in (job and job.url, kept and kept.asked_url, kept and kept.page.url) if url}


def _hosts_reached(settlement: Settlement) -> list[str] | None:
    """The page's own, after redirects, and the one that most of its links are on."""
    if settlement.kept is None:
        return None
    linked = Counter(host_of(item.url) for item in settlement.discovered.items[:_LINKS_TO_TELL_HOST])
    return list(
        dict.fromkeys([host_of(settlement.kept.page.url), *(host for host, _ in linked.most_common(1))])
    )


async def _report_to_source(db: Queries, result: Settled) -> None:
    settlement, new_links = result.settlement, result.jobs_added
    job, source_id = settlement.job, settlement.source_id
    if source_id and settlement.hand_off:
        await sources.note_hand_off(db, source_id)
    elif source_id:
        leads_on = settlement.discovered.items or settlement.discovered.sections
        error = None if leads_on or not settlement.error else str(settlement.error)
        if settlement.detected_type:
            await sources.note_type(db, source_id, settlement.detected_type)
        edited = result.changed and result.record is not None and result.record.target_type != LIST
        await sources.note_visit(
            db, source_id, new_links, error, _hosts_reached(settlement), news=edited or new_links > 0
        )
        if settlement.discovered.sources:
            await sources.adopt(db, source_id, settlement.discovered.sources)
    elif job and job.source_id and new_links:
        await sources.note_deeper_links(db, job.source_id, new_links)
    if job and job.source_id and result.left_out:
        await sources.note_limit(db, job.source_id, result.left_out)


async def _close_jobs(db: Queries, results: Sequence[Settled], first_read: Collection[str]) -> None:
    retries, finished, sightings = [], [], []
    for result in results:
        settlement = result.settlement
        job, error = settlement.job, settlement.error
        if job and settlement.retry:
            retries.append((job, settlement.retry.due_in, str(error) if error else None))
            continue
        if job:
            failure = (
                failure_json(without_credentials(job.url), error) if error and not result.record_id else None
            )
            finished.append((job, result.record_id, failure))
        if settlement.is_passed_over:
            continue  # Another source, or a wider scope, may yet want it.
        sightings += [
            Sighting(
                key, result.record_id, settlement.validators, job.modified_at if job else None, result.changed
            )
            for key in _url_ids(settlement)
            # Reading a stored page again says nothing new about its address, unless it finds the record.
            if job
            or (result.changed and settlement.record)
            or settlement.page_id in first_read
            or (settlement.kept and not settlement.kept.is_stored and not settlement.unread)
        ]
    await frontier.postpone(db, retries)
    await frontier.finish(db, finished)
    await seen_urls.note(db, sightings)
