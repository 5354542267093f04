"""The OpenAPI document. A test holds it to the routes and their replies."""

from importlib.metadata import version

from aiohttp import web

from issuetracker.domain.record_types import RecordTypes
from issuetracker.web.api import schemas
from issuetracker.web.api.record_schemas import record_schemas
from issuetracker.web.api.schemas import (
    CODE,
    FLAG,
    OBJECT,
    SINCE,
    TARGET_TYPE,
    TEXT,
    WHOLE,
    Schema,
    described,
    list_of,
    named,
    page_of,
    shape,
)
from issuetracker.web.params import MAX_PAGE_ITEMS, PAGE_ITEMS
from issuetracker.web.replies import json_reply
from issuetracker.web.services import types_of

routes = web.RouteTableDef()

_PAGING = {
    "limit": WHOLE | {"minimum": 1, "maximum": MAX_PAGE_ITEMS, "default": PAGE_ITEMS},
    "cursor": described(TEXT, "The `next` of the page before."),
    "host": TEXT,
}
_JOB_OPTIONS = {
    "target_type": TARGET_TYPE,
    "metadata": described(OBJECT, "Comes back as the record's `context`."),
}
_VERDICTS = {
    "enable": "Enable a rule. Its parked pages are read.",
    "disable": "Disable a rule. Its records stay.",
    "reject": "Reject a proposal.",
    "rollback": "Go back to the version that the one in use replaced, and answer with it.",
}


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def _operation(
    name: str, summary: str, reply: Schema, status: int = 200, body: Schema | None = None
) -> Schema:
    responses = {
        str(status): {"description": "Success.", **_json(reply)},
        "default": {"description": "A refusal or a failure.", **_json(named("Error"))},
    }
    request = {"requestBody": {"required": True, **_json(body)}} if body else {}
    return {"operationId": name, "summary": summary, "responses": responses, **request}


def _listing(item: str, order: str, **filters: Schema) -> Schema:
    parameters = [
        {"name": name, "in": "query", "schema": schema} for name, schema in (_PAGING | filters).items()
    ]
    return _operation(f"list{item}s", f"List {item.lower()}s, {order}.", page_of(item)) | {
        "parameters": parameters
    }


def _by_id(schema: Schema, **operations: Schema) -> Schema:
    return {"parameters": [{"name": "id", "in": "path", "required": True, "schema": schema}], **operations}


def _probes() -> Schema:
    well = shape({"status": TEXT})
    metrics = {"200": {"description": "Success.", "content": {"text/plain": {"schema": TEXT}}}}
    probes = {
        "/healthz": _operation("healthz", "Fails while the event loop is stuck.", well),
        "/readyz": _operation("readyz", "Fails while a service is away or a stage has stalled.", well),
        "/metrics": {"operationId": "metrics", "summary": "Prometheus metrics.", "responses": metrics},
    }
    return {path: {"get": operation | {"security": []}} for path, operation in probes.items()}


def _rules() -> Schema:
    rule, new_rule = named("Rule"), shape(schemas.NEW_RULE, schemas.RULE_OPTIONS)
    return {
        "/api/rules": {
            "get": _listing(
                "Rule",
                "oldest first. With review=pending, by their `parked_pages`, and the filters after it apply",
                review=schemas.REVIEW,
                target_type=TARGET_TYPE,
                standing=TEXT | {"enum": ["passing", "no_doubts"]},
                min_pages=WHOLE,
                borrowed_from=described(WHOLE, "A rule's id."),
            ),
            "post": _operation(
                "addRule", "Add a rule, enabled unless it says otherwise.", named("AddedRule"), 201, new_rule
            ),
        },
        **{
            f"/api/rules/{verb}": {
                "post": _operation(
                    f"{verb}Rules",
                    f"{verb.capitalize()} many proposals. One that cannot be is skipped.",
                    shape({"done": list_of(WHOLE), "skipped": list_of(shape({"id": WHOLE, "reason": TEXT}))}),
                    body=shape({"ids": list_of(WHOLE)}),
                )
            }
            for verb in ("enable", "reject")
        },
        "/api/rules/{id}": _by_id(
            WHOLE,
            get=_operation("getRule", "A rule and its evidence.", named("RuleWithEvidence")),
            delete=_operation("deleteRule", "Delete a rule. Its records stay.", rule),
        ),
        **{
            f"/api/rules/{{id}}/{verb}": _by_id(WHOLE, post=_operation(f"{verb}Rule", summary, rule))
            for verb, summary in _VERDICTS.items()
        },
        "/api/rules/{id}/regenerate": _by_id(
            WHOLE,
            post=_operation("regenerateRule", "Ask for a new proposal for this host and type.", rule, 202),
        ),
    }


