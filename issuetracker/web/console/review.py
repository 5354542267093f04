"""Reviewing a rule, and going through the proposals one after another."""

from dataclasses import replace

from aiohttp import web

from issuetracker.domain.rules import Review, Rule
from issuetracker.domain.urls import public_url
from issuetracker.learn.validate.evidence import Evidence
from issuetracker.operations import outdated_records, review, rule_versions, trials
from issuetracker.store.database import Database
from issuetracker.store.pages import parked, raw_pages
from issuetracker.store.pages import samples as kept_samples
from issuetracker.store.rules import proposals, rules
from issuetracker.store.rules.proposals import ProposalFilter
from issuetracker.web import params
from issuetracker.web.access import ACTOR
from issuetracker.web.console.pages import html_reply, page, redirect, render, within_deadline
from issuetracker.web.console.rule_view import rule_view
from issuetracker.web.console.wording import MAX_EXACT_COUNT, plural, roughly
from issuetracker.web.params import ID, path_id
from issuetracker.web.replies import RequestError, json_reply, missing, refusal_for
from issuetracker.web.services import db_of, type_named, worker_of

# The same origin lets the console reach into the frame. No script runs in there, ours or the page's.
_PREVIEW_POLICY = (
    "sandbox allow-same-origin; default-src 'none'; style-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'self'"
)

routes = web.RouteTableDef()


async def sample_pages(db: Database, rule: Rule) -> list[tuple[str, str]]:
    """The id and URL of each. A proposal is shown on the pages of its evidence, and any other rule on the newest.

    A mix would not do: after a redesign, no one rule reads both.
    """
    evidence = Evidence.from_json(await rules.evidence_of(db, rule.id or 0) or {})
    places = {url: place for place, url in enumerate(evidence.sample_urls)}
    own = await _with_urls(db, await kept_samples.of_rule(db, rule.id or 0))
    own.sort(key=lambda sample: places.get(sample[1], len(places)))
    if own and rule.review is Review.PENDING:
        return own
    newest = await trials.stored_page_ids(db, replace(rule, id=None))
    return await _with_urls(db, await kept_samples.not_before_rule(db, rule.id or 0, newest)) or own


async def _with_urls(db: Database, page_ids: list[str]) -> list[tuple[str, str]]:
    return [(page_id, public_url(url)) for page_id, url in await raw_pages.urls(db, page_ids)]


async def releasable(db: Database, rule: Rule) -> int:
    return await parked.count_covered(db, rule, MAX_EXACT_COUNT)


async def _stored_evidence(db: Database, rule: Rule, *, has_samples: bool) -> Evidence | None:
    """Only a proposal keeps it. Any other rule's may be of other selectors or older pages."""
    is_as_proposed = rule.review is Review.PENDING and rule.updated_at == rule.created_at
    stored = await rules.evidence_of(db, rule.id or 0) if is_as_proposed or not has_samples else None
    return Evidence.from_json(stored) if stored else None


async def _queue(db: Database) -> list[int]:
    return [row["id"] for row in await proposals.ranked(db, ProposalFilter())]


def _following(queue: list[int], rule_id: int) -> int | None:
    """After the last comes the first."""
    place = queue.index(rule_id) + 1 if rule_id in queue else 0
    return next((other for other in (*queue[place:], *queue[:1]) if other != rule_id), None)


async def enabled_notice(db: Database, rule: Rule, waiting: int) -> str:
    name = f"Enabled version {rule.version} for {rule.host_pattern}"
    winner = await rule_versions.in_use(db, rule, [url for _, url in await sample_pages(db, rule)])
    if winner and winner.id != rule.id:
        return f"{name}, but rule {winner.id} (version {winner.version}) outranks it until you disable that."
    return f"{name}, releasing {roughly(waiting, 'parked page')}."


async def _disable(db: Database, rule: Rule, actor: str) -> web.Response:
    was_in_use = not rule_versions.is_replaced(rule, await rules.versions_of(db, rule)) and rule.enabled
    successor = await rule_versions.successor(db, rule) if was_in_use else None
    await review.disable(db, rule.id or 0, actor)
    notice = f"Disabled version {rule.version} for {rule.host_pattern}."
    if successor:
        notice += f" Version {successor.version} for {successor.host_pattern} now reads its pages."
        return redirect(f"/rules/{successor.id}", notice, rule.id)
    return redirect(
        f"/rules/{rule.id}", f"{notice} Its records stay{', and new pages are parked' * was_in_use}."
    )


@routes.get(f"/rules/{ID}")
async def show_rule(request: web.Request) -> web.Response:
    db, rule_id = db_of(request), path_id(request)
    rule, queue = await rules.get(db, rule_id), await _queue(db)
    samples = await sample_pages(db, rule)
    evidence = await _stored_evidence(db, rule, has_samples=bool(samples))
    versions = await rules.versions_of(db, rule)
    in_use = await rule_versions.in_use(db, rule, [url for _, url in samples])
    is_replaced, step = rule_versions.is_replaced(rule, versions), rule_versions.step_back(versions)
    return await page(
        request,
        "review.html",
        rule=rule,
        view=await rule_view(request, rule),
        evidence=evidence,
        samples=samples,
        in_use=None if in_use and in_use.id == rule_id else in_use,
        is_replaced=is_replaced,
        previous=step[1] if step and step[0].id == rule_id else None,
        successor=await rule_versions.successor(db, rule) if rule.enabled and not is_replaced else None,
        outdated=await outdated_records.offer(worker_of(request), rule),
        releases=await releasable(db, rule),
        queue=queue,
        following=_following(queue, rule_id),
        preceding=queue[queue.index(rule_id) - 1] if rule_id in queue[1:] else None,
    )


