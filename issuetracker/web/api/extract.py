"""POST /extract."""

import asyncio
from datetime import UTC, datetime

from aiohttp import web

from issuetracker.domain import messages
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.jobs import Job, Priority
from issuetracker.domain.pages import RawPage
from issuetracker.operations.extraction import extract_now
from issuetracker.web.replies import RequestError, json_reply
from issuetracker.web.services import worker_of

MAX_WAITING_CALLS = 256


class Extraction:
    """Calls beyond EXTRACT_CONCURRENCY wait their turn with their bodies unread, so they hold little memory."""

    def __init__(self, concurrency: int) -> None:
        self._places = asyncio.Semaphore(concurrency)
        self._waiting = 0

    async def extract(self, request: web.Request) -> web.Response:
        worker = worker_of(request)
        deadline = asyncio.get_running_loop().time() + worker.settings.extract_timeout
        if not await self._take_place(deadline):
            raise RequestError(
                429, "BUSY", "EXTRACT_CONCURRENCY calls are under way; try again", {"Retry-After": "1"}
            )
        try:
            item = await _item(request, deadline)
            if item.target_type:
                messages.check_type(item.target_type, await worker.rules.types([item.target_type]))
            record = await extract_now(worker, item, deadline)
        finally:
            self._places.release()
        return json_reply(record.to_json())

    async def _take_place(self, deadline: float) -> bool:
        if self._waiting >= MAX_WAITING_CALLS:
            return False
        self._waiting += 1
        try:
            async with asyncio.timeout_at(deadline):
                return await self._places.acquire()
        except TimeoutError:
            return False
        finally:
            self._waiting -= 1


async def _item(request: web.Request, deadline: float) -> Job | RawPage:
    too_large = CrawlError(Code.TOO_LARGE, f"the request is over {messages.MAX_MESSAGE_BYTES} bytes")
    if (request.content_length or 0) > messages.MAX_MESSAGE_BYTES:
        raise too_large
    try:
        async with asyncio.timeout_at(deadline):
            body = await request.clone(client_max_size=messages.MAX_MESSAGE_BYTES).read()
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except TimeoutError:
        raise CrawlError(Code.INVALID_MESSAGE, "the request's body did not arrive in time") from None
    message = messages.decode_message(body)
    if message.get("html") is None and message.get("html_base64") is None:
        return messages.read_job(message, Priority.HIGH)
    return messages.read_raw_content(message, datetime.now(UTC))