def _types() -> Schema:
    schema, name = described(OBJECT, "A JSON Schema, whose `title` is the type's name."), {"name": TEXT}
    added = shape(name | {"warnings": list_of(TEXT)})
    by_name = {"parameters": [{"name": "name", "in": "path", "required": True, "schema": TEXT}]}
    examples = shape({"examples": list_of(shape({"url": TEXT, "fields": OBJECT}))})
    fetching = described(list_of(TEXT), "The examples' URLs that were not stored.")
    taught = shape({"examples": WHOLE, "hosts": list_of(TEXT), "fetching": fetching})
    return {
        "/api/types": {
            "get": _operation("listTypes", "List all types, the built-in ones first.", page_of("Type")),
            "post": _operation("addType", "Add a type, or replace its schema.", added, 201, schema),
        },
        "/api/types/{name}": {
            **by_name,
            "get": _operation("getType", "A type's schema.", schema),
            "delete": _operation(
                "removeType", "Remove a type that nothing uses. Its records stay.", shape(name)
            ),
        },
        "/api/types/{name}/examples": {
            **by_name,
            "post": _operation(
                "teach", "Give examples. Each of their hosts gets a proposal.", taught, 202, examples
            ),
        },
    }


def _crawling() -> Schema:
    url = {"url": TEXT}
    page = shape(url, _JOB_OPTIONS | {"html": described(TEXT, "With it, nothing is fetched.")})
    every = described(TEXT, "A fixed interval, such as 10m.")
    source = shape(url, {"every": every, "target_type": TARGET_TYPE} | schemas.SOURCE_SCOPE)
    job = shape(url, _JOB_OPTIONS | {"priority": schemas.PRIORITY})
    selection = shape({}, {"ids": list_of(TEXT), "code": CODE, "host": TEXT, "since": SINCE, "all": FLAG})
    waiting, retried = shape({}, {"ids": list_of(TEXT), "host": TEXT, "all": FLAG}), shape({"retried": WHOLE})
    search = described(TEXT, "Words of the title, or the record's URL.")
    return {
        "/extract": {
            "post": _operation("extract", "Read and store one page now.", named("Record"), body=page)
        },
        "/api/status": {"get": _operation("getStatus", "Health and backlog.", named("Status"))},
        "/api/sources": {
            "get": _listing("Source", "oldest first"),
            "post": _operation("addSource", "Add a source.", named("Source"), 201, source),
        },
        "/api/sources/{id}": _by_id(
            WHOLE, delete=_operation("removeSource", "Remove a source.", shape({"id": WHOLE}))
        ),
        "/api/jobs": {
            "get": _listing("Job", "those that wait, by id", retrying=FLAG),
            "post": _operation("submitJob", "Publish a crawl job.", shape({"id": TEXT}), 202, job),
        },
        "/api/jobs/retry": {
            "post": _operation("retryJobs", "Try jobs that wait for a retry now.", retried, 202, waiting)
        },
        "/api/records": {
            "get": _listing("Record", "newest first", target_type=TARGET_TYPE, since=SINCE, q=search)
        },
        "/api/records/{id}": _by_id(TEXT, get=_operation("getRecord", "One record.", named("Record"))),
        "/api/failures": {"get": _listing("Failure", "newest first", code=CODE, since=SINCE)},
        "/api/failures/retry": {
            "post": _operation("retryFailures", "Retry a selection.", retried, 202, selection)
        },
        "/api/failures/dismiss": {
            "post": _operation(
                "dismissFailures", "Delete a selection.", shape({"dismissed": WHOLE}), body=selection
            )
        },
    }


def _history() -> Schema:
    summary = "List a record's kept versions, oldest first."
    paging = [{"name": name, "in": "query", "schema": _PAGING[name]} for name in ("limit", "cursor")]
    url = {"name": "url", "in": "query", "required": True, "schema": described(TEXT, "The page's address.")}
    by_id = _operation("listVersions", summary, page_of("Record")) | {"parameters": paging}
    by_url = _operation("listVersionsByUrl", summary, page_of("Record")) | {"parameters": [url, *paging]}
    return {"/api/records/{id}/history": _by_id(TEXT, get=by_id), "/api/history": {"get": by_url}}


def _sites() -> Schema:
    site, changes = named("SiteInEffect"), named("SiteSettings")
    return {
        "/api/sites": {"get": _operation("listSites", "List all sites that have settings.", page_of("Site"))},
        "/api/sites/{host}": {
            "parameters": [{"name": "host", "in": "path", "required": True, "schema": TEXT}],
            "get": _operation("getSite", "A site's own settings, and those in effect.", site),
            "patch": _operation(
                "changeSite", "Change some settings. A null removes one.", site, body=changes
            ),
            "delete": _operation("removeSite", "Remove a site's own settings.", site),
        },
    }


def document(types: RecordTypes) -> Schema:
    itself = {"/api/openapi.json": {"get": _operation("getOpenApi", "This document.", OBJECT)}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "issuetracker", "version": version("issuetracker")},
        "security": [{"token": []}, {}],
        "paths": _crawling() | _history() | _sites() | _rules() | _types() | _probes() | itself,
        "components": {
            "schemas": schemas.SCHEMAS | record_schemas(types),
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "API_TOKEN, if set."}
            },
        },
    }


@routes.get("/api/openapi.json")
async def show_document(request: web.Request) -> web.Response:
    return json_reply(document(await types_of(request)))
