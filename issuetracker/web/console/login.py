"""Signing in with API_TOKEN, under a name for the rules' history."""

import re

from aiohttp import web

from issuetracker.domain.text import printable
from issuetracker.web import access, params, sessions
from issuetracker.web.console.pages import bare_page, redirect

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
    if token and not sessions.same_secret(params.text(form, "token"), token):
        problem = "That is not this worker's API_TOKEN."
        return bare_page(request, "login.html", 401, next=wanted, name=name, problem=problem)
    reply = redirect(wanted if _OWN_PATH.fullmatch(wanted) else "/")
    if token:
        reply.set_cookie(
            sessions.COOKIE,
            sessions.open_session(token, access.host_name(request), name),
            max_age=sessions.MAX_SESSION_SECONDS,
            httponly=True,
            samesite="Lax",
            secure=request.headers.get("Origin", "").startswith("https://"),
        )
    return reply


@routes.post("/logout")
async def log_out(_: web.Request) -> web.Response:
    reply = redirect("/login")
    reply.del_cookie(sessions.COOKIE)
    return reply
