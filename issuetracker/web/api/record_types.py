"""Record types as JSON."""

from aiohttp import web

from issuetracker.domain.urls import without_credentials
from issuetracker.operations import record_types, teaching
from issuetracker.operations.example_files import read_examples
from issuetracker.operations.type_files import known_type, read_type
from issuetracker.web import params
from issuetracker.web.replies import invalid, json_reply
from issuetracker.web.services import db_of, types_of

routes = web.RouteTableDef()


@routes.get("/api/types")
async def list_types(request: web.Request) -> web.Response:
    return json_reply({"items": await record_types.list_types(db_of(request)), "next": None})


@routes.post("/api/types")
async def add_type(request: web.Request) -> web.Response:
    draft = read_type(await params.json_object(request))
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


@routes.post("/api/types/{name}/examples")
async def teach(request: web.Request) -> web.Response:
    with params.path_type(request) as name:
        record_type = known_type(await types_of(request), name)
    documents = (await params.json_object(request)).get("examples")
    placed = enumerate(documents if isinstance(documents, list) else ())
    given = read_examples(((f"examples[{index}]", document) for index, document in placed), record_type)
    if not given.by_id:
        raise invalid('`examples` must be an array of {"url": ..., "fields": {...}}, with at least one value')
    taught = await teaching.teach(db_of(request), given)
    fetching = [without_credentials(job.url) for job in taught.to_fetch]
    return json_reply({"examples": len(given.by_id), "hosts": taught.hosts, "fetching": fetching}, 202)
