"""What a request asks for: its query, form and JSON body, checked."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, TypeVar

from aiohttp import web
from multidict import MultiDict

from issuetracker.domain.durations import parse_duration
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.messages import decode_message
from issuetracker.domain.record_types import RecordTypes, find_type, type_name
from issuetracker.domain.text import storable, storable_json
from issuetracker.operations.listings import Paging, searching
from issuetracker.operations.sites import host_pattern_of
from issuetracker.operations.type_files import UnknownType
from issuetracker.store.pages.failures import FailureFilter
from issuetracker.store.records import records
from issuetracker.store.records.records import RecordFilter
from issuetracker.store.rules.proposals import ProposalFilter, Standing
from issuetracker.web.replies import RequestError, invalid
from issuetracker.web.services import db_of, types_of

MAX_PAGE_ITEMS = 500
MAX_FORM_FIELDS = 1000
PAGE_ITEMS = 50
ID = "{id:[0-9]{1,18}}"  # In a route.

Choice = TypeVar("Choice", bound=StrEnum)
Values = Mapping[str, Any]


def text(values: Values, name: str) -> str:
    value = values.get(name)
    if not isinstance(value, str | None):
        raise invalid(f"`{name}` must be a string")
    return storable(value or "").strip()


def number(values: Values, name: str, least: int = 0, most: int = 10**18) -> int | None:
    if not (given := text(values, name)):
        return None
    if not re.fullmatch("[0-9]{1,18}", given) or not least <= int(given) <= most:
        raise invalid(f"`{name}` must be a whole number from {least} to {most}")
    return int(given)


def choice(values: Values, name: str, kind: type[Choice]) -> Choice | None:
    given = text(values, name).lower()
    found = next((member for member in kind if member.lower() == given), None)
    if given and not found:
        raise invalid(f"`{name}` must be one of {', '.join(kind)}")
    return found


def target_type(values: Values, types: RecordTypes) -> str | None:
    try:
        return find_type(types, given).name if (given := text(values, "target_type")) else None
    except ValueError as error:
        raise invalid(f"`target_type`: {error}") from None


def host(values: Values) -> str | None:
    return host_pattern_of(given) if (given := text(values, "host")) else None


def duration(values: Values, name: str) -> float | None:
    try:
        return None if values.get(name) in (None, "") else parse_duration(values[name])
    except ValueError as error:
        raise invalid(f"`{name}`: {error}") from None


def since(values: Values) -> datetime | None:
    """A time, or a duration back from now."""
    if not (given := text(values, "since")):
        return None
    try:
        if "-" not in given:
            return datetime.now(UTC) - timedelta(seconds=parse_duration(given))
        # An offset's + reads as a space in a query that was not escaped.
        moment = datetime.fromisoformat(re.sub(r"(T.*) ", r"\1+", given))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise invalid("`since` must be an ISO 8601 time, or a duration such as 2h") from None


def paging(values: Values) -> Paging:
    return Paging(number(values, "limit", 1, MAX_PAGE_ITEMS) or PAGE_ITEMS, text(values, "cursor"))


async def _type_of_records(request: web.Request) -> str | None:
    """A removed type's name still finds its records."""
    with suppress(ValueError):
        name = type_name(text(request.query, "target_type"))
        if await records.newest(db_of(request), RecordFilter(target_type=name), 1, None):
            return name
    return target_type(request.query, await types_of(request))


async def record_filter(request: web.Request) -> RecordFilter:
    values = request.query
    selection = RecordFilter(host(values), await _type_of_records(request), since=since(values))
    return await searching(db_of(request), selection, text(values, "q"))


def failure_filter(values: Values, ids: list[str] | None = None) -> FailureFilter:
    return FailureFilter(choice(values, "code", Code), host(values), ids, since(values))


def proposal_filter(values: Values, types: RecordTypes) -> ProposalFilter:
    standing = text(values, "standing").upper() or "ANY"
    if standing not in Standing.__members__:
        raise invalid("`standing` must be passing or no_doubts")
    return ProposalFilter(
        host(values),
        target_type(values, types),
        Standing[standing],
        number(values, "min_pages") or 0,
        number(values, "borrowed_from"),
    )


def path_id(request: web.Request) -> int:
    return int(request.match_info["id"])


@contextmanager
def path_type(request: web.Request) -> Iterator[str]:
    """The type's name in the route, where one that is unknown is a 404."""
    name = text(request.match_info, "name")
    with suppress(ValueError):
        name = type_name(name)
    try:
        yield name
    except UnknownType as error:
        raise RequestError(404, "NO_SUCH_RESOURCE", str(error)) from None


async def form(request: web.Request) -> MultiDict[str]:
    if request.can_read_body and request.content_type != "application/x-www-form-urlencoded":
        raise invalid("send the form as application/x-www-form-urlencoded")
    if (await request.read()).count(b"&") >= MAX_FORM_FIELDS:
        raise invalid(f"a form has at most {MAX_FORM_FIELDS} fields")
    try:
        return MultiDict((name, storable(str(value))) for name, value in (await request.post()).items())
    except (ValueError, LookupError):
        raise invalid("the form is not UTF-8") from None


async def json_object(request: web.Request) -> dict[str, Any]:
    try:
        body: dict[str, Any] = storable_json(decode_message(await request.read()))
    except (CrawlError, RecursionError):
        raise invalid("the body must be a JSON object") from None
    return body
