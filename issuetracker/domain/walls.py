"""How a wall is told: addresses that name different things all end at one page, or all show one text."""

import hashlib
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl

from issuetracker.domain.cheap_values import read_only
from issuetracker.domain.duplicates import bodies_alike
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.jobs import Job
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Reading
from issuetracker.domain.records import Article, LinkList, Product, Record, Via
from issuetracker.domain.urls import host_of, path_and_query, public_url, url_id, without_credentials

# How many subjects must share a mark. An article with a date may well be syndicated, or merged from several.
WALL_SUBJECTS = 5
WALL_SUBJECTS_IF_DATED = 10
WALL_REWRITES = 3  # Stored records that one text would replace. No copy does that.
MAX_NOTICE_CHARS = 2000  # A dated text that is longer is an article, at however many addresses.
WINDOW_SECONDS = 24 * 3600.0

# What a wall prints anew for each request: the address asked for, the time, a request's id.
_ADDRESS = re.compile(rb"/[A-Za-z0-9_/%.?=&:-]+")
_TIME_OR_ID = re.compile(rb"\d\d:\d\d(?::\d\d)?|[\da-fA-F-]{12,}|\d{6,}")
_SHAPE = b"".join(b"0" if byte in b"0123456789abcdefABCDEF-:" else b" " for byte in range(256))
_MAX_MASKED_CHARS = 6000
# Parameters, and steps of a path, that say how a thing was reached or is shown, and not which thing.
_VIEW = re.compile(
    r"(?:cur(?:rent)?_?)?page_?(?:no|num|index)?|sort\w*|order_?by|cat(?:e|egory)?_?(?:no|id|cd|code)?"
    r"|display\w*|variant\w*|option\w*|colou?r|size|from|ref\w*|source|menu\w*|section\w*|sid\d|lang\w*|search\w*",
    re.IGNORECASE,
)
_FORMAT = re.compile(r"amp|print|index\.\w+", re.IGNORECASE)
_DIGIT = re.compile(r"\d")


@read_only
class Mark:
    key: int
    needs: int | None  # So many subjects make it a wall's. None: only rewrites do.
    what: str  # Ends the sentence "many URLs of this site ...".

    @property
    def error(self) -> CrawlError:
        return CrawlError(Code.WALL, f"many URLs of this site {self.what}")


@read_only
class Trace:
    """What one reading is compared with its host's others by."""

    url: str  # As it was asked for.
    subject: int
    marks: tuple[Mark, ...]
    redirected: bool  # To another subject.
    job: Job | None  # Fetches the page again. None if a producer sent it.


@dataclass(frozen=True, slots=True)
class Finding:
    """Why a reading is held back."""

    error: CrawlError | None = None  # None: only a doubt, which the host's next pages will settle.
    holds: int = 0  # How often this URL was held back before.
    is_reported: bool = False  # It stands among the failures.


def hash_of(*parts: object) -> int:
    """Bytes stand for the text that they spell."""
    data = b"\x00".join(
        [part if type(part) is bytes else str(part).encode(errors="replace") for part in parts]
    )
    return int.from_bytes(hashlib.sha256(data).digest()[:8], signed=True)


def steady(text: str) -> bytes:
    """In UTF-8, ready to be hashed."""
    data = text.encode(errors="replace")
    if len(text) > _MAX_MASKED_CHARS:
        return data
    data = _ADDRESS.sub(b"", data)
    # The pattern is slow on prose. Only a run of such characters can match, and `translate` finds those quickly.
    pieces: list[bytes] = []
    done = 0
    shape = data.translate(_SHAPE) + b" "
    while (start := shape.find(b"00000", done)) >= 0:
        end = shape.index(b" ", start)
        pieces += data[done:start], _TIME_OR_ID.sub(b"", data[start:end])
        done = end
    return b"".join((*pieces, data[done:]))


def subject_of(url: str) -> int:
    """Equal for `/politics/12?page=2` and `/society/12/amp`, which are ways to one thing."""
    path, _, query = path_and_query(public_url(url)).partition("?")
    steps: list[str] = []
    for step in filter(None, path.split("/")):
        if step.isdigit() and len(steps) > 1 and _VIEW.fullmatch(steps[-1]) and _DIGIT.search(steps[-2]):
            steps.pop()
        elif not _FORMAT.fullmatch(step):
            steps.append(step)
    pairs = parse_qsl(query, encoding="latin-1") if query else []
    values = sorted(pair for pair in pairs if not _VIEW.fullmatch(pair[0]))
    numbered = [*filter(_DIGIT.search, steps), *(value for _, value in values if _DIGIT.search(value))]
    return hash_of(steps[-1:], numbered or values)


def trace_of(url: str, page: RawPage, reading: Reading, job: Job | None) -> Trace | None:
    """None for a reading that nothing would show to be a wall."""
    record = reading.record
    content = record.content if record else None
    if record and record.via is Via.STRUCTURED and isinstance(content, LinkList):
        return None  # One feed has many addresses.
    host, subject = host_of(url), subject_of(url)
    redirected = url != page.url and subject != subject_of(page.url)
    is_dated = isinstance(content, Article) and content.published_at is not None
    is_priced = isinstance(content, Product) and bool(content.price)
    if redirected and page.moved and (is_dated or is_priced):
        return None  # The site says that it has merged them.
    needs: int | None = WALL_SUBJECTS_IF_DATED if is_dated else WALL_SUBJECTS
    is_long = isinstance(content, Article) and len(content.main_content) > MAX_NOTICE_CHARS
    marks = []
    if redirected:
        marks.append(Mark(hash_of(host, url_id(page.url)), needs, f"lead to {public_url(page.url)}"))
    elif is_priced or (is_dated and is_long):  # A shop links to one product with parameters of every kind.
        needs = None
    if reading.text_digest is not None:
        named = f', "{record.title[:100]}"' if record and record.title else ""
        # Apart from the redirected ones, so that the page that they lead to can still be read as itself.
        marks.append(Mark(hash_of(host, redirected, reading.text_digest), needs, f"show one page{named}"))
    if isinstance(content, Article) and not is_long and not redirected:
        # Breaking news and photo series share a body too, but do not put it in place of an article.
        body = steady(content.main_content)
        marks.append(Mark(hash_of(host, "body", body), None, f'show one text, "{body.decode()[:100]}"'))
    return Trace(without_credentials(url), subject, tuple(marks), redirected, job) if marks else None


def is_rewrite(record: Record, title: str | None, body: str | None) -> bool:
    """Whether the record is another thing than the stored one, and no edit of it."""
    if isinstance(record.content, Article) and body:
        return not bodies_alike(record.content.main_content, body, least_shared=0.1)
    return bool(title and record.title and not record.title.startswith(title))
