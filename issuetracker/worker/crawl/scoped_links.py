"""Under a depth, patterns or a date: which of a page's links are followed, and whether the page itself is kept."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from issuetracker.domain.failures import Code, FailureClass, failure_class
from issuetracker.domain.jobs import Job, Role
from issuetracker.domain.readings import Reading
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.records import Link, Via
from issuetracker.domain.scope import Outcome, Scope, Trail, site_key
from issuetracker.domain.settlements import DiscoveredLinks, Verdict
from issuetracker.domain.surveys import Survey
from issuetracker.domain.urls import url_id
from issuetracker.domain.walls import hash_of
from issuetracker.extract.document.text import width
from issuetracker.extract.listing.link_shapes import (
    MIN_TITLE_WIDTH,
    has_article_address,
    has_list_address,
    is_account_address,
    is_view_of,
)
from issuetracker.worker.crawl.discovered_links import (
    discover_links,
    is_starting_home_page,
    item_job,
    listed_links,
    other_links,
    with_next_page,
)

MAX_PREVIOUS_ITEMS = 200

_DATE_SLACK = timedelta(days=1)  # A sitemap may give only the day, and in any zone.
# `sid=101` names a section.
_SESSION = re.compile(
    r"(?:\w*sess(?:ion)?[_-]?(?:id|key|token)|cfid|cftoken|oscsid|zenid)=.*"
    r"|(?:s|sid|ssid|sess|session)=(?:(?=.*\d)(?=.*[a-z])[a-z0-9-]{8,}|\d{16,})",
    re.IGNORECASE,
)
_NO_CONTENT = (Code.EMPTY_SHELL, Code.NO_EXTRACTABLE_CONTENT, Code.UNSUPPORTED_CONTENT)


def judge(job: Job, scope: Scope, reading: Reading, url: str) -> Verdict:
    """`url` is the page's, after redirects."""
    error, survey = reading.error, reading.survey or Survey()
    is_start = job.role in (Role.GIVEN, Role.SOURCE)
    is_included = scope.includes(job.url) or scope.includes(url)
    # The navigation leads to all sorts of pages, and most hold no record.
    by_the_way = job.role is Role.LISTING and job.target_type is None and not job.trail.listed
    if error and failure_class(error) is not FailureClass.NEEDS_RULE:
        if by_the_way and error.code is Code.ROBOTS_DISALLOWED:
            return Verdict(Outcome.ROBOTS)
        if by_the_way and error.code in _NO_CONTENT and (error.code is not Code.EMPTY_SHELL or survey.links):
            return Verdict(Outcome.NO_RECORD)
        return Verdict(Outcome.FAILED, stores=True)
    is_thin = reading.target_type == PAGE and not survey.has_story
    has_menu = job.trail.leads_on and bool(survey.links)
    if reading.target_type == LIST:
        return Verdict(Outcome.LIST, stores=is_included if reading.record else is_start and not has_menu)
    if is_start and has_menu and error and is_thin and not has_article_address(url):
        return Verdict(Outcome.LIST)  # A home page that has little but its navigation.
    if not (is_included or is_start):
        return Verdict(Outcome.INCLUDE)
    is_story = survey.has_story and bool(survey.published_at or has_article_address(url))
    if by_the_way and error and reading.target_type == PAGE and not (scope.include or is_story):
        return Verdict(Outcome.NO_RECORD)
    if survey.published_at and scope.is_too_old(survey.published_at):
        return Verdict(Outcome.TOO_OLD, survey.published_at, is_thin=is_thin)
    outcome = Outcome.UNDATED if scope.published_after and not survey.published_at else Outcome.KEPT
    return Verdict(outcome, survey.published_at, stores=True, is_thin=is_thin)


def discover_in_scope(
    job: Job, scope: Scope, reading: Reading, url: str, robots_sitemaps: Sequence[str], pagination_limit: int
) -> DiscoveredLinks:
    if not job.follows_links:
        return discover_links(job, reading)
    is_feed = (
        reading.target_type == LIST and reading.record is not None and reading.record.via is Via.STRUCTURED
    )
    listed = listed_links(reading)
    site = job.trail.site or (_site_meant(url, listed if is_feed else ()) if scope.stays_on_site else None)
    trail = Trail(scope, job.trail.source_id, site, job.trail.steps + 1)
    trails = {True: replace(trail, listed=True), False: trail}
    items, sections, skipped, keys = [], [], [], []
    others = other_links(reading) if scope.depth is not None or is_starting_home_page(job) else ()
    # Pages that go by an offset are known only by their labels.
    pager = {link.url: link.title for link in others if _is_page_number(link, url)}
    for link, is_listed in _onward(listed, [link for link in others if link.url not in pager], scope):
        is_item = _is_item(link, reading, trail, is_listed=is_listed, is_feed=is_feed)
        keys.append(key := url_id(link.url))
        is_view = not (is_item or is_listed) and bool(listed) and is_view_of(link, url)
        if why := _refusal(link, scope, trail, is_item=is_item) or (Outcome.TRAP if is_view else None):
            skipped.append((key, why))
        elif scope.depth is None and not is_listed:
            skipped.append((key, Outcome.DEPTH))
        elif is_item:
            items.append(item_job(job, link, trails[True], scope.item_type))
        else:
            section = item_job(job, link, trails[is_listed])
            sections.append(replace(section, role=Role.LISTING, source_id=trail.source_id))
    here = replace(job, trail=replace(trail, steps=job.trail.steps))
    found = _within(discover_links(here, reading, robots_sitemaps, with_items=False), here.trail, scope)
    found = replace(found, items=tuple(items), sections=tuple(sections), skipped=(*found.skipped, *skipped))

    digest, next_url = hash_of(*sorted(keys)), _next_page(job, reading, has_items=bool(items))
    next_url = next_url or next((page for page, label in pager.items() if label == str(job.depth + 2)), None)
    if next_url is None or not (listed or items) or digest == job.trail.previous_digest:
        return found  # Past its end, a list may show its last page for ever.
    next_url = _without_session(next_url)
    if why := trail.bars(next_url):
        return replace(found, skipped=(*found.skipped, (url_id(next_url), why)))
    previous = tuple(url_id(item.url) for item in items[:MAX_PREVIOUS_ITEMS] if scope.published_after)
    paging = replace(here, trail=replace(here.trail, previous_items=previous, previous_digest=digest))
    return with_next_page(found, paging, next_url, pagination_limit)


