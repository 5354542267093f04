"""The proposals that await review, and deciding many of them at once."""

from dataclasses import replace
from datetime import datetime

from aiohttp import web

from issuetracker.operations import bulk_review, listings
from issuetracker.operations.bulk_review import Verdict
from issuetracker.store.rules.proposals import MAX_COUNTED, ProposalFilter
from issuetracker.web import params
from issuetracker.web.access import ACTOR
from issuetracker.web.console.pages import page, redirect
from issuetracker.web.console.wording import plural
from issuetracker.web.replies import invalid
from issuetracker.web.services import db_of, types_of

ROWS_BEFORE_ASKING = 20

routes = web.RouteTableDef()


@routes.get("/review")
async def show_queue(request: web.Request) -> web.Response:
    db, types = db_of(request), await types_of(request)
    selection = params.proposal_filter(request.query, types)
    matching = await bulk_review.select(db, selection)
    return await page(
        request,
        "queue.html",
        listing=await listings.page_of_proposals(db, matching.rows, params.paging(request.query)),
        matching=matching,
        selection=selection,
        is_filtered=selection != ProposalFilter(),
        types=types,
        parked_cap=MAX_COUNTED,
    )


@routes.post("/review/{verdict:enable|reject}/confirm")
async def ask_first(request: web.Request) -> web.Response:
    db, form = db_of(request), await params.form(request)
    selection = params.proposal_filter(request.query, await types_of(request))
    if not params.text(form, "all"):
        selection = ProposalFilter(ids=_ids(" ".join(form.getall("id", []))))
    chosen = await bulk_review.select(db, replace(selection, as_of=_as_of(params.text(form, "as_of"))))
    if not chosen.rows:
        why = "Tick some proposals first." if selection.ids == [] else "Those have changed. Look again."
        return redirect(_queue(request), why)
    return await page(
        request,
        "confirm_review.html",
        verdict=request.match_info["verdict"],
        chosen=chosen,
        changed=len(set(selection.ids or ()) - set(chosen.ids)),
        rows=(await listings.page_of_proposals(db, chosen.rows, listings.Paging(ROWS_BEFORE_ASKING))).items,
        parked_cap=MAX_COUNTED,
    )


@routes.post("/review/{verdict:enable|reject}")
async def decide(request: web.Request) -> web.Response:
    verdict, form = Verdict(request.match_info["verdict"]), await params.form(request)
    ids, as_of = _ids(params.text(form, "ids")), _as_of(params.text(form, "as_of"))
    outcome = await bulk_review.decide(db_of(request), verdict, ids, as_of, request[ACTOR])
    notice = f"{verdict.past} {plural(len(outcome.done), 'proposal')}."
    if outcome.skipped:
        return await page(request, "skipped_review.html", summary=notice, skipped=outcome.skipped)
    return redirect(_queue(request), notice)


def _queue(request: web.Request) -> str:
    return str(request.rel_url.with_path("/review", keep_query=True))


def _ids(given: str) -> list[int]:
    return [params.number({"id": each}, "id") or 0 for each in given.split()]


def _as_of(given: str) -> datetime:
    try:
        return datetime.fromisoformat(given).astimezone()
    except (ValueError, OverflowError):
        raise invalid("`as_of` must be the time at which the proposals were shown") from None
