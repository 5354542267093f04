"""The record types, and the schema of each."""

import json

from aiohttp import web

from issuetracker.domain.record_types import RecordType
from issuetracker.operations import record_types
from issuetracker.operations.errors import OperationError
from issuetracker.operations.rule_places import Place, places_of
from issuetracker.operations.type_files import read_type
from issuetracker.store.rules import record_types as stored_types
from issuetracker.web import params
from issuetracker.web.console.pages import page, redirect
from issuetracker.web.console.wording import type_path
from issuetracker.web.services import db_of, type_named

routes = web.RouteTableDef()


async def _types_page(request: web.Request, pasted: str = "", problem: str | None = None) -> web.Response:
    rows = await record_types.list_types(db_of(request))
    return await page(request, "types.html", rows=rows, pasted=pasted, problem=problem)


def _is_added(place: Place, record_type: RecordType) -> bool:
    """Whether a schema gave it. A built-in type's own fields are shown as a record holds them."""
    return not place.is_built_in and place.keys[0] not in (field.name for field in record_type.output)


async def _type_page(request: web.Request, name: str, **values: object) -> web.Response:
    db = db_of(request)
    schema, record_type = await record_types.schema_of(db, name), await type_named(request, name)
    return await page(
        request,
        "type.html",
        record_type=record_type,
        places=[place for place in places_of(record_type, {}) if _is_added(place, record_type)],
        schema=schema,
        is_stored=name in await stored_types.schemas(db),
        usage=await stored_types.usage(db, name),
        **values,
    )


@routes.get("/types")
async def list_types(request: web.Request) -> web.Response:
    return await _types_page(request)


@routes.post("/types")
async def add_type(request: web.Request) -> web.Response:
    """A refusal leaves the schema as it was pasted."""
    pasted = params.text(await params.form(request), "schema")
    try:
        draft = read_type(_decoded(pasted))
    except OperationError as error:
        reply = await _types_page(request, pasted, str(error))
        reply.set_status(422)
        return reply
    name = draft.record_type.name
    if warnings := await record_types.add_type(db_of(request), draft):  # Too long for a notice's cookie.
        return await _type_page(request, name, warnings=warnings, notice=f"Stored the type {name}.")
    return redirect(type_path(name), f"Stored the type {name}.")


def _decoded(pasted: str) -> object:
    try:
        return json.loads(pasted)
    except (ValueError, RecursionError) as error:
        raise OperationError(f"this is not JSON: {error}") from None


@routes.get("/types/{name}")
async def show_type(request: web.Request) -> web.Response:
    with params.path_type(request) as name:
        return await _type_page(request, name, warnings=[])


@routes.post("/types/{name}/remove")
async def remove_type(request: web.Request) -> web.Response:
    with params.path_type(request) as name:
        await record_types.remove_type(db_of(request), name)
    return redirect("/types", f"Removed the schema of {name}. Its records stay.")
