"""A model's reply, as pointers or as selectors."""

from collections.abc import Mapping
from typing import Any

from issuetracker.domain.record_types import Field, RecordType
from issuetracker.domain.text import storable_json
from issuetracker.extract.rules.specs import is_blank
from issuetracker.learn.labels.label import Source
from issuetracker.learn.labels.outline import Outline
from issuetracker.learn.samples.sample_set import Pointers, Refusal

MAX_POINTERS = 40
EXCLUDE = "exclude"

_REVIEWED = ("main_content", "item_link")  # A review shows more of these than the outline does.
_SPEC_KEYS = ("css", "attribute", "multi", "exclude")


def asked_fields(record_type: RecordType) -> list[Field]:
    """A field with no description follows from the others."""
    return [field for field in record_type.fields if field.description]


def selectors_in(answer: Mapping[str, Any], record_type: RecordType) -> dict[str, Any] | None:
    """The answer as a rule's selectors, if it is written so. Only fields that validation judges are taken."""
    inner = answer.get("selectors")
    given = inner if isinstance(inner, Mapping) else answer
    names = record_type.names
    specs = {
        name: given[name] for name in names if not is_blank(given.get(name)) and not _numbers(given[name])
    }
    if not any(
        isinstance(spec, str | Mapping) for name, spec in specs.items() if name in record_type.required_names
    ):
        return None
    return {
        name: storable_json(
            {key: spec[key] for key in _SPEC_KEYS if key in spec}
            if isinstance(spec, Mapping)
            else {"css": spec}
        )
        for name, spec in specs.items()
    }


def pointers_in(answer: Mapping[str, Any], outline: Outline, record_type: RecordType) -> Pointers | Refusal:
    names = [field.name for field in asked_fields(record_type)]
    elements = {number: element for element, number in outline.numbers.items()}
    # A line of bare text is pointed at through the element that holds it, and left out by its words.
    lines = {number: line for line, number in outline.line_numbers.items()}
    reviewed = {number: line.holder for number, line in lines.items()} | elements
    pointers = {
        name: found
        for name in names
        for places in [reviewed if name in _REVIEWED else outline.elements]
        if (found := [places[n] for n in _numbers(answer.get(name)) if n in places])
    }
    missing = [name for name in record_type.missing_from(pointers) if name in names]
    if missing:
        missing = missing[:1] if record_type.any_required else missing
        numbers = f"give an element's number, from 1 to {len(outline.elements)}"
        return Refusal(tuple(f"{name} is missing or points at no element; {numbers}" for name in missing))
    excluded = _numbers(answer.get(EXCLUDE))
    return Pointers(
        Source.MODEL,
        pointers,
        [elements[n] for n in excluded if n in elements],
        [lines[n].text for n in excluded if n in lines],
    )


def _numbers(value: object) -> list[int]:
    """Small models write 12, "12", "[12]" or [12]."""
    items = value[:MAX_POINTERS] if isinstance(value, list) else [value]
    spelled = (str(item).strip("[] ") for item in items if isinstance(item, int | str))
    return [int(text) for text in spelled if text.isascii() and text.isdigit() and len(text) < 9]
