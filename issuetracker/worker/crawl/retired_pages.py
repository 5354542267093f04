"""Telling that a site has retired a watched page by a redirect to a list or its home page, as shops do."""

import re
from urllib.parse import unquote, urlsplit

from issuetracker.domain.failures import Code, CrawlError, FailureClass, failure_class
from issuetracker.domain.jobs import Job
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Reading
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.urls import public_url, same_site, url_id
from issuetracker.extract.listing.link_shapes import has_article_address, has_list_address, is_account_address

_LOGIN_WORD = re.compile(r"(?<![a-z])(?:log-?[io]n|sign-?in|auth|sso)(?![a-z])")


def is_led_away(job: Job, url: str) -> bool:
    """Whether a watched page's fetch ended at another address than its own, and than its record's."""
    record_id = job.trail.record_id
    return record_id is not None and url_id(url) not in (record_id, url_id(job.url))


def retirement(job: Job, page: RawPage, as_asked: Reading, as_detected: Reading) -> CrawlError | None:
    """The failure for a job that was led away to `page`, if that says that the job's own is no more."""
    url, error = page.url, as_detected.error
    if not same_site(url, job.url):
        return None
    if (error and failure_class(error) is not FailureClass.NEEDS_RULE) or _asks_to_log_in(job.url, url):
        return None
    if as_asked.error is None and as_asked.target_type != LIST and _is_sibling(job.url, url):
        return None  # A product that recommends many others can pass for a list.
    # An empty category, or a home page that is all pictures, shows no list. Nor does a notice of works,
    # but the redirect to that is temporary.
    is_bare = as_detected.target_type == PAGE and error is not None and as_asked.error is not None
    if as_detected.target_type == LIST or (is_bare and page.moved and has_list_address(url)):
        why = f"{public_url(job.url)} redirects to a list or home page, {public_url(url)}"
        return CrawlError(Code.NOT_FOUND, why)
    return None


def _asks_to_log_in(asked: str, url: str) -> bool:
    """A form may stand on a page full of products. It shows by its address, or by keeping the way back."""
    parts, back = urlsplit(url), unquote(urlsplit(asked).path).rstrip("/")
    keeps_way_back = bool(back) and back in unquote(parts.query)
    names_login = _LOGIN_WORD.search(f"{parts.netloc}{parts.path}?{parts.query}".lower()) is not None
    return keeps_way_back or names_login or is_account_address(url)


def _is_sibling(asked: str, url: str) -> bool:
    folders = {urlsplit(each).path.rstrip("/").rpartition("/")[0] for each in (asked, url)}
    return len(folders) == 1 and has_article_address(url) and not has_list_address(url)
