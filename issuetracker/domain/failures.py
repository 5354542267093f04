"""The failure catalogue: every way a page can fail, and what is done about it."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from issuetracker.domain.text import storable

MAX_MESSAGE_CHARS = 2000
MAX_RETRY_AFTER_SECONDS = 24 * 3600.0


class FailureClass(StrEnum):
    PERMANENT = "permanent"
    NEEDS_RULE = "needs_rule"
    TRANSIENT = "transient"


class Code(StrEnum):
    """Why a page failed. Codes are only ever added."""

    INVALID_URL = "INVALID_URL"
    BLOCKED_HOST = "BLOCKED_HOST"
    ROBOTS_DISALLOWED = "ROBOTS_DISALLOWED"
    NOT_FOUND = "NOT_FOUND"
    FETCH_CLIENT_ERROR = "FETCH_CLIENT_ERROR"
    ACCESS_BLOCKED = "ACCESS_BLOCKED"
    TOO_MANY_REDIRECTS = "TOO_MANY_REDIRECTS"
    MALFORMED_REDIRECT = "MALFORMED_REDIRECT"
    EMPTY_SHELL = "EMPTY_SHELL"
    NO_EXTRACTABLE_CONTENT = "NO_EXTRACTABLE_CONTENT"
    UNSUPPORTED_CONTENT = "UNSUPPORTED_CONTENT"
    TOO_LARGE = "TOO_LARGE"
    INVALID_MESSAGE = "INVALID_MESSAGE"
    UNTRUSTWORTHY_VALUE = "UNTRUSTWORTHY_VALUE"
    LLM_INVALID_RESPONSE = "LLM_INVALID_RESPONSE"
    NO_RULE = "NO_RULE"
    EMPTY_SELECTOR = "EMPTY_SELECTOR"
    PARSE_FAILURE = "PARSE_FAILURE"
    NO_LINKS = "NO_LINKS"
    UPSTREAM_ERROR = "UPSTREAM_ERROR"
    RATE_LIMITED = "RATE_LIMITED"
    RESOLVER_UNAVAILABLE = "RESOLVER_UNAVAILABLE"
    HEADLESS_BLOCKED = "HEADLESS_BLOCKED"
    HEADLESS_UPSTREAM = "HEADLESS_UPSTREAM"
    LLM_UPSTREAM = "LLM_UPSTREAM"
    STORAGE_ERROR = "STORAGE_ERROR"
    WALL = "WALL"


@dataclass(frozen=True, slots=True)
class Handling:
    failure_class: FailureClass
    log_level: int
    metric_label: str
    escalates: bool = False

    @property
    def http_status(self) -> int:
        return 502 if self.failure_class is FailureClass.TRANSIENT else 422


_PERMANENT, _NEEDS_RULE, _TRANSIENT = FailureClass

CATALOGUE: dict[Code, Handling] = {
    Code.INVALID_URL: Handling(_PERMANENT, logging.INFO, "input"),
    Code.BLOCKED_HOST: Handling(_PERMANENT, logging.WARNING, "guard"),
    Code.ROBOTS_DISALLOWED: Handling(_PERMANENT, logging.INFO, "guard"),
    Code.NOT_FOUND: Handling(_PERMANENT, logging.INFO, "site"),
    Code.FETCH_CLIENT_ERROR: Handling(_PERMANENT, logging.INFO, "site"),
    Code.ACCESS_BLOCKED: Handling(_PERMANENT, logging.WARNING, "site", escalates=True),
    Code.TOO_MANY_REDIRECTS: Handling(_PERMANENT, logging.INFO, "site", escalates=True),
    Code.MALFORMED_REDIRECT: Handling(_PERMANENT, logging.INFO, "site", escalates=True),
    Code.EMPTY_SHELL: Handling(_PERMANENT, logging.INFO, "content", escalates=True),
    Code.NO_EXTRACTABLE_CONTENT: Handling(_PERMANENT, logging.INFO, "content"),
    Code.UNSUPPORTED_CONTENT: Handling(_PERMANENT, logging.INFO, "content"),
    Code.TOO_LARGE: Handling(_PERMANENT, logging.WARNING, "content"),
    Code.INVALID_MESSAGE: Handling(_PERMANENT, logging.WARNING, "input"),
    Code.UNTRUSTWORTHY_VALUE: Handling(_PERMANENT, logging.WARNING, "model"),
    Code.LLM_INVALID_RESPONSE: Handling(_PERMANENT, logging.WARNING, "model"),
    Code.NO_RULE: Handling(_NEEDS_RULE, logging.INFO, "rule"),
    Code.EMPTY_SELECTOR: Handling(_NEEDS_RULE, logging.WARNING, "rule"),
    Code.PARSE_FAILURE: Handling(_NEEDS_RULE, logging.WARNING, "rule"),
    Code.NO_LINKS: Handling(_NEEDS_RULE, logging.WARNING, "rule"),
    Code.UPSTREAM_ERROR: Handling(_TRANSIENT, logging.WARNING, "site"),
    Code.RATE_LIMITED: Handling(_TRANSIENT, logging.WARNING, "site"),
    Code.RESOLVER_UNAVAILABLE: Handling(_TRANSIENT, logging.WARNING, "infrastructure"),
    Code.HEADLESS_BLOCKED: Handling(_TRANSIENT, logging.WARNING, "renderer"),
    Code.HEADLESS_UPSTREAM: Handling(_TRANSIENT, logging.WARNING, "renderer"),
    Code.LLM_UPSTREAM: Handling(_TRANSIENT, logging.WARNING, "model"),
    Code.STORAGE_ERROR: Handling(_TRANSIENT, logging.ERROR, "infrastructure"),
    Code.WALL: Handling(_TRANSIENT, logging.WARNING, "site"),
}


class CrawlError(Exception):
    """A page could not be fetched or read. `code` says why, and `message` says it in words."""

    def __init__(self, code: Code, message: str, retry_after: float | None = None) -> None:
        message = storable(message[:MAX_MESSAGE_CHARS])
        # All three go to the base class, so that the error survives pickling.
        super().__init__(code, message, retry_after)
        self.code = code
        self.message = message
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class LackingFields(CrawlError):
    """A PARSE_FAILURE that knows which fields caused it, so that a drift alarm can name them."""

    paths: tuple[str, ...] = ()

    @classmethod
    def of(cls, paths: Iterable[str], message: str) -> Self:
        error = cls(Code.PARSE_FAILURE, message)
        error.paths = tuple(dict.fromkeys(paths))
        return error


def failure_class(error: CrawlError) -> FailureClass:
    return CATALOGUE[error.code].failure_class


def classify(error: Exception) -> CrawlError:
    """Any exception as a catalogued failure. What cannot be classified is transient."""
    if isinstance(error, CrawlError):
        return error
    return CrawlError(Code.UPSTREAM_ERROR, f"unexpected {type(error).__name__}: {error}")


def failure_json(url: str | None, error: CrawlError) -> dict[str, object]:
    return {"url": url, "error": {"code": error.code.value, "message": error.message}}


_STATUS_CODES = {
    **dict.fromkeys((404, 410), Code.NOT_FOUND),
    **dict.fromkeys((401, 403, 405, 451, 490), Code.ACCESS_BLOCKED),
    # 407 is the operator's proxy asking for a password, which says nothing about the page.
    **dict.fromkeys((407, 408, 425), Code.UPSTREAM_ERROR),
    429: Code.RATE_LIMITED,
}


def code_for_status(status: int) -> Code:
    """The failure that an HTTP status other than success stands for."""
    return _STATUS_CODES.get(status, Code.FETCH_CLIENT_ERROR if 400 <= status < 500 else Code.UPSTREAM_ERROR)
