"""Saving an operator's selectors as a rule's next version."""

from collections.abc import Sequence
from dataclasses import replace

from issuetracker.domain.rules import Review, Rule
from issuetracker.domain.settlements import KeptPage
from issuetracker.extract.rules.compiled import rule_faults
from issuetracker.operations import rule_versions
from issuetracker.operations.errors import OperationError
from issuetracker.operations.trials import try_rule
from issuetracker.store.pages import samples
from issuetracker.store.rules import rules
from issuetracker.worker.context import Worker


async def save_version(
    worker: Worker, draft: Rule, base_id: int | None, pages: Sequence[KeptPage], actor: str
) -> Rule:
    """Keeps the pages, and what it read from them, as its evidence. It takes the place of a proposal it is based on."""
    record_type = await worker.rules.type_named(draft.target_type)
    if faults := rule_faults(draft.selectors, record_type):
        raise OperationError("; ".join(faults))
    evidence = (
        await try_rule(worker, worker.db, draft, record_type, [kept.page for kept in pages])
        if pages
        else None
    )
    async with rules.acting_as(worker.db, actor) as connection:
        stored = await rules.list_rules(connection, host_pattern=draft.host_pattern)
        # A new proposal may have replaced it meanwhile, which is no reason to lose the operator's work.
        base = next((rule for rule in stored if rule.id == base_id), None)
        draft = replace(
            draft,
            version=await rules.next_version_on_any_path(connection, draft),
            description=f"Edited from version {base.version}" if base else "Written in the editor",
        )
        saved = await rules.insert(connection, draft, evidence.to_json() if evidence else None)
        await samples.keep(connection, saved.id or 0, [kept.id for kept in pages])
        if base and base.review is Review.PENDING:
            await rule_versions.withdraw_proposal(connection, base)
        await rule_versions.withdraw_outdated(connection, saved)
        return saved
