"""A record's versions as JSON."""

from aiohttp import web

from issuetracker.operations.history import find_record, list_versions
from issuetracker.store.records import versions
from issuetracker.web import params
from issuetracker.web.replies import invalid, json_reply, missing
from issuetracker.web.services import db_of

routes = web.RouteTableDef()


@routes.get("/api/records/{id}/history")
async def by_id(request: web.Request) -> web.Response:
    db, record_id = db_of(request), params.text(request.match_info, "id")
    if not await versions.count(db, record_id):
        raise missing("such record")
    return json_reply(await list_versions(db, record_id, params.paging(request.query)))


@routes.get("/api/history")
async def by_url(request: web.Request) -> web.Response:
    if not (url := params.text(request.query, "url")):
        raise invalid("`url` is required")
    if not (record_id := await find_record(db_of(request), url)):
        raise missing("record for this address")
    return json_reply(await list_versions(db_of(request), record_id, params.paging(request.query)))
