"""Who may ask: no other site's page, no rebound host name, and nobody without the token where one is set."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web

from issuetracker.web import sessions
from issuetracker.web.replies import RequestError
from issuetracker.web.services import SERVICES, db_of
from issuetracker.web.throttle import Throttle

# The name that a request's changes to rules stand under.
ACTOR = web.RequestKey("actor", str)
SESSION = web.RequestKey("session", sessions.Session)
THROTTLE = web.AppKey("throttle", Throttle)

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


def is_token(request: web.Request, offered: str, token: str) -> bool:
    return request.app[THROTTLE].is_right(request.remote or "", offered, token)


async def admit(request: web.Request) -> None:
    """Raises RequestError."""
    token = token_of(request)
    # With a token any name may be used: a rebound page has neither the token nor another name's cookie.
    if not token and not is_loopback(host_name(request)):
        raise RequestError(
            403, "FORBIDDEN", "without API_TOKEN, the worker answers only as localhost or 127.0.0.1"
        )
    if _is_cross_site(request):
        raise RequestError(403, "FORBIDDEN", "another site's page may not call the worker")
    is_open = request.path in _OPEN_PATHS or request.path.startswith("/static/")
    name = await _identify(request, token) if token and not is_open else ""
    if name is None:
        raise RequestError(
            401, "UNAUTHORIZED", "send API_TOKEN as a bearer token", {"WWW-Authenticate": "Bearer"}
        )
    surface = "api" if is_api(request) else "console"
    request[ACTOR] = f"{surface}:{name}" if name else surface


async def _identify(request: web.Request, token: str) -> str | None:
    scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer" and is_token(request, offered.strip(), token):
        return ""
    cookie = request.cookies.get(sessions.COOKIE)
    session = (
        await sessions.find_session(db_of(request), token, host_name(request), cookie) if cookie else None
    )
    if session is None:
        return None
    request[SESSION] = session
    return session.name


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
