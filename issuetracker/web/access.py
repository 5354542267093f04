"""Who may ask: no other site's page, no rebound host name, and nobody without the token where one is set."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web

from issuetracker.web import sessions
from issuetracker.web.replies import RequestError
from issuetracker.web.services import SERVICES

# The name that a request's changes to rules stand under.
ACTOR = web.RequestKey("actor", str)

_OPEN_PATHS = ("/healthz", "/readyz", "/metrics", "/login")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def is_api(request: web.Request) -> bool:
    return request.path in ("/extract", "/healthz", "/readyz", "/metrics") or request.path.startswith("/api/")


def host_name(request: web.Request) -> str:
    with suppress(ValueError):
        return (urlsplit(f"//{request.host}").hostname or "").removesuffix(".")
    return ""


def token_of(request: web.Request) -> str | None:
    token = request.app[SERVICES].settings.api_token
    return token.get_secret_value() if token else None


def admit(request: web.Request) -> None:
    """Raises Refusal."""
    token = token_of(request)
    # With a token any name may be used: a rebound page has neither the token nor another name's cookie.
    if not token and not is_loopback(host_name(request)):
        raise RequestError(
            403, "FORBIDDEN", "without API_TOKEN, the worker answers only as localhost or 127.0.0.1"
        )
    if _is_cross_site(request):
        raise RequestError(403, "FORBIDDEN", "another site's page may not call the worker")
    name = _identify(request, token) if token else ""
    if name is None and request.path not in _OPEN_PATHS and not request.path.startswith("/static/"):
        raise RequestError(
            401, "UNAUTHORIZED", "send API_TOKEN as a bearer token", {"WWW-Authenticate": "Bearer"}
        )
    surface = "api" if is_api(request) else "console"
    request[ACTOR] = f"{surface}:{name}" if name else surface


def _identify(request: web.Request, token: str) -> str | None:
    scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer" and sessions.same_secret(offered.strip(), token):
        return ""
    return sessions.name_in_session(token, host_name(request), request.cookies.get(sessions.COOKIE, ""))


def _is_cross_site(request: web.Request) -> bool:
    headers, only_reads = request.headers, request.method in ("GET", "HEAD")
    if site := headers.get("Sec-Fetch-Site"):
        follows_a_link = only_reads and headers.get("Sec-Fetch-Dest") == "document"
        return site not in ("same-origin", "none") and not follows_a_link
    # Browsers leave that header out over plain HTTP beyond loopback. Programs send none of the three.
    source = headers.get("Origin") or (None if only_reads else headers.get("Referer"))
    with suppress(ValueError):
        return source is not None and urlsplit(source).netloc.lower() != request.host.lower()
    return True
