"""Reading pages as a user's type."""

from issuetracker.domain.json_schema import read_schema
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.rules import Rule
from tests.support.reading import read

TEXT, INTEGER, NUMBER, BOOLEAN = ({"type": kind} for kind in ("string", "integer", "number", "boolean"))
URI, DATE, DATE_TIME = ({"type": "string", "format": form} for form in ("uri", "date", "date-time"))


def array(items):
    return {"type": "array", "items": items}


def object_of(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def options_for(name, schema, **options):
    return ReadOptions(types={name: read_schema({"title": name, **schema})[0]}, **options)


def read_as(content, schema, fields, **details):
    rule = Rule("post.example", "thing", {"fields": fields})
    return read(content, rule, options=options_for("thing", schema), **{"target_type": "thing", **details})


def value_of(content, spec, shape=TEXT, **details):
    """What one optional field reads. Another is always found, so that a miss is no failure."""
    is_json = content.startswith(("{", "["))
    found = {"json": "`1`"} if is_json else {"xpath": "1"}
    reading = read_as(content, object_of(it=shape, found=INTEGER), {"it": spec, "found": found}, **details)
    assert reading.error is None, reading.error
    return reading.record.to_json()["fields"]["it"]
