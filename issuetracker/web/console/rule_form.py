"""A rule as the editor's form shows it, and the form read back as a rule.

Each key of the rule is either in an input or among the "other keys", so that saving loses none.
"""

import json
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any
from urllib.parse import quote, unquote

from issuetracker.domain.json_schema import MAX_DEPTH
from issuetracker.domain.record_types import PAGE, RecordType, RecordTypes
from issuetracker.domain.rule_keys import LOCATOR_KEYS
from issuetracker.domain.rules import Rule, Selectors
from issuetracker.domain.text import printable, storable, storable_json
from issuetracker.extract.rules.specs import is_blank
from issuetracker.operations.rule_files import read_rule
from issuetracker.operations.rule_places import Place, places_of
from issuetracker.web import params
from issuetracker.web.replies import invalid

_PATTERNS = ("regex", "template")  # A space at either end of one counts.
_LISTS = ("exclude", "exclude_lines")  # One entry a line.
_PARTS = (*LOCATOR_KEYS, "attribute", "multi", *_LISTS, *_PATTERNS)

Keys = tuple[str, ...]
Inputs = dict[str, str]  # By part.


def form_id(place: Place) -> str:
    """Starts the names of the field's inputs. It is plain ASCII, whatever the field is called."""
    return "/".join(quote(key, safe="") for key in place.keys)


def keys_of(given_id: str) -> Keys:
    keys = tuple(storable(unquote(key)) for key in given_id.split("/"))
    if len(keys) > 2 * MAX_DEPTH + 1:
        raise invalid(f"a field is nested at most {MAX_DEPTH} deep")
    return keys


def _is_one_line(value: object) -> bool:
    return isinstance(value, str) and value.isprintable()


def _as_input(part: str, value: object) -> str | None:
    """None for a value that its input would not give back whole."""
    if part == "multi":
        return "yes" * value if isinstance(value, bool) else None
    lines: list[Any] = value if part in _LISTS and isinstance(value, list) else [value]
    if part == "exclude_lines" and any(str(line).isspace() for line in lines):
        return None
    return "\n".join(lines) if all(map(_is_one_line, lines)) else None


def _take_inputs(others: dict[str, Any], keys: Keys) -> Inputs:
    """Moves what inputs can hold out of `others`, and removes the objects that this empties."""
    key, spec, inputs = keys[0], others.get(keys[0]), {}
    if len(keys) > 1:
        inputs = _take_inputs(spec, keys[1:]) if isinstance(spec, dict) else {}
    elif spec is not None:
        # Plain SQL can store anything, and the editor is where that gets mended.
        spec = others[key] = spec if isinstance(spec, dict) else {"css": str(spec)}
        for part in _PARTS:
            if (text := _as_input(part, spec.get(part))) is not None:
                inputs[part] = text
                del spec[part]
    if spec == {}:
        del others[key]
    return inputs


def split(selectors: Selectors, places: Sequence[Place]) -> tuple[list[tuple[Place, Inputs]], str]:
    """Each field's inputs, and as JSON whatever has none, such as `checks` or a `span`."""
    others = deepcopy(dict(selectors))
    inputs = [(place, _take_inputs(others, place.keys)) for place in places]
    text = json.dumps(others, ensure_ascii=False, indent=2) if others else ""
    return inputs, text if printable(text) == text else json.dumps(others, indent=2)


def _read_others(text: str) -> dict[str, Any]:
    try:
        others = storable_json(json.loads(text or "{}"))
    except (ValueError, RecursionError) as error:
        raise invalid(f"the other keys are not JSON: {error}") from None
    if not isinstance(others, dict):
        raise invalid("the other keys must be a JSON object")
    return others


def _read_inputs(form: params.Values) -> dict[Keys, dict[str, Any]]:
    specs: dict[Keys, dict[str, Any]] = {}
    for name in form:
        given_id, _, part = name.rpartition(".")
        if given_id and part in _PARTS and (text := params.text(form, name)):
            lines = [line for line in form[name].splitlines() if line.strip()]
            special = {"multi": True, "exclude": [line.strip() for line in lines], "exclude_lines": lines}
            value = special.get(part, form[name] if part in _PATTERNS else text)
            specs.setdefault(keys_of(given_id), {})[part] = value
    return specs


def _merged(spec: object, keys: Keys, given: Mapping[str, Any]) -> dict[str, Any]:
    base = spec if isinstance(spec, Mapping) else {"css": spec} if isinstance(spec, str) else {}
    if keys:
        return {**base, keys[0]: _merged(base.get(keys[0]), keys[1:], given)}
    # Entries that no input can hold are among the other keys, and an input adds to them.
    both = {
        part: base[part] + given[part]
        for part in _LISTS
        if part in given and isinstance(base.get(part), list)
    }
    return {**base, **given, **both}


def place_at(record_type: RecordType, selectors: Selectors, keys: Keys) -> Place:
    """It may be a field that the rule is about to add to a built-in type."""
    for place in places_of(record_type, _merged(selectors, keys, {})):
        if place.keys == keys:
            return place
    raise invalid(f"a {record_type.name} rule has no such field")


def read_form(form: params.Values, types: RecordTypes) -> Rule:
    """Its selectors may not work yet."""
    kind = params.target_type(form, types) or PAGE
    selectors = _read_others(params.text(form, "others"))
    specs, whole = _read_inputs(form), selectors
    for keys, given in specs.items():
        whole = _merged(whole, keys, given)
    # With its locator cleared a field is left out, whatever options are still filled in.
    cleared = {
        place.keys
        for place in places_of(types[kind], whole)
        if is_blank(place.spec_in(whole), nested=place.parent is not None)
    }
    for keys, given in specs.items():
        selectors = selectors if keys in cleared else _merged(selectors, keys, given)
    if not (host := params.host(form)):
        raise invalid("the form names no host")
    columns = {"host_pattern": host, "path_pattern": params.text(form, "path_pattern"), "target_type": kind}
    return read_rule(columns | {"selectors": selectors, "enabled": bool(form.get("enable"))}, types).rule
