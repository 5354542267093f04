"""The shapes of the API's JSON, for the OpenAPI document."""

from collections.abc import Iterable
from typing import Any

from issuetracker.domain.failures import Code
from issuetracker.domain.rules import Review
from issuetracker.domain.scope import COUNTED
from issuetracker.domain.sites import RenderMode

Schema = dict[str, Any]


def described(schema: Schema, description: str) -> Schema:
    return schema | {"description": description}


def one_of(values: Iterable[str]) -> Schema:
    return {"type": "string", "enum": [str(value) for value in values]}


def or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def list_of(schema: Schema) -> Schema:
    return {"type": "array", "items": schema}


def shape(required: Schema, optional: Schema | None = None) -> Schema:
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


def named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def page_of(name: str) -> Schema:
    cursor = described(or_null(TEXT), "The `cursor` of the next page; null on the last.")
    return shape({"items": list_of(named(name)), "next": cursor})


TEXT, WHOLE, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
FLAG, OBJECT = {"type": "boolean"}, {"type": "object"}
TIME = {"type": "string", "format": "date-time"}
TARGET_TYPE, REVIEW, CODE = named("TargetType"), one_of(Review), one_of(Code)
PRIORITY = one_of(("high", "normal", "low"))
SINCE = described(TEXT, "An ISO 8601 time, or a duration back from now, such as 2h.")

NEW_RULE = {"host_pattern": TEXT, "selectors": OBJECT}
RULE_OPTIONS = {"target_type": TARGET_TYPE, "path_pattern": TEXT, "version": WHOLE, "enabled": FLAG}
RULE_OPTIONS |= {"source_name": TEXT, "description": TEXT}

SOURCE_SCOPE: dict[str, Schema] = {
    "depth": described(WHOLE, "How many steps links are followed."),
    "include": described(list_of(TEXT), "RE2 patterns. Only pages whose path matches one are kept."),
    "exclude": described(list_of(TEXT), "RE2 patterns. No page whose path matches one is fetched."),
    "published_after": described(TEXT, "An ISO 8601 date or time, or an age such as 30d."),
    "recheck": described(TEXT, "The interval at which each item is read again, such as 6h."),
}

_RULE = {"id": WHOLE, **NEW_RULE, **RULE_OPTIONS, "review": REVIEW, "auto_enabled": FLAG}
_RULE |= {"created_at": TIME, "updated_at": TIME}

_SECRETS = described(OBJECT, "Values by name. They are shown as ***, and sending that back changes nothing.")
_SITE_SETTINGS: dict[str, Schema] = {
    "delay": {"anyOf": [TEXT, NUMBER]},
    **dict.fromkeys(("headers", "cookies"), _SECRETS),
    **dict.fromkeys(("proxy", "time_zone"), TEXT),
    "render": one_of(RenderMode),
    "legacy_tls": FLAG,
    "inherit": described(FLAG, "What is not set comes from the wildcard above."),
}
_SITE = {"host_pattern": TEXT, "settings": named("SiteSettings")}

SCHEMAS = {
    "SiteSettings": shape({}, {name: or_null(schema) for name, schema in _SITE_SETTINGS.items()}),
    "Site": shape(_SITE),
    "SiteInEffect": shape(
        _SITE | {"in_effect": named("SiteSettings"), "wildcards": list_of(TEXT), "inherits": FLAG}
    ),
    "Error": shape({"code": TEXT, "message": TEXT}),
    "Rule": shape(_RULE, {"parked_pages": described(WHOLE, "Only in a list of pending rules.")}),
    "AddedRule": shape(_RULE | {"warnings": list_of(TEXT)}),
    "RuleWithEvidence": shape(_RULE | {"evidence": or_null(OBJECT), "parked_pages": WHOLE}),
    "Type": shape(
        {"name": TEXT, "built_in": FLAG, "description": TEXT, "fields": list_of(TEXT)}
        | dict.fromkeys(
            ("rules", "sources", "records", "parked"), described(WHOLE, "How many have this type.")
        )
    ),
    "Source": shape(
        {"id": WHOLE, "url": TEXT, "host": TEXT, "target_type": TARGET_TYPE}
        | {"parent_id": or_null(WHOLE), "links_found": WHOLE, "leads_to": list_of(TEXT)}
        | dict.fromkeys(("revisit_every", "shortest", "longest"), described(NUMBER, "Seconds."))
        | {
            "next_visit_at": TIME,
            "visited_at": or_null(TIME),
            "created_at": TIME,
            "last_error": or_null(TEXT),
            "gone_at": or_null(TIME),
            "depth": or_null(WHOLE),
            **dict.fromkeys(("include", "exclude"), list_of(TEXT)),
            "published_after": or_null(TEXT),
            "recheck": described(or_null(NUMBER), "Seconds."),
            "rechecked": or_null(
                shape(dict.fromkeys(("items", "gone", "failing"), WHOLE) | {"error": or_null(TEXT)})
            ),
            "left_out": described(
                shape({}, dict.fromkeys(map(str, COUNTED), WHOLE)), "A count for each limit."
            ),
            "notes": described(list_of(TEXT), "`gone_at`, `rechecked` and `left_out`, in words."),
        }
    ),
    "Job": shape(
        {"id": TEXT, "url": TEXT, "host": TEXT, "priority": PRIORITY, "target_type": or_null(TEXT)}
        | {"attempts": WHOLE, "last_error": or_null(TEXT), "created_at": TIME, "due_at": TIME}
    ),
    "Failure": shape(
        {"id": TEXT, "url": or_null(TEXT), "host": or_null(TEXT), "code": CODE, "message": TEXT}
        | {"attempts": WHOLE, "failed_at": TIME}
    ),
    "Status": shape(
        {"schema_version": WHOLE, "bus": OBJECT, "totals": OBJECT, "model": OBJECT}
        | dict.fromkeys(
            ("workers", "parked", "paused_hosts", "walls", "alarms", "setbacks", "stalls", "webhooks"),
            list_of(OBJECT),
        )
    ),
}
