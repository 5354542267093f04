"""JSON replies, and every error as a status, a code and a message."""

import math
from collections.abc import Mapping

import orjson
import structlog
from aiohttp import web

from issuetracker.bus.messages import BusUnavailable
from issuetracker.domain.failures import CATALOGUE, Code, CrawlError
from issuetracker.domain.text import storable
from issuetracker.operations.errors import OperationError
from issuetracker.store.database import RawStoreUnavailable, StorageUnavailable
from issuetracker.store.rules.rules import DuplicateRule, RuleNotFound

log = structlog.get_logger()


class RequestError(Exception):
    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.message, self.headers = status, code, storable(message), headers or {}

    def as_json(self) -> web.Response:
        reply = json_reply({"code": self.code, "message": self.message}, self.status)
        reply.headers.update(self.headers)
        return reply


def json_reply(value: object, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(value), status=status, content_type="application/json")


def invalid(message: str) -> RequestError:
    return RequestError(422, "INVALID_REQUEST", message)


def missing(what: str) -> RequestError:
    return RequestError(404, "NO_SUCH_RESOURCE", f"there is no {what}")


def refusal_for(error: Exception, request: web.Request) -> RequestError:
    match error:
        case RequestError():
            return error
        case CrawlError():
            wait = {"Retry-After": str(math.ceil(error.retry_after))} if error.retry_after else None
            return RequestError(CATALOGUE[error.code].http_status, error.code, error.message, wait)
        case OperationError():
            return invalid(str(error))
        case RuleNotFound():
            return RequestError(404, "NO_SUCH_RESOURCE", str(error))
        case DuplicateRule():
            return RequestError(409, "DUPLICATE_RULE", str(error))
        case RawStoreUnavailable():
            return RequestError(503, Code.STORAGE_ERROR, f"the store of raw pages is away: {error}")
        case StorageUnavailable() | BusUnavailable():
            return RequestError(503, Code.STORAGE_ERROR, f"the database or the bus is away: {error}")
        case web.HTTPRequestEntityTooLarge():
            return RequestError(413, Code.TOO_LARGE, f"the request is over {request.client_max_size} bytes")
        case web.HTTPMethodNotAllowed():
            allowed = error.headers["Allow"]
            return RequestError(
                405, "METHOD_NOT_ALLOWED", f"this address takes {allowed}", {"Allow": allowed}
            )
        case web.HTTPNotFound() | web.HTTPForbidden():
            return missing(f"page at {request.path[:200]}")
        case web.HTTPClientError() | web.RequestPayloadError() | ConnectionError():
            return RequestError(400, "INVALID_REQUEST", "the request cannot be read")
    log.exception("a request failed", method=request.method, path=request.path)
    return RequestError(500, "INTERNAL_ERROR", "the request failed; the worker's log says why")
