"""A rule as the editor's form shows it, and the form read back as a rule."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from issuetracker.domain.record_types import PAGE
from issuetracker.domain.rules import Rule
from issuetracker.domain.text import storable_json
from issuetracker.operations.preview import fields_of
from issuetracker.operations.rule_files import read_rule
from issuetracker.web import params
from issuetracker.web.console.wording import as_json
from issuetracker.web.replies import invalid

_PARTS = ("css", "attribute", "multi", "exclude")


@dataclass(frozen=True, slots=True)
class FieldInputs:
    css: str
    attribute: str
    multi: bool
    exclude: str  # One selector a line.


def _spec(stored: object) -> Mapping[str, Any]:
    return stored if isinstance(stored, Mapping) else {"css": stored}


def field_inputs(rule: Rule) -> dict[str, FieldInputs]:
    """Plain SQL can store anything, and the editor is where that gets mended."""
    inputs = {}
    for name in fields_of(rule.target_type):
        css, attribute, multi, exclude = map(_spec(rule.selectors.get(name)).get, _PARTS)
        lines = "\n".join(map(str, exclude)) if isinstance(exclude, list) else str(exclude or "")
        inputs[name] = FieldInputs(str(css or ""), str(attribute or ""), bool(multi), lines)
    return inputs


def other_keys(rule: Rule) -> str:
    """As JSON: whatever has no input of its own, such as `checks`."""
    others = dict(rule.selectors)
    for name in fields_of(rule.target_type):
        spec = _spec(others.pop(name, None))
        if unknown := {key: value for key, value in spec.items() if key not in _PARTS}:
            others[name] = unknown
    return as_json(others, indent=2) if others else ""


def _read_others(text: str) -> dict[str, Any]:
    try:
        others = storable_json(json.loads(text or "{}"))
    except (ValueError, RecursionError) as error:
        raise invalid(f"the other keys are not JSON: {error}") from None
    if not isinstance(others, dict):
        raise invalid("the other keys must be a JSON object")
    return others


def read_form(form: params.Values) -> Rule:
    """Its selectors may not work yet."""
    kind = params.target_type(form) or PAGE
    selectors = _read_others(params.text(form, "others"))
    for name in fields_of(kind):
        css, attribute, multi, exclude = (params.text(form, f"{name}.{part}") for part in _PARTS)
        if css:
            lines = [line.strip() for line in exclude.splitlines() if line.strip()]
            given = zip(_PARTS, (css, attribute, bool(multi), lines), strict=True)
            selectors[name] = {
                **_spec(selectors.get(name, {})),
                **{part: value for part, value in given if value},
            }
    if not (host := params.host(form)):
        raise invalid("the form names no host")
    columns = {"host_pattern": host, "path_pattern": params.text(form, "path_pattern"), "target_type": kind}
    return read_rule(columns | {"selectors": selectors, "enabled": bool(form.get("enable"))}).rule
