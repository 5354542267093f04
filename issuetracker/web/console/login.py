"""Signing in with API_TOKEN, under a name for the rules' history."""

import re

from aiohttp import web

from issuetracker.domain.text import printable
from issuetracker.store import sessions as stored_sessions
from issuetracker.web import access, params, sessions
from issuetracker.web.console.pages import bare_page, redirect
from issuetracker.web.replies import RequestError
from issuetracker.web.services import db_of

# A browser reads `//host` and `/\host` as another site.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]{0,2000}")

routes = web.RouteTableDef()


@routes.get("/login")
async def show_login(request: web.Request) -> web.Response:
    if not access.token_of(request):
        return redirect("/")
    return bare_page(request, "login.html", next="/", name="", problem=None)


@routes.post("/login")
async def log_in(request: web.Request) -> web.Response:
    form, token = await params.form(request), access.token_of(request)
    wanted, name = params.text(form, "next"), printable(params.text(form, "name"))
    try:
        if token and not access.is_token(request, params.text(form, "token"), token):
            raise RequestError(401, "UNAUTHORIZED", "that is not this worker's API_TOKEN")
    except RequestError as refusal:
        again = bare_page(
            request, "login.html", refusal.status, next=wanted, name=name, problem=refusal.message
        )
        again.headers.update(refusal.headers)
        return again
    reply = redirect(wanted if _OWN_PATH.fullmatch(wanted) else "/")
    if token:
        reply.set_cookie(
            sessions.COOKIE,
            await sessions.open_session(db_of(request), token, access.host_name(request), name),
            max_age=sessions.MAX_SESSION_SECONDS,
            httponly=True,
            samesite="Lax",
            secure=request.headers.get("Origin", "").startswith("https://"),
        )
    return reply


@routes.post("/logout")
async def log_out(request: web.Request) -> web.Response:
    if session := request.get(access.SESSION):
        await stored_sessions.end(db_of(request), session.id, session.expiry)
    reply = redirect("/login")
    reply.del_cookie(sessions.COOKIE)
    return reply
