"""The records' part of the OpenAPI document, from the types."""

import re

from issuetracker.domain.changes import BODY_FORMATS
from issuetracker.domain.json_schema import write_schema
from issuetracker.domain.record_types import PAGE, RecordType, RecordTypes
from issuetracker.domain.records import Via
from issuetracker.web.api.schemas import (
    OBJECT,
    TEXT,
    TIME,
    WHOLE,
    Schema,
    described,
    named,
    one_of,
    or_null,
    shape,
)

_COMMON = {"id": TEXT, "url": TEXT, "target_type": TEXT, "via": one_of(Via), "fetched_at": TIME}
_COMMON |= {"rule_id": or_null(WHOLE), "rule_version": or_null(WHOLE), "context": or_null(OBJECT)}
_A_FORMAT = described(TEXT, "The body, where `BODY_FORMATS` asks for it.")
_OF_AN_UPDATE = {
    "changes": described(OBJECT, "Each changed field, with the value that it had."),
    "gone_at": described(or_null(TIME), "When the watched page was found gone. Its last values stay."),
}


def component_name(type_name: str) -> str:
    """OpenAPI allows only a few ASCII characters there."""
    return "Record." + re.sub(r"[^a-z0-9_-]", lambda odd: f"U{ord(odd[0]):04X}", type_name)


def _record(record_type: RecordType) -> Schema:
    common = _COMMON | {"target_type": one_of([record_type.name])}
    fields = write_schema(record_type.user_fields) if record_type.user_fields else OBJECT
    if not record_type.is_built_in:
        return shape(common | {"fields": fields}, _OF_AN_UPDATE)
    output = record_type.promised_output
    own = write_schema(output)["properties"]
    for field in (field for field in output if field.fields and record_type.has_items):
        added = write_schema(record_type.item_fields) if record_type.item_fields else OBJECT
        own[field.name]["items"]["properties"]["fields"] = added
    formats = dict.fromkeys(BODY_FORMATS, _A_FORMAT) if record_type.name == PAGE else {}
    return shape(common | own, {"fields": fields} | formats | _OF_AN_UPDATE)


def record_schemas(types: RecordTypes) -> Schema:
    records = {
        component_name(name): described(_record(each), each.description) for name, each in types.items()
    }
    earlier = "A record that was read before its type was changed or removed."
    records["EarlierRecord"] = described({"type": "object", "required": list(_COMMON)}, earlier)
    return {"TargetType": one_of(types), "Record": {"anyOf": [*map(named, records)]}, **records}
