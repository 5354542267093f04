"""Searching, reading and exporting records."""

from aiohttp import web

from issuetracker.domain.urls import host_of
from issuetracker.operations import listings
from issuetracker.operations.export import Format, export
from issuetracker.store.records import records
from issuetracker.web import params
from issuetracker.web.console.history_view import history_view
from issuetracker.web.console.pages import page
from issuetracker.web.console.record_view import record_view
from issuetracker.web.replies import missing
from issuetracker.web.services import db_of, type_named, types_of

_CHUNK_BYTES = 64 * 1024
_CONTENT_TYPES = {Format.CSV: "text/csv", Format.JSONL: "application/x-ndjson"}

routes = web.RouteTableDef()


@routes.get("/records")
async def list_records(request: web.Request) -> web.Response:
    selection = await params.record_filter(request)
    listing = await listings.list_records(db_of(request), selection, params.paging(request.query))
    kinds = dict.fromkeys([*await types_of(request), *filter(None, [selection.target_type])])
    return await page(request, "records.html", listing=listing, selection=selection, target_types=list(kinds))


@routes.get("/records/export", allow_head=False)
async def export_records(request: web.Request) -> web.StreamResponse:
    form = params.choice(request.query, "format", Format) or Format.JSONL
    pieces = export(db_of(request), await params.record_filter(request), form)
    reply = web.StreamResponse(headers={"Content-Disposition": f'attachment; filename="records.{form}"'})
    reply.content_type, reply.charset = _CONTENT_TYPES[form], "utf-8"
    # Without the mark, Excel reads Korean in the machine's own code page.
    chunk = bytearray("\ufeff".encode() if form is Format.CSV else b"")
    async for piece in pieces:
        chunk += piece
        if len(chunk) >= _CHUNK_BYTES:
            await reply.prepare(request)
            await reply.write(bytes(chunk))
            chunk.clear()
    await reply.prepare(request)
    await reply.write_eof(bytes(chunk))
    return reply


@routes.get("/records/{id}")
async def show_record(request: web.Request) -> web.Response:
    if not (found := await records.by_ids(db_of(request), [params.text(request.match_info, "id")])):
        raise missing("such record")
    [record] = found
    view = record_view(record, await type_named(request, record["target_type"]))
    history = await history_view(db_of(request), record, params.paging(request.query).after_id())
    host = host_of(record["url"])
    return await page(request, "record.html", record=record, view=view, history=history, host=host)
