"""The editor: a draft is tried on the samples as it is typed, and saved as the next version."""

from dataclasses import replace

from aiohttp import web
from multidict import MultiDict

from issuetracker.domain.json_schema import MAX_FIELD_NAME_CHARS
from issuetracker.domain.record_types import PAGE, RecordType
from issuetracker.domain.rules import Rule, path_matches
from issuetracker.domain.settlements import KeptPage
from issuetracker.domain.urls import host_of, public_url
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.operations import editing, trials
from issuetracker.operations.sites import host_pattern_of
from issuetracker.store.pages import raw_pages
from issuetracker.store.pages.samples import MAX_SAMPLES
from issuetracker.store.rules import rules
from issuetracker.web import params
from issuetracker.web.access import ACTOR
from issuetracker.web.console import rule_form
from issuetracker.web.console.pages import page, redirect, render, within_deadline
from issuetracker.web.console.review import enabled_notice, releasable, sample_pages
from issuetracker.web.console.rule_view import RuleView, rule_view
from issuetracker.web.params import ID, path_id
from issuetracker.web.replies import invalid, json_reply
from issuetracker.web.services import db_of, types_of, worker_of

routes = web.RouteTableDef()


async def _editor(request: web.Request, rule: Rule) -> web.Response:
    view = await rule_view(request, rule)
    inputs, others = rule_form.split(rule.selectors, view.places)
    return await page(
        request,
        "editor.html",
        rule=rule,
        samples=await sample_pages(db_of(request), rule),
        view=view,
        inputs=inputs,
        others=others,
        version=await rules.next_version_on_any_path(db_of(request), rule),
    )


@routes.get(f"/rules/{ID}/edit")
async def edit_rule(request: web.Request) -> web.Response:
    return await _editor(request, await rules.get(db_of(request), path_id(request)))


@routes.get("/editor")
async def write_rule(request: web.Request) -> web.Response:
    kind = params.target_type(request.query, await types_of(request)) or PAGE
    return await _editor(request, Rule(host_pattern_of(params.text(request.query, "host")), kind, {}))


async def _draft(request: web.Request, form: MultiDict[str]) -> tuple[Rule, RecordType]:
    types = await types_of(request)
    draft = rule_form.read_form(form, types)
    return draft, types[draft.target_type]


async def _pages(request: web.Request, form: MultiDict[str]) -> list[KeptPage]:
    """The form names them, so that they stay the same while new pages arrive."""
    return await raw_pages.load(db_of(request), form.getall("sample", [])[:MAX_SAMPLES])


def _shown(form: MultiDict[str], pages: list[KeptPage]) -> int:
    ids = [kept.id for kept in pages]
    if form.get("shown") not in ids:
        raise invalid("the sample page is no longer stored; reload the editor")
    return ids.index(form["shown"])


@routes.post("/editor/trial")
async def try_draft(request: web.Request) -> web.Response:
    from issuetracker.operations import preview, record_evidence  # With all the parsers, so not at the start.

    form, pipeline = await params.form(request), worker_of(request)
    (draft, record_type), pages = await _draft(request, form), await _pages(request, form)
    shown = pages[_shown(form, pages)].page
    evidence = await trials.try_rule(
        pipeline, db_of(request), draft, record_type, [kept.page for kept in pages]
    )
    if missed := [kept for kept in pages if not path_matches(draft.path_pattern, kept.page.url)]:
        doubt = f"the path pattern leaves out {len(missed)} of the {len(pages)} samples"
        evidence = replace(evidence, doubts=(*evidence.doubts, doubt))
    with within_deadline():
        evidence = await record_evidence.with_records(
            pipeline, evidence, draft, record_type, [kept.page for kept in pages]
        )
        marks, values = await pipeline.parsers.run(preview.try_on_page, shown, record_type, draft.selectors)
    samples = [(kept.id, public_url(kept.page.url)) for kept in pages]
    view = RuleView.of(draft, record_type)
    html = render("trial.html", view=view, evidence=evidence, samples=samples, values=values)
    fields = [(number, rule_form.form_id(place)) for number, place in marks.fields.items()]
    return json_reply({"html": html, "fields": fields, "excluded": marks.excluded})


@routes.post("/editor/field")
async def add_field(request: web.Request) -> web.Response:
    """The inputs for one more field of a built-in type, or of its items."""
    form = await params.form(request)
    (draft, record_type), name = await _draft(request, form), params.text(form, "new_field")
    if not (name and name.isprintable() and len(name) <= MAX_FIELD_NAME_CHARS):
        raise invalid(f"a field's name has 1 to {MAX_FIELD_NAME_CHARS} printable characters")
    inside = rule_form.keys_of(given) if (given := params.text(form, "inside")) else ()
    place = rule_form.place_at(record_type, draft.selectors, (*inside, "fields", name))
    html = render("new_field.html", place=place, record_type=record_type, samples=form.getall("sample", []))
    return json_reply({"html": html})


@routes.post("/editor/pick")
async def suggest_selectors(request: web.Request) -> web.Response:
    from issuetracker.operations import leaving_out, picking

    form = await params.form(request)
    (draft, record_type), pages = await _draft(request, form), await _pages(request, form)
    place = rule_form.place_at(record_type, draft.selectors, rule_form.keys_of(params.text(form, "field")))
    element, piece = params.number(form, "element") or 0, params.text(form, "piece")
    click = picking.Click(
        _shown(form, pages), element, place, draft.selectors, bool(form.get("exact")), piece
    )
    sample_set = SampleSet(host_of(pages[0].page.url), record_type, tuple(kept.page for kept in pages))
    with within_deadline():
        learners = worker_of(request).learners
        if form.get("excludes"):
            return json_reply(await learners.run(leaving_out.suggest, sample_set, click))
        return json_reply(await learners.run(picking.suggest, sample_set, click))


@routes.post("/editor/save")
async def save_draft(request: web.Request) -> web.Response:
    """Answers the script with where to go, so that a refusal leaves the form as it was typed."""
    form, db = await params.form(request), db_of(request)
    (draft, _), pages = await _draft(request, form), await _pages(request, form)
    waiting = await releasable(db, draft)
    rule = await editing.save_version(
        worker_of(request), draft, params.number(form, "base"), pages, request[ACTOR]
    )
    notice = f"Saved as version {rule.version}. It reads nothing until you enable it."
    reply = redirect(f"/rules/{rule.id}", await enabled_notice(db, rule, waiting) if rule.enabled else notice)
    reply.set_status(201)
    return reply
