"""Enabling or rejecting many proposals at once: those that an operator was shown, as they were shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from issuetracker.domain.record_types import RecordTypes
from issuetracker.domain.rules import Review, Rule
from issuetracker.operations import rule_versions
from issuetracker.operations.errors import OperationError
from issuetracker.operations.review import check_rule
from issuetracker.store.database import Database, Row
from issuetracker.store.rules import proposals, record_types, rules
from issuetracker.store.rules.proposals import ProposalFilter

RULES_A_TRANSACTION = 100


class Verdict(StrEnum):
    ENABLE = "enable"
    REJECT = "reject"

    @property
    def past(self) -> str:
        return "Enabled" if self is Verdict.ENABLE else "Rejected"


@dataclass(frozen=True, slots=True)
class Selection:
    """The proposals that a filter found at one moment, in the order of review."""

    rows: Sequence[Row]
    as_of: datetime

    @property
    def ids(self) -> list[int]:
        return [row["id"] for row in self.rows]

    @property
    def parked_pages(self) -> int:
        """Two proposals of one host and type wait on the same pages."""
        return sum(
            {(row["host_pattern"], row["target_type"]): row["parked_pages"] for row in self.rows}.values()
        )


@dataclass(slots=True)
class Outcome:
    done: list[int] = field(default_factory=list)
    skipped: dict[int, str] = field(default_factory=dict)  # Why, by id.


async def select(db: Database, selection: ProposalFilter) -> Selection:
    as_of = selection.as_of or await proposals.now(db)
    return Selection(await proposals.ranked(db, replace(selection, as_of=as_of)), as_of)


async def decide(
    db: Database, verdict: Verdict, rule_ids: Sequence[int], as_of: datetime | None, actor: str
) -> Outcome:
    """One that is gone, was decided or edited since `as_of`, or cannot work is skipped, and the rest go on."""
    outcome, types, ids = Outcome(), await record_types.load_all(db), list(dict.fromkeys(rule_ids))
    for start in range(0, len(ids), RULES_A_TRANSACTION):
        batch = ids[start : start + RULES_A_TRANSACTION]
        async with rules.acting_as(db, actor) as connection:
            stored = await rules.get_many(connection, batch, lock=True)
            reasons = {each: _objection(stored.get(each), verdict, as_of, types) for each in batch}
            sound = [rule_id for rule_id in batch if not reasons[rule_id]]
            await proposals.decide(connection, sound, enable=verdict is Verdict.ENABLE)
            if verdict is Verdict.ENABLE:
                for rule_id in await proposals.with_earlier_proposals(connection, sound):
                    await rule_versions.withdraw_outdated(connection, replace(stored[rule_id], enabled=True))
        outcome.done += sound
        outcome.skipped |= {rule_id: why for rule_id, why in reasons.items() if why}
    return outcome


def _objection(rule: Rule | None, verdict: Verdict, as_of: datetime | None, types: RecordTypes) -> str | None:
    if rule is None:
        return "there is no such rule"
    if rule.review is not Review.PENDING:
        return f"it does not await review, and is {rule.state}"
    if as_of and rule.updated_at and rule.updated_at > as_of:
        return "it changed after it was shown"
    try:
        if verdict is Verdict.ENABLE:
            check_rule(rule, types)
    except OperationError as error:
        return str(error)
    return None
