"""Looks at what waits and what has moved: for the gauges, and to find stalls."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import product

import structlog

from issuetracker.bus.interface import Bus
from issuetracker.bus.messages import INPUT_TOPICS, Topic
from issuetracker.store import outbox, webhooks
from issuetracker.store.crawl import frontier
from issuetracker.store.pages import parked
from issuetracker.store.reports import backlog, presence
from issuetracker.store.rules import generations
from issuetracker.worker.context import Worker
from issuetracker.worker.publish.publishing import outbox_queue
from issuetracker.worker.runtime.progress import FRONTIER, GENERATIONS, RELEASED, UNREAD, Queue, stall_from

log = structlog.get_logger()


def topic_queue(topic: Topic) -> Queue:
    return Queue("parse" if topic is Topic.FETCHED else "fetch", f"the topic {topic}")


@dataclass
class Watch:
    worker: Worker
    bus: Bus
    interval: float
    _lagging: list[Queue] = field(default_factory=list)
    _logged: set[tuple[str, str]] = field(default_factory=set)

    async def measure_bus(self) -> float:
        metrics, failing, refusals = self.worker.metrics, self.worker.progress.failing, self.bus.refusals()
        for topic in INPUT_TOPICS:
            if topic in refusals:
                failing.note(topic, stall_from(topic_queue(topic).stage, refusals[topic]))
            else:
                failing.forget(topic)
        try:
            with failing.attempt("bus", "lag"):
                lags = await self.bus.lag()
        except BaseException:
            self._lagging = []
            raise
        self._lagging = [topic_queue(topic) for topic, lag in lags.items() if lag]
        for topic, lag in lags.items():
            metrics.consumer_lag.labels(topic).set(lag)
        metrics.last_contact.labels("bus").set_to_current_time()
        return self.interval

    async def measure_database(self) -> float:
        self._log_changes()
        db, metrics = self.worker.db, self.worker.metrics
        totals = await backlog.totals(db)
        for key, gauge in metrics.backlog.items():
            gauge.set(totals[key])
        undelivered = {row["topic"]: row for row in await webhooks.backlog(db)}
        for topic, state in product(webhooks.WebhookTopic, ("waiting", "set_aside")):
            count = undelivered[topic][state] if topic in undelivered else 0
            metrics.webhook_messages.labels(topic, state).set(count)
        metrics.last_contact.labels("database").set_to_current_time()
        workers = await presence.progress(db)
        running = {"publish", *(stage for worker in workers for stage in worker["stages"])}
        moves: Counter[str] = Counter({GENERATIONS.key: await generations.last_attempt(db)})
        for worker in workers:
            moves.update(worker["moves"])
        # An older release does not say what it finishes, and may be doing it all.
        known = all(worker["moves"] is not None for worker in workers)
        due = await self._due("generate" in running, totals["unread_pages"]) if known else []
        self.worker.progress.observe(due, moves, running)
        return self.interval

    async def _due(self, generating: bool, unread: int) -> list[Queue]:
        db, settings = self.worker.db, self.worker.settings
        policy = generations.ClaimPolicy(False, settings.rule_cooldown, settings.sample_wait)
        due = {
            FRONTIER: await frontier.has_due_work(db),
            RELEASED: bool(await parked.outdated(db)),
            UNREAD: unread > 0,
            # Where nobody generates, parked pages rightly wait for a person's rule.
            GENERATIONS: generating and await generations.is_neglected(db, policy),
        }
        unpublished = [outbox_queue(topic) for topic in await outbox.waiting_topics(db, list(Topic))]
        return [*self._lagging, *(queue for queue, is_due in due.items() if is_due), *unpublished]

    def _log_changes(self) -> None:
        stalls = {(stall.stage, stall.message): stall for stall in self.worker.progress.stalls()}
        for stage, message in stalls.keys() - self._logged:
            log.warning("a stage has stalled", stage=stage, why=message, cause=stalls[stage, message].cause)
        for stage in {stage for stage, _ in self._logged} - {stage for stage, _ in stalls}:
            log.info("a stage moves again", stage=stage)
        self._logged = set(stalls)
