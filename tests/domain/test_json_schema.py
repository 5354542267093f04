"""Types from the schemas that Pydantic really writes."""

import datetime
from decimal import Decimal
from enum import Enum
from typing import Literal

import pytest
from pydantic import AnyUrl, BaseModel, ConfigDict, HttpUrl, create_model
from pydantic import Field as Described

from issuetracker.domain.json_schema import MAX_FIELDS, read_schema, write_schema
from issuetracker.domain.record_types import Field, ValueType


class Stage(Enum):
    OPEN = "진행중"
    CLOSED = "마감"


class Attachment(BaseModel):
    name: str
    url: HttpUrl | None = None


class Tender(BaseModel):
    """A call for bids."""

    model_config = ConfigDict(extra="forbid")
    subject: str
    budget: int | None = Described(description="In won")
    rate: Decimal = Decimal(0)
    closes: datetime.date
    posted: datetime.datetime | None = None
    stage: Stage = Stage.OPEN
    method: Literal["open"] | None = None
    urgent: bool = False
    links: list[AnyUrl] = []
    files: list[Attachment] | None = None


def test_a_pydantic_model_is_a_type():
    tender, warnings = read_schema(Tender.model_json_schema())
    assert (tender.name, tender.description, warnings) == ("tender", "A call for bids.", [])
    assert tender.user_fields == (
        Field("subject", required=True),
        Field("budget", ValueType.INTEGER, "In won"),
        Field("rate", ValueType.NUMBER),
        Field("closes", ValueType.DATE, required=True),
        Field("posted", ValueType.DATE_TIME),
        Field("stage", choices=("진행중", "마감")),
        Field("method", choices=("open",)),
        Field("urgent", ValueType.BOOLEAN),
        Field("links", ValueType.URL, repeated=True),
        Field(
            "files",
            ValueType.OBJECT,
            repeated=True,
            fields=(Field("name", required=True), Field("url", ValueType.URL)),
        ),
    )


def test_the_written_schema_says_which_values_may_be_null():
    written = write_schema(read_schema(Tender.model_json_schema())[0].user_fields)["properties"]
    assert written["closes"] == {"type": "string", "format": "date"}
    assert written["budget"] == {"anyOf": [{"type": "integer"}, {"type": "null"}]}
    assert written["files"]["items"]["required"] == ["name", "url"]


class Branch(BaseModel):
    branches: list["Branch"]


@pytest.mark.parametrize(
    ("annotation", "named"),
    [
        (int | str, '"anyOf"'),
        (tuple[int, str], '"prefixItems"'),
        (dict[str, int], '"additionalProperties"'),
        (list[list[int]], "array of arrays"),
        (Branch, "recursive"),
    ],
)
def test_what_is_not_supported_is_named_with_its_field(annotation, named):
    with pytest.raises(ValueError, match=f"^odd.*{named}"):
        read_schema(create_model("Thing", odd=(annotation, ...)).model_json_schema())


@pytest.mark.parametrize(
    ("schema", "named"),
    [
        ([], "JSON Schema object"),
        ({"properties": {"a": {"type": "string"}}}, '"title"'),
        ({"title": "t", "propertys": {}}, '"properties"'),
        ({"title": "t", "properties": {"name": {"type": "string"}}, "required": ["nmae"]}, '"name"'),
        ({"title": "t", "properties": {"a": {"$ref": "https://schemas.example/a"}}}, "not in this file"),
        (
            {"title": "t", "properties": {str(n): {"type": "string"} for n in range(MAX_FIELDS + 1)}},
            "over 500",
        ),
    ],
)
def test_a_schema_that_cannot_work_is_refused(schema, named):
    with pytest.raises(ValueError, match=named):
        read_schema(schema)
