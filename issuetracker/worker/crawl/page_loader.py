"""From a URL to a reading: a plain fetch, the browser where that falls short, and an article's later pages."""

import re
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace

import structlog

from issuetracker.domain.cheap_values import evolve
from issuetracker.domain.failures import CATALOGUE, CrawlError, FailureClass, failure_class
from issuetracker.domain.jobs import Job, Role
from issuetracker.domain.packing import unpacked
from issuetracker.domain.pages import MAX_ARTICLE_PARTS, RawPage
from issuetracker.domain.readings import Reading
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.records import Via
from issuetracker.domain.scope import Outcome
from issuetracker.domain.sites import RenderMode, SiteSettings
from issuetracker.domain.surveys import Survey
from issuetracker.domain.urls import host_of, path_and_query, url_id
from issuetracker.extract.listing.link_shapes import has_article_address, has_list_address
from issuetracker.fetch.client import Fetcher
from issuetracker.fetch.render_client import RenderClient
from issuetracker.worker.crawl.discovered_links import wants_survey
from issuetracker.worker.crawl.politeness import Politeness
from issuetracker.worker.crawl.retired_pages import is_led_away, retirement
from issuetracker.worker.crawl.sites import Sites
from issuetracker.worker.parse.reader import Reader, ReadResult
from issuetracker.worker.runtime.metrics import Metrics

PAGES_TO_SWITCH = 3  # In a row that needed the browser, before a host goes to it first.
PLAIN_RETRY_SECONDS = 3600.0
MAX_FRAMES = 3  # Within one another.

_FEED_ADDRESS = re.compile(r"\.(xml|gz|rss|atom|rdf)\b|\b(rss|feeds?|atom|sitemap)", re.IGNORECASE)
_FRAME = re.compile(rb"<i?frame\s", re.IGNORECASE)
_MAX_SHELL_BYTES = 32 * 1024  # Of a page that another process would read, and could not follow.

log = structlog.get_logger()


class BarredRedirect(Exception):
    """A link within the scope leads out of it."""

    def __init__(self, why: Outcome) -> None:
        super().__init__(why)
        self.why = why


def _stay_in_scope(job: Job, url: str) -> None:
    if why := job.trail.bars(url):
        raise BarredRedirect(why)


def _needs_links(job: Job) -> bool:
    """Even with no rule: to follow them, or to tell a source how many its depth leaves out."""
    is_listing = job.role in (Role.SOURCE, Role.LISTING) and job.target_type == LIST
    return is_listing or job.trail.source_id is not None or job.trail.scope is not None


def _is_no_list(reading: Reading, url: str) -> bool:
    """A list taken for a page would bring no more items, so an article must have a rule, or a text of its own."""
    if reading.error and failure_class(reading.error) is not FailureClass.NEEDS_RULE:
        return False
    if reading.target_type != PAGE:
        return reading.target_type != LIST
    survey = reading.survey or Survey()
    is_story = survey.has_story and (survey.published_at is not None or has_article_address(url))
    return reading.error is None or is_story


