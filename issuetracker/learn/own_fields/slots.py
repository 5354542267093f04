"""Which of a type's fields are a user's, and where a rule keeps their selectors."""

from collections.abc import Mapping
from typing import Any

from issuetracker.domain.record_types import Field, RecordType, ValueType
from issuetracker.domain.rule_keys import nested_specs
from issuetracker.domain.rules import Selectors

LINKS = "links"


def own_fields(record_type: RecordType) -> tuple[Field, ...]:
    """What a schema adds to a list's items is one more array of objects, whose rows the list's rule gives."""
    if not record_type.item_fields:
        return record_type.user_fields
    links = Field(LINKS, ValueType.OBJECT, "The listed links", repeated=True, fields=record_type.item_fields)
    return (*record_type.user_fields, links)


def is_links(record_type: RecordType, field: Field) -> bool:
    return field not in record_type.user_fields


def specs_in(selectors: Selectors, record_type: RecordType) -> dict[str, Any]:
    specs = {name: spec for name, spec in nested_specs(selectors).items() if spec}
    if record_type.item_fields and nested_specs(container := selectors.get("item_container")):
        specs[LINKS] = container
    return specs


def with_specs(selectors: Selectors, record_type: RecordType, specs: Mapping[str, Any]) -> dict[str, Any]:
    rule, own = {key: spec for key, spec in selectors.items() if key != "fields"}, dict(specs)
    if record_type.item_fields and LINKS in own:
        rule["item_container"] = own.pop(LINKS)
    return rule | {"fields": own} if own else rule
