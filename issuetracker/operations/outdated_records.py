"""The records that a change of rules has left as they were, and having the workers read them again."""

from collections.abc import Sequence

from issuetracker.domain.rules import Rule, choose_rules
from issuetracker.operations.errors import OperationError
from issuetracker.store.database import Queries, Row
from issuetracker.store.records import outdated
from issuetracker.store.rules import rules

BATCH = 3000


async def _taken_over(db: Queries, rule: Rule, rows: Sequence[Row]) -> list[str]:
    active = {host: (await rules.find_active(db, host)).rules for host in {row["host"] for row in rows}}
    winners = (
        (row["id"], choose_rules(active[row["host"]], row["url"]).get(rule.target_type)) for row in rows
    )
    return [record_id for record_id, winner in winners if winner and winner.id == rule.id]


async def count(db: Queries, rule: Rule) -> int:
    """How many records this rule would read, that another rule gave. Past one batch it is an estimate."""
    rows = await outdated.candidates(db, rule, "", BATCH) if rule.enabled else []
    found = len(await _taken_over(db, rule, rows))
    return found if len(rows) < BATCH else found * await outdated.count_candidates(db, rule) // BATCH


async def read_again(db: Queries, rule: Rule, most_per_host: int) -> int:
    """Parks their pages, so the work outlasts this process. Returns how many."""
    if not rule.enabled:
        raise OperationError(f"rule {rule.id} is {rule.state}, so it reads nothing; enable it first")
    parked, after = 0, ""
    while rows := await outdated.candidates(db, rule, after, BATCH):
        parked += await outdated.park(db, await _taken_over(db, rule, rows), most_per_host)
        after = rows[-1]["id"]
    return parked
