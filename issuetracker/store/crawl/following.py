"""Turns a page's links into jobs, less those that are known or past a limit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from issuetracker.domain.jobs import DAEMON_CRAWL, Job, Role
from issuetracker.domain.record_types import LIST
from issuetracker.domain.scope import Outcome, Scope
from issuetracker.domain.settlements import DiscoveredLinks, Settlement, Verdict
from issuetracker.domain.urls import host_of, path_and_query, url_id
from issuetracker.domain.walls import hash_of
from issuetracker.store.crawl import crawls, frontier, seen_urls, visits, walks, watched
from issuetracker.store.crawl.walks import Met
from issuetracker.store.database import Queries

_FIRST_STEP = re.compile(r"/[^/?]*")
_NUMBER = re.compile(r"\d+")
_NEVER_AGAIN = (Outcome.TOO_OLD, Outcome.OFF_SITE, Outcome.EXCLUDE)


@dataclass(frozen=True, slots=True)
class FollowPolicy:
    article_revisit: float
    crawl_limit: int | None = None  # The most items that a `crawl` takes from its lists.
    reuse_stored: bool = True  # A `crawl` prints a listed page that is already stored, and does not fetch it.


class Followed(NamedTuple):
    jobs_added: int = 0  # For the daemon, only the new items.
    reused_ids: tuple[str, ...] = ()
    left_out: str | None = None


async def follow(db: Queries, settlement: Settlement, policy: FollowPolicy) -> Followed:
    job, found = settlement.job, await _within_budget(db, settlement.discovered)
    walk = walks.walk_of(job) if job else None
    if job and walk and job.trail.scope and settlement.verdict:
        return await _in_scope(db, walk, job, job.trail.scope, settlement.verdict, found, policy)
    if job and job.crawl_id != DAEMON_CRAWL:
        added, reused = await crawls.follow(
            db, job.crawl_id, found, policy.crawl_limit, reuse=policy.reuse_stored
        )
        followed = Followed(added, tuple(reused.values()), found.left_out)
    else:
        followed = await _for_daemon(db, found, policy)
    if walk and found.skipped and (followed.left_out or not found.left_out_if_new):
        await walks.leave_out(db, walk, found.skipped)
    return followed


async def _within_budget(db: Queries, discovered: DiscoveredLinks) -> DiscoveredLinks:
    nested = discovered.nested
    if not nested or nested[0].visit is None:
        return discovered
    granted = await visits.grant(db, nested[0].visit, len(nested), discovered.budget)
    discovered = replace(discovered, listings=(*discovered.listings, *nested[:granted]))
    if granted == len(nested):
        return discovered
    why = f"the visit's budget of {discovered.budget} nested sitemaps is spent"
    return replace(
        discovered,
        left_out=f"{why}, so {len(nested) - granted} of this index are not read",
        skipped=(*discovered.skipped, *((url_id(job.url), Outcome.TRAP) for job in nested[granted:])),
    )


async def _for_daemon(db: Queries, found: DiscoveredLinks, policy: FollowPolicy) -> Followed:
    new_links = 0
    if found.items:
        items, seen = await seen_urls.worth_fetching(db, found.items, policy.article_revisit)
        new_links = len(await frontier.enqueue(db, items) - seen)
    listings = [listing for listing in found.listings if not listing.modified_at]
    if archives := [listing for listing in found.listings if listing.modified_at]:
        listings += (await seen_urls.worth_fetching(db, archives, policy.article_revisit))[0]
    await frontier.enqueue(db, [*listings, *(found.listings_if_new if new_links else ())])
    return Followed(new_links, (), found.left_out or (found.left_out_if_new if new_links else None))


async def within_limit(db: Queries, batch: Sequence[Settlement], limit: int | None) -> Sequence[Settlement]:
    """With a scope, only a page's reading shows whether it counts toward `--limit`."""
    job = next((s.job for s in batch if s.job and s.verdict), None)
    if limit is None or job is None:
        return batch
    room, within = limit - await walks.kept_count(db, job.crawl_id), []
    for settlement in batch:
        job, verdict = settlement.job, settlement.verdict
        counts = job and job.trail.steps and verdict and verdict.outcome.is_kept
        within.append(Settlement(job, verdict=Verdict(Outcome.LIMIT)) if counts and room <= 0 else settlement)
        room -= bool(counts)
    return within


