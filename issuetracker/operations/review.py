"""Adding, enabling and taking back rules. `actor` is the name that `rule_history` shows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from issuetracker.domain.record_types import RecordTypes
from issuetracker.domain.rules import ANY_HOST, Review, Rule
from issuetracker.extract.rules.compiled import rule_faults
from issuetracker.operations import rule_versions
from issuetracker.operations.errors import OperationError
from issuetracker.operations.rule_files import Draft
from issuetracker.operations.type_files import known_type
from issuetracker.store.database import Database, Queries
from issuetracker.store.pages import samples
from issuetracker.store.rules import generations, record_types, rules, undoing


def check_rule(rule: Rule, types: RecordTypes) -> None:
    if rule.host_pattern == ANY_HOST:
        raise OperationError("a stored rule needs a `host_pattern`; put one in the file, or give --host")
    if faults := rule_faults(rule.selectors, known_type(types, rule.target_type)):
        raise OperationError(
            f"the {rule.target_type} rule for {rule.host_pattern} cannot work: {'; '.join(faults)}"
        )


def repeated_by(draft: Draft, versions: Sequence[Rule]) -> Rule | None:
    """The one of a rule's versions, newest first, that this draft would repeat."""
    if draft.has_version:
        return next((rule for rule in versions if rule.version == draft.rule.version), None)
    return next((rule for rule in versions[:1] if rule.selectors == draft.rule.selectors), None)


async def _insert(db: Queries, draft: Draft) -> Rule:
    rule = draft.rule
    return await rules.insert(
        db, rule if draft.has_version else replace(rule, version=await rules.next_version(db, rule))
    )


async def add(db: Database, drafts: Sequence[Draft], actor: str) -> list[Rule]:
    """All or none. A rule with no version becomes the next one. Raises DuplicateRule."""
    async with rules.acting_as(db, actor) as connection:
        added, types = [], await record_types.load_all(connection)
        for draft in drafts:
            check_rule(draft.rule, types)
            if same := repeated_by(draft, await rules.versions_of(connection, draft.rule)):
                raise rules.DuplicateRule(same)
            added.append(await _insert(connection, draft))
            await rule_versions.withdraw_outdated(connection, added[-1])
        return added


async def _change(db: Database, rule_id: int, actor: str, **changes: Any) -> Rule:
    async with rules.acting_as(db, actor) as connection:
        stored = await rules.get(connection, rule_id, lock=True)
        rule = replace(stored, **changes)
        if rule.enabled:
            check_rule(rule, await record_types.load_all(connection))
        await rule_versions.withdraw_outdated(connection, rule)
        return stored if rule == stored else await rules.update(connection, rule)


async def enable(db: Database, rule_id: int, actor: str) -> Rule:
    """A person's approval also ends the probation of a rule that was enabled automatically."""
    return await _change(db, rule_id, actor, enabled=True, auto_enabled=False)


async def disable(db: Database, rule_id: int, actor: str) -> Rule:
    return await _change(db, rule_id, actor, enabled=False)


async def reject(db: Database, rule_id: int, actor: str) -> Rule:
    return await _change(db, rule_id, actor, enabled=False, review=Review.REJECTED)


async def delete(db: Database, rule_id: int, actor: str) -> Rule:
    async with rules.acting_as(db, actor) as connection:
        return await rules.delete(connection, rule_id)


async def bring_back(db: Database, rule_id: int, actor: str) -> Rule | None:
    """The rule, if an import had pruned it."""
    async with rules.acting_as(db, actor) as connection:
        try:
            return await undoing.undo_prune(connection, rule_id)
        except ValueError as error:
            raise OperationError(f"rule {rule_id} cannot come back: {error}") from None


async def roll_back(db: Database, rule_id: int, actor: str, to_id: int | None = None) -> tuple[Rule, Rule]:
    """Disables the version in use of this rule, so that the one it replaced reads again. Returns both.

    An import's overwrite is undone first, and both are then one rule: before and after.
    """
    async with rules.acting_as(db, actor) as connection:
        versions = await rules.versions_of(connection, await rules.get(connection, rule_id, lock=True))
        for rule in versions if to_id is None else ():
            if (rule.enabled or rule.id == rule_id) and (
                undone := await undoing.undo_overwrite(connection, rule)
            ):
                return rule, undone
            if rule.enabled:
                break
        if not (step := rule_versions.step_back(versions)):
            current = next((rule for rule in versions if rule.enabled), None)
            earlier = (rule for rule in versions if current and rule.version < current.version)
            disabled = next((rule for rule in earlier if rule.state == "disabled"), None)
            # Scripts that disable the old version as they enable a new one rely on this. The console names its target.
            if current and disabled and to_id is None:
                restored = await rules.update(connection, replace(disabled, enabled=True))
                return await rules.update(connection, replace(current, enabled=False)), restored
            way = (
                f". Version {disabled.version} was disabled; if it is sound, enable rule {disabled.id} first"
                if disabled
                else "; disable it instead"
            )
            raise OperationError(f"rule {rule_id} has no earlier version to go back to{way}")
        current, previous = step
        if to_id not in (None, previous.id):
            raise OperationError(f"going back now leads to version {previous.version}; look again")
        return await rules.update(connection, replace(current, enabled=False)), previous


async def regenerate(db: Database, host: str, target_type: str | None) -> list[str]:
    """Asks for new proposals, whatever cool-down is running. Returns the types that have pages to learn from."""
    types = await record_types.load_all(db)
    kinds = [
        kind
        for kind in ([known_type(types, target_type).name] if target_type else types)
        if await samples.recent(db, host, kind, 1)
    ]
    if not kinds or host.startswith("*"):
        raise OperationError(f"no page of {host} is stored to learn from; crawl or submit some first")
    for kind in kinds:
        await generations.request(db, host, kind)
    return kinds
