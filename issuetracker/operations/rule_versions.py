"""Which rule reads a page today, which would take over from it, and which proposals it has outdated."""

from collections.abc import Sequence
from dataclasses import replace

from issuetracker.domain.rules import Review, Rule, choose_rules
from issuetracker.domain.urls import host_of
from issuetracker.operations import trials
from issuetracker.operations.rule_files import line_of
from issuetracker.store.database import Database, Queries
from issuetracker.store.pages import raw_pages
from issuetracker.store.rules import generations, rules


async def in_use(db: Queries, rule: Rule, urls: Sequence[str], *, without_it: bool = False) -> Rule | None:
    """The one that reads these pages. Failing that, this rule's enabled version."""
    skipped = rule.id if without_it else None
    if urls:
        active = [
            each for each in (await rules.find_active(db, host_of(urls[0]))).rules if each.id != skipped
        ]
        if chosen := choose_rules(active, urls[0]).get(rule.target_type):
            return chosen
    versions = await rules.versions_of(db, rule)
    return next((other for other in versions if other.enabled and other.id != skipped), None)


async def successor(db: Database, rule: Rule) -> Rule | None:
    """The rule that reads this one's pages once it is disabled."""
    urls = [url for _, url in await raw_pages.urls(db, await trials.stored_page_ids(db, rule))]
    return await in_use(db, rule, urls, without_it=True)


def is_replaced(rule: Rule, others: Sequence[Rule]) -> bool:
    """It is enabled, but reads nothing, since a higher version is too."""
    return rule.enabled and any(
        other.enabled and other.version > rule.version and line_of(other) == line_of(rule) for other in others
    )


def step_back(versions: Sequence[Rule]) -> tuple[Rule, Rule] | None:
    """The version in use, and the one that it replaced. One that was disabled may be broken, so it is passed over."""
    enabled = [rule for rule in versions if rule.enabled]
    return (enabled[0], enabled[1]) if len(enabled) > 1 else None


async def withdraw_proposal(db: Queries, proposal: Rule) -> None:
    """That is no verdict on the proposer, so no cool-down follows."""
    await rules.update(db, replace(proposal, review=Review.REJECTED))
    await generations.waive_cooldown(db, proposal.host_pattern, proposal.target_type)


async def withdraw_outdated(db: Queries, rule: Rule) -> None:
    """A proposal below an enabled version would read nothing, so it leaves the queue."""
    for other in await rules.versions_of(db, rule) if rule.enabled else ():
        if other.review is Review.PENDING and other.version < rule.version:
            why = f"{other.description.rstrip('.')}. Outdated by version {rule.version}".removeprefix(". ")
            await withdraw_proposal(db, replace(other, description=why))