def _family(job: Job) -> int | None:
    """What the start page links to is bounded by that page, and is never taken for a trap."""
    if job.trail.steps < 2:
        return None
    step = _FIRST_STEP.match(path_and_query(job.url))
    return hash_of(host_of(job.url), step and _NUMBER.sub("0", step[0]), job.role)


def _is_past_date(job: Job, found: DiscoveredLinks, met: Mapping[str, Met]) -> bool:
    """Whether the page before had only older items, the newest first. Those that both pages show are pinned."""
    here = {url_id(item.url) for item in found.items}
    before = [met[key] for key in job.trail.previous_items if key in met and key not in here]
    if any(item.outcome is None or item.outcome.is_kept for item in before):
        return False
    dates = [item.published_at for item in before if item.outcome is Outcome.TOO_OLD and item.published_at]
    return len(dates) > 1 and dates[0] > dates[-1]


async def _in_scope(
    db: Queries,
    walk: int,
    job: Job,
    scope: Scope,
    verdict: Verdict,
    found: DiscoveredLinks,
    policy: FollowPolicy,
) -> Followed:
    own, is_source = url_id(job.url), job.crawl_id == DAEMON_CRAWL
    began = await _visit_began(db, walk, job) if is_source else None
    if is_source and began is None:
        return Followed()  # The source has been removed.
    if job.role in (Role.SOURCE, Role.GIVEN):
        await walks.note_queued(db, walk, [(own, 0, None)])
    onward = (*found.items, *found.sections, *found.listings, *found.listings_if_new)
    links = {url_id(link.url): link for link in reversed(onward)}
    asked = [*links, *job.trail.previous_items]
    met = await walks.find(db, walk, asked) if asked else {}
    if _is_past_date(job, found, met):
        await walks.note_outcome(db, walk, [own], Outcome.OLDER_PAGES)
        return Followed()
    fresh = links.keys() - met.keys()
    families = {key: family for key in fresh if (family := _family(links[key]))}
    traps = await walks.traps(db, walk, set(families.values()))
    trapped = {key for key, family in families.items() if family in traps}
    brings_items = any(links[key].role is Role.ITEM for key in fresh - trapped)
    gain = _gain(job, verdict, brings_items=brings_items, breeds=_family(job) in families.values())
    wanted = {key: link for key, link in reversed(links.items()) if key not in trapped}
    if began:
        later_pages = {url_id(page.url) for page in found.listings_if_new if not brings_items} - fresh
        wanted = {key: link for key, link in wanted.items() if key not in later_pages}
        followed = await _for_source(db, walk, wanted, met, began, scope, policy)
    else:
        wanted = {key: link for key, link in wanted.items() if key in fresh or _is_nearer(link, met[key])}
        followed = await _for_crawl(db, walk, wanted, fresh, scope, policy)
    await walks.leave_out(db, walk, [*found.skipped, *((key, Outcome.TRAP) for key in trapped)])
    await _note_verdict(db, walk, job, verdict, gain)
    if policy.crawl_limit is not None and await walks.kept_count(db, walk) >= policy.crawl_limit:
        await crawls.end_at_limit(db, walk, ())
    return followed._replace(left_out=found.left_out or (found.left_out_if_new if brings_items else None))


async def _visit_began(db: Queries, walk: int, job: Job) -> datetime | None:
    if job.role is Role.SOURCE:
        await walks.forget(db, [walk], walks.MAX_SOURCE_LINK_SECONDS)
    began: datetime | None = await db.fetchval(
        "SELECT CASE WHEN $2 THEN now() ELSE coalesce(visited_at, created_at) END FROM sources WHERE id = $1",
        -walk,
        job.role is Role.SOURCE,
    )
    return began


