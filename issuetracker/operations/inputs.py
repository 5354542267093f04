"""What a command is given to work on: URLs, saved pages, WARC files and files of raw-content messages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote, urljoin

import structlog

from issuetracker.domain import messages
from issuetracker.domain.failures import Code, CrawlError, failure_json
from issuetracker.domain.jobs import Job
from issuetracker.domain.pages import MAX_PAGE_BYTES, RawPage
from issuetracker.domain.record_types import FindTypes
from issuetracker.domain.text import storable
from issuetracker.domain.urls import MAX_URL_CHARS, checked_url, host_of, without_credentials
from issuetracker.operations.errors import OperationError
from issuetracker.operations.files import numbered_lines, read_start
from issuetracker.operations.web_archives import archived_page, is_web_archive

MAX_ARCHIVE_BYTES = 100 * 1024 * 1024  # It holds the page's pictures too.
FEW_PAGES = 8

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_JSON_LINES = re.compile(r"\.(jsonl|ndjson)(\.gz)?$|^-$", re.IGNORECASE)
_WARC = re.compile(r"\.warc(\.gz)?$", re.IGNORECASE)
_STAND_IN_ADDRESS = "http://localhost/"

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class BadInput:
    url: str | None
    error: CrawlError
    is_error_page: bool = False  # Saved as such, as some are in every archive. It is no sample, and no fault.

    def to_json(self) -> dict[str, object]:
        return failure_json(self.url, self.error)


Input = Job | RawPage | BadInput


def job_for(url: str, target_type: str | None) -> Job | BadInput:
    try:
        return Job(checked_url(url), target_type=target_type)
    except CrawlError as error:
        return BadInput(storable(url[:MAX_URL_CHARS]), error)


async def with_known_type(item: Input, find_types: FindTypes) -> Input:
    """A message may name any type, so that is checked apart from reading it."""
    if isinstance(item, BadInput) or not item.target_type:
        return item
    try:
        messages.check_type(item.target_type, await find_types([item.target_type]))
    except CrawlError as error:
        return BadInput(without_credentials(item.url), error)
    return item


def _is_url(name: str) -> bool:
    return "://" in name or (bool(_SCHEME.match(name)) and not Path(name).exists())


def _is_warc(name: str) -> bool:
    """By its name or its start. A pipe can be read only once, so it is not looked into."""
    path = Path(name)
    return bool(_WARC.search(name)) or (path.is_file() and read_start(path, 7) == b"WARC/1.")


def read_inputs(
    names: Sequence[str], urls: Sequence[str], target_type: str | None, *, need_address: bool = False
) -> Iterator[Input]:
    """`urls` are the addresses of the HTML files, in order. A missing file is refused before any is read."""
    files = [name for name in names if not _is_url(name)]
    for name in files:
        if name != "-" and (not Path(name).exists() or Path(name).is_dir()):
            raise OperationError(
                f"{name} is not a file; an input is an HTML file, a .jsonl or .warc file, or an http(s) URL"
            )
    pages = [name for name in files if not _JSON_LINES.search(name) and not _is_warc(name)]
    if len(urls) > len(pages):
        raise OperationError(
            "--url gives the address of an HTML file, and there are more of them than such files"
        )
    if need_address and len(urls) < len(pages):
        raise OperationError("give each HTML file's address with --url, or a list of URLs with --from-file")
    return _inputs(names, urls, target_type)


def are_few(names: Sequence[str]) -> bool:
    """Whether these inputs come to a handful of pages."""
    return len(names) <= FEW_PAGES and not any(_JSON_LINES.search(name) or _is_warc(name) for name in names)


def _inputs(names: Sequence[str], urls: Sequence[str], target_type: str | None) -> Iterator[Input]:
    addresses = iter(urls)
    for name in names:
        if _is_url(name):
            yield job_for(name, target_type)
        elif _JSON_LINES.search(name):
            yield from _raw_content(Path(name), target_type)
        elif _is_warc(name):
            yield from _archived(Path(name), target_type)
        else:
            yield _saved_page(Path(name), next(addresses, None), urls[0] if urls else None, target_type)


def _archived(path: Path, target_type: str | None) -> Iterator[RawPage | BadInput]:
    from issuetracker.operations.warc.pages import archived_pages

    for item in archived_pages(path, target_type):
        yield item if isinstance(item, RawPage) else BadInput(item.url, item.error)


def _raw_content(path: Path, target_type: str | None) -> Iterator[RawPage | BadInput]:
    for number, line in numbered_lines(path, messages.MAX_MESSAGE_BYTES):
        message: messages.Message = {}
        try:
            message = messages.decode_message(line)
            page = messages.read_raw_content(message, datetime.now(UTC))
        except CrawlError as error:
            why = "write one JSON object a line" if line in (b"[", b"{") else error.message
            yield BadInput(messages.url_in(message), CrawlError(error.code, f"{path}, line {number}: {why}"))
        else:
            yield replace(page, target_type=target_type or page.target_type)


def _saved_page(path: Path, url: str | None, neighbour: str | None, target_type: str | None) -> Input:
    body = read_start(path, MAX_ARCHIVE_BYTES + 1)
    is_archive = is_web_archive(body)
    try:
        if len(body) > (limit := MAX_ARCHIVE_BYTES if is_archive else MAX_PAGE_BYTES):
            raise CrawlError(Code.TOO_LARGE, f"{path} is over the limit of {limit} bytes")
        page = archived_page(body) if is_archive else RawPage("", body)
        address = checked_url(url) if url is not None else page.url or _likely_address(path, page, neighbour)
    except CrawlError as error:
        return BadInput(url and storable(url), error)
    return replace(page, url=address, target_type=target_type)


def _likely_address(path: Path, page: RawPage, neighbour: str | None) -> str:
    """The one that the page states, or else its file name beside the address of the first file."""
    from issuetracker.extract.document.tree import parse_document
    from issuetracker.extract.embedded.metadata import read_metadata

    stand_in = checked_url(urljoin(neighbour or _STAND_IN_ADDRESS, quote(path.name, errors="replace")))
    start = replace(page, url=stand_in, body=page.body[: 256 * 1024])
    stated = read_metadata(parse_document(start)).canonical_url
    if stated and (neighbour is None or host_of(stated) == host_of(neighbour)):
        return stated
    if neighbour is None:
        log.warning(
            "the page's address is unknown, so links may be wrong; give it with --url", file=str(path)
        )
    return stand_in
