"""Dead letters, and retrying them."""

from aiohttp import web

from issuetracker.domain.failures import Code
from issuetracker.operations import listings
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
        codes=sorted(Code),
        causes=await failures.count_by_code(db, selection),
        listing=await listings.list_failures(db, selection, params.paging(request.query)),
    )


@routes.post("/failures/retry")
async def retry_failures(request: web.Request) -> web.Response:
    """The query has the list's filter. The form names one failure, or all that the filter selects."""
    form = await params.form(request)
    if "id" not in form and "all" not in form:
        raise invalid("choose the failures to retry")
    count = await failures.retry(
        db_of(request), params.failure_filter(request.query, form.getall("id", None))
    )
    return redirect(
        str(request.rel_url.with_path("/failures", keep_query=True)),
        f"Queued {plural(count, 'failure')} again.",
    )
