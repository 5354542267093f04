"""The requests of one page: adding the site's headers, skipping media, and holding documents to read them."""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from playwright.async_api import CDPSession
from w3lib.encoding import html_to_unicode

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import Hop
from issuetracker.domain.urls import public_url
from issuetracker.fetch.statuses import is_binary, kept_headers
from issuetracker.renderer.request import RenderRequest

MAX_DOCUMENT_BYTES = 10 * 1024 * 1024

_READ_BYTES = 512 * 1024
# An image that fails would run its `onerror`, and shops use that to swap the address for a placeholder's.
_BLANK_IMAGE = {
    "responseCode": 200,
    "responseHeaders": [
        {"name": "Content-Type", "value": "image/svg+xml"},
        {"name": "Access-Control-Allow-Origin", "value": "*"},
    ],
    "body": b64encode(b'<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>').decode(),
}

Event = Mapping[str, Any]  # Of the DevTools protocol.


@dataclass(frozen=True, slots=True)
class Arrival:
    """A response for the main frame."""

    hop: Hop
    navigation_id: str  # Shared by the hops of a chain of HTTP redirects.
    refresh: float | None = None  # The delay of its Refresh header.


class Traffic:
    """`on_arrival` says whether the browser may go on."""

    def __init__(
        self,
        session: CDPSession,
        request: RenderRequest,
        main_frame: str,
        on_arrival: Callable[[Arrival], bool],
    ) -> None:
        self.unsupported: CrawlError | None = None  # Why a navigation was turned down.
        self._session = session
        self._request = request
        self._main_frame = main_frame
        self._on_arrival = on_arrival

    async def enable(self) -> None:
        skipped = [{"resourceType": kind} for kind in ("Image", "Media", "Font")]
        outgoing = [{"urlPattern": "*"}] if self._request.headers else skipped
        documents = {"resourceType": "Document", "requestStage": "Response"}
        await self._session.send("Fetch.enable", {"patterns": [*outgoing, documents]})

    async def handle(self, paused: Event) -> None:
        """Answers Fetch.requestPaused. Raises CrawlError for a document that is too large or cut short."""
        if "responseStatusCode" in paused and paused["frameId"] == self._main_frame:
            command, details = await self._on_document(paused)
        elif "responseStatusCode" in paused or "responseErrorReason" in paused:
            command, details = "continueRequest", {}
        else:
            command, details = self._on_request(paused)
        await self._session.send(f"Fetch.{command}", {"requestId": paused["requestId"], **details})

    def _on_request(self, paused: Event) -> tuple[str, Event]:
        if paused["resourceType"] == "Image":
            return "fulfillRequest", _BLANK_IMAGE
        if paused["resourceType"] in ("Media", "Font"):
            return "failRequest", {"errorReason": "BlockedByClient"}
        # The browser drops these headers at a redirect, and pauses again for the new address.
        if not self._request.is_own_site(paused["request"]["url"]):
            return "continueRequest", {}
        own = {name.lower(): value for name, value in paused["request"]["headers"].items()}
        headers = [{"name": name, "value": value} for name, value in {**own, **self._request.headers}.items()]
        return "continueRequest", {"headers": headers}

    async def _on_document(self, paused: Event) -> tuple[str, Event]:
        stay = "failRequest", {"errorReason": "Aborted"}  # Leaves the page that is showing as it is.
        url = paused["request"]["url"] + paused["request"].get("urlFragment", "")
        status = paused["responseStatusCode"]
        headers = {header["name"].lower(): header["value"] for header in paused.get("responseHeaders", ())}
        hop = Hop(url, status, kept_headers(headers))
        if status in (301, 302, 303, 307, 308) and headers.get("location"):
            return ("continueRequest", {}) if self._on_arrival(Arrival(hop, paused["networkId"])) else stay
        content_type = headers.get("content-type", "")
        if is_binary(content_type) or headers.get("content-disposition", "").lower().startswith("attachment"):
            self.unsupported = CrawlError(
                Code.UNSUPPORTED_CONTENT, f"{public_url(url)} is a file, not a page"
            )
            return stay
        body = await self._read_body(paused["requestId"])
        if _is_cut_short(body, status, headers):
            raise CrawlError(Code.HEADLESS_UPSTREAM, f"the body of {public_url(url)} is cut short")
        hop = replace(hop, body=html_to_unicode(content_type, body)[1])
        delay = re.match(r"\s*[0-9]+", headers.get("refresh", ""))
        if not self._on_arrival(Arrival(hop, paused["networkId"], float(delay[0]) if delay else None)):
            return stay
        return "fulfillRequest", {
            "responseCode": status,
            "responsePhrase": paused.get("responseStatusText") or "OK",  # Chromium knows none for a 490.
            "responseHeaders": paused.get("responseHeaders", []),
            "body": b64encode(body).decode(),
        }

    async def _read_body(self, request_id: str) -> bytes:
        """Before the page sees it, because a script may leave at once and take the body with it."""
        stream = await self._session.send("Fetch.takeResponseBodyAsStream", {"requestId": request_id})
        body = bytearray()
        while len(body) <= MAX_DOCUMENT_BYTES:
            chunk = await self._session.send("IO.read", {"handle": stream["stream"], "size": _READ_BYTES})
            body += b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
            if chunk["eof"] and len(body) <= MAX_DOCUMENT_BYTES:
                await self._session.send("IO.close", {"handle": stream["stream"]})
                return bytes(body)
        raise CrawlError(Code.TOO_LARGE, f"a document is larger than {MAX_DOCUMENT_BYTES} bytes")


def _is_cut_short(body: bytes, status: int, headers: Mapping[str, str]) -> bool:
    """Chromium ends the stream without a word when the connection drops."""
    length = headers.get("content-length", "")
    measurable = status == 200 and not headers.keys() & {"content-encoding", "transfer-encoding"}
    return measurable and length.isdecimal() and len(body) < int(length)
