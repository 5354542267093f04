"""The HTTP client under all three SDKs, and the one place where their exceptions become results."""

import ipaddress
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

import httpx2

from issuetracker.llm.exchange import Completion
from issuetracker.llm.ledger import Outcome
from issuetracker.llm.providers import ProviderConfig

# The SDKs add headers from variables of their own, which may hold credentials meant for another server.
_PLAIN_HEADERS = frozenset(
    {
        "accept",
        "accept-encoding",
        "anthropic-version",
        "connection",
        "content-encoding",
        "content-length",
        "content-type",
        "host",
        "transfer-encoding",
        "user-agent",
    }
)

_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|prompt is too long|input token count|too many tokens", re.IGNORECASE
)
# Azure's, OpenAI's and OpenRouter's marks of a prompt that moderation turned away.
_FILTERED = re.compile(
    r'"(content_filter|content_policy_violation|invalid_prompt|flagged_input)"|ResponsibleAIPolicyViolation'
)
_GEMINI_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')
_ADVICE = {
    401: " (check the API key)",
    403: " (check the API key)",
    404: " (check LLM_MODEL and LLM_BASE_URL)",
}


def http_client(config: ProviderConfig, credential: Mapping[str, str]) -> httpx2.AsyncClient:
    async def sign(request: httpx2.Request) -> None:
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        request.headers.update(credential)

    return httpx2.AsyncClient(
        timeout=config.timeout,
        # A redirect would carry the key to another host.
        follow_redirects=False,
        # HTTPS_PROXY is how many networks reach a provider, but a proxy cannot reach our loopback.
        trust_env=not _is_local(urlsplit(config.endpoint).hostname or ""),
        event_hooks={"request": [sign], "response": [_correct_status]},
    )


async def _correct_status(response: httpx2.Response) -> None:
    """A gateway such as OpenRouter sends its 200 early, and an error's real status in the body."""
    if not response.is_success:
        return
    await response.aread()
    with suppress(ValueError, LookupError, TypeError):
        if error := response.json()["error"]:
            code = str(error.get("code")) if isinstance(error, dict) else ""
            response.status_code = int(code) if re.fullmatch(r"[45]\d\d", code) else 502


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def failed(error: Exception) -> Completion:
    response = getattr(error, "response", None)
    if isinstance(response, httpx2.Response) and not response.is_success:
        return _turned_down(response)
    cause = error.__cause__ if isinstance(error.__cause__, httpx2.HTTPError) else error
    if isinstance(cause, httpx2.TimeoutException):
        return Completion(Outcome.TIMEOUT, detail="the request timed out")
    what = "the connection failed" if isinstance(cause, httpx2.HTTPError) else "the answer is not a model's"
    return Completion(Outcome.ERROR, detail=f"{what}: {type(cause).__name__}: {cause}")


def _turned_down(response: httpx2.Response) -> Completion:
    status, body = response.status_code, response.text
    if status == 429:
        outcome = Outcome.RATE_LIMITED
    elif status in (400, 403) and _FILTERED.search(body):
        return Completion(
            Outcome.FILTERED, detail=f"a content filter blocked the page: {_complaint(response)}"
        )
    elif status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(body)):
        outcome = Outcome.TOO_LONG
    else:
        outcome = Outcome.REJECTED if status in (400, 422) else Outcome.ERROR
    advice = (
        " (check ANTHROPIC_WORKSPACE_ID)" if "anthropic-workspace-id" in body else _ADVICE.get(status, "")
    )
    detail = f"HTTP {status}{advice}: {_complaint(response)}"
    return Completion(outcome, detail=detail, retry_after=_retry_after(response))


def _complaint(response: httpx2.Response) -> str:
    with suppress(ValueError, LookupError, TypeError):
        error = response.json()["error"]
        return f"{error['message']} {error.get('param') or ''}".strip()
    return response.text


def _retry_after(response: httpx2.Response) -> float | None:
    header = response.headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(header).timestamp() - time.time()
    delay = _GEMINI_RETRY_DELAY.search(response.text)
    return float(delay[1]) if delay else None
