"""Rules as JSON."""

from aiohttp import web

from issuetracker.domain.rules import Review
from issuetracker.operations import bulk_review, listings, review
from issuetracker.operations.rule_files import read_rule
from issuetracker.store.pages import parked
from issuetracker.store.rules import rules
from issuetracker.store.rules.proposals import ProposalFilter
from issuetracker.web import params
from issuetracker.web.access import ACTOR
from issuetracker.web.params import ID, path_id
from issuetracker.web.replies import invalid, json_reply
from issuetracker.web.services import db_of, types_of

routes = web.RouteTableDef()


@routes.get("/api/rules")
async def list_rules(request: web.Request) -> web.Response:
    query = request.query
    state = params.choice(query, "review", Review)
    selection = params.proposal_filter(query, await types_of(request))
    if state is Review.PENDING:
        return json_reply(await listings.list_pending(db_of(request), selection, params.paging(query)))
    if selection != ProposalFilter(selection.host):
        raise invalid("every filter but `host` needs `review=pending`")
    return json_reply(
        await listings.list_rules(db_of(request), params.host(query), state, params.paging(query))
    )


@routes.post("/api/rules")
async def add_rule(request: web.Request) -> web.Response:
    draft = read_rule(await params.json_object(request), await types_of(request))
    [rule] = await review.add(db_of(request), [draft], request[ACTOR])
    return json_reply(rule.to_row() | {"warnings": draft.warnings}, 201)


@routes.post("/api/rules/enable")
@routes.post("/api/rules/reject")
async def decide_many(request: web.Request) -> web.Response:
    ids = (await params.json_object(request)).get("ids")
    if not isinstance(ids, list) or not all(type(each) is int and abs(each) < 2**63 for each in ids):
        raise invalid("`ids` must be a list of rule ids")
    verdict = bulk_review.Verdict(request.url.name)
    outcome = await bulk_review.decide(db_of(request), verdict, ids, None, request[ACTOR])
    skipped = [{"id": rule_id, "reason": why} for rule_id, why in outcome.skipped.items()]
    return json_reply({"done": outcome.done, "skipped": skipped})


@routes.get(f"/api/rules/{ID}")
async def show_rule(request: web.Request) -> web.Response:
    db, rule_id = db_of(request), path_id(request)
    rule, evidence = await rules.get(db, rule_id), await rules.evidence_of(db, rule_id)
    return json_reply(
        rule.to_row() | {"evidence": evidence, "parked_pages": await parked.count_covered(db, rule)}
    )


@routes.delete(f"/api/rules/{ID}")
async def delete_rule(request: web.Request) -> web.Response:
    return json_reply((await review.delete(db_of(request), path_id(request), request[ACTOR])).to_row())


@routes.post(f"/api/rules/{ID}/enable")
async def enable_rule(request: web.Request) -> web.Response:
    return json_reply((await review.enable(db_of(request), path_id(request), request[ACTOR])).to_row())


@routes.post(f"/api/rules/{ID}/disable")
async def disable_rule(request: web.Request) -> web.Response:
    return json_reply((await review.disable(db_of(request), path_id(request), request[ACTOR])).to_row())


@routes.post(f"/api/rules/{ID}/reject")
async def reject_rule(request: web.Request) -> web.Response:
    return json_reply((await review.reject(db_of(request), path_id(request), request[ACTOR])).to_row())


@routes.post(f"/api/rules/{ID}/rollback")
async def roll_back_rule(request: web.Request) -> web.Response:
    _, restored = await review.roll_back(db_of(request), path_id(request), request[ACTOR])
    return json_reply(restored.to_row())


@routes.post(f"/api/rules/{ID}/regenerate")
async def regenerate_rule(request: web.Request) -> web.Response:
    rule = await rules.get(db_of(request), path_id(request))
    await review.regenerate(db_of(request), rule.host_pattern, rule.target_type)
    return json_reply(rule.to_row(), 202)