@dataclass(frozen=True, slots=True)
class PageLoader:
    fetcher: Fetcher
    politeness: Politeness
    sites: Sites
    reader: Reader
    metrics: Metrics
    renderer: RenderClient | None = None
    on_switch: Callable[[str], Awaitable[None]] | None = None  # A host now goes to the browser first.

    async def load(self, job: Job, *, read: bool = True) -> ReadResult:
        """Raises HostBusy or BarredRedirect. Without `read`, a page that was fetched plainly comes back unread."""
        try:
            result = await self._load(job, read)
            if result.page and is_led_away(job, result.page.url):
                await self._refuse_if_retired(job, result.page)
            return await self._as_what_it_is(job, result) if job.trail.detect else result
        except CrawlError as error:
            return ReadResult.failed(error, job.target_type)

    async def _refuse_if_retired(self, job: Job, page: RawPage) -> None:
        """A loose rule reads a category as a product, so detection has a say too."""
        as_asked = as_detected = (await self.reader.read(page)).reading
        if page.target_type:
            as_detected = (await self.reader.read(replace(page, target_type=None))).reading
        if error := retirement(job, page, as_asked, as_detected):
            raise error

    async def _as_what_it_is(self, job: Job, as_list: ReadResult) -> ReadResult:
        """A source that was given no type is a list, unless it is plainly something else."""
        page, record = as_list.page, as_list.reading.record
        if page is None or has_list_address(page.url) or (record and record.via is Via.STRUCTURED):
            return as_list
        result = await self.reader.read(replace(page, target_type=None), survey=True)
        is_ruled_list = record is not None and record.via is Via.RULE
        is_article = result.reading.target_type == PAGE
        if not _is_no_list(result.reading, page.url) or (
            is_article and is_ruled_list and not has_article_address(page.url)
        ):
            return as_list
        typed = replace(page, target_type=result.reading.target_type)
        return await self._with_later_parts(job, await self.reader.read(typed))

    async def _load(self, job: Job, read: bool) -> ReadResult:
        host = host_of(job.url)
        site = await self.sites.of(host)
        # The renderer would go around the site's proxy, so only the operator may send such a site there.
        mode = RenderMode.NEVER if site.proxy and site.render is RenderMode.AUTO else site.render
        if self.renderer is None or mode is RenderMode.NEVER:
            return await self._plainly(job, read)
        state = await self.politeness.state(host)
        switched = state.render_streak >= PAGES_TO_SWITCH and state.plain_tried_ago < PLAIN_RETRY_SECONDS
        if (mode is RenderMode.ALWAYS or switched) and not _FEED_ADDRESS.search(path_and_query(job.url)):
            return await self._in_browser(self.renderer, job)
        # Only a reading can tell that a page is a shell.
        result = await self._plainly(job, read=True)
        error = result.reading.error
        if error and CATALOGUE[error.code].escalates:
            log.info("escalating to the renderer", url=job.url, cause=str(error))
            result = await self._in_browser(self.renderer, job)
            if _has_content(result.reading):
                await self._needed_browser(host)
        elif state.render_streak and _has_content(result.reading) and result.reading.target_type != LIST:
            await self.politeness.note_plain_fetch(host, needed_browser=False)
        return result

    async def _needed_browser(self, host: str) -> None:
        if await self.politeness.note_plain_fetch(host, needed_browser=True) == PAGES_TO_SWITCH:
            log.info("host switched to the browser", host=host)
            if self.on_switch:
                await self.on_switch(host)

    async def _plainly(self, job: Job, read: bool) -> ReadResult:
        try:
            result = await self._first_part(job, read)
        except CrawlError as error:
            return ReadResult.failed(error, job.target_type)
        result = await self._with_later_parts(job, result)
        if not (result.reading.error and result.page):
            return result
        try:
            return replace(result, page=unpacked(result.page))
        except CrawlError as error:  # A body that cannot be opened is not kept.
            return ReadResult.failed(error, job.target_type)

    async def _first_part(self, job: Job, read: bool) -> ReadResult:
        unread = Reading(job.target_type or PAGE)

        def turn(url: str) -> AbstractAsyncContextManager[SiteSettings]:
            _stay_in_scope(job, url)
            return self.politeness.turn(url)

        chain = self.fetcher.chain(job.url, turn, job.validators, keep_packed=read)
        frames = 0
        while True:
            with self.metrics.fetch_seconds.time():
                page = await self.fetcher.follow(chain)
            if page.status == 304 and job.validators:
                if is_led_away(job, page.url):  # Another page's age says nothing of this one.
                    return await self._first_part(replace(job, validators=None), read)
                return ReadResult(unread, unchanged=True)
            page = evolve(page, target_type=job.target_type, context=job.context)
            if not read and not (len(page.body) <= _MAX_SHELL_BYTES and _FRAME.search(page.body)):
                return ReadResult(unread, page)
            result = await self.reader.read(page, generic_links=_needs_links(job), survey=wants_survey(job))
            # The parser has opened the page anyway, so few pages need to be opened here as well.
            if (result.reading.has_refresh or result.reading.error) and chain.takes_refresh(page):
                continue
            if not result.reading.frame_url or frames == MAX_FRAMES:
                return result if read else ReadResult(unread, page)
            frames += 1
            chain.enter_frame(result.reading.frame_url)

    async def _with_later_parts(self, job: Job, result: ReadResult) -> ReadResult:
        while result.page and result.reading.next_url and result.reading.target_type == PAGE:
            page, next_url = result.page, result.reading.next_url
            parts = (page, *page.continuations)
            if len(parts) >= MAX_ARTICLE_PARTS or url_id(next_url) in {url_id(part.url) for part in parts}:
                break
            try:
                part = await self.fetcher.fetch(next_url, self.politeness.turn)
            except CrawlError as error:
                if failure_class(error) is FailureClass.TRANSIENT:
                    raise  # The whole article is tried again, so that half of one is not stored.
                break
            if part.packed:  # It has proved whole, and thirty parts unpacked could fill the memory.
                part = replace(part, body=b"")
            joined = replace(page, continuations=(*page.continuations, part))
            result = await self.reader.read(joined, survey=wants_survey(job))
        return result

    async def _in_browser(self, renderer: RenderClient, job: Job, frames: int = 0) -> ReadResult:
        _stay_in_scope(job, job.url)
        async with self.politeness.turn(job.url) as site:
            with self.metrics.stage_seconds.labels("render").time():
                hops = await renderer.render(job.url, site, self.fetcher.config.user_agent)
        request = RawPage(job.url, b"", target_type=job.target_type, context=job.context)
        result = await self.reader.read_hops(
            hops, request, generic_links=_needs_links(job), survey=wants_survey(job)
        )
        if result.page:
            _stay_in_scope(job, result.page.url)
        if result.reading.frame_url and frames < MAX_FRAMES:
            return await self._in_browser(renderer, replace(job, url=result.reading.frame_url), frames + 1)
        return result


def _has_content(reading: Reading) -> bool:
    if reading.error:
        return failure_class(reading.error) is FailureClass.NEEDS_RULE
    return reading.record is not None
