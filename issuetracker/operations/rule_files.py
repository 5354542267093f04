"""Rule files: a rule, a list of rules, or a bare `selectors` object."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.failures import CrawlError
from issuetracker.domain.record_types import LIST, RecordTypes, type_name
from issuetracker.domain.rule_keys import FIELD_KEYS, OPTION_KEYS, key_warnings
from issuetracker.domain.rules import ANY_HOST, Review, Rule, compile_pattern, normalize_host_pattern
from issuetracker.domain.spelling import did_you_mean
from issuetracker.operations.errors import OperationError
from issuetracker.operations.files import log, read_json
from issuetracker.operations.type_files import known_type

if TYPE_CHECKING:
    from issuetracker.operations.command_types import CommandTypes

MAX_FILE_BYTES = 128 * 1024 * 1024
MAX_PATH_PATTERN_BYTES = 2000
STARTER_RULES = Path(__file__).parents[1] / "starter_rules.json"

_FIELD_NAMES = {
    *chain(*(record_type.names for record_type in BUILT_IN_TYPES.values())),
    *("next_page", "checks", "link_patterns", "fields"),
}
_OPTION_NAMES = {*FIELD_KEYS, *chain(*OPTION_KEYS.values())}


@dataclass(frozen=True, slots=True)
class Draft:
    """A rule that is not stored yet."""

    rule: Rule
    has_version: bool
    warnings: tuple[str, ...] = ()


Entry = tuple[str, Draft]  # With its place, for messages. It is not yet checked against its type.


async def read_rule_file(
    path: Path, types: "CommandTypes", target_type: str | None = None, host: str | None = None
) -> list[Draft]:
    """`target_type` and `host` serve the rules that name none. Warnings are logged."""
    entries = file_entries(path, target_type, host)
    return checked_drafts(entries, await types.including({draft.rule.target_type for _, draft in entries}))


def file_entries(path: Path, target_type: str | None = None, host: str | None = None) -> list[Entry]:
    return read_entries(read_json(path, "a JSON rule file", MAX_FILE_BYTES), str(path), target_type, host)


def read_entries(document: object, source: str, target_type: str | None, host: str | None) -> list[Entry]:
    given, entries = document if isinstance(document, list) else [document], []
    for number, entry in enumerate(given, 1):
        place = f"{source}, rule {number}" if len(given) > 1 else source
        with _at(place):
            entries.append((place, _read_entry(entry, target_type, host)))
    return entries


def checked_drafts(entries: list[Entry], types: RecordTypes) -> list[Draft]:
    """Warnings are logged."""
    drafts = []
    for place, draft in entries:
        with _at(place):
            drafts.append(_checked(draft, types))
        for warning in drafts[-1].warnings:
            log.warning(warning, file=place)
    return drafts


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except OperationError as error:
        raise OperationError(f"{place}: {error}") from None


def learned_json(rule: Rule) -> dict[str, Any]:
    """With no version, so that `rules add` makes it the next one of its host."""
    return {key: value for key, value in rule.to_file_json().items() if key not in ("version", "enabled")}


def line_of(rule: Rule) -> tuple[str, str, str]:
    """What the versions of one rule have in common."""
    return rule.host_pattern, rule.path_pattern, rule.target_type


async def rules_to_apply(path: Path | None, types: "CommandTypes", target_type: str | None) -> list[Rule]:
    """For `--rule`. A disabled rule is applied only if the file has no enabled version of it."""
    rules = [draft.rule for draft in await read_rule_file(path, types, target_type)] if path else []
    enabled = {line_of(rule) for rule in rules if rule.enabled}
    return [rule for rule in rules if rule.enabled or line_of(rule) not in enabled]


def read_rule(
    entry: object, types: RecordTypes, target_type: str | None = None, host: str | None = None
) -> Draft:
    return _checked(_read_entry(entry, target_type, host), types)


def _checked(draft: Draft, types: RecordTypes) -> Draft:
    record_type = known_type(types, draft.rule.target_type)
    return replace(draft, warnings=(*draft.warnings, *key_warnings(draft.rule.selectors, record_type)))


def _read_entry(entry: object, target_type: str | None, host: str | None) -> Draft:
    if not isinstance(entry, dict):
        raise OperationError("a rule is a JSON object")
    fields = {name.strip().lower(): value for name, value in entry.items() if value is not None}
    if "selectors" not in fields and "host_pattern" not in fields:
        fields = {"selectors": entry}
    selectors = fields.get("selectors")
    if not isinstance(selectors, dict):
        raise OperationError('`selectors` must be an object, such as {"title": {"css": "h1"}}')
    selectors = _in_lower_case(selectors)
    warnings = tuple(
        f'"{key[:100]}" is not a key of a rule, and is ignored{did_you_mean(key, Rule.__dataclass_fields__)}'
        for key in sorted(fields.keys() - Rule.__dataclass_fields__.keys())
    )
    try:
        pattern = _typed(fields, "host_pattern", host or ANY_HOST)
        enabled = _typed(fields, "enabled", True)
        rule = Rule(
            pattern if pattern == ANY_HOST else normalize_host_pattern(pattern),
            type_name(fields.get("target_type") or target_type or _implied_type(selectors)),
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
    return Draft(rule, "version" in fields, warnings)


def _in_lower_case(selectors: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that we know, and their options. Other keys are the user's own, and stay as they are."""
    result = {}
    for name, spec in selectors.items():
        known = name.strip().lower()
        if known not in _FIELD_NAMES or (known != name and known in selectors):
            result[name] = spec
        else:
            result[known] = _own_fields(spec) if known == "fields" else _options(spec)
    return result


def _own_fields(specs: Any) -> Any:
    return {name: _options(spec) for name, spec in specs.items()} if isinstance(specs, dict) else specs


def _options(spec: Any) -> Any:
    if not isinstance(spec, dict):
        return spec
    options = {
        key.strip().lower() if key.strip().lower() in _OPTION_NAMES else key: spec[key] for key in spec
    }
    return options | ({"fields": _own_fields(options["fields"])} if "fields" in options else {})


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


def _implied_type(selectors: Mapping[str, Any]) -> str:
    def keys_present(kind: str) -> int:
        names = [*BUILT_IN_TYPES[kind].names, *(["link_patterns"] if kind == LIST else [])]
        return sum(name in selectors for name in names)

    likeliest = max(BUILT_IN_TYPES, key=keys_present)
    if "fields" in selectors and not keys_present(likeliest):
        raise ValueError('say which type its "fields" belong to, with `target_type`, --type or --schema')
    return likeliest
