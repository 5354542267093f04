"""A fixture is a folder: a page, the time of its fetch, and the record that it is expected to give."""

import json
import re
from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.pages import MAX_ARTICLE_PARTS, RawPage
from issuetracker.domain.readings import Reading, ReadOptions, outcome_of
from issuetracker.domain.record_types import type_name
from issuetracker.domain.text import storable_json
from issuetracker.domain.urls import (
    checked_url,
    host_of,
    path_and_query,
    public_url,
    url_id,
    without_credentials,
)
from issuetracker.extract.rule_set import RuleSet
from issuetracker.extract.screening.precheck import MAX_INFLATED_BYTES, precheck
from issuetracker.operations.errors import OperationError
from issuetracker.operations.files import read_start
from issuetracker.operations.snapshots.folder import (
    PAGES,
    read_object,
    safe_name,
    write_bytes,
    write_json,
    writing,
)

META, EXPECTED = "meta.json", "expected.json"
# These tell of a database or of a fetch, and not of what a rule reads.
_INCIDENTAL = ("id", "rule_id", "rule_version", "fetched_at", "context")
_LINE_END = re.compile(rb"\r{1,2}\n")


def folder_for(snapshot: Path, page: RawPage) -> Path:
    name = safe_name(unquote(path_and_query(public_url(page.url))), url_id(page.url))
    return snapshot / PAGES / safe_name(host_of(page.url)) / name


def fixtures_in(snapshot: Path) -> list[Path]:
    """One that has lost a file is among them, so that it is reported and not passed over."""
    return sorted({path.parent for name in (META, EXPECTED) for path in (snapshot / PAGES).rglob(name)})


def _body_file(fixture: Path, number: int) -> Path:
    return fixture / ("page.html" if number == 1 else f"page-{number}.html")


def as_saved(page: RawPage) -> RawPage:
    """Only what reading needs. Other headers, the context and a URL's password may be secrets."""
    return RawPage(
        without_credentials(page.url),
        precheck(page).body,
        page.fetched_at,
        headers={name: value for name, value in page.headers.items() if name == "content-type"},
        is_text=page.is_text,
        target_type=page.target_type,
        continuations=tuple(map(as_saved, page.continuations)),
    )


def _meta(page: RawPage) -> dict[str, Any]:
    meta = {
        "url": page.url,
        "fetched_at": page.fetched_at.isoformat(),
        "target_type": page.target_type,
        "content_type": page.headers.get("content-type"),
        "is_text": page.is_text,
        "has_bom": page.body.startswith(BOM_UTF8),
        "next_pages": [_meta(part) for part in page.continuations],
    }
    return {name: value for name, value in meta.items() if value}


def write_fixture(fixture: Path, page: RawPage, expected: dict[str, Any]) -> None:
    for number, part in enumerate((page, *page.continuations), 1):
        write_bytes(_body_file(fixture, number), part.body)
    write_json(fixture / META, _meta(page))
    write_json(fixture / EXPECTED, expected)


def remove_fixture(fixture: Path, page: RawPage) -> None:
    """The folder stays if someone has put a file of their own in it."""
    bodies = (_body_file(fixture, number + 1) for number in range(1 + len(page.continuations)))
    with writing(fixture):
        for path in (fixture / META, fixture / EXPECTED, *bodies):
            path.unlink(missing_ok=True)
    with suppress(OSError):
        fixture.rmdir()


def read_fixture(fixture: Path) -> RawPage:
    meta = read_object(fixture / META, "a page's description")
    try:
        metas = [meta, *meta.get("next_pages", ())][:MAX_ARTICLE_PARTS]
        first, *parts = (_page(each, _body_file(fixture, number)) for number, each in enumerate(metas, 1))
    except KeyError as error:
        raise OperationError(f"{fixture / META}: {error} is missing") from None
    except (ValueError, TypeError, AttributeError, CrawlError) as error:
        raise OperationError(f"{fixture / META}: {error}") from None
    return replace(first, continuations=tuple(parts))


def _page(meta: dict[str, Any], path: Path) -> RawPage:
    # A mark that an editor has added would make UTF-8 of a page in any encoding.
    body = read_start(path, MAX_INFLATED_BYTES).removeprefix(BOM_UTF8)
    fetched_at = datetime.fromisoformat(meta["fetched_at"])
    return RawPage(
        checked_url(meta["url"]),
        BOM_UTF8 + body if meta.get("has_bom") else body,
        fetched_at if fetched_at.tzinfo else fetched_at.replace(tzinfo=UTC),
        headers={"content-type": str(meta["content_type"])} if meta.get("content_type") else {},
        is_text=bool(meta.get("is_text")),
        target_type=type_name(meta["target_type"]) if meta.get("target_type") else None,
    )


def _with_unix_lines(page: RawPage) -> RawPage:
    """Git may have changed the line ends, unless it took the file for binary, as it does UTF-16."""
    body = page.body if b"\0" in page.body[:8000] else _LINE_END.sub(b"\n", page.body)
    return replace(page, body=body, continuations=tuple(map(_with_unix_lines, page.continuations)))


def read_with(rule_set: RuleSet, page: RawPage) -> Reading:
    return rule_set.read(_with_unix_lines(page), ReadOptions())


def expectation(reading: Reading) -> dict[str, Any]:
    """The record, or a failure's code. Its message is left out, since a release may reword it."""
    outcome = reading.error or outcome_of(reading)
    if isinstance(outcome, CrawlError):
        return {"error": outcome.code.value}
    record = storable_json(json.loads(json.dumps(outcome.to_json())))
    return {name: value for name, value in record.items() if name not in _INCIDENTAL}
