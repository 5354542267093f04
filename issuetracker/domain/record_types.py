"""A record type: a name and typed fields. The built-in types and a user's own are the same kind of value."""

import re
import unicodedata
from collections.abc import Awaitable, Callable, Collection, Container, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

PAGE, LIST, PRODUCT = "page", "list", "product"
MAX_TYPE_NAME_CHARS = 64

_TYPE_NAME = re.compile(r"\w[\w .-]*")


class ValueType(StrEnum):
    TEXT = "text"  # As the page shows it, line by line.
    INTEGER = "integer"
    NUMBER = "number"
    BOOLEAN = "boolean"
    DATE = "date"
    DATE_TIME = "date-time"
    URL = "URL"
    OBJECT = "object"
    # No schema can ask for the rest. They serve the built-in types.
    LINK = "link"  # Only ever an `href`.
    LINE = "line"
    BODY = "body"
    TAG = "tag"
    IMAGE = "image"
    NAME = "name"  # Of a product, a brand or a code: without a caption, and never a placeholder.
    MONEY = "money"
    CURRENCY = "currency"
    AVAILABILITY = "availability"


@dataclass(frozen=True)
class Field:
    name: str
    value_type: ValueType = ValueType.TEXT
    description: str = ""  # For people and for the model.
    required: bool = False
    repeated: bool = False
    choices: tuple[str | int | float | bool, ...] = ()  # Of an enum.
    fields: tuple["Field", ...] = ()  # Of an object.
    varies: bool = False  # The same value on every page can only be a misreading.
    per_item: bool = False  # It is looked for in each item of a list.

    @property
    def is_distinctive(self) -> bool:
        """Whether it tells one record from another, as a headline does."""
        return self.required and self.varies


@dataclass(frozen=True)
class RecordType:
    name: str
    fields: tuple[Field, ...] = ()  # A built-in type's own, as a rule's `selectors` name them.
    output: tuple[Field, ...] = ()  # A built-in type's own, as a record holds them.
    user_fields: tuple[Field, ...] = ()  # Under `fields`, in a rule and in a record.
    item_fields: tuple[Field, ...] = ()  # The user's fields of each link of a list.
    any_required: bool = False  # One of its own required fields is enough.
    description: str = ""

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def is_built_in(self) -> bool:
        return bool(self.fields)

    @property
    def has_items(self) -> bool:
        """Whether one page holds many of what it describes."""
        return any(field.per_item for field in self.fields)

    @property
    def names(self) -> tuple[str, ...]:
        """Of a built-in type's own fields, as are the next two."""
        return tuple(field.name for field in self.fields)

    @property
    def required_names(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields if field.required)

    @property
    def optional_names(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields if not field.required)

    def needs(self, field: Field) -> bool:
        """Whether no rule can do without this field."""
        return field.required and not (self.any_required and field in self.fields)

    @property
    def promised_output(self) -> tuple[Field, ...]:
        """`output`, in which only a field that is never null is required."""
        return tuple(replace(field, required=self.needs(field)) for field in self.output)

    def missing_from(self, given: Container[str]) -> tuple[str, ...]:
        """The required fields of its own that a rule with these fields still needs."""
        missing = tuple(name for name in self.required_names if name not in given)
        return () if self.any_required and missing != self.required_names else missing

    def field(self, name: str) -> Field:
        """One of a built-in type's own."""
        return next(field for field in self.fields if field.name == name)

    def path_of(self, field: Field) -> str:
        """What health, evidence and messages call a user's field: its name, unless the type has taken that."""
        return f"fields.{field.name}" if field.name in self.names else field.name

    def by_path(self) -> dict[str, Field]:
        """Every field, nested ones too: `title`, `files`, `files.url`, `links.date`."""
        paths = dict(path for field in self.fields for path in _with_nested(field.name, field))
        for field in self.item_fields:
            paths.update(_with_nested(f"links.{field.name}", field))
        for field in self.user_fields:
            paths.update(_with_nested(self.path_of(field), field))
        return paths


RecordTypes = Mapping[str, RecordType]
# Gives every type at hand, and the named ones too if they exist.
FindTypes = Callable[[Collection[str]], Awaitable[RecordTypes]]


def _with_nested(path: str, field: Field) -> Iterator[tuple[str, Field]]:
    yield path, field
    for inner in field.fields:
        yield from _with_nested(f"{path}.{inner.name}", inner)


def type_name(text: object) -> str:
    """The normal spelling of a name, whether or not there is such a type. Raises ValueError."""
    name = unicodedata.normalize("NFC", text).strip().lower() if isinstance(text, str) else ""
    if len(name) > MAX_TYPE_NAME_CHARS or not _TYPE_NAME.fullmatch(name):
        raise ValueError(
            f"{str(text)[:50]!r} is not a type's name, such as page, list or product: up to "
            f"{MAX_TYPE_NAME_CHARS} letters, digits, spaces and . - _"
        )
    return PAGE if name == "article" else name


def find_type(types: RecordTypes, text: object) -> RecordType:
    """Raises ValueError, with the names that there are."""
    if (name := type_name(text)) not in types:
        *others, last = types
        known = f"{', '.join(others)} or {last}" if others else last
        raise ValueError(
            f"{name!r} is not a known type; use {known}, or add it with `issuetracker types add`"
        )
    return types[name]
