"""Reading a snapshot's pages again, and saying what differs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.rules import ANY_HOST, Rule, choose_rules
from issuetracker.operations.errors import OperationError
from issuetracker.operations.rule_files import Draft, checked_drafts, file_entries, line_of
from issuetracker.operations.snapshots import fixtures
from issuetracker.operations.snapshots.differences import diff_lines
from issuetracker.operations.snapshots.folder import (
    Snapshot,
    read_object,
    read_snapshot,
    write_json,
    write_rules,
)


@dataclass(frozen=True, slots=True)
class Change:
    fixture: Path
    url: str
    expected: Mapping[str, Any]
    got: Mapping[str, Any]
    error: CrawlError | None

    def diff(self) -> Iterator[str]:
        if self.error:
            yield f"- {self.expected.get('error') or 'a record'}"
            yield f"+ {self.error}"
        else:
            yield from diff_lines(self.expected, self.got)


@dataclass(frozen=True, slots=True)
class Report:
    pages: int
    changes: Sequence[Change]
    untested: Sequence[Rule]  # Of `--rule` if it was given, and otherwise of the snapshot.


def _standing_in(saved: Sequence[Rule], drafts: Sequence[Draft]) -> tuple[list[Rule], list[Rule]]:
    """The saved rules that stay, and those that take the others' places."""
    if not any(draft.rule.enabled for draft in drafts):  # A proposal is being tried.
        drafts = [replace(draft, rule=replace(draft.rule, enabled=True)) for draft in drafts]
    versions = {line_of(rule): rule.version for rule in sorted(saved, key=lambda rule: rule.version)}
    given, replaced = [], set()
    for draft in drafts:
        rule, line = draft.rule, line_of(draft.rule)
        if not rule.enabled:
            replaced |= {line} if versions.get(line) == rule.version else set()
        elif rule.host_pattern == ANY_HOST:
            given += [
                replace(r, selectors=rule.selectors) for r in saved if r.target_type == rule.target_type
            ]
        else:
            given.append(rule if draft.has_version else replace(rule, version=versions.get(line, 1)))
    replaced |= set(map(line_of, given))
    return [rule for rule in saved if line_of(rule) not in replaced], given


def _with_rules(saved: Snapshot, path: Path, urls: Sequence[str]) -> tuple[Snapshot, list[Rule]]:
    """A given rule replaces the saved one with its host, path and type. One with no such twin, as when its
    pattern was edited, replaces those that would keep a page from it."""
    kept, given = _standing_in(saved.rules, checked_drafts(file_entries(path), saved.known_types))
    lines = set(map(line_of, saved.rules))
    new = [rule for rule in given if line_of(rule) not in lines]
    for url in urls if new else ():
        for name in choose_rules(new, url):
            while (winner := choose_rules([*given, *kept], url)[name]) in kept:
                kept.remove(winner)
    return replace(saved, rules=[*kept, *given]), given


def _expected(fixture: Path, update: bool) -> dict[str, Any]:
    try:
        return read_object(fixture / fixtures.EXPECTED, "an expected record")
    except OperationError as error:
        if update:
            return {}
        raise OperationError(f"{error}; --update writes it anew") from None


def check(folder: Path, rule_file: Path | None, *, update: bool) -> Report:
    """With `update`, what the pages give now becomes what is expected, and the file's rules are saved."""
    snapshot, paths = read_snapshot(folder), fixtures.fixtures_in(folder)
    if not paths:
        raise OperationError(f"{folder} holds no page, so there is nothing to check")
    wanted = snapshot.rules
    if rule_file:
        urls = [fixtures.read_fixture(path).url for path in paths]
        snapshot, wanted = _with_rules(snapshot, rule_file, urls)
    rule_set, changes, tried = snapshot.rule_set(), [], set()
    for path in paths:
        page, expected = fixtures.read_fixture(path), _expected(path, update)
        reading = fixtures.read_with(rule_set, page)
        tried |= {line_of(reading.rule)} if reading.rule else set()
        if any(diff_lines(expected, got := fixtures.expectation(reading))):
            changes.append(Change(path, page.url, expected, got, reading.error))
    untested = [rule for rule in wanted if rule.enabled and line_of(rule) not in tried]
    if rule_file and not changes and len(untested) == len(wanted):
        raise OperationError(f"no rule in {rule_file} reads any page in {folder}, so none was checked")
    if update:
        for change in changes:
            write_json(change.fixture / fixtures.EXPECTED, change.got)
        if rule_file:
            write_rules(folder, snapshot.rules)
    return Report(len(paths), changes, untested)
