"""Feeds what rules did on pages into their health, and acts on alarms."""

import asyncio
from collections import defaultdict, deque
from dataclasses import replace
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
# A rule that was enabled automatically is on probation until it is past both of these.
PROBATION_PAGES = 100
PROBATION_TIME = timedelta(days=1)

log = structlog.get_logger()


class HealthMonitor:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._observed: dict[health.Key, deque[Observation]] = defaultdict(
            lambda: deque(maxlen=MAX_OBSERVATIONS_A_FLUSH)
        )
        self._types: dict[int, RecordType] = {}  # By the id of the rule.

    def observe(self, result: ReadResult, settled: Settled | None = None) -> None:
        if settled and settled.settlement.held_back:
            return  # No rule is to blame for what it makes of a wall.
        rule, observation = result.reading.rule, result.reading.observation
        if rule and rule.id is not None and observation and result.page:
            self._observed[rule.id, host_of(result.page.url)].append(observation)
            self._types[rule.id] = result.type_named(rule.target_type)

    async def flush(self) -> None:
        if not self._observed:
            return
        # Health is a sample. What an outage drops here is soon replaced.
        observed, types, self._types = dict(self._observed), self._types, {}
        self._observed.clear()
        async with rules.acting_as(self._db, "drift monitor") as connection:
            updates = []
            for (rule_id, host), row in (await health.lock(connection, list(observed))).items():
                now = advance(Health.from_json(row["health"]), list(observed[rule_id, host]), types[rule_id])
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
