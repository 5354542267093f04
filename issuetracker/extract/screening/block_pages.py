"""Pages that answer 200 and hold no content: challenges, consent walls, error pages and empty shells."""

import re
from collections.abc import Iterable
from functools import cache

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.extract.document.prose import declares_publication, prose_width
from issuetracker.extract.document.text import node_text, one_line, width
from issuetracker.extract.document.tree import Document
from issuetracker.extract.lexicon import notices as phrases
from issuetracker.extract.lexicon.notices import Notice

# The most prose that a page can hold and still be what its title, or one sentence in it, says it is.
_PROSE_UNDER_TITLE = 1200
_PROSE_UNDER_PLAIN_TITLE = 600  # "Access denied" may be a real headline.
_BODY_UNDER_PLAIN_TITLE = 250  # As that, with the site's footer left out.
_PROSE_UNDER_SENTENCE = 400
_PROSE_BESIDE_CONSENT = 100
_LINKS_ON_A_WALL = 15
_WORDS_IN_A_NAME = 6
_LONGEST_NOTICE = 300
_LONGEST_WALL = 6000
_BARE_WIDTH = 25
_SHELL_WIDTH = 200
_FRAMED_SHELL_WIDTH = 500

_ERRORS = (phrases.CHALLENGE, phrases.REFUSAL, phrases.NOT_FOUND, phrases.OUTAGE, phrases.THROTTLE)
_WALLS = (phrases.CONSENT, phrases.LOGIN)
_TITLE_PARTS = re.compile(r" [-–—·•»/<>:] |\s*(?:\||｜|::)\s*|_")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_ALERT = re.compile(r"""\A[\s<!-]*(?:window\.)?alert\(\s*(["'])(.{1,200}?)\1""")
_MOUNT_POINTS = "#root, #app, #__next, #__nuxt, #___gatsby, #react-root, app-root, [ng-app], [ng-view], main"
_WAITING = re.compile(
    r"loading|redirecting|please wait|javascript|자바스크립트|로딩|불러오는|이동 ?중|잠시만|読み込み|加载"
    r"|wird geladen",
    re.IGNORECASE,
)


def block_page_failure(document: Document) -> CrawlError | None:
    """Why this page is not worth a rule, if it is not."""
    return notice_failure(document) or _shell_failure(document)


def notice_failure(document: Document) -> CrawlError | None:
    """The failure for a page that is a notice in place of what was asked for."""
    if declares_publication(document):
        return None
    lines = document.visible_text().split("\n")
    return _error_notice(document, lines) or _wall(document, lines)


def misread_notice(document: Document, title: str, body: str = "") -> CrawlError | None:
    """The failure for a notice that a loose rule has read as content. The text that it read decides."""
    if len(body) > _LONGEST_WALL or declares_publication(document):
        return None
    lines = body.split("\n")
    prose = prose_width(lines)
    failure = None
    if prose < _PROSE_UNDER_TITLE:
        headings = [*_title_parts(title), *_title_parts(_title(document))]
        failure = _said(_ERRORS, headings, as_heading=prose < _BODY_UNDER_PLAIN_TITLE)
    if not failure and prose < _PROSE_UNDER_SENTENCE:
        failure = _said(_ERRORS, _sentences(lines[:3])[:3])
    if not failure and (wall := _said(_WALLS, _title_parts(title), as_heading=True)):
        failure = wall if _prose_beside_consent(lines) < _PROSE_BESIDE_CONSENT else None
    if not failure and ("ookie" in body or "쿠키" in body):
        failure = _consent_request(document, lines)
    return failure


def challenge_title(document: Document) -> str | None:
    """The page's title, if it is that of a challenge or a refusal."""
    title = _title(document)
    is_block = _said((phrases.CHALLENGE, phrases.REFUSAL), _title_parts(title), as_heading=True)
    return title if is_block and not declares_publication(document) else None


def _error_notice(document: Document, lines: list[str]) -> CrawlError | None:
    prose = prose_width(lines)
    if prose >= _PROSE_UNDER_TITLE:
        return None
    headings = [*_title_parts(_title(document)), *map(one_line, document.texts("h1")[:3])]
    if failure := _said(_ERRORS, headings, as_heading=prose < _PROSE_UNDER_PLAIN_TITLE):
        return failure
    if prose >= _PROSE_UNDER_SENTENCE:
        return None
    # A headline in a list may say anything, and so may a dialog that is never opened.
    links = {line for text in document.texts("a") for line in text.split("\n")}
    shown = [line for text in document.texts("body") for line in text.split("\n") if line not in links]
    if failure := _said(_ERRORS, _sentences([*shown, *_alerts(document)])):
        return failure
    if width(document.visible_text()) < _PROSE_UNDER_SENTENCE and (
        "cf-mitigated" in document.page.headers
        or any(mark in document.markup for mark in phrases.CHALLENGE_MARKS)
    ):
        return CrawlError(Code.ACCESS_BLOCKED, f"the site sent {phrases.CHALLENGE.name}")
    return None


