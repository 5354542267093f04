"""A record type from its JSON Schema, as Pydantic writes that, and the schema of the values that it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.record_types import LIST, Field, RecordType, ValueType, type_name
from issuetracker.domain.spelling import did_you_mean

MAX_FIELDS = 500
MAX_DEPTH = 8
MAX_FIELD_NAME_CHARS = 100
_MAX_INDIRECTIONS = 20

_READ = (
    *("type", "format", "enum", "const", "properties", "required", "items", "title", "description"),
    *("$ref", "$defs", "definitions", "anyOf", "allOf", "additionalProperties"),
)
_ANNOTATIONS = ("$schema", "$id", "$comment", "default", "examples", "deprecated", "readOnly", "writeOnly")
# These narrow a value and leave its shape alone, so the type works without them.
_CONSTRAINTS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"),
    *("pattern", "minItems", "maxItems", "uniqueItems"),
)
_TYPES = {
    "string": ValueType.TEXT,
    "integer": ValueType.INTEGER,
    "number": ValueType.NUMBER,
    "boolean": ValueType.BOOLEAN,
    "object": ValueType.OBJECT,
}
_FORMATS = {"uri": ValueType.URL, "date": ValueType.DATE, "date-time": ValueType.DATE_TIME}
_TYPE_OF_CHOICE = {str: "string", int: "integer", float: "number", bool: "boolean"}

_Schema = Mapping[str, Any]


def read_schema(schema: object) -> tuple[RecordType, list[str]]:
    """The type, and a warning for each keyword that has no effect. Raises ValueError, naming the fault."""
    if not isinstance(schema, Mapping):
        raise ValueError('a type is a JSON Schema object, such as {"title": "tender", "properties": {...}}')
    reader = _Reader(schema)
    top = reader.resolved(schema, "")[0]
    if "title" not in top:
        raise ValueError('the schema has no "title", which is the type\'s name')
    name, record = type_name(top["title"]), reader.field("", top, "", 0)
    if record.value_type is not ValueType.OBJECT or record.repeated:
        raise ValueError('a type is an "object" with "properties"; put a list of rows in one of them')
    if name in BUILT_IN_TYPES:
        return _extended(BUILT_IN_TYPES[name], record.fields), reader.warnings
    return RecordType(name, user_fields=record.fields, description=record.description), reader.warnings


def write_schema(fields: Sequence[Field]) -> dict[str, Any]:
    """Of an object with these fields, as a record holds it: every key is there, and an optional one may be null."""
    properties = {field.name: _value_schema(field) for field in fields}
    return {"type": "object", "properties": properties, "required": list(properties)}


def _value_schema(field: Field) -> dict[str, Any]:
    written = {value_type: {"type": name} for name, value_type in _TYPES.items()}
    written |= {value_type: {"type": "string", "format": form} for form, value_type in _FORMATS.items()}
    schema = write_schema(field.fields) if field.fields else written.get(field.value_type, {"type": "string"})
    if field.choices:
        schema = {**schema, "enum": list(field.choices)}
    if field.repeated:
        schema = {"type": "array", "items": schema}
    elif not field.required:
        schema = {"anyOf": [schema, {"type": "null"}]}
    return schema


def _extended(built_in: RecordType, fields: tuple[Field, ...]) -> RecordType:
    links = next((field for field in fields if built_in.name == LIST and field.name == "links"), None)
    if links and not (links.repeated and links.fields):
        raise ValueError("links: must be an array of objects, whose properties are added to each link")
    user_fields = tuple(field for field in fields if field is not links)
    return replace(built_in, user_fields=user_fields, item_fields=links.fields if links else ())


def _at(path: str, text: str) -> str:
    return f"{path}: {text}" if path else text


class _Reader:
    def __init__(self, root: _Schema) -> None:
        self._root = root
        self._count = 0
        self.warnings: list[str] = []

    def field(self, name: str, given: object, path: str, depth: int, *, required: bool = False) -> Field:
        schema, is_nullable = self.resolved(given, path)
        self._check_keywords(schema, path)
        choices, kind = _choices(schema, path), schema.get("type")
        if kind is None and (choices or "properties" in schema):
            kind = _TYPE_OF_CHOICE[type(choices[0])] if choices else "object"
        description = str(schema.get("description") or "")
        field = Field(name, description=description, required=required and not is_nullable, choices=choices)
        if kind == "array":
            if "items" not in schema:
                raise ValueError(_at(path, 'an array needs "items"'))
            item = self.field(name, schema["items"], path, self._deeper(depth, path))
            if item.repeated:
                raise ValueError(_at(path, "an array of arrays is not supported; use an array of objects"))
            return replace(
                item, description=description or item.description, required=field.required, repeated=True
            )
        if not isinstance(kind, str) or kind not in _TYPES:
            fault = 'it has no "type"' if kind is None else f'the "type" {str(kind)[:50]!r} is not supported'
            raise ValueError(_at(path, f"{fault}; use {', '.join(_TYPES)} or array"))
        if kind == "object":
            return replace(field, value_type=ValueType.OBJECT, fields=self._properties(schema, path, depth))
        form = str(schema.get("format", ""))
        if kind == "string" and form in _FORMATS:
            return replace(field, value_type=_FORMATS[form])
        if form:
            self.warnings.append(
                _at(path, f'the "format" {form[:50]!r} has no effect; use {", ".join(_FORMATS)}')
            )
        return replace(field, value_type=_TYPES[kind])

    def resolved(self, given: object, path: str) -> tuple[_Schema, bool]:
        """Without `$ref` and `anyOf`, and whether it may be null."""
        is_nullable = False
        for _ in range(_MAX_INDIRECTIONS):
            if not isinstance(given, Mapping):
                raise ValueError(_at(path, 'must be a schema, such as {"type": "string"}'))
            key = next((key for key in ("$ref", "anyOf", "allOf") if key in given), None)
            if key is None and not isinstance(given.get("type"), list):
                return given, is_nullable or (isinstance(given.get("enum"), list) and None in given["enum"])
            if key == "$ref":
                inner = self._target(given[key], path)
            else:
                options = given[key] if key else [{"type": kind} for kind in given["type"]]
                inner, takes_null = _only_option(key or "type", options, path)
                is_nullable |= takes_null
            given = {**inner, **{name: value for name, value in given.items() if name != (key or "type")}}
        raise ValueError(_at(path, 'its "$ref" leads in a circle'))

    def _target(self, reference: object, path: str) -> _Schema:
        start, *steps = unquote(str(reference)).split("/")
        target: object = self._root if start == "#" else None
        for step in steps:
            target = (
                target.get(step.replace("~1", "/").replace("~0", "~"))
                if isinstance(target, Mapping)
                else None
            )
        if not isinstance(target, Mapping):
            raise ValueError(_at(path, f'the "$ref" {str(reference)[:100]!r} is not in this file\'s "$defs"'))
        return target

    def _deeper(self, depth: int, path: str) -> int:
        if depth >= MAX_DEPTH:
            raise ValueError(_at(path, f'it is nested over {MAX_DEPTH} deep; a "$ref" may not be recursive'))
        return depth + 1

    def _properties(self, schema: _Schema, path: str, depth: int) -> tuple[Field, ...]:
        properties, required = schema.get("properties"), schema.get("required", [])
        if isinstance(schema.get("additionalProperties"), Mapping):
            raise ValueError(
                _at(path, '"additionalProperties" is not supported; name each field in "properties"')
            )
        if not isinstance(properties, Mapping) or not properties:
            raise ValueError(_at(path, 'an object needs its fields, as an object under "properties"'))
        if not isinstance(required, list):
            raise ValueError(_at(path, '"required" must be a list of the names of fields'))
        for name in map(str, required):
            if name not in properties:
                hint = did_you_mean(name, properties)
                raise ValueError(
                    _at(path, f'"required" names {name[:100]!r}, which is not in "properties"{hint}')
                )
        self._count += len(properties)
        if self._count > MAX_FIELDS:
            raise ValueError(f"the type has over {MAX_FIELDS} fields")
        fields = []
        for name, given in properties.items():
            if not (name.strip() and name.isprintable() and len(name) <= MAX_FIELD_NAME_CHARS):
                limit = f"1 to {MAX_FIELD_NAME_CHARS} printable characters"
                raise ValueError(_at(path, f"{name[:50]!r} is not a field's name, which has {limit}"))
            inner = f"{path}.{name}" if path else name
            fields.append(
                self.field(name, given, inner, self._deeper(depth, inner), required=name in required)
            )
        return tuple(fields)

    def _check_keywords(self, schema: _Schema, path: str) -> None:
        for key in schema:
            if key in _CONSTRAINTS:
                # Pydantic writes the lengths beside every URL.
                if not (key.endswith("Length") and schema.get("format") == "uri"):
                    self.warnings.append(_at(path, f'"{key}" is not enforced'))
            elif key not in _READ and key not in _ANNOTATIONS and not key.startswith("x-"):
                hint = "" if key.endswith("Of") else did_you_mean(key, _READ)
                raise ValueError(_at(path, f'the keyword "{key[:50]}" is not supported{hint}'))
        if "required" in schema and "properties" not in schema:
            raise ValueError(
                _at(path, '"required" is a list of names, beside the "properties" that hold them')
            )


def _only_option(keyword: str, options: object, path: str) -> tuple[_Schema, bool]:
    """The one that is not null, and whether null is another."""
    if not isinstance(options, list) or not all(isinstance(option, Mapping) for option in options):
        raise ValueError(_at(path, f'"{keyword}" must be a list of schemas'))
    others = [option for option in options if option.get("type") != "null"]
    is_decimal = keyword == "anyOf" and [option.get("type") for option in others] == ["number", "string"]
    if len(others) != 1 and not is_decimal:
        raise ValueError(_at(path, f'"{keyword}" is supported only with one type, and null'))
    return others[0], len(others) < len(options)


def _choices(schema: _Schema, path: str) -> tuple[str | int | float | bool, ...]:
    if "enum" not in schema and "const" not in schema:
        return ()
    given = schema["enum"] if "enum" in schema else [schema["const"]]
    choices = tuple(choice for choice in given if choice is not None) if isinstance(given, list) else ()
    if not choices or not all(type(choice) in _TYPE_OF_CHOICE for choice in choices):
        raise ValueError(_at(path, '"enum" must be a list of strings or numbers'))
    return choices
