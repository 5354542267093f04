"""One place where a field is to be read: a page or a row, with what its label says, if it has one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from lxml.html import HtmlElement

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import Field
from issuetracker.extract.rules.apply import Found, read_field, read_fields
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.specs import FieldRule, parse_field
from issuetracker.extract.rules.texts import locate
from issuetracker.extract.rules.values import Page
from issuetracker.learn.labels.label import Label
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.by_value.runs import Runs

MAX_ROWS_READ = 250

Spec = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Candidate:
    cost: float  # How likely it is to break, on the scale of `Name.cost`.
    spec: Spec

    def plus(self, cost: float, **keys: Any) -> "Candidate":
        return Candidate(self.cost + cost, {**self.spec, **keys})


def rule_of(field: Field, spec: Spec | str) -> FieldRule:
    """Raises CrawlError."""
    rule = parse_field(field, spec, field.name, every=field.repeated)
    inner = {} if isinstance(spec, str) else spec.get("fields") or {}
    return replace(rule, fields=tuple(rule_of(f, inner[f.name]) for f in field.fields if inner.get(f.name)))


def holds_value(label: Label) -> bool:
    """An object whose fields are all null shows no more than a null does."""
    if isinstance(label.value, Mapping):
        return any(map(holds_value, label.value.values()))
    return any(map(holds_value, label.value)) if isinstance(label.value, list) else label.value is not None


@dataclass(frozen=True, eq=False)
class Case:
    sample: Sample
    label: Label | None = None
    scope: Match | None = None

    @property
    def has_value(self) -> bool:
        return self.label is not None and holds_value(self.label)

    @property
    def is_json(self) -> bool:
        return self.sample.document.is_json or (self.scope is not None and self.scope.data is not None)

    @cached_property
    def top(self) -> HtmlElement:
        return self.element_of(self.scope) if self.scope else self.sample.document.root

    @property
    def is_page(self) -> bool:
        return self.top.tag == "html" and not (self.scope and self.scope.data is not None)

    @property
    def runs(self) -> Runs:
        return self.sample.once(Runs, self.top)

    @property
    def page(self) -> Page:
        return Page(self.sample.document, self.sample.metadata)

    def element_of(self, match: Match) -> HtmlElement:
        document = self.sample.document
        return document.elements.get(match.node.mem_id, document.root)

    def inner(self, name: str) -> "Case":
        """The same place, for one field of the object that its label describes."""
        if self.label is None or self.label.value is None:
            return self
        return replace(self, label=self.label.value.get(name))

    def read(self, rule: FieldRule) -> Found:
        """Of a long table, only the first rows."""
        try:
            if rule.fields and rule.every:
                matches = list(islice(locate(self.sample.document, rule, self.scope), MAX_ROWS_READ))
                return Found(rule, None, matches, [read_fields(self.page, rule.fields, m) for m in matches])
            return read_field(self.page, rule, self.scope)
        except CrawlError:
            return Found(rule, None, [])
