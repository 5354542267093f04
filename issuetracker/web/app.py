"""The routes, and what happens around every one of them."""

from aiohttp import web
from aiohttp.typedefs import Handler

from issuetracker.web import access, probes
from issuetracker.web.api import crawling, history, openapi, record_types, rules, sites
from issuetracker.web.api.extract import Extraction
from issuetracker.web.console import (
    editor,
    failures,
    hosts,
    login,
    overview,
    pages,
    queue,
    records,
    review,
    teaching,
)
from issuetracker.web.console import record_types as type_screens
from issuetracker.web.replies import refusal_for
from issuetracker.web.services import SERVICES, Services
from issuetracker.web.throttle import Throttle

MAX_REQUEST_BYTES = 1024 * 1024  # POST /extract, which may carry a page, has its own limit.

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, our own forms would arrive with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@web.middleware
async def _guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        await access.admit(request)
        return await handler(request)
    except Exception as error:
        if (
            request.writer.output_size
        ):  # Part of a reply is out. Only a cut connection shows that it is not whole.
            raise
        refusal = refusal_for(error, request)
        return refusal.as_json() if access.is_api(request) else pages.refusal_page(request, refusal)


async def _add_headers(request: web.Request, reply: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        reply.headers.setdefault(name, value)
    reply.headers["Cache-Control"] = "no-cache" if request.path.startswith("/static/") else "no-store"


def make_app(services: Services) -> web.Application:
    app = web.Application(middlewares=[_guarded], client_max_size=MAX_REQUEST_BYTES)
    app[SERVICES] = services
    app[access.THROTTLE] = Throttle()
    app.on_response_prepare.append(_add_headers)
    app.add_routes(
        [
            web.get("/healthz", probes.healthz),
            web.get("/readyz", probes.Readiness().readyz),
            web.get("/metrics", probes.metrics),
            web.post("/extract", Extraction(services.settings.extract_concurrency).extract),
            web.static("/static", pages.STATIC),
        ]
    )
    screens = (overview, queue, review, editor, teaching, hosts, type_screens, failures, records, login)
    for module in (rules, record_types, crawling, history, sites, openapi, *screens):
        app.add_routes(module.routes)
    return app
