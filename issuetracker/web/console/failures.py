"""Dead letters, and the pages that wait for a retry."""

from aiohttp import web

from issuetracker.domain.failures import Code
from issuetracker.operations import listings
from issuetracker.store.crawl import retries
from issuetracker.store.pages import failures
from issuetracker.web import params
from issuetracker.web.console.pages import page, redirect
from issuetracker.web.console.wording import plural
from issuetracker.web.replies import invalid
from issuetracker.web.services import db_of

routes = web.RouteTableDef()


@routes.get("/failures")
async def list_failures(request: web.Request) -> web.Response:
    db, selection = db_of(request), params.failure_filter(request.query)
    return await page(
        request,
        "failures.html",
        selection=selection,
        retrying=await retries.count(db, selection.host),
        codes=sorted(Code),
        causes=await failures.count_by_code(db, selection),
        listing=await listings.list_failures(db, selection, params.paging(request.query)),
    )


@routes.get("/failures/waiting")
async def list_waiting(request: web.Request) -> web.Response:
    db, host = db_of(request), params.host(request.query)
    listing = await listings.list_jobs(db, host, params.paging(request.query), retrying=True)
    return await page(
        request, "waiting.html", host=host, retrying=await retries.count(db, host), listing=listing
    )


async def _chosen_ids(request: web.Request) -> list[str] | None:
    """The query has the list's filter. The form names one row, or all that the filter selects."""
    form = await params.form(request)
    if "id" not in form and "all" not in form:
        raise invalid("choose one, or all")
    return form.getall("id", None)


def _back_to(path: str, request: web.Request, notice: str) -> web.Response:
    return redirect(str(request.rel_url.with_path(path, keep_query=True)), notice)


@routes.post("/failures/retry")
async def retry_failures(request: web.Request) -> web.Response:
    selection = params.failure_filter(request.query, await _chosen_ids(request))
    count = await failures.retry(db_of(request), selection)
    return _back_to("/failures", request, f"Queued {plural(count, 'failure')} again.")


@routes.post("/failures/dismiss")
async def dismiss_failures(request: web.Request) -> web.Response:
    selection = params.failure_filter(request.query, await _chosen_ids(request))
    count = await failures.dismiss(db_of(request), selection)
    return _back_to("/failures", request, f"Dismissed {plural(count, 'failure')}.")


@routes.post("/failures/waiting/retry")
async def hurry_waiting(request: web.Request) -> web.Response:
    count = await retries.hurry(db_of(request), params.host(request.query), await _chosen_ids(request))
    return _back_to("/failures/waiting", request, f"Trying {plural(count, 'page')} now.")
