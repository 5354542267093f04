"""The routes, and what happens around every one of them."""

from aiohttp import web
from aiohttp.typedefs import Handler

from issuetracker.web import access, probes
from issuetracker.web.api.extract import Extraction
from issuetracker.web.replies import refusal_for
from issuetracker.web.services import SERVICES, Services

MAX_REQUEST_BYTES = 1024 * 1024  # POST /extract, which may carry a page, has its own limit.


@web.middleware
async def _guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        access.admit(request)
        return await handler(request)
    except Exception as error:
        return refusal_for(error, request).as_json()


def make_app(services: Services) -> web.Application:
    app = web.Application(middlewares=[_guarded], client_max_size=MAX_REQUEST_BYTES)
    app[SERVICES] = services
    app.add_routes(
        [
            web.get("/healthz", probes.healthz),
            web.get("/readyz", probes.Readiness().readyz),
            web.get("/metrics", probes.metrics),
            web.post("/extract", Extraction(services.settings.extract_concurrency).extract),
        ]
    )
    return app
