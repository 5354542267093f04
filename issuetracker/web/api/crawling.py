"""Sources, jobs, records and failures as JSON."""

from aiohttp import web

from issuetracker.domain import messages
from issuetracker.domain.jobs import Priority
from issuetracker.domain.scope import Scope, scope_of
from issuetracker.domain.urls import url_id
from issuetracker.operations import listings, sites
from issuetracker.operations.inputs import BadInput
from issuetracker.operations.status import status
from issuetracker.operations.submit import submit
from issuetracker.store.crawl import leftovers, retries
from issuetracker.store.database import Database
from issuetracker.store.pages import failures
from issuetracker.store.pages.failures import FailureFilter
from issuetracker.store.records import records
from issuetracker.web import params
from issuetracker.web.params import ID, path_id
from issuetracker.web.replies import invalid, json_reply, missing
from issuetracker.web.services import SERVICES, db_of, types_of

routes = web.RouteTableDef()


@routes.get("/api/status")
async def show_status(request: web.Request) -> web.Response:
    services = request.app[SERVICES]
    return json_reply(await status(services.settings, db_of(request), services.bus))


@routes.get("/api/sources")
async def list_sources(request: web.Request) -> web.Response:
    query = request.query
    return json_reply(await listings.list_sources(db_of(request), params.host(query), params.paging(query)))


@routes.post("/api/sources")
async def add_source(request: web.Request) -> web.Response:
    body, settings = await params.json_object(request), request.app[SERVICES].settings
    kind = params.target_type(body, await types_of(request))
    url, every = params.text(body, "url"), params.duration(body, "every")
    [source] = await sites.add_sources(db_of(request), settings, [url], every, kind, _scope(body))
    return json_reply(source, 201)


def _scope(body: params.Values) -> Scope | None:
    if (depth := body.get("depth")) is not None and type(depth) is not int:
        raise invalid("`depth` must be a whole number")
    patterns, date = (
        (_patterns(body, "include"), _patterns(body, "exclude")),
        params.text(body, "published_after"),
    )
    try:
        return scope_of(depth, *patterns, date or None, params.duration(body, "recheck"))
    except ValueError as error:
        raise invalid(str(error)) from None


def _patterns(body: params.Values, name: str) -> list[str]:
    given = body.get(name)
    patterns = [] if given is None else given if isinstance(given, list) else [given]
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise invalid(f"`{name}` must be a list of strings")
    return patterns


@routes.delete(f"/api/sources/{ID}")
async def remove_source(request: web.Request) -> web.Response:
    if not await leftovers.remove_source(db_of(request), path_id(request)):
        raise missing(f"source {path_id(request)}")
    return json_reply({"id": path_id(request)})


@routes.get("/api/jobs")
async def list_jobs(request: web.Request) -> web.Response:
    query = request.query
    if (retrying := params.text(query, "retrying")) not in ("", "true", "false"):
        raise invalid("`retrying` must be true or false")
    host, paging = params.host(query), params.paging(query)
    return json_reply(await listings.list_jobs(db_of(request), host, paging, retrying=retrying == "true"))


@routes.post("/api/jobs")
async def submit_job(request: web.Request) -> web.Response:
    body = await params.json_object(request)
    priority = Priority.__members__.get(params.text(body, "priority").upper() or "NORMAL")
    if priority is None:
        raise invalid("`priority` must be one of high, normal, low")
    job = messages.read_job(body, priority)
    messages.check_type(job.target_type, await types_of(request))

    async def database() -> Database:
        return db_of(request)

    for result in [each async for each in submit(request.app[SERVICES].bus, database, [job], priority)]:
        if isinstance(result, BadInput):
            raise result.error
    return json_reply({"id": url_id(job.url)}, 202)


@routes.get("/api/records")
async def list_records(request: web.Request) -> web.Response:
    db, query = db_of(request), request.query
    listing = await listings.list_records(db, await params.record_filter(request), params.paging(query))
    ids = [item["id"] for item in listing.items]
    whole = sorted(await records.by_ids(db, ids), key=lambda record: ids.index(record["id"]))
    return json_reply(listings.Listing(whole, listing.next))


@routes.get("/api/records/{id}")
async def show_record(request: web.Request) -> web.Response:
    if not (found := await records.by_ids(db_of(request), [params.text(request.match_info, "id")])):
        raise missing("such record")
    return json_reply(found[0])


@routes.get("/api/failures")
async def list_failures(request: web.Request) -> web.Response:
    query = request.query
    return json_reply(
        await listings.list_failures(db_of(request), params.failure_filter(query), params.paging(query))
    )


async def _selection(
    request: web.Request, filters: tuple[str, ...] = ("ids", "code", "host", "since")
) -> FailureFilter:
    body = await params.json_object(request)
    ids = body.get("ids")
    if ids is not None and not (isinstance(ids, list) and all(isinstance(each, str) for each in ids)):
        raise invalid("`ids` must be a list of strings")
    # A misspelt filter would widen the selection.
    if unknown := body.keys() - {*filters, "all"}:
        raise invalid(f"{min(unknown)[:50]!r} is not one of {', '.join(filters)}, all")
    selection = params.failure_filter(body, ids)
    if selection == FailureFilter() and body.get("all") is not True:
        *others, last = (f"`{name}`" for name in filters)
        raise invalid(f'choose the failures by {", ".join(others)} or {last}, or send "all": true')
    return selection


@routes.post("/api/failures/retry")
async def retry_failures(request: web.Request) -> web.Response:
    return json_reply({"retried": await failures.retry(db_of(request), await _selection(request))}, 202)


@routes.post("/api/failures/dismiss")
async def dismiss_failures(request: web.Request) -> web.Response:
    return json_reply({"dismissed": await failures.dismiss(db_of(request), await _selection(request))})


@routes.post("/api/jobs/retry")
async def hurry_jobs(request: web.Request) -> web.Response:
    chosen = await _selection(request, ("ids", "host"))
    return json_reply({"retried": await retries.hurry(db_of(request), chosen.host, chosen.ids)}, 202)
