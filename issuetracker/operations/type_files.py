"""A type as a user gives it: by its name, as a schema, or in a file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from issuetracker.domain.json_schema import read_schema
from issuetracker.domain.record_types import RecordType, RecordTypes, find_type
from issuetracker.domain.text import storable_json
from issuetracker.operations.errors import OperationError
from issuetracker.operations.files import read_json

MAX_SCHEMA_BYTES = 1024 * 1024


class UnknownType(OperationError):
    pass


@dataclass(frozen=True, slots=True)
class TypeDraft:
    """A type that is not stored yet."""

    record_type: RecordType
    schema: Mapping[str, Any]
    warnings: list[str]


def known_type(types: RecordTypes, name: object) -> RecordType:
    try:
        return find_type(types, name)
    except ValueError as error:
        raise UnknownType(str(error)) from None


def read_type(document: Any) -> TypeDraft:
    try:
        schema = storable_json(document)
        record_type, warnings = read_schema(schema)
    except ValueError as error:
        raise OperationError(str(error)) from None
    except RecursionError:
        raise OperationError("the schema is nested too deeply") from None
    return TypeDraft(record_type, schema, warnings)


def read_schema_file(path: Path) -> TypeDraft:
    document = read_json(path, "a JSON Schema file", MAX_SCHEMA_BYTES)
    try:
        return read_type(document)
    except OperationError as error:
        raise OperationError(f"{path}: {error}") from None