def _gain(job: Job, verdict: Verdict, *, brings_items: bool, breeds: bool) -> int:
    """A trap's pages hold no record, and lead to ever more of their own kind."""
    if verdict.outcome.is_kept or verdict.outcome is Outcome.TOO_OLD:
        return -int(breeds) if verdict.is_thin else walks.FRUITFUL_CREDIT
    if job.role is Role.ITEM:  # A calendar's days pass for items.
        return 0 if verdict.outcome in (Outcome.FAILED, Outcome.LIMIT) else -1
    return walks.FRUITFUL_CREDIT if brings_items else -1


async def _note_verdict(db: Queries, walk: int, job: Job, verdict: Verdict, gain: int) -> None:
    outcome, own = verdict.outcome, url_id(job.url)
    await walks.note_outcome(db, walk, [own], outcome, verdict.published_at, gain)
    if gain < 0 and (family := _family(job)):
        await walks.abandon(db, walk, await walks.traps(db, walk, [family]))
    if job.trail.scope and job.trail.scope.recheck and job.trail.steps:
        if outcome.is_kept:
            await watched.watch(db, -walk, [job.url])
        elif outcome is not Outcome.FAILED:
            await watched.unwatch(db, -walk, own)


def _is_nearer(link: Job, met: Met) -> bool:
    """A section that was first reached by a longer way has more of its links within the depth now."""
    return link.role is Role.LISTING and link.trail.steps < met.steps and met.outcome in (None, Outcome.LIST)


def _is_due(link: Job, met: Met, began: datetime) -> bool:
    if _is_nearer(link, met):
        return True
    return met.met_at < began and link.follows_links and met.outcome is not Outcome.TRAP


async def _note_queued(db: Queries, walk: int, links: Mapping[str, Job]) -> None:
    await walks.note_queued(db, walk, [(key, job.trail.steps, _family(job)) for key, job in links.items()])


async def _for_crawl(
    db: Queries, walk: int, links: Mapping[str, Job], fresh: set[str], scope: Scope, policy: FollowPolicy
) -> Followed:
    limit = policy.crawl_limit
    await crawls.drop(db, walk, [key for key in links if key not in fresh])
    await _note_queued(db, walk, links)
    found = DiscoveredLinks(
        items=tuple(job for job in links.values() if job.role is Role.ITEM),
        listings=tuple(job for job in links.values() if job.role is not Role.ITEM),
    )
    # A stored record would have to be judged by its date too.
    is_dated = scope.published_after is not None
    added, reused = await crawls.follow(
        db, walk, found, None if is_dated else limit, reuse=policy.reuse_stored and not is_dated
    )
    await walks.note_outcome(db, walk, reused, Outcome.KEPT)
    return Followed(added, tuple(reused.values()))


async def _for_source(
    db: Queries,
    walk: int,
    links: Mapping[str, Job],
    met: Mapping[str, Met],
    began: datetime,
    scope: Scope,
    policy: FollowPolicy,
) -> Followed:
    """A page that leads on is fetched once a visit, and an item when it is new or may have been edited."""
    items, hubs = {}, {}
    for key, link in links.items():
        known = met.get(key)
        outcome = known.outcome if known else None
        if outcome in _NEVER_AGAIN and link.target_type != LIST:
            continue
        if known and link.role is Role.LISTING and link.modified_at and link.modified_at < known.met_at:
            continue  # A sitemap that has not changed.
        is_barren = outcome in (Outcome.LIST, Outcome.NO_RECORD, Outcome.INCLUDE)
        if (outcome and outcome.is_kept) or (link.role is Role.ITEM and not is_barren):
            items[key] = link
        elif known is None or _is_due(link, known, began):
            hubs[key] = link
    new = {key: job for key, job in items.items() if key not in met}
    await seen_urls.forget_lists(db, [key for key, job in new.items() if job.follows_links])
    await _note_queued(db, walk, new | hubs)
    if scope.recheck:
        await watched.watch(db, -walk, [job.url for job in items.values()])
    # With no date, a sitemap is read even if it was seen before, under another scope.
    undated = tuple(replace(job, modified_at=None) for job in hubs.values())
    return await _for_daemon(db, DiscoveredLinks(tuple(items.values()), undated), policy)
