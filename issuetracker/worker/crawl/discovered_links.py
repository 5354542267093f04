"""Which of a list page's links become jobs."""

import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from issuetracker.domain.jobs import DAEMON_CRAWL, Job, Priority, Role
from issuetracker.domain.readings import Reading
from issuetracker.domain.record_types import LIST
from issuetracker.domain.records import Link, LinkList
from issuetracker.domain.scope import NO_TRAIL, Outcome, Trail
from issuetracker.domain.settlements import DiscoveredLinks
from issuetracker.domain.urls import path_and_query, public_url, same_site, url_id
from issuetracker.extract.listing.link_shapes import is_account_address

MAX_SITEMAP_DEPTH = 3
MAX_ANNOUNCED = 10
MAX_SITEMAPS_A_VISIT = 20  # For the daemon, which wants what is new. A `crawl` reads them all.
# Below a visit's first index. Indexes that lead to ever new indexes would otherwise multiply.
MAX_NESTED_SITEMAPS = 100
MAX_NESTED_SITEMAPS_A_CRAWL = 500
ARCHIVE_AGE = timedelta(days=2)

_NOTHING = DiscoveredLinks()
_HOME = re.compile(r"/((index|default|main|home)(\.\w+)?)?")


def is_starting_home_page(job: Job) -> bool:
    """Whether the site's feeds and sitemaps are wanted as well as this page's links."""
    starts = job.role is Role.SOURCE or (job.role is Role.GIVEN and job.crawl_id != DAEMON_CRAWL)
    return starts and job.follows_links and bool(_HOME.fullmatch(path_and_query(public_url(job.url))))


def wants_survey(job: Job) -> bool:
    """With no depth, a `crawl` still says how many of a home page's links it left alone."""
    if scope := job.trail.scope:
        has_way_on = scope.depth is not None and (job.follows_links or job.role is not Role.ITEM)
        if has_way_on or scope.published_after is not None:
            return True
    return job.role is Role.GIVEN and is_starting_home_page(job)


def listed_links(reading: Reading) -> tuple[Link, ...]:
    content = reading.record.content if reading.record else None
    return content.links if isinstance(content, LinkList) else ()


def other_links(reading: Reading) -> list[Link]:
    """Those of a surveyed page that are neither its list's items nor its next page."""
    if reading.survey is None:
        return []
    taken = {url_id(link.url) for link in listed_links(reading)}
    if reading.next_url:
        taken.add(url_id(reading.next_url))
    return [link for link in reading.survey.links if url_id(link.url) not in taken]


def discover_links(
    job: Job, reading: Reading, robots_sitemaps: Sequence[str] = (), *, with_items: bool = True
) -> DiscoveredLinks:
    links = listed_links(reading)
    if not job.follows_links:
        return DiscoveredLinks(skipped=tuple(_beyond_depth(job, links))) if links else _NOTHING
    is_bare_list = reading.target_type == LIST and not (links or job.depth or job.trail.steps)
    announced = [*reading.feeds] if is_starting_home_page(job) or is_bare_list else []
    announced = list(dict.fromkeys([*announced, *robots_sitemaps]))[:MAX_ANNOUNCED]
    listings = [listing_job(job, Link(url)) for url in announced if job.crawl_id != DAEMON_CRAWL]
    found = DiscoveredLinks(
        listings=tuple(listings), sources=tuple(announced) if job.role is Role.SOURCE else ()
    )
    if with_items:
        trail = Trail(source_id=job.source_id) if job.source_id else NO_TRAIL
        sections = [
            link
            for link in other_links(reading)
            if same_site(link.url, job.url) and not is_account_address(link.url)
        ]
        items = tuple(item_job(job, link, trail) for link in links)
        found = replace(found, items=items, skipped=tuple(_beyond_depth(job, sections)))
    return _with_sitemaps(found, job, reading.sitemaps) if reading.sitemaps else found


def _beyond_depth(job: Job, links: Sequence[Link]) -> Iterator[tuple[str, Outcome]]:
    """Those that a greater depth would follow."""
    scope = job.trail.scope
    for link in links:
        if not job.trail.bars(link.url) and (scope is None or scope.includes(link.url)):
            yield url_id(link.url), Outcome.DEPTH


def with_next_page(found: DiscoveredLinks, job: Job, url: str, limit: int) -> DiscoveredLinks:
    """A `crawl` pages on to the limit. The daemon goes on only while it finds new items."""
    is_daemons = job.crawl_id == DAEMON_CRAWL
    if job.depth + 1 >= limit:
        why = f"PAGINATION_LIMIT ({limit}) is reached, so the list's later pages are not read"
        found = replace(found, skipped=(*found.skipped, (url_id(url), Outcome.PAGINATION)))
        return replace(found, left_out_if_new=why) if is_daemons else replace(found, left_out=why)
    next_page = listing_job(job, Link(url))
    if is_daemons:
        return replace(found, listings_if_new=(next_page,))
    return replace(found, listings=(*found.listings, next_page))


def _with_sitemaps(found: DiscoveredLinks, job: Job, sitemaps: Sequence[Link]) -> DiscoveredLinks:
    if job.depth >= MAX_SITEMAP_DEPTH:
        why = f"sitemap indexes are followed {MAX_SITEMAP_DEPTH} deep"
        return replace(found, left_out=f"{why}, so {len(sitemaps)} of this index are not read")
    is_daemons = job.crawl_id == DAEMON_CRAWL
    visit = job.visit or secrets.randbits(62) + 1
    links = _newest(sitemaps) if is_daemons else sitemaps
    children = tuple(replace(listing_job(job, link), visit=visit) for link in links)
    if job.visit is None:
        return replace(found, listings=found.listings + children)
    budget = MAX_NESTED_SITEMAPS if is_daemons else MAX_NESTED_SITEMAPS_A_CRAWL
    return replace(found, nested=children, budget=budget)


def _is_archive(link: Link) -> bool:
    return link.modified_at is not None and link.modified_at < datetime.now(UTC) - ARCHIVE_AGE


def _newest(sitemaps: Sequence[Link]) -> list[Link]:
    dated = sorted(
        ((link.modified_at, link.url, link) for link in sitemaps if link.modified_at), key=lambda x: x[:2]
    )
    undated = [link for link in sitemaps if not link.modified_at]
    if len(undated) > MAX_SITEMAPS_A_VISIT:
        # Sites add new sitemaps at either end of the index.
        undated = undated[: MAX_SITEMAPS_A_VISIT // 2] + undated[-MAX_SITEMAPS_A_VISIT // 2 :]
    return [link for *_, link in reversed(dated[-MAX_SITEMAPS_A_VISIT:])] + undated


def item_job(job: Job, link: Link, trail: Trail, target_type: str | None = None) -> Job:
    # A site's archive must not hold up its news.
    priority = (Priority.LOW if _is_archive(link) else Priority.NORMAL) if job.source_id else job.priority
    return Job(
        link.url,
        priority,
        target_type,
        job.context,
        Role.ITEM,
        0,
        job.crawl_id,
        None,
        link.modified_at,
        trail=trail,
    )


def listing_job(job: Job, link: Link) -> Job:
    # With a date, a listing is fetched again only when that date moves. A recent one may give just the day.
    modified_at = link.modified_at if _is_archive(link) else None
    return Job(
        link.url,
        max(job.priority, Priority.NORMAL) if job.source_id else job.priority,
        LIST,
        job.context,
        Role.LISTING,
        job.depth + 1,
        job.crawl_id,
        job.source_id,
        modified_at,
        trail=job.trail if job.trail.scope else NO_TRAIL,
    )
