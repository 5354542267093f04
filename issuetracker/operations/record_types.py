"""Adding, showing and removing record types."""

from collections.abc import Iterator
from typing import Any

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.json_schema import write_schema
from issuetracker.domain.record_types import RecordType
from issuetracker.domain.rule_keys import key_warnings, nested_specs
from issuetracker.domain.rules import Rule
from issuetracker.extract.rules.compiled import rule_faults
from issuetracker.operations.errors import OperationError
from issuetracker.operations.type_files import TypeDraft, known_type
from issuetracker.store.database import Queries
from issuetracker.store.rules import examples, record_types, rules

MAX_MISFITS_SHOWN = 20


def _misfits(rule: Rule, record_type: RecordType) -> Iterator[str]:
    faults = rule_faults(rule.selectors, record_type)
    if faults:
        yield f"rule {rule.id} ({rule.host_pattern}) no longer works: {'; '.join(faults)}"
    elif not record_type.is_built_in:
        given = nested_specs(rule.selectors)
        if absent := [field.name for field in record_type.user_fields if field.name not in given]:
            yield f"rule {rule.id} ({rule.host_pattern}) does not read {', '.join(absent)}"
        for warning in key_warnings(rule.selectors, record_type):
            yield f"rule {rule.id} ({rule.host_pattern}): {warning}"


async def add_type(db: Queries, draft: TypeDraft) -> list[str]:
    """Adds or replaces. Returns the schema's warnings, and one for each enabled rule that no longer fits."""
    record_type = draft.record_type
    await record_types.save(db, record_type.name, draft.schema)
    misfits = [
        misfit
        for rule in await rules.list_rules(db)
        if rule.enabled and rule.target_type == record_type.name
        for misfit in _misfits(rule, record_type)
    ]
    if len(misfits) > MAX_MISFITS_SHOWN:
        misfits[MAX_MISFITS_SHOWN:] = [f"and {len(misfits) - MAX_MISFITS_SHOWN} more of the kind"]
    return [*draft.warnings, *misfits]


async def _stored_name(db: Queries, name: str) -> str:
    """A type whose schema plain SQL has broken can still be shown and removed."""
    stored = {name: RecordType(name) for name in await record_types.schemas(db)}
    return known_type({**BUILT_IN_TYPES, **stored}, name).name


async def remove_type(db: Queries, name: str) -> None:
    """Its records stay. A built-in type loses only the fields that a schema added."""
    name = await _stored_name(db, name)
    try:
        if not await record_types.remove(db, name):
            raise OperationError(f"{name} is built in, and no schema adds to it")
    except ValueError:
        used = await record_types.usage(db, name)
        raise OperationError(
            f"{name} is in use (rules: {used['rules']}, sources: {used['sources']}); "
            "delete those rules and remove those sources first"
        ) from None
    if name not in BUILT_IN_TYPES:
        await examples.forget(db, name)


async def schema_of(db: Queries, name: str) -> dict[str, Any]:
    """As it was stored. For a built-in type that none adds to, that of its own fields."""
    name = await _stored_name(db, name)
    stored = (await record_types.schemas(db)).get(name)
    if stored is not None:
        return stored
    built_in = BUILT_IN_TYPES[name]
    return {"title": name, "description": built_in.description, **write_schema(built_in.promised_output)}


async def list_types(db: Queries) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "built_in": record_type.is_built_in,
            "description": record_type.description,
            "fields": [
                *(field.name for field in record_type.output),
                *(f"links.{field.name}" for field in record_type.item_fields),
                *map(record_type.path_of, record_type.user_fields),
            ],
            **await record_types.usage(db, name),
        }
        for name, record_type in (await record_types.load_all(db)).items()
    ]
