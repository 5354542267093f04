"""Bringing a snapshot up to date with the database."""

from collections import Counter
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.failures import CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.domain.record_types import RecordTypes
from issuetracker.domain.rules import Rule, compile_pattern, host_patterns
from issuetracker.domain.sites import SiteSettings, in_effect
from issuetracker.domain.urls import host_of, url_id
from issuetracker.operations.errors import OperationError
from issuetracker.operations.rule_files import line_of
from issuetracker.operations.snapshots import fixtures
from issuetracker.operations.snapshots.folder import Snapshot, read_for_saving, write_json, write_snapshot
from issuetracker.operations.type_files import read_type
from issuetracker.store.crawl import site_settings
from issuetracker.store.database import Database
from issuetracker.store.pages import raw_pages, samples
from issuetracker.store.rules import record_types, rules

SPARE_CANDIDATES = 40  # For those that have expired, or that the rule does not read.


@dataclass(slots=True)
class Saved:
    rules: int = 0
    pages: int = 0
    added: int = 0
    failing: list[Path] = field(default_factory=list)  # Saved earlier, and no rule reads them now.
    without_pages: list[Rule] = field(default_factory=list)


def _overlap(pattern: str, other: str | None) -> bool:
    return other is None or pattern in host_patterns(other) or other in host_patterns(pattern)


def _is_usable(rule: Rule, types: RecordTypes) -> bool:
    """Plain SQL can store a pattern or a schema that is broken, and workers then ignore the rule."""
    with suppress(ValueError):
        compile_pattern(rule.path_pattern)
        return rule.target_type in types
    return False


async def _time_zones(db: Database, patterns: Collection[str]) -> dict[str, str | None]:
    rows, zones = await site_settings.load_all(db), {}
    for pattern in rows:
        with suppress(ValueError):  # Workers ignore such a row too.
            zones[pattern] = SiteSettings.from_json(in_effect(rows, pattern)).time_zone
    return {
        pattern: zone
        for pattern, zone in zones.items()
        if any(map(zones.get, host_patterns(pattern))) and any(_overlap(pattern, each) for each in patterns)
    }


async def _merged(db: Database, saved: Snapshot, host: str | None) -> Snapshot:
    """The rules in use and what they need, and of other hosts than `host`, what was saved."""
    stored = sorted(await rules.list_rules(db), key=lambda rule: rule.version)
    known = await record_types.load_all(db)
    usable = (rule for rule in stored if rule.enabled and _is_usable(rule, known))
    in_use = {line_of(rule): rule for rule in usable if _overlap(rule.host_pattern, host)}
    if not in_use:
        raise OperationError(
            f"no rule{f' for {host}' if host else ''} is enabled, so there is nothing to save"
        )
    all_rules = [*in_use.values(), *(rule for rule in saved.rules if not _overlap(rule.host_pattern, host))]
    needed = {*BUILT_IN_TYPES, *(rule.target_type for rule in all_rules)}
    types = {name: draft for name, draft in saved.types.items() if host and name in needed}
    for name, schema in (await record_types.schemas(db)).items():
        if name in needed and known.get(name) != BUILT_IN_TYPES.get(name):
            types[name] = read_type(schema)
    zones = {pattern: zone for pattern, zone in saved.time_zones.items() if not _overlap(pattern, host)}
    return Snapshot(all_rules, types, zones | await _time_zones(db, {line[0] for line in in_use}))


async def _candidates(db: Database, rule: Rule, host: str | None, count: int) -> AsyncIterator[RawPage]:
    """The newest pages that the rule has read, those that it was learned from, and others of its hosts."""
    assert rule.id is not None
    pattern = host if host and rule.host_pattern in host_patterns(host) else rule.host_pattern
    limit = count + SPARE_CANDIDATES
    page_ids = [
        *await rules.pages_read(db, rule, pattern, limit),
        *await samples.of_rule(db, rule.id),
        *await samples.recent(db, pattern, rule.target_type, limit),
    ]
    for page_id in dict.fromkeys(page_ids):
        for kept in await raw_pages.load(db, [page_id]):
            if _overlap(host_of(kept.page.url), pattern):
                with suppress(CrawlError):
                    yield fixtures.as_saved(kept.page)


async def save(db: Database, folder: Path, host: str | None, pages_a_rule: int, *, refresh: bool) -> Saved:
    """Pages that were saved earlier stay, so that a second run changes only what the rules have changed."""
    snapshot = await _merged(db, read_for_saving(folder), host)
    rule_set, result = snapshot.rule_set(), Saved()
    counts: Counter[tuple[str, str, str]] = Counter()
    earlier: dict[str, Path] = {}
    sound: set[str] = set()
    lines: dict[Path, tuple[str, str, str] | None] = {}
    expected = {}
    for path in fixtures.fixtures_in(folder):
        page = fixtures.read_fixture(path)
        if _overlap(host_of(page.url), host):
            reading, earlier[url_id(page.url)] = fixtures.read_with(rule_set, page), path
            expected[path] = fixtures.expectation(reading)
            lines[path] = line_of(reading.rule) if reading.rule else None
            if reading.rule and not reading.error and not refresh:
                counts[line_of(reading.rule)] += 1
                sound.add(url_id(page.url))
    write_snapshot(folder, snapshot)
    for rule in (rule for rule in snapshot.rules if rule.id is not None):
        line = line_of(rule)
        if counts[line] < pages_a_rule:
            async for page in _candidates(db, rule, host, pages_a_rule):
                if (key := url_id(page.url)) in sound:
                    continue
                if (reading := fixtures.read_with(rule_set, page)).rule is rule and not reading.error:
                    path = earlier.get(key) or fixtures.folder_for(folder, page)
                    fixtures.write_fixture(path, page, fixtures.expectation(reading))
                    expected.pop(path, None)
                    sound.add(key)
                    counts[line] += 1
                    result.added += key not in earlier
                    result.pages += 1
                if counts[line] == pages_a_rule:
                    break
        result.rules += 1
        if not counts[line] and line not in lines.values():
            result.without_pages.append(rule)
    for path, record in expected.items():
        # A page whose rule has no newer one is kept: the database may have let them all expire.
        if refresh and ((its_line := lines[path]) is None or counts[its_line]):
            fixtures.remove_fixture(path, fixtures.read_fixture(path))
        else:
            write_json(path / fixtures.EXPECTED, record)
            result.pages += 1
            result.failing += [path] if "error" in record else []
    return result
