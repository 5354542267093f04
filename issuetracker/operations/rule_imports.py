"""Making the stored rules agree with a file or a snapshot: first a plan, and then one transaction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.record_types import RecordTypes
from issuetracker.domain.rules import ANY_HOST, Review, Rule
from issuetracker.domain.sites import in_effect
from issuetracker.operations.errors import OperationError
from issuetracker.operations.review import check_rule, repeated_by
from issuetracker.operations.rule_files import Draft, checked_drafts, file_entries, line_of
from issuetracker.operations.snapshots.folder import RULES, Snapshot, read_snapshot
from issuetracker.operations.type_files import TypeDraft
from issuetracker.store.crawl import site_settings
from issuetracker.store.database import Database, Queries
from issuetracker.store.rules import record_types, rules, undoing


@dataclass(frozen=True, slots=True)
class ImportOptions:
    overwrite: bool = False
    prune: bool = False
    dry_run: bool = False
    host: str | None = None  # Only the rules with this `host_pattern`, in the file and in the table.


@dataclass(slots=True)
class Plan:
    types: list[TypeDraft] = field(default_factory=list)
    added: list[Rule] = field(default_factory=list)
    overwritten: list[tuple[Rule, Rule]] = field(default_factory=list)  # As stored, and as given.
    pruned: list[Rule] = field(default_factory=list)
    unchanged: int = 0
    conflicts: list[str] = field(default_factory=list)  # With any, nothing is imported.
    warnings: list[str] = field(default_factory=list)


def _plan(
    stored: Sequence[Rule], drafts: Sequence[Draft], types: RecordTypes, options: ImportOptions
) -> Plan:
    plan = Plan()
    versions: dict[tuple[str, str, str], list[Rule]] = defaultdict(list)  # As they will be.
    for rule in stored:
        versions[line_of(rule)].append(rule)
    named: dict[tuple[tuple[str, str, str], int], Rule] = {}
    for draft in drafts:
        rule, line = draft.rule, line_of(draft.rule)
        if rule.enabled or rule.host_pattern == ANY_HOST:
            check_rule(rule, types)
        newest_first = sorted(versions[line], key=lambda each: -each.version)
        same = repeated_by(draft, newest_first)
        if not draft.has_version:
            rule = replace(
                rule, version=(same and same.version) or 1 + max((r.version for r in newest_first), default=0)
            )
        if (twin := named.get((line, rule.version))) and twin.selectors != rule.selectors:
            raise OperationError(
                f"the file has version {rule.version} of the {rule.target_type} rule for {rule.host_pattern} twice, "
                "with other selectors. Nothing was imported"
            )
        if same is None:
            plan.added.append(rule)
            versions[line].append(rule)
        elif twin or (same.selectors, same.enabled) == (rule.selectors, rule.enabled):
            plan.unchanged += 1
        elif options.overwrite:
            plan.overwritten.append((same, rule))
            versions[line][versions[line].index(same)] = replace(rule, id=same.id)
        elif same.selectors != rule.selectors or (options.prune and rule.enabled):
            how = "with other selectors" if same.selectors != rule.selectors else "but is not enabled"
            plan.conflicts.append(
                f"rule {same.id} is version {same.version} for {same.host_pattern} too, {how}; "
                "give --overwrite to replace it"
            )
        else:
            plan.unchanged += 1
            plan.warnings.append(
                f"rule {same.id} stays {same.state}, unlike the file's; --overwrite changes that"
            )
        named[line, rule.version] = rule
    for line, its_versions in versions.items() if options.prune else ():
        in_file = [rule for rule in its_versions if (line, rule.version) in named]
        in_use = max((rule.version for rule in in_file if rule.enabled), default=0)
        # Proposals are not the file's business, and earlier versions are the way back.
        plan.pruned += [
            rule
            for rule in its_versions
            if rule not in in_file and rule.review is Review.APPROVED and rule.version > in_use
        ]
    return plan


async def _not_imported(
    db: Queries, snapshot: Snapshot, stored: RecordTypes, added: Mapping[str, TypeDraft]
) -> list[str]:
    """What the snapshot's records rest on, and the database has otherwise."""
    sites = await site_settings.load_all(db)
    return [
        *(
            f"the stored type {name} differs from the snapshot's, and stays; `issuetracker types add` replaces it"
            for name, draft in snapshot.types.items()
            if name not in added and stored[name] != draft.record_type
        ),
        *(
            f"the snapshot reads {host} in another time zone; `issuetracker sites set '{host}' --time-zone {zone}` sets it"
            for host, zone in snapshot.time_zones.items()
            if zone and in_effect(sites, host).get("time_zone") != zone
        ),
    ]


async def import_rules(db: Database, source: Path, actor: str, options: ImportOptions) -> Plan:
    """All or none, and importing twice is harmless. A snapshot also brings the types that are missing."""
    snapshot = read_snapshot(source) if source.is_dir() else Snapshot()
    entries = file_entries(source / RULES if source.is_dir() else source, host=options.host)
    entries = [entry for entry in entries if options.host in (None, entry[1].rule.host_pattern)]
    if options.prune and not entries:
        raise OperationError(
            f"{source} holds no rule{f' for {options.host}' if options.host else ''}, so --prune would delete "
            "them all; `issuetracker rules delete` does that. Nothing was imported"
        )
    async with rules.acting_as(db, actor) as connection:
        stored = await record_types.load_all(connection)
        missing = {n: draft for n, draft in snapshot.types.items() if stored.get(n) == BUILT_IN_TYPES.get(n)}
        types = {**stored, **{name: draft.record_type for name, draft in missing.items()}}
        # A snapshot's rules were checked as it was read.
        drafts = [draft for _, draft in entries] if source.is_dir() else checked_drafts(entries, types)
        plan = _plan(await rules.list_rules(connection, host_pattern=options.host), drafts, types, options)
        plan.types = list(missing.values())
        plan.warnings += await _not_imported(connection, snapshot, stored, missing)
        if not (options.dry_run or plan.conflicts):
            await _apply(connection, plan)
        return plan


async def _apply(db: Queries, plan: Plan) -> None:
    for draft in plan.types:
        await record_types.save(db, draft.record_type.name, draft.schema)
    plan.added = [await rules.insert(db, rule) for rule in plan.added]
    for stored, rule in plan.overwritten:
        await undoing.overwrite(db, stored, rule)
    for stored in plan.pruned:
        await undoing.prune(db, stored)
