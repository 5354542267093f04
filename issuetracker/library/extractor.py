"""Reading any page with a set of rules."""

import copy
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.failures import CrawlError
from issuetracker.domain.readings import ReadOptions, outcome_of
from issuetracker.domain.record_types import PAGE
from issuetracker.domain.records import Record
from issuetracker.domain.rule_keys import key_warnings
from issuetracker.domain.rules import Rule
from issuetracker.domain.sites import checked_zone
from issuetracker.extract.api import given_page
from issuetracker.extract.rule_set import RuleSet
from issuetracker.extract.rules.compiled import rule_faults
from issuetracker.library import arguments
from issuetracker.library.arguments import File, Html, Model, Schema
from issuetracker.operations.rule_files import Entry, file_entries, line_of, read_entries
from issuetracker.operations.snapshots.folder import read_snapshot

Rules = Mapping[str, Any] | File


class Extractor:
    """Picks the enabled rule for a URL as the daemon does, and reads the page with it.

    `rules` are dicts, rule files or snapshot folders, and `types` are JSON Schemas, their files or Pydantic
    model classes: one, or a list. With `generic`, a page that no rule covers is read generically. `body_formats`
    may name "markdown" and "html". `time_zone` is for dates that name none. Raises ValueError for a bad argument.

    It can be shared by threads, and pickled.
    """

    def __init__(
        self,
        rules: Rules | Iterable[Rules] = (),
        types: Schema | Iterable[Schema] = (),
        *,
        generic: bool = False,
        body_formats: str | Iterable[str] = (),
        time_zone: str | None = None,
    ) -> None:
        self._types, self._rules = dict(BUILT_IN_TYPES), list[Rule]()
        zones: dict[str, str | None] = {}
        with arguments.as_value_error():
            own = {each.name: each for each in map(arguments.record_type_of, arguments.each_of(types))}
            implied = next(iter(own)) if len(own) == 1 else None  # As `--schema` stands for `--type`.
            entries: list[Entry] = []
            for number, source in enumerate(arguments.each_of(rules), 1):
                if not isinstance(source, str | PathLike):
                    entries += read_entries(arguments.as_json(source), f"rule {number}", implied, None)
                elif Path(source).is_dir():
                    snapshot = read_snapshot(Path(source))
                    self._types |= {name: draft.record_type for name, draft in snapshot.types.items()}
                    self._rules += snapshot.rules
                    zones |= snapshot.time_zones
                else:
                    entries += file_entries(Path(source), implied)
            self._types |= own
            self._add(entries)
        self._rule_set = RuleSet(self._rules, self._types, zones)
        zone, formats = time_zone and checked_zone(time_zone), arguments.body_formats_of(body_formats)
        self._options = ReadOptions(zone, generic=generic, body_formats=formats)

    def _add(self, entries: list[Entry]) -> None:
        versions = Counter({line_of(rule): rule.version for rule in self._rules})
        for place, draft in entries:
            if (rule := draft.rule).enabled:
                record_type = arguments.type_named(self._types, rule.target_type, "types")
                faults = rule_faults(rule.selectors, record_type)
                for warning in (*draft.warnings, *key_warnings(rule.selectors, record_type), *faults):
                    warnings.warn(f"{place}: {warning}", stacklevel=3)
                line = line_of(rule)
                # One with no version becomes the next, as in `rules add`.
                self._rules.append(rule if draft.has_version else replace(rule, version=versions[line] + 1))
                versions[line] = max(versions[line], self._rules[-1].version)
        if entries and not self._rules:
            warnings.warn('every rule has "enabled": false, so none is used', stacklevel=3)

    def extract(
        self,
        html: Html,
        url: str,
        target_type: str | Model | None = None,
        *,
        content_type: str | bytes | None = None,
        fetched_at: datetime | None = None,
    ) -> Record:
        """The page's record. Raises CrawlError, whose `code` says why there is none.

        With no `target_type`, it is detected. Bytes are decoded as a browser would, by the `content_type`
        header if you give it. "3 hours ago" counts from `fetched_at`, which is now by default.
        """
        name = self._name(target_type)
        page = replace(arguments.with_content_type(given_page(html, url), content_type), target_type=name)
        if fetched_at:
            page = replace(page, fetched_at=fetched_at.astimezone(UTC))
        outcome = outcome_of(self._rule_set.read(page, replace(self._options, guess_parts=name != PAGE)))
        if isinstance(outcome, CrawlError):
            raise outcome
        return outcome

    def rules_for(self, url: str) -> dict[str, dict[str, Any]]:
        """The rule of each type that applies to this URL, by the type's name. Empty if none does."""
        return {name: copy.deepcopy(rule.to_file_json()) for name, rule in self._rule_set.choose(url).items()}

    def _name(self, target_type: str | Model | None) -> str | None:
        if target_type is None:
            return None
        name = target_type if isinstance(target_type, str) else target_type.model_json_schema().get("title")
        return arguments.type_named(self._types, name, "types").name
