"""Rule files: a rule, a list of rules, or a bare `selectors` object."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import structlog

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import LIST, type_name
from issuetracker.domain.rule_keys import FIELD_KEYS, OPTION_KEYS
from issuetracker.domain.rules import ANY_HOST, Review, Rule, compile_pattern, normalize_host_pattern
from issuetracker.domain.text import decode_saved_text, storable_json
from issuetracker.operations.errors import OperationError
from issuetracker.operations.files import read_start

MAX_FILE_BYTES = 128 * 1024 * 1024
MAX_PATH_PATTERN_BYTES = 2000
STARTER_RULES = Path(__file__).parents[1] / "starter_rules.json"

_FIELD_NAMES = {
    *chain(*(record_type.names for record_type in BUILT_IN_TYPES.values())),
    *("next_page", "checks", "link_patterns"),
}
_OPTION_NAMES = {*FIELD_KEYS, *chain(*OPTION_KEYS.values())}

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Draft:
    """A rule that is not stored yet."""

    rule: Rule
    has_version: bool


def read_rule_file(path: Path, target_type: str | None = None, host: str | None = None) -> list[Draft]:
    """`target_type` and `host` serve the rules that name none."""
    data = read_start(path, MAX_FILE_BYTES + 1)
    try:
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"it is over {MAX_FILE_BYTES} bytes")
        document = storable_json(json.loads(decode_saved_text(data)))
    except (ValueError, RecursionError) as error:
        raise OperationError(f"{path} is not a JSON rule file: {error}") from None
    entries = document if isinstance(document, list) else [document]
    drafts = []
    for number, entry in enumerate(entries, 1):
        try:
            drafts.append(read_rule(entry, target_type, host))
        except OperationError as error:
            raise OperationError(f"{path}{f', rule {number}' if len(entries) > 1 else ''}: {error}") from None
    return drafts


def rules_to_apply(path: Path | None, target_type: str | None) -> list[Rule]:
    """For `--rule`. A disabled rule is applied only if the file has no enabled version of it."""
    rules = [draft.rule for draft in read_rule_file(path, target_type)] if path else []
    enabled = {(rule.host_pattern, rule.path_pattern, rule.target_type) for rule in rules if rule.enabled}
    return [r for r in rules if r.enabled or (r.host_pattern, r.path_pattern, r.target_type) not in enabled]


def read_rule(entry: object, target_type: str | None = None, host: str | None = None) -> Draft:
    if not isinstance(entry, dict):
        raise OperationError("a rule is a JSON object")
    fields = {name.strip().lower(): value for name, value in entry.items() if value is not None}
    if "selectors" not in fields and "host_pattern" not in fields:
        fields = {"selectors": entry}
    selectors = fields.get("selectors")
    if not isinstance(selectors, dict):
        raise OperationError('`selectors` must be an object, such as {"title": {"css": "h1"}}')
    selectors = _in_lower_case(selectors)
    if unknown := sorted(fields.keys() - Rule.__dataclass_fields__.keys()):
        log.warning("a rule's unknown keys are ignored", keys=", ".join(unknown)[:200])
    try:
        pattern = _typed(fields, "host_pattern", host or ANY_HOST)
        enabled = _typed(fields, "enabled", True)
        rule = Rule(
            pattern if pattern == ANY_HOST else normalize_host_pattern(pattern),
            type_name(fields.get("target_type") or _implied_type(selectors, target_type)),
            selectors,
            _path_pattern(_typed(fields, "path_pattern", "")),
            _version(_typed(fields, "version", 1)),
            enabled,
            _typed(fields, "source_name", "manual"),
            _typed(fields, "description", ""),
            review=Review.APPROVED if enabled else Review(_typed(fields, "review", "pending")),
        )
    except CrawlError as error:
        raise OperationError(f"host_pattern {error.message}; write news.example or *.news.example") from None
    except ValueError as error:
        raise OperationError(str(error)) from None
    return Draft(rule, "version" in fields)


def _in_lower_case(selectors: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that we know, and their options. Other keys are the user's own, and stay as they are."""
    result = {}
    for name, spec in selectors.items():
        known = name.strip().lower()
        if known not in _FIELD_NAMES or (known != name and known in selectors):
            result[name] = spec
        elif isinstance(spec, dict):
            result[known] = {_option(key): value for key, value in spec.items()}
        else:
            result[known] = spec
    return result


def _option(key: str) -> str:
    return key.strip().lower() if key.strip().lower() in _OPTION_NAMES else key


def _typed(fields: Mapping[str, Any], name: str, default: Any) -> Any:
    value = fields.get(name, default)
    if type(value) is not type(default):
        kind = {str: "a string", int: "a whole number", bool: "true or false"}[type(default)]
        raise ValueError(f"`{name}` must be {kind}, not {json.dumps(value, ensure_ascii=False)[:50]}")
    return value


def _version(version: int) -> int:
    if not 0 < version < 2**31:
        raise ValueError("`version` must be a whole number over 0")
    return version


def _path_pattern(pattern: str) -> str:
    if len(pattern.encode()) > MAX_PATH_PATTERN_BYTES:
        raise ValueError(f"`path_pattern` is over {MAX_PATH_PATTERN_BYTES} bytes")
    compile_pattern(pattern)
    return pattern


def _implied_type(selectors: Mapping[str, Any], asked: str | None) -> str:
    def fields_present(kind: str) -> tuple[int, bool]:
        names = [
            *BUILT_IN_TYPES[kind].required_names,
            *BUILT_IN_TYPES[kind].optional_names,
            *(["link_patterns"] if kind == LIST else []),
        ]
        return sum(name in selectors for name in names), kind == asked

    return asked or max(BUILT_IN_TYPES, key=fields_present)
