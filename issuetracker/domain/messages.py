"""The JSON messages that producers send: crawl jobs and raw content."""

import base64
import json
from dataclasses import dataclass
from datetime import MAXYEAR, UTC, datetime
from typing import Any

import orjson

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.jobs import Job, Priority
from issuetracker.domain.packing import unpacked
from issuetracker.domain.pages import MAX_PAGE_BYTES, RawPage
from issuetracker.domain.record_types import RecordTypes, find_type, type_name
from issuetracker.domain.text import storable, storable_json
from issuetracker.domain.urls import MAX_URL_CHARS, checked_url

MAX_METADATA_BYTES = 64 * 1024
MAX_HEADER_BYTES = 64 * 1024
# JSON escapes can make a page of the largest size several times longer.
MAX_MESSAGE_BYTES = 3 * MAX_PAGE_BYTES

Message = dict[str, Any]


@dataclass(frozen=True, slots=True)
class PageReference:
    """Raw content that was too large for a message, and waits in `raw_pages`."""

    url: str
    page_id: str
    target_type: str | None = None
    follow_links: bool = True
    source_id: int | None = None  # The source that this page is.

    def to_message(self) -> bytes:
        message: Message = {"url": self.url, "page_ref": self.page_id}
        if self.target_type and self.target_type not in BUILT_IN_TYPES:
            # An older worker would fail on that `page_ref` for ever. This form it refuses for its type,
            # and a newer worker takes the dead letter back.
            message = {
                "url": self.url,
                "typed_ref": self.page_id,
                "target_type": self.target_type,
                "html": "",
            }
        if not self.follow_links:
            message["follow_links"] = False
        if self.source_id:
            message["source_id"] = self.source_id
        return orjson.dumps(message)


def _invalid(why: str) -> CrawlError:
    return CrawlError(Code.INVALID_MESSAGE, why)


def decode_message(value: bytes | str) -> Message:
    if len(value) > MAX_MESSAGE_BYTES:
        raise CrawlError(Code.TOO_LARGE, f"the message is over {MAX_MESSAGE_BYTES} bytes")
    try:
        message = orjson.loads(value)
    except orjson.JSONDecodeError:
        try:
            # Slower, but it takes what other languages' encoders write: a BOM, NaN, half a surrogate pair.
            message = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise _invalid(f"the message is not JSON: {error}") from None
    if not isinstance(message, dict):
        raise _invalid("the message is not a JSON object")
    return message


def url_in(message: Message) -> str | None:
    """Whatever the message gives as its URL, for a failure report."""
    url = message.get("url")
    return storable(url[:MAX_URL_CHARS]) if isinstance(url, str) else None


def _url(message: Message) -> str:
    url = message.get("url")
    if not isinstance(url, str) or not url.strip():
        raise _invalid("the message has no `url` string")
    return checked_url(url)


def _target_type(message: Message) -> str | None:
    try:
        return None if message.get("target_type") in (None, "") else type_name(message["target_type"])
    except ValueError as error:
        raise _invalid(f"`target_type`: {error}") from None


def check_type(name: str | None, types: RecordTypes) -> None:
    """Reading a message checks only how its type is spelt. This refuses one that is not among `types`."""
    try:
        if name:
            find_type(types, name)
    except ValueError as error:
        raise _invalid(f"`target_type`: {error}") from None


def _object(message: Message, name: str, limit: int) -> dict[str, Any] | None:
    if message.get(name) is None:
        return None
    if not isinstance(message[name], dict):
        raise _invalid(f"`{name}` is not a JSON object")
    try:
        value: dict[str, Any] = storable_json(message[name])
        # The wrapping leaves room for the levels that a record or a dead letter adds.
        size = len(orjson.dumps([[[value]]]))
    except (TypeError, RecursionError) as error:
        raise _invalid(f"`{name}` cannot be stored: {error}") from None
    if size > limit:
        raise CrawlError(Code.TOO_LARGE, f"`{name}` is over {limit} bytes")
    return value


def _fetched_at(value: object, default: datetime) -> datetime:
    if value in (None, ""):
        return default
    try:
        if isinstance(value, int | float) and not isinstance(value, bool):
            moment = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        else:
            moment = datetime.fromisoformat(str(value).strip())
        if moment.year == MAXYEAR:
            raise ValueError
        if moment.year <= 1970:  # What Go, .NET and protobuf write for a time that was never set.
            return default
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        raise _invalid(
            f"`fetched_at` {str(value)[:50]!r} is not a real time in ISO 8601 or Unix form"
        ) from None


def _status(value: object) -> int:
    status = "200" if value in (None, 0, "") else str(value).strip().removesuffix(".0")
    if not (status.isascii() and status.isdigit() and len(status) == 3):
        raise _invalid(f"`status` {status[:50]!r} is not an HTTP status")
    return int(status)


def _body(message: Message) -> tuple[bytes, bool]:
    html, encoded = message.get("html"), message.get("html_base64")
    if isinstance(encoded, str) and not html:
        try:
            return base64.b64decode("".join(encoded.split()), validate=True), False
        except ValueError as error:
            raise _invalid(f"`html_base64` is not base64: {error}") from None
    if not isinstance(html, str):
        raise _invalid("the message has neither an `html` nor an `html_base64` string")
    return html.encode("utf-8", "replace"), True


def read_job(message: Message, priority: Priority) -> Job:
    return Job(
        _url(message), priority, _target_type(message), _object(message, "metadata", MAX_METADATA_BYTES)
    )


def read_raw_content(message: Message, sent_at: datetime) -> RawPage:
    url = _url(message)
    body, is_text = _body(message)
    if len(body) > MAX_PAGE_BYTES:
        raise CrawlError(Code.TOO_LARGE, f"the page is {len(body)} bytes, over the limit of {MAX_PAGE_BYTES}")
    headers = _object(message, "headers", MAX_HEADER_BYTES) or {}
    return RawPage(
        url,
        body,
        fetched_at=_fetched_at(message.get("fetched_at"), sent_at),
        status=_status(message.get("status")),
        headers={
            name.lower(): ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            for name, value in headers.items()
            if name.lower() not in ("set-cookie", "cookie", "authorization")
        },
        is_text=is_text,
        target_type=_target_type(message),
        context=_object(message, "metadata", MAX_METADATA_BYTES),
    )


def envelope_of(message: Message, page: RawPage) -> bytes | None:
    """Raw content without its body, which is stored as `page`. None if that cannot be written as JSON."""
    try:
        return orjson.dumps(message | {"html" if page.is_text else "html_base64": ""})
    except TypeError:
        return None


def in_envelope(envelope: bytes, page: RawPage) -> bytes:
    body = unpacked(page).body
    content = {"html": body.decode()} if page.is_text else {"html_base64": base64.b64encode(body).decode()}
    return orjson.dumps(orjson.loads(envelope) | content)


def read_reference(message: Message) -> PageReference | None:
    page_id = message.get("page_ref", message.get("typed_ref"))
    if not isinstance(page_id, str):
        return None
    follow_links, source_id = message.get("follow_links") is not False, message.get("source_id")
    is_id = type(source_id) is int and 0 < source_id < 2**63
    return PageReference(
        _url(message), storable(page_id[:64]), None, follow_links, source_id if is_id else None
    )


def job_message(job: Job) -> bytes:
    fields = {"url": job.url, "target_type": job.target_type, "metadata": job.context}
    return orjson.dumps({name: value for name, value in fields.items() if value is not None})