def _site_meant(url: str, feed_links: Sequence[Link]) -> str:
    """A feed may be served from elsewhere, and then stands for the site that it lists."""
    sites = Counter(site_key(link.url) for link in feed_links)
    return sites.most_common(1)[0][0] if sites and site_key(url) not in sites else site_key(url)


def _is_page_number(link: Link, page_url: str) -> bool:
    label = link.title or ""
    return label.isdigit() and len(label) < 4 and link.url.partition("?")[0] == page_url.partition("?")[0]


def _without_session(url: str) -> str:
    address, _, query = url.partition("#")[0].partition("?")
    parameters = query.split("&")
    kept = [parameter for parameter in parameters if not _SESSION.fullmatch(parameter)]
    return url if kept == parameters else f"{address}?{'&'.join(kept)}".removesuffix("?")


def _onward(listed: Sequence[Link], others: Sequence[Link], scope: Scope) -> Iterator[tuple[Link, bool]]:
    """Each link, and whether it is one of the list's items."""
    others = [
        link
        for link in others
        if not is_account_address(link.url) or (scope.include and scope.includes(link.url))
    ]
    for links, is_listed in ((listed, True), (others, False)):
        for link in links:
            url = _without_session(link.url) if scope.stays_on_site else link.url
            yield (link if url == link.url else replace(link, url=url)), is_listed


def _is_item(link: Link, reading: Reading, trail: Trail, *, is_listed: bool, is_feed: bool) -> bool:
    """Or else it may be a section. A rule may list sections, and an article's link may stand outside any list."""
    if is_listed and (is_feed or not trail.leads_on):
        return True
    is_addressed = has_article_address(link.url) and not has_list_address(link.url)
    is_headline = width(link.title or "") >= MIN_TITLE_WIDTH
    if is_listed and reading.record and reading.record.via is Via.GENERIC:
        return is_addressed or is_headline
    return is_addressed and (is_headline or (is_listed and not link.title))


def _refusal(link: Link, scope: Scope, trail: Trail, *, is_item: bool) -> Outcome | None:
    """A link that no `include` matches is still followed if it may be a section, on the way to those that do."""
    if why := trail.bars(link.url):
        return why
    if not scope.includes(link.url) and (is_item or not trail.leads_on):
        return Outcome.INCLUDE if is_item or has_article_address(link.url) else Outcome.DEPTH
    return Outcome.TOO_OLD if link.modified_at and scope.is_too_old(link.modified_at + _DATE_SLACK) else None


def _within(found: DiscoveredLinks, trail: Trail, scope: Scope) -> DiscoveredLinks:
    """Of the feeds and sitemaps. One that last changed before the date has only older pages."""
    barred = {url: why for url in found.sources if (why := trail.bars(url))}
    for job in (*found.listings, *found.nested):
        is_old = job.modified_at is not None and scope.is_too_old(job.modified_at + _DATE_SLACK)
        if why := trail.bars(job.url) or (Outcome.TOO_OLD if is_old else None):
            barred[job.url] = why

    def allowed(jobs: Sequence[Job]) -> tuple[Job, ...]:
        return tuple(job for job in jobs if job.url not in barred)

    return replace(
        found,
        listings=allowed(found.listings),
        nested=allowed(found.nested),
        sources=tuple(url for url in found.sources if url not in barred),
        skipped=(*found.skipped, *((url_id(url), why) for url, why in barred.items())),
    )


def _next_page(job: Job, reading: Reading, *, has_items: bool) -> str | None:
    if reading.target_type == LIST:
        return reading.next_url
    # A section with few items, or much text about itself, passes for an article.
    survey = reading.survey
    is_addressed = has_article_address(job.url) and not has_list_address(job.url)
    return (
        survey.next_url if survey and has_items and job.role is not Role.ITEM and not is_addressed else None
    )
