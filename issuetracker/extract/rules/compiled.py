"""A whole rule, checked against its type once and not for each page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, TypeVar

import orjson

from issuetracker.domain.built_in_types import NEXT_PAGE
from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.json_schema import MAX_FIELDS
from issuetracker.domain.record_types import LIST, PAGE, PRODUCT, Field, RecordType
from issuetracker.domain.rule_keys import nested_specs, selector_keys, with_rule_fields
from issuetracker.domain.rules import Selectors
from issuetracker.extract.rules.options import Checks, LinkPatterns, parse_checks, parse_link_patterns
from issuetracker.extract.rules.specs import FieldRule, is_blank, parse_field

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class CompiledRule:
    record_type: RecordType  # With the fields that the rule adds.
    fields: Mapping[str, FieldRule]  # A built-in type's own, where the rule gives them.
    user_fields: tuple[FieldRule, ...]
    next_page: FieldRule | None
    checks: Checks
    link_patterns: LinkPatterns | None
    unfilled: frozenset[str]  # The fields that refuse a value from the page's metadata.

    @property
    def reads_json(self) -> bool:
        return any(rule.reads_json for rule in (*self.fields.values(), *self.user_fields))


def compile_rule(selectors: Selectors, record_type: RecordType) -> CompiledRule:
    """Raises EMPTY_SELECTOR or PARSE_FAILURE for the rule's first fault."""
    rule, faults = _compile(selectors, record_type)
    if faults:
        raise CrawlError(faults[0].code, faults[0].message)
    return rule


def compile_leniently(selectors: Selectors, record_type: RecordType) -> CompiledRule:
    """Without its faulty fields, for a rule that is still being written."""
    return _compile(selectors, record_type)[0]


def rule_faults(selectors: Selectors, record_type: RecordType) -> list[str]:
    """What is wrong with a rule, as far as can be told without a page."""
    return [fault.message for fault in _compile(selectors, record_type)[1]]


def _compile(selectors: Selectors, record_type: RecordType) -> tuple[CompiledRule, list[CrawlError]]:
    try:
        return _compile_once(orjson.dumps(selectors), record_type)
    except TypeError:  # It came from Python, and holds what JSON cannot.
        return _Compiler().compile(selectors, record_type)


@lru_cache(maxsize=2048)
def _compile_once(selectors: bytes, record_type: RecordType) -> tuple[CompiledRule, list[CrawlError]]:
    return _Compiler().compile(orjson.loads(selectors), record_type)


class _Compiler:
    def __init__(self) -> None:
        self._faults: list[CrawlError] = []

    def compile(self, selectors: Selectors, declared: RecordType) -> tuple[CompiledRule, list[CrawlError]]:
        record_type, name = with_rule_fields(declared, selectors), declared.name
        patterns = self._attempt(partial(parse_link_patterns, selectors)) if name == LIST else None
        checks = self._attempt(partial(parse_checks, selectors)) if name in (PAGE, PRODUCT) else None
        fields = self._own_fields(selectors, record_type)
        if not isinstance(selectors.get("fields"), Mapping | None):
            self._fault(Code.PARSE_FAILURE, 'fields: must be an object such as {"press": {"css": ".press"}}')
        if len(record_type.by_path()) > MAX_FIELDS + sum(1 + len(own.fields) for own in record_type.fields):
            self._fault(Code.PARSE_FAILURE, f"the rule has over {MAX_FIELDS} fields")
        user_fields = self._user_fields(record_type.user_fields, nested_specs(selectors), record_type.path_of)
        if not (fields or user_fields or patterns or self._faults):
            names = ", ".join(record_type.required_names or [f.name for f in record_type.user_fields])
            where = "" if record_type.is_built_in else ', under "fields"'
            self._fault(Code.EMPTY_SELECTOR, f"a {name} rule needs a selector for one of {names}{where}")
        is_paged = "next_page" in selector_keys(record_type)
        next_page = self._field(NEXT_PAGE, selectors.get("next_page"), "next_page") if is_paged else None
        unfilled = frozenset(
            name
            for name in record_type.names
            if isinstance(spec := selectors.get(name), Mapping) and spec.get("from_metadata") is False
        )
        rule = CompiledRule(
            record_type, fields, user_fields, next_page, checks or Checks(), patterns, unfilled
        )
        return rule, self._faults

    def _own_fields(self, selectors: Selectors, record_type: RecordType) -> dict[str, FieldRule]:
        has_none = all(is_blank(selectors.get(name)) for name in record_type.required_names)
        by_patterns = record_type.name == LIST and has_none and selectors.get("link_patterns")
        if record_type.any_required and has_none and not nested_specs(selectors):
            return {}
        rules = {}
        for field in record_type.fields:
            field = replace(field, required=False) if record_type.any_required or by_patterns else field
            if rule := self._field(field, selectors.get(field.name), field.name, nested=field.per_item):
                rules[field.name] = rule
                if field.fields:
                    inner = self._nested(field.fields, selectors[field.name], field.name)
                    rules[field.name] = replace(rule, every=field.repeated, fields=inner)
        if container := rules.get("item_container"):
            # An item's links are all read, since the first may be a picture with no title.
            own = [
                replace(rule, every=rule.name == "item_link")
                for rule in rules.values()
                if rule.field.per_item
            ]
            added = self._nested(record_type.item_fields, selectors["item_container"], "links")
            rules["item_container"] = replace(container, every=True, fields=(*own, *added))
        return rules

    def _user_fields(
        self,
        fields: Sequence[Field],
        specs: Mapping[str, Any],
        path: Callable[[Field], str],
        nested: bool = False,
    ) -> tuple[FieldRule, ...]:
        rules = []
        for field in fields:
            spec = specs.get(field.name)
            if rule := self._field(field, spec, path(field), nested=nested, every=field.repeated):
                rules.append(replace(rule, fields=self._nested(field.fields, spec, rule.name)))
        return tuple(rules)

    def _nested(self, fields: Sequence[Field], spec: object, path: str) -> tuple[FieldRule, ...]:
        return self._user_fields(
            fields, nested_specs(spec), lambda inner: f"{path}.{inner.name}", nested=True
        )

    def _field(
        self, field: Field, spec: object, name: str, *, nested: bool = False, every: bool = False
    ) -> FieldRule | None:
        if not is_blank(spec, nested=nested):
            return self._attempt(partial(parse_field, field, spec, name, every=every))
        if field.required:
            keys = '"css", "xpath", "label" or "json"'
            self._fault(Code.EMPTY_SELECTOR, f"{name}: the selector is missing or blank; give it a {keys}")
        return None

    def _attempt(self, parse: Callable[[], _T]) -> _T | None:
        try:
            return parse()
        except CrawlError as error:
            self._fault(error.code, error.message)
            return None

    def _fault(self, code: Code, message: str) -> None:
        self._faults.append(CrawlError(code, message))
