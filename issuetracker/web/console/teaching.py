"""Teaching by clicks: the values of one page give a rule, which is tried on the others as they are given."""

import orjson
from aiohttp import web
from multidict import MultiDict

from issuetracker.domain.examples import read_example
from issuetracker.domain.record_types import PAGE, RecordType
from issuetracker.domain.rules import Rule
from issuetracker.domain.settlements import KeptPage
from issuetracker.domain.text import storable_json
from issuetracker.domain.urls import checked_url, host_of, public_url
from issuetracker.operations import lessons
from issuetracker.operations.clicked_values import clicked_values
from issuetracker.operations.lessons import Lesson
from issuetracker.operations.sites import host_pattern_of
from issuetracker.store.pages import raw_pages
from issuetracker.store.pages.samples import MAX_SAMPLES
from issuetracker.web import params
from issuetracker.web.console.example_form import fields_from, slots_of, texts_from
from issuetracker.web.console.pages import page, redirect, render, within_deadline
from issuetracker.web.console.rule_view import RuleView
from issuetracker.web.console.wording import host_path, teach_path
from issuetracker.web.replies import invalid, json_reply
from issuetracker.web.services import db_of, types_of, worker_of

_GONE = "the page is no longer stored; reload this screen"

routes = web.RouteTableDef()


async def _type(request: web.Request, values: params.Values) -> RecordType:
    types = await types_of(request)
    return types[params.target_type(values, types) or PAGE]


@routes.get("/teach")
async def show_lesson(request: web.Request) -> web.Response:
    db, record_type = db_of(request), await _type(request, request.query)
    url = checked_url(given) if (given := params.text(request.query, "url")) else None
    host = host_of(url) if url else host_pattern_of(params.text(request.query, "host"))
    choice, slots = await lessons.opening_pages(db, host, record_type, url), slots_of(record_type)
    samples = [(key, public_url(url)) for key, url in await raw_pages.urls(db, choice.page_ids)]
    if (
        samples and host_of(samples[0][1]) != host
    ):  # A wildcard, or a redirect. A rule is learned for one host.
        return redirect(teach_path(host_of(samples[0][1]), record_type.name, samples[0][1]))
    return await page(
        request,
        "teaching.html",
        rule=Rule(host, record_type.name, {}),
        record_type=record_type,
        samples=samples,
        slots=slots,
        stored={key: texts_from(slots, fields) for key, fields in choice.examples.items()},
    )


async def _shown(request: web.Request, form: MultiDict[str]) -> KeptPage:
    if not (kept := await raw_pages.load_one(db_of(request), params.text(form, "shown"))):
        raise invalid(_GONE)
    return kept


def _texts(form: MultiDict[str], count: int) -> dict[str, list[str]]:
    """Of each page that was changed, the text of every input."""
    try:
        given = storable_json(orjson.loads(form.get("texts", "{}")))
        if all(len(texts) == count and all(isinstance(t, str) for t in texts) for texts in given.values()):
            return dict(given)
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    raise invalid("the inputs are not this type's, whose schema may have changed; reload this screen")


async def _lesson(request: web.Request, form: MultiDict[str]) -> Lesson:
    record_type, host = await _type(request, form), host_pattern_of(params.text(form, "host"))
    slots, drafts = slots_of(record_type), {}
    urls = dict(await raw_pages.urls(db_of(request), form.getall("sample", [])[:MAX_SAMPLES]))
    for page_id, texts in _texts(form, len(slots)).items():
        if page_id not in urls or host_of(urls[page_id]) != host:
            raise invalid(_GONE)
        drafts[page_id] = read_example(
            {"url": urls[page_id], "fields": fields_from(slots, texts)}, record_type
        )
    return Lesson(host, record_type, list(urls), drafts)


@routes.post("/teach/value")
async def read_click(request: web.Request) -> web.Response:
    form = await params.form(request)
    slots, kept = slots_of(await _type(request, form)), await _shown(request, form)
    field = slots[params.number(form, "slot", 0, len(slots) - 1) or 0].field
    with within_deadline():
        element = params.number(form, "element") or 0
        return json_reply(
            {"values": await worker_of(request).parsers.run(clicked_values, kept.page, element, field)}
        )


@routes.post("/teach/trial")
async def try_lesson(request: web.Request) -> web.Response:
    from issuetracker.operations import preview  # With all the parsers, so not at the start.

    form, worker = await params.form(request), worker_of(request)
    lesson, shown = await _lesson(request, form), await _shown(request, form)
    result, found = await lessons.learn(worker, lesson)
    if not result.proposals:
        html = render("no_rule_yet.html", reasons=result.reasons if found.sample_set.examples else [])
        return json_reply({"html": html, "marks": []})
    proposal, record_type = result.proposals[0], lesson.record_type
    rule = result.rule(proposal)
    samples = [(key, public_url(url)) for key, url in await raw_pages.urls(worker.db, lesson.page_ids)]
    view = RuleView.of(rule, record_type)
    html = render("evidence.html", rule=rule, view=view, evidence=proposal.evidence, samples=samples)
    with within_deadline():
        marks, _ = await worker.parsers.run(preview.try_on_page, shown.page, record_type, rule.selectors)
    marked = [(n, {"field": at.path, "tone": at.tone, "role": at.role}) for n, at in marks.fields.items()]
    return json_reply({"html": html, "marks": marked, "excluded": marks.excluded})


@routes.post("/teach/save")
async def save_lesson(request: web.Request) -> web.Response:
    """Answers the script with where to go, so that a refusal leaves the values as they were given."""
    lesson = await _lesson(request, await params.form(request))
    if rule := await lessons.conclude(worker_of(request), lesson):
        state = "AUTO_ENABLE has enabled it" if rule.enabled else "It reads nothing until you enable it"
        reply = redirect(f"/rules/{rule.id}", f"Learned version {rule.version} from your example. {state}.")
    else:
        reply = redirect(host_path(lesson.host), "Kept your example. The rule in use reads it as it is.")
    reply.set_status(201)
    return reply
