"""Feeds what rules did on pages into their health, and acts on alarms."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

import structlog

from issuetracker.domain.readings import Observation
from issuetracker.domain.record_types import RecordType
from issuetracker.domain.urls import host_of
from issuetracker.learn.drift.alarms import advance
from issuetracker.learn.drift.health import Health
from issuetracker.store.database import Database, Queries
from issuetracker.store.rules import generations, health, rules
from issuetracker.store.settlements import Settled
from issuetracker.worker.parse.reader import ReadResult

MAX_OBSERVATIONS_A_FLUSH = 32
HOSTS_JUDGED_EARLY = 8  # At each flush, beside those that are due.
MAX_WAIT_SECONDS = 30.0
# A rule that was enabled automatically is on probation until it is past both of these.
PROBATION_PAGES = 100
PROBATION_TIME = timedelta(days=1)

log = structlog.get_logger()


@dataclass(slots=True)
class _Unjudged:
    """One rule's latest pages of one host."""

    record_type: RecordType
    due_at: float
    pages: deque[Observation] = field(default_factory=lambda: deque(maxlen=MAX_OBSERVATIONS_A_FLUSH))


class HealthMonitor:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._unjudged: dict[health.Key, _Unjudged] = {}  # The one that has waited longest comes first.

    def observe(self, result: ReadResult, settled: Settled | None = None) -> None:
        if settled and settled.settlement.held_back:
            return  # No rule is to blame for what it makes of a wall.
        rule, observation = result.reading.rule, result.reading.observation
        if rule and rule.id is not None and observation and result.page:
            key, record_type = (rule.id, host_of(result.page.url)), result.type_named(rule.target_type)
            if key not in self._unjudged:
                self._unjudged[key] = _Unjudged(record_type, time.monotonic() + MAX_WAIT_SECONDS)
            unjudged = self._unjudged[key]
            unjudged.record_type = record_type
            unjudged.pages.append(observation)
            if not observation.ok or len(unjudged.pages) >= MAX_OBSERVATIONS_A_FLUSH // 2:
                unjudged.due_at = 0.0

    async def flush(self, *, is_last: bool = False) -> None:
        """Judging a host costs as much as reading a page, so among many hosts each gathers a few pages first."""
        began = time.monotonic()
        keys = [
            key
            for place, (key, unjudged) in enumerate(self._unjudged.items())
            if is_last or place < HOSTS_JUDGED_EARLY or unjudged.due_at <= began
        ]
        if not keys:
            return
        # Health is a sample. What an outage drops here is soon replaced.
        taken = {key: self._unjudged.pop(key) for key in keys}
        async with rules.acting_as(self._db, "drift monitor") as connection:
            updates = []
            for (rule_id, host), row in (await health.lock(connection, keys)).items():
                unjudged = taken[rule_id, host]
                now = advance(Health.from_json(row["health"]), list(unjudged.pages), unjudged.record_type)
                await asyncio.sleep(0)  # With many hosts, the parsers would wait for their next pages.
                updates.append((rule_id, host, now.to_json(), now.alarm))
                if now.alarm and not row["alarm"]:
                    log.warning("a rule has drifted", rule_id=rule_id, host=host, alarm=now.alarm)
                    await _undo_if_on_probation(connection, rule_id, host, now)
            await health.save(connection, updates)

    async def tend_repairs(self) -> None:
        async with self._db.transaction() as connection:
            for alarm in await health.take_ended_alarms(connection):
                await health.replay_misread(
                    connection, alarm, Health.from_json(alarm["health"]).suspect_page_ids
                )
            await health.reconcile_repairs(connection)


async def _undo_if_on_probation(db: Queries, rule_id: int, host: str, now: Health) -> None:
    try:
        rule = await rules.get(db, rule_id, lock=True)
    except rules.RuleNotFound:
        return
    young = rule.created_at is not None and datetime.now(UTC) - rule.created_at < PROBATION_TIME
    if rule.auto_enabled and (young or now.pages_seen <= PROBATION_PAGES):
        await rules.update(
            db, replace(rule, enabled=False, description=f"{rule.description}. Undone: {now.alarm}")
        )
        await generations.request(db, host, rule.target_type)
        log.warning("an automatically enabled rule is disabled again", rule_id=rule_id, host=host)
