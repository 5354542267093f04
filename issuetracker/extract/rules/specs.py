"""One field of a rule, checked before it is run."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.record_types import Field, ValueType
from issuetracker.domain.rule_keys import LOCATOR_KEYS
from issuetracker.domain.rules import compile_pattern
from issuetracker.extract.document.css import MAX_SELECTOR_CHARS, compile_css
from issuetracker.extract.document.xpath import compile_xpath
from issuetracker.extract.embedded.json_paths import compile_json_path
from issuetracker.extract.rules.options import expressions

PLACEHOLDER = re.compile(r"\{(\d{1,3})\}")
MAX_SPAN = 100

_LANGUAGES: dict[str, tuple[str, Callable[[str], object]]] = {
    "css": ("CSS", compile_css),
    "xpath": ("XPath", compile_xpath),
    "json": ("JMESPath", compile_json_path),
    "regex": ("RE2", compile_pattern),
    "split": ("RE2", compile_pattern),
}


@dataclass(frozen=True, slots=True)
class FieldRule:
    field: Field
    name: str  # Its path, such as `files.url`.
    css: str = ""
    xpath: str = ""
    label: str = ""
    json: str = ""
    attribute: str | None = None
    multi: bool = False
    every: bool = False  # It is an array, which takes every match.
    span: int = 1  # How many sibling elements a match may run over.
    exclude: tuple[str, ...] = ()
    exclude_lines: tuple[str, ...] = ()
    exclude_boilerplate: bool = False
    regex: str = ""
    template: str = ""
    split: str = ""
    fields: tuple["FieldRule", ...] = ()

    def __str__(self) -> str:
        keys = [key for key in (*LOCATOR_KEYS, "regex") if getattr(self, key)]
        how = ", ".join(f'{"selector" if key == "css" else key} "{getattr(self, key)}"' for key in keys)
        return f"{self.name} ({how})" if how else self.name

    @property
    def is_plain_css(self) -> bool:
        """Whether its value is what the elements that `css` matches hold."""
        return bool(self.css) and not (self.label or self.json or self.regex or self.template)

    @property
    def reads_json(self) -> bool:
        return bool(self.json) or any(inner.reads_json for inner in self.fields)


def is_blank(spec: object, *, nested: bool = False) -> bool:
    """Whether a rule leaves this field out. A nested one may read its row's own attribute."""
    keys = (*LOCATOR_KEYS, "regex", "fields", *(("attribute", "template") if nested else ()))
    given = [spec.get(key) for key in keys] if isinstance(spec, Mapping) else [spec]
    return all(value is None or (isinstance(value, str) and not value.strip()) for value in given)


def parse_field(field: Field, spec: object, name: str, *, every: bool = False) -> FieldRule:
    """Without its nested fields. Raises PARSE_FAILURE if it is malformed."""
    spec = {"css": spec} if isinstance(spec, str) else spec
    try:
        if not isinstance(spec, Mapping):
            raise ValueError('must be an object such as {"css": "h1"}')
        rule = FieldRule(
            field,
            name,
            **{key: _expression(key, spec.get(key)) for key in (*LOCATOR_KEYS, "regex", "template")},
            split=_expression("split", spec.get("split")),
            attribute=_expression("attribute", spec.get("attribute")).strip().lower() or None,
            multi=_flag(spec, "multi"),
            every=every,
            span=_span(spec.get("span")),
            exclude=_exclusions(spec.get("exclude") or ()),
            exclude_lines=expressions(name, spec, "exclude_lines"),
            exclude_boilerplate=_flag(spec, "exclude_boilerplate"),
        )
        _flag(spec, "from_metadata")
        _check_together(rule, spec.get("fields"))
    except ValueError as error:
        raise CrawlError(Code.PARSE_FAILURE, f"{name}: {error}") from None
    return rule


def _expression(key: str, given: Any) -> Any:
    if given is not None and not isinstance(given, str):
        raise ValueError(f'"{key}" must be a string')
    if not given or (given.isspace() and key != "split"):
        return ""
    if len(given) > MAX_SELECTOR_CHARS:
        raise ValueError(f'its "{key}" is longer than {MAX_SELECTOR_CHARS} characters')
    if key in _LANGUAGES:
        language, check = _LANGUAGES[key]
        try:
            check(given)
        except ValueError as error:
            what = "selector" if key == "css" else key
            raise ValueError(f'the {what} "{given[:200]}" is not valid {language}: {error}') from None
    return given


def _flag(spec: Mapping[str, Any], key: str) -> bool:
    if not isinstance(spec.get(key), bool | None):
        raise ValueError(f'"{key}" must be true or false')
    return bool(spec.get(key))


def _span(given: object) -> int:
    if given is None or isinstance(given, bool):
        return MAX_SPAN if given else 1
    if not isinstance(given, int) or not 0 < given <= MAX_SPAN:
        raise ValueError(f'"span" must be true, or a number of elements up to {MAX_SPAN}')
    return given


def _exclusions(given: object) -> tuple[str, ...]:
    given = (given,) if isinstance(given, str) else given
    if not (isinstance(given, list | tuple) and all(isinstance(item, str) for item in given)):
        raise ValueError('"exclude" must be a list of selectors')
    return tuple(filter(None, (_expression("css", item) for item in given)))


def _check_together(rule: FieldRule, nested: object) -> None:
    if rule.css and rule.xpath:
        raise ValueError('give "css" or "xpath", not both')
    groups = compile_pattern(rule.regex).groups if rule.regex else 0
    for number in PLACEHOLDER.findall(rule.template):
        if int(number) > max(groups, 1):
            raise ValueError(f'the "template" uses {{{number}}}, but the "regex" has no such group')
    is_object = rule.field.value_type is ValueType.OBJECT
    if nested is not None and not isinstance(nested, Mapping):
        raise ValueError('"fields" must be an object such as {"name": {"css": "a"}}')
    if nested and not is_object:
        raise ValueError(f'it has "fields", but its type is {rule.field.value_type}, not an object')
    if rule.field.fields and not nested:
        names = ", ".join(inner.name for inner in rule.field.fields)
        raise ValueError(f'it is an object, so it needs "fields" for {names}')
    if rule.split and (is_object or not rule.field.repeated):
        raise ValueError('"split" is for an array of values')
    if is_object and rule.template:
        raise ValueError('an object has no text for a "template"; put it on one of its "fields"')
