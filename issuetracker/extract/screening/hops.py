"""Which of the documents that a browser passed through is the page, and what it says."""

from collections.abc import Sequence
from dataclasses import replace

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import MAX_PAGE_BYTES, Hop, RawPage
from issuetracker.domain.readings import Reading, ReadOptions
from issuetracker.domain.record_types import PAGE
from issuetracker.domain.rules import Rule, choose_rules
from issuetracker.domain.urls import checked_url
from issuetracker.extract.document.tree import parse_document
from issuetracker.extract.read import read_page
from issuetracker.extract.screening.block_pages import challenge_title

_BLOCKING_STATUSES = {
    401: "a login is required",
    403: "access is forbidden",
    405: "the request is not allowed",
    429: "rate limited",
    490: "bot defence",
}
# What a failure means once a browser has been tried.
_AFTER_RENDERING = {
    Code.EMPTY_SHELL: Code.NO_EXTRACTABLE_CONTENT,
    Code.ACCESS_BLOCKED: Code.HEADLESS_BLOCKED,
    Code.RATE_LIMITED: Code.HEADLESS_BLOCKED,
    Code.UPSTREAM_ERROR: Code.HEADLESS_UPSTREAM,
}


def judge_hops(
    hops: Sequence[Hop], request: RawPage, rules: Sequence[Rule], options: ReadOptions
) -> tuple[RawPage | None, Reading]:
    """The document that was read, and its reading. With a failure that needs a rule, the last hop's DOM."""
    if not hops:
        return _failure(request, Code.HEADLESS_UPSTREAM, "the renderer reported no page")
    blocks = [_block(hop, request) for hop in hops]
    if all(blocks):
        kinds = "; ".join(dict.fromkeys(filter(None, blocks)))
        return _failure(request, Code.HEADLESS_BLOCKED, f"the browser was blocked: {kinds}")

    last = hops[-1]
    final: tuple[RawPage, Reading] | None = None
    for hop, block in zip(reversed(hops), reversed(blocks), strict=True):
        if block or hop.status >= 400:
            continue
        for html in dict.fromkeys(filter(str.strip, (hop.dom, hop.body))):
            page = _page(hop, html, request)
            is_final = hop is last and final is None
            # Only the last document is worth a provisional record.
            wanted = options if is_final else replace(options, generic=False, generic_links=False)
            reading = read_page(page, choose_rules(rules, page.url), wanted)
            if reading.error is None:
                return page, reading
            if is_final:
                final = page, reading

    if final is None:
        return _failure(request, *_why_no_document(hops, blocks[-1]))
    error = final[1].error
    if error and error.code in _AFTER_RENDERING:
        why = "the page shows almost no text" if error.code is Code.EMPTY_SHELL else error.message
        _, failed = _failure(request, _AFTER_RENDERING[error.code], f"in a browser too, {why}")
        return None, replace(failed, frame_url=final[1].frame_url)
    return final


def _why_no_document(hops: Sequence[Hop], last_block: str | None) -> tuple[Code, str]:
    status = hops[-1].status
    if last_block:
        return Code.HEADLESS_BLOCKED, f"the browser was blocked: {last_block}"
    if status in (404, 410):
        return Code.NOT_FOUND, f"the browser's last page answered {status}"
    if status >= 400:
        return Code.HEADLESS_UPSTREAM, f"the browser's last page answered {status}"
    if any(hop.dom.strip() or hop.body.strip() for hop in hops):
        return Code.NO_EXTRACTABLE_CONTENT, "the browser's last page is empty"
    return Code.HEADLESS_UPSTREAM, "every page that the renderer reported is empty"


def _block(hop: Hop, request: RawPage) -> str | None:
    """The kind of block. The DOM decides, since a challenge that is passed may be replaced in place."""
    kinds = []
    if hop.status in _BLOCKING_STATUSES:
        kinds.append(f"status {hop.status} ({_BLOCKING_STATUSES[hop.status]})")
    html = hop.dom if hop.dom.strip() else hop.body
    try:
        title = challenge_title(parse_document(_page(hop, html[:MAX_PAGE_BYTES], request)))
    except CrawlError:
        title = None  # Too large to be a challenge. Reading it will say so.
    if title:
        kinds.append(f'a challenge titled "{title}"')
    return " with ".join(kinds) or None


def _page(hop: Hop, html: str, request: RawPage) -> RawPage:
    try:
        url = checked_url(hop.url)
    except CrawlError:
        url = request.url
    body = html.encode("utf-8", "replace")
    return replace(request, url=url, body=body, status=200, headers=hop.headers, is_text=True, packed=None)


def _failure(request: RawPage, code: Code, message: str) -> tuple[None, Reading]:
    return None, Reading(request.target_type or PAGE, error=CrawlError(code, message))
