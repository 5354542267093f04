"""A selector for each field that has a label, at any depth."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from issuetracker.domain.record_types import Field
from issuetracker.domain.rule_keys import nested_specs
from issuetracker.extract.document.text import node_of
from issuetracker.extract.rules.matches import Match
from issuetracker.learn.selectors.by_value.cases import Candidate, Case, Spec
from issuetracker.learn.selectors.by_value.choice import Contest
from issuetracker.learn.selectors.by_value.rows import fit_in_rows, fit_rows

MAX_PEER_VALUES = 24


def fit_field(
    field: Field, cases: Sequence[Case], known: object, peers: Sequence[Any], rows: Spec | None = None
) -> Candidate | None:
    """`known` is the field's rule so far, and `peers` its values on other sites. `rows` fixes an array's rows."""
    if not any(case.has_value for case in cases):
        return None
    known = {"css": known} if isinstance(known, str) else known if isinstance(known, Mapping) else None
    items = [item for value in peers for item in (value[:3] if isinstance(value, list) else [value]) if item]
    if not field.fields:
        return Contest(field, cases, items[:MAX_PEER_VALUES]).winner(known)
    fit_inner = partial(_fit_fields, field.fields, nested_specs(known), items)
    if rows is not None:
        return fit_in_rows(field, cases, fit_inner, rows)
    if field.repeated:
        return fit_rows(field, cases, fit_inner, known)
    # An object's fields may stand anywhere, so it is the place that it is looked for in.
    is_whole = cases[0].scope is None and not cases[0].is_json
    inner = fit_inner([replace(c, scope=Match(node_of(c.top))) for c in cases] if is_whole else cases)
    spec = {
        **({"css": "html"} if is_whole else {}),
        "fields": {name: each.spec for name, each in inner.items()},
    }
    return Candidate(max(each.cost for each in inner.values()), spec) if inner else None


def _fit_fields(
    fields: Sequence[Field], known: Mapping[str, Any], peers: Sequence[Any], cases: Sequence[Case]
) -> dict[str, Candidate]:
    fitted = {}
    for field in fields:
        values = [peer.get(field.name) for peer in peers if isinstance(peer, Mapping)]
        inner = [case.inner(field.name) for case in cases]
        if found := fit_field(field, inner, known.get(field.name), values):
            fitted[field.name] = found
    return fitted
