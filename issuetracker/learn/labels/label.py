"""What some source says that a page's field holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lxml.html import HtmlElement


class Source(StrEnum):
    """Each outranks those after it."""

    PERSON = "person"
    STORED = "stored record"
    MODEL = "model"
    METADATA = "metadata"
    HEURISTIC = "heuristic"


@dataclass(frozen=True, slots=True)
class Label:
    """`value` is text as the page shows it, or a typed value. None says that the page has none.

    An array's value is a list of labels, and an object's a mapping of them by name.
    """

    source: Source
    value: Any
    place: "HtmlElement | None" = None  # Where the source pointed, if it did.
    is_partial: bool = False  # Of an array: more items may follow.

    @classmethod
    def of(cls, source: Source, value: Any) -> "Label":
        """From JSON. Rows may be only the first ones."""
        if isinstance(value, Mapping):
            return cls(source, {name: cls.of(source, inner) for name, inner in value.items()})
        if isinstance(value, list):
            items = [cls.of(source, item) for item in value if item not in (None, "")]
            return cls(source, items or None, is_partial=any(isinstance(item, Mapping) for item in value))
        return cls(source, None if isinstance(value, str) and not value.strip() else value)

    def to_json(self) -> Any:
        if isinstance(self.value, Mapping):
            return {name: inner.to_json() for name, inner in self.value.items()}
        return [item.to_json() for item in self.value] if isinstance(self.value, list) else self.value


# One page's labels from one source, by the field's name.
Labels = Mapping[str, Label]
