"""Where each field of a type stands in a rule's `selectors`: what the editor, the preview and a click refer to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from issuetracker.domain.record_types import Field, RecordType, ValueType
from issuetracker.domain.rule_keys import with_rule_fields
from issuetracker.domain.rules import Selectors
from issuetracker.extract.document.tree import Document
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.specs import FieldRule, is_blank, parse_field
from issuetracker.extract.rules.texts import locate

_TONES = 8  # As many as colours.css has.


@dataclass(frozen=True, slots=True)
class Place:
    field: Field
    path: str  # What evidence and messages call it. A name may hold dots, so only `keys` can be taken apart.
    keys: tuple[str, ...]
    parent: "Place | None" = None  # It is looked for in each match of this one.
    tone: int = 0

    @property
    def is_built_in(self) -> bool:
        return len(self.keys) == 1

    @property
    def is_object(self) -> bool:
        return self.field.value_type is ValueType.OBJECT

    @property
    def is_address(self) -> bool:
        return self.field.value_type in (ValueType.IMAGE, ValueType.LINK, ValueType.URL)

    @property
    def is_text(self) -> bool:
        return not (self.is_address or self.is_object)

    @property
    def is_in_rows(self) -> bool:
        return self.parent is not None and (self.parent.field.repeated or self.parent.is_in_rows)

    @property
    def role(self) -> str:
        """How its text is set."""
        if self.field.value_type is ValueType.BODY:
            return "body"
        return "headline" if self.field.is_distinctive else "value"

    def spec_in(self, selectors: Selectors) -> Any:
        spec: Any = selectors
        for key in self.keys:
            spec = spec.get(key) if isinstance(spec, Mapping) else None
        return spec

    def rule_in(self, selectors: Selectors) -> FieldRule | None:
        """Without its own fields. Raises CrawlError."""
        if is_blank(spec := self.spec_in(selectors), nested=self.parent is not None):
            return None
        # A built-in list of values takes one match unless it has `multi`.
        every = self.field.repeated and (self.is_object or not self.is_built_in)
        return parse_field(replace(self.field, fields=()), spec, self.path, every=every)

    def matches(self, document: Document, selectors: Selectors) -> list[Match]:
        """What its locator reaches, even before its own fields are written. Raises CrawlError."""
        if (rule := self.rule_in(selectors)) is None:
            return []
        scopes = self.parent.matches(document, selectors) if self.parent else (None,)
        return [match for scope in scopes for match in locate(document, rule, scope)]


def tone_of(position: int) -> int:
    return position % _TONES


def places_of(declared: RecordType, selectors: Selectors) -> list[Place]:
    """The type's fields and those that the rule adds, each before the ones inside it."""
    record_type = with_rule_fields(declared, selectors)
    own = [Place(field, field.name, (field.name,)) for field in record_type.fields]
    items = next((place for place in own if place.is_object), None)
    places = [replace(place, parent=items) if place.field.per_item else place for place in own]
    for place in own:
        for field in place.field.fields:
            places += _with_nested(field, f"{place.path}.{field.name}", place)
    for field in record_type.item_fields:
        places += _with_nested(field, f"links.{field.name}", items)
    for field in record_type.user_fields:
        places += _with_nested(field, record_type.path_of(field), None)
    return [replace(place, tone=tone_of(position)) for position, place in enumerate(places)]


def _with_nested(field: Field, path: str, parent: Place | None) -> Iterator[Place]:
    yield (place := Place(field, path, (*(parent.keys if parent else ()), "fields", field.name), parent))
    for inner in field.fields:
        yield from _with_nested(inner, f"{path}.{inner.name}", place)
