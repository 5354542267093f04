"""Per-site settings as JSON. Secrets go in, and never come out."""

from aiohttp import web

from issuetracker.operations import sites
from issuetracker.store.crawl import site_settings
from issuetracker.web import params
from issuetracker.web.replies import json_reply, missing
from issuetracker.web.services import db_of

routes = web.RouteTableDef()


def _pattern(request: web.Request) -> str:
    return sites.host_pattern_of(params.text(request.match_info, "host"))


async def _site(request: web.Request) -> web.Response:
    return json_reply(await sites.describe_site(db_of(request), _pattern(request)))


@routes.get("/api/sites")
async def list_sites(request: web.Request) -> web.Response:
    stored = await site_settings.load_all(db_of(request))
    items = [{"host_pattern": host, "settings": sites.without_secrets(row)} for host, row in stored.items()]
    return json_reply({"items": items, "next": None})


@routes.get("/api/sites/{host}")
async def show_site(request: web.Request) -> web.Response:
    return await _site(request)


@routes.patch("/api/sites/{host}")
async def change_site(request: web.Request) -> web.Response:
    await sites.change_site(
        db_of(request), _pattern(request), await params.json_object(request), inherit=True
    )
    return await _site(request)


@routes.delete("/api/sites/{host}")
async def remove_site(request: web.Request) -> web.Response:
    if not await site_settings.remove(db_of(request), _pattern(request)):
        raise missing(f"setting for {_pattern(request)}")
    return await _site(request)