def _wall(document: Document, lines: list[str]) -> CrawlError | None:
    """Real pages carry consent banners too, so a wall is a page that says little else."""
    if _prose_beside_consent(lines) >= _PROSE_UNDER_SENTENCE:
        return None
    if failure := _said(_WALLS, _title_parts(_title(document)), as_heading=True):
        return failure
    headlines = [one_line(text) for text in document.texts("h1")]
    if len(headlines) == 1 and (failure := _said(_WALLS, headlines, as_heading=True)):
        return failure
    return _consent_request(document, lines) if len(document.nodes("a")) < _LINKS_ON_A_WALL else None


def _consent_request(document: Document, lines: list[str]) -> CrawlError | None:
    """The failure for a text in which the site asks for consent, beside a button, and says nothing else."""
    if _prose_beside_consent(lines):
        return None
    request = " ".join(filter(_expression(phrases.CONSENT_WORDS).search, lines))
    rest = sum(map(width, lines)) - width(request)
    if rest >= min(width(request), _PROSE_BESIDE_CONSENT) or not _expression(phrases.CONSENT_SPEAKER).search(
        request
    ):
        return None
    buttons = document.texts("button, a, [role=button]")
    buttons += [tag.get("value", "") for tag in document.attributes("input[type=submit], input[type=button]")]
    if not any(map(_expression(phrases.ACCEPT_BUTTON).fullmatch, buttons)):
        return None
    return CrawlError(Code.ACCESS_BLOCKED, f"the site sent {phrases.CONSENT.name}")


def _shell_failure(document: Document) -> CrawlError | None:
    text = document.visible_text()
    size = width(text)
    if size >= _FRAMED_SHELL_WIDTH:
        return None
    is_list = sum(map(bool, document.texts("a[href]"))) >= 2
    is_shell = size < _BARE_WIDTH and not is_list
    if not is_shell and document.nodes("script"):
        mounts = [node_text(node, with_hidden=True) for node in document.nodes(_MOUNT_POINTS)]
        has_empty_mount = bool(mounts) and all(width(mount) < _BARE_WIDTH for mount in mounts)
        is_waiting = size < _SHELL_WIDTH and not is_list and bool(_WAITING.search(text))
        has_story = any(document.texts("h1")) and prose_width(text.split("\n")) > 0
        is_shell = (has_empty_mount or is_waiting) and not has_story
    if not is_shell:
        return None
    why = f"the page shows almost no text ({len(text)} characters); it may need a browser"
    return CrawlError(Code.EMPTY_SHELL, why)


def _title(document: Document) -> str:
    title = document.first_node("title:not(svg title)")
    return node_text(title) if title else ""


def _title_parts(title: str) -> list[str]:
    """The whole title, and the two ends of it, since the site's name may stand at either."""
    parts = _TITLE_PARTS.split(title)
    ends = (parts[0], parts[-1]) if len(parts) > 1 else ()
    # "Access denied - how a small town lost its only library" is a headline: the rest is no site's name.
    return [title, *(end for end in ends if len(title.split()) - len(end.split()) <= _WORDS_IN_A_NAME)]


def _sentences(lines: Iterable[str]) -> list[str]:
    return [
        sentence
        for line in lines
        if len(line) < _LONGEST_NOTICE
        for sentence in _SENTENCE_END.split(line)
        if sentence
    ]


def _alerts(document: Document) -> list[str]:
    """Many boards answer for a deleted article with a script that shows a message and goes back."""
    if width(document.visible_text()) >= _SHELL_WIDTH:
        return []
    found = (_ALERT.match(script) for script in document.sources("script"))
    return [line for alert in found if alert for line in alert[2].split("\\n")]


def _prose_beside_consent(lines: Iterable[str]) -> int:
    asking = _expression(phrases.CONSENT_WORDS)
    total = 0
    for line in lines:
        if (size := prose_width([line])) and not asking.search(line):
            total += size
        if total >= _PROSE_UNDER_SENTENCE:
            break
    return total


def _said(
    notices: tuple[Notice, ...], texts: Iterable[str], *, as_heading: bool = False
) -> CrawlError | None:
    for text in texts:
        if len(text) > _LONGEST_NOTICE:
            continue
        plain = text.lower().replace("’", "'").strip(" .!?…。！？¡¿")
        for notice in notices:
            if _notice_expression(notice, as_heading).fullmatch(plain):
                return CrawlError(notice.code, f'the site sent {notice.name}: "{text}"')
    return None


@cache
def _notice_expression(notice: Notice, as_heading: bool) -> re.Pattern[str]:
    wordings = notice.sentences + (notice.headings if as_heading else ())
    return re.compile(f"{phrases.LEAD_IN}(?:{'|'.join(wordings) or '(?!)'})")


@cache
def _expression(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)
