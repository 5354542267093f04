"""Record types as JSON."""

from aiohttp import web

from issuetracker.operations import record_types
from issuetracker.web import params
from issuetracker.web.replies import json_reply
from issuetracker.web.services import db_of

routes = web.RouteTableDef()


@routes.get("/api/types")
async def list_types(request: web.Request) -> web.Response:
    return json_reply({"items": await record_types.list_types(db_of(request)), "next": None})


@routes.post("/api/types")
async def add_type(request: web.Request) -> web.Response:
    draft = record_types.read_type(await params.json_object(request))
    warnings = await record_types.add_type(db_of(request), draft)
    return json_reply({"name": draft.record_type.name, "warnings": warnings}, 201)


@routes.get("/api/types/{name}")
async def show_type(request: web.Request) -> web.Response:
    with params.path_type(request) as name:
        return json_reply(await record_types.schema_of(db_of(request), name))


@routes.delete("/api/types/{name}")
async def remove_type(request: web.Request) -> web.Response:
    with params.path_type(request) as name:
        await record_types.remove_type(db_of(request), name)
    return json_reply({"name": name})
