"""Rendering a template as a reply, and the notice that one page leaves for the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlencode

from aiohttp import web

from issuetracker.domain.text import printable, storable
from issuetracker.operations.errors import OperationError
from issuetracker.store.reports import overview
from issuetracker.web import access
from issuetracker.web.console.wording import FILTERS
from issuetracker.web.replies import RequestError
from issuetracker.web.services import db_of
from issuetracker.worker.runtime.process_pool import CutOff

if TYPE_CHECKING:
    from jinja2 import Environment

STATIC = Path(__file__).with_name("static")
MAX_NOTICE_CHARS = 300

_NOTICE = "issuetracker_notice"


def _shown(value: object) -> object:
    """Escaping keeps markup out. This keeps out the control characters that reorder or hide text."""
    return "" if value is None else printable(value) if type(value) is str else value


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    return environment


def render(template: str, /, **values: object) -> str:
    return _templates().get_template(template).render(values)


def html_reply(html: str, status: int = 200) -> web.Response:
    return web.Response(text=html, status=status, content_type="text/html")


def bare_page(request: web.Request, template: str, status: int = 200, /, **values: object) -> web.Response:
    """Needs no database."""

    def link(path: str = request.path, **changes: object) -> str:
        """With this page's query, changed, and from its first page unless a cursor is given."""
        query = {name: storable(value) for name, value in request.query.items()} | {"cursor": None, **changes}
        return f"{path}?{urlencode({name: value for name, value in query.items() if value})}".removesuffix(
            "?"
        )

    rule_id, _, notice = unquote(request.cookies.get(_NOTICE, "")).partition(" ")
    frame = {
        "query": request.query,
        "link": link,
        "waiting": 0,
        "has_login": bool(access.token_of(request)),
        "notice": notice,
        "notice_rule": rule_id if rule_id.isdecimal() else None,
    }
    reply = html_reply(render(template, **(frame | values)), status)
    if notice:
        reply.del_cookie(_NOTICE)
    return reply


async def page(request: web.Request, template: str, /, **values: object) -> web.Response:
    return bare_page(request, template, waiting=await overview.count_proposals(db_of(request)), **values)


def refusal_page(request: web.Request, refusal: RequestError) -> web.Response:
    if request.headers.get("Accept") == "application/json":  # The console's own script.
        return refusal.as_json()
    if refusal.status == 401:
        wanted = request.raw_path if request.method == "GET" else "/"
        reply = bare_page(request, "login.html", 401, next=wanted, name="", problem=None)
    else:
        reply = bare_page(request, "refusal.html", refusal.status, refusal=refusal)
    reply.headers.update(refusal.headers)
    return reply


def redirect(location: str, notice: str = "", rule_id: int | None = None) -> web.Response:
    reply = web.Response(status=303, headers={"Location": location})
    if notice:
        value = quote(f"{rule_id or '-'} {notice[:MAX_NOTICE_CHARS]}", safe="")
        reply.set_cookie(_NOTICE, value, max_age=60, httponly=True, samesite="Strict")
    return reply


@contextmanager
def within_deadline() -> Iterator[None]:
    try:
        yield
    except CutOff as error:
        raise OperationError(f"the rule is too costly to run on this page: {error.message}") from None
