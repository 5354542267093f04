"""One signed POST, as Standard Webhooks describes it."""

import base64
import os
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime

import aiohttp
from standardwebhooks import Webhook
from yarl import URL

from issuetracker.fetch.statuses import retry_after
from issuetracker.fetch.tls import explain_handshake
from issuetracker.settings import SettingsError

MAX_POST_SECONDS = 20.0

_ABOUT_THE_MESSAGE = (400, 409, 413, 415, 422)
_HOW_TO_MAKE_ONE = 'make one with: echo "whsec_$(openssl rand -base64 32)"'


@dataclass(frozen=True, slots=True)
class Failure:
    reason: str  # It holds no part of the URL, which is often a secret.
    is_refusal: bool = False  # The endpoint says that this message is at fault.
    retry_after: float | None = None


def _key(secret: str | None, setting: str) -> bytes:
    if not secret:
        raise SettingsError(f"{setting} needs WEBHOOK_SECRET; {_HOW_TO_MAKE_ONE}")
    encoded = secret.removeprefix("whsec_").rstrip("=")
    try:
        # The library would drop what is not base64, and sign with a key that no other library derives.
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        key = b""
    if not key:
        raise SettingsError(f"WEBHOOK_SECRET must be whsec_ and then base64; {_HOW_TO_MAKE_ONE}")
    return key


def _address(url: str, setting: str) -> URL:
    try:
        if (address := URL(url)).host:
            # A signed query must go out as it was typed, and not with its escapes tidied.
            is_escaped = url.isascii() and url.isprintable() and " " not in url
            return URL(url, encoded=True) if is_escaped else address
    except ValueError:
        pass
    raise SettingsError(f"{setting} is not a valid URL; check its host and port")


def _explain(error: Exception) -> str:
    match error:
        case TimeoutError():
            return f"no answer in {MAX_POST_SECONDS:g} s"
        case aiohttp.ClientConnectorCertificateError(certificate_error=ssl.SSLError() as cause):
            return explain_handshake(cause, legacy=True)
        case aiohttp.ClientSSLError():
            return explain_handshake(error.os_error, legacy=True)
        case aiohttp.ClientConnectorDNSError():
            return "its host name does not resolve"
        case aiohttp.ClientConnectorError(errno=int() as number):
            return f"cannot connect: {os.strerror(number)}"
    return f"the exchange failed ({type(error).__name__})"


class Endpoint:
    """The operator chose the address, so the crawler's guard and proxies do not apply."""

    def __init__(self, setting: str, url: str, secret: str | None) -> None:
        """Raises SettingsError."""
        self._url, self._signer = _address(url, setting), Webhook(_key(secret, setting))
        self._session = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(MAX_POST_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            headers={"User-Agent": "issuetracker", "Content-Type": "application/json"},
        )

    async def post(self, webhook_id: str, body: bytes) -> Failure | None:
        now = datetime.now(UTC)
        headers = {
            "webhook-id": webhook_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(webhook_id, now, body),
        }
        try:
            async with self._session.post(
                self._url, data=aiohttp.BytesPayload(body), headers=headers, allow_redirects=False
            ) as reply:
                status, wait = reply.status, retry_after(reply.headers)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            return Failure(_explain(error))
        if 200 <= status < 300:
            return None
        note = ", and redirects are not followed" if 300 <= status < 400 else ""
        return Failure(f"it answered HTTP {status}{note}", status in _ABOUT_THE_MESSAGE, wait)

    async def close(self) -> None:
        await self._session.close()