@routes.get(f"/rules/{ID}/trial")
async def try_stored_rule(request: web.Request) -> web.Response:
    from issuetracker.operations import record_evidence  # With all the parsers, so not at the start.

    db = db_of(request)
    rule = await rules.get(db, path_id(request))
    # The screen names its samples, as newer pages may have arrived since it numbered them.
    named = request.query.getall("sample", [])[: kept_samples.MAX_SAMPLES]
    ids = [params.text({"sample": page_id}, "sample") for page_id in named]
    samples = await _with_urls(db, ids) or await sample_pages(db, rule)
    pages = [kept.page for kept in await raw_pages.load(db, [page_id for page_id, _ in samples])]
    view = await rule_view(request, rule)
    worker, evidence = worker_of(request), await _stored_evidence(db, rule, has_samples=True)
    evidence = evidence or await trials.try_rule(worker, db, rule, view.record_type, pages)
    with within_deadline():
        evidence = await record_evidence.with_records(worker, evidence, rule, view.record_type, pages)
    html = render("evidence.html", rule=rule, view=view, evidence=evidence, samples=samples)
    return json_reply({"html": html})


@routes.post(f"/rules/{ID}/reparse")
async def read_records_again(request: web.Request) -> web.Response:
    db, limit = db_of(request), worker_of(request).settings.parked_host_limit
    rule = await rules.get(db, path_id(request))
    count = await outdated_records.read_again(db, rule, limit)
    notice = f"Reading {plural(count, 'record')} again. Those that change are published again."
    if await outdated_records.count(db, rule):
        notice += " PARKED_HOST_LIMIT lets no more wait at once, so ask again for the rest."
    return redirect(f"/rules/{rule.id}", notice)


@routes.post(f"/rules/{ID}/{{verb:enable|disable|reject|rollback|regenerate}}")
async def give_verdict(request: web.Request) -> web.Response:
    db, rule_id, actor = db_of(request), path_id(request), request[ACTOR]
    rule, seen = await rules.get(db, rule_id), params.text(await params.form(request), "seen")
    if seen and seen != str(rule.updated_at):
        raise RequestError(
            409, "CHANGED", f"rule {rule_id} changed while you were looking, and is {rule.state}; look again"
        )
    name, was_pending = f"version {rule.version} for {rule.host_pattern}", rule.review is Review.PENDING
    before = await _queue(db) if was_pending else []
    match verb := request.match_info["verb"]:
        case "enable":
            waiting = await releasable(db, rule)
            notice = await enabled_notice(db, rule := await review.enable(db, rule_id, actor), waiting)
            offer = await outdated_records.offer(worker_of(request), rule)
            if offer and offer.is_useful:  # It is made on the rule's own screen.
                return redirect(f"/rules/{rule_id}", notice)
        case "disable":
            return await _disable(db, rule, actor)
        case "reject":
            await review.reject(db, rule_id, actor)
            notice = f"Rejected {name}. Its pages stay parked."
        case "rollback":
            withdrawn, restored = await review.roll_back(
                db, rule_id, actor, params.number(request.query, "to")
            )
            notice = f"Disabled version {withdrawn.version}. Version {restored.version} is in use again."
            return redirect(f"/rules/{restored.id}", notice)
        case _:
            await review.regenerate(db, rule.host_pattern, rule.target_type)
            notice = f"Asked for a new proposal for {rule.host_pattern}."
    if was_pending:
        left = {rule_id, *await proposals.pending_ids(db)}  # Enabling one may have outdated another.
        following = _following([other for other in before if other in left], rule_id)
        onward = f"/rules/{following}" if following else "/review"
        return redirect(onward, notice, None if verb == "regenerate" else rule_id)
    return redirect(f"/rules/{rule_id}", notice)


@routes.get("/preview/{page}")
async def show_preview(request: web.Request) -> web.Response:
    try:
        reply = html_reply(render("preview.html", markup=await _drawn(request), problem=None))
    except Exception as error:  # The console's own error page may not be framed.
        refusal = refusal_for(error, request)
        reply = html_reply(render("preview.html", markup="", problem=refusal.message), refusal.status)
    reply.headers["Content-Security-Policy"] = _PREVIEW_POLICY
    return reply


async def _drawn(request: web.Request) -> str:
    from issuetracker.operations import preview

    db, rule_id = db_of(request), params.number(request.query, "rule")
    if not (kept := await raw_pages.load_one(db, params.text(request.match_info, "page"))):
        raise missing("such page; it may have passed RAW_RETENTION")
    rule = await rules.get(db, rule_id) if rule_id else None
    record_type, selectors = (
        (await type_named(request, rule.target_type), rule.selectors) if rule else (None, {})
    )
    with within_deadline():
        return await worker_of(request).parsers.run(preview.draw_page, kept.page, record_type, selectors)
