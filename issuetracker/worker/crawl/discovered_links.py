"""Which of a list page's links become jobs."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from issuetracker.domain.jobs import DAEMON_CRAWL, Job, Priority, Role
from issuetracker.domain.readings import Reading
from issuetracker.domain.record_types import LIST
from issuetracker.domain.records import Link, LinkList
from issuetracker.domain.settlements import DiscoveredLinks
from issuetracker.domain.urls import path_and_query, public_url

MAX_SITEMAP_DEPTH = 3
MAX_ANNOUNCED = 10
MAX_SITEMAPS_A_VISIT = 20  # For the daemon, which wants what is new. A `crawl` reads them all.
# Below a visit's first index. Indexes that lead to ever new indexes would otherwise multiply.
MAX_NESTED_SITEMAPS = 100
MAX_NESTED_SITEMAPS_A_CRAWL = 500
ARCHIVE_AGE = timedelta(days=2)

_HOME = re.compile(r"/((index|default|main|home)(\.\w+)?)?")


def follows_links(job: Job) -> bool:
    return job.role is not Role.ITEM and job.target_type in (None, LIST)


def is_starting_home_page(job: Job) -> bool:
    """Whether the site's feeds and sitemaps are wanted as well as this page's links."""
    starts = job.role is Role.SOURCE or (job.role is Role.GIVEN and job.crawl_id != DAEMON_CRAWL)
    return starts and follows_links(job) and bool(_HOME.fullmatch(path_and_query(public_url(job.url))))


def discover_links(job: Job, reading: Reading, robots_sitemaps: Sequence[str] = ()) -> DiscoveredLinks:
    if not follows_links(job):
        return DiscoveredLinks()
    links = (
        reading.record.content.links
        if reading.record and isinstance(reading.record.content, LinkList)
        else ()
    )
    is_list = reading.target_type == LIST
    announced = (
        [*reading.feeds] if is_starting_home_page(job) or (is_list and not links and not job.depth) else []
    )
    announced = list(dict.fromkeys([*announced, *robots_sitemaps]))[:MAX_ANNOUNCED]
    listings = [listing_job(job, Link(url)) for url in announced if job.crawl_id != DAEMON_CRAWL]
    found = DiscoveredLinks(
        items=tuple(_item(job, link) for link in links),
        listings=tuple(listings),
        sources=tuple(announced) if job.role is Role.SOURCE else (),
    )
    return _with_sitemaps(found, job, reading.sitemaps) if reading.sitemaps else found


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


def _item(job: Job, link: Link) -> Job:
    # A site's archive must not hold up its news.
    priority = (Priority.LOW if _is_archive(link) else Priority.NORMAL) if job.source_id else job.priority
    return Job(link.url, priority, None, job.context, Role.ITEM, 0, job.crawl_id, None, link.modified_at)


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
    )
