"""Prometheus metrics. No label takes a host or a URL, so none grows with the number of sites."""

from collections import Counter as Tally
from functools import partial
from itertools import product

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from issuetracker.domain.failures import CATALOGUE
from issuetracker.domain.rules import BORROWED_SOURCE, HEURISTIC_SOURCE, LLM_SOURCE
from issuetracker.llm.ledger import Outcome
from issuetracker.llm.providers import DEFAULT_MODELS
from issuetracker.store.webhooks import WebhookTopic
from issuetracker.worker.runtime.progress import STAGES, Progress, Reason

_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
_BACKLOG = {
    "jobs": ("waiting_jobs", "URLs that wait to be fetched."),
    "parked": ("parked_pages", "Pages that wait for a rule."),
    "unread_pages": ("unread_pages", "Pages that a busy worker has stored, and that wait to be read."),
    "unpublished": ("outbox_messages", "Messages that are stored but not yet published."),
    "proposals": ("pending_proposals", "Rules that wait for review."),
    "drifting_rules": ("drifting_rules", "Enabled rules with an alarm."),
    "paused_hosts": ("paused_hosts", "Hosts that are paused."),
    "walled_hosts": ("walled_hosts", "Hosts with pages that are held back at a wall."),
}


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]  # They would double every counter.
        self.registry = CollectorRegistry()
        ProcessCollector(namespace="issuetracker", registry=self.registry)
        self.pages = self._counter("pages", "Pages by what became of them.", "outcome", "via")
        self.failures = self._counter(
            "failures", "Failures, retried ones included.", "code", "class", "cause"
        )
        self.cache = self._counter("rule_cache_lookups", "Rule lookups.", "result")
        self.proposals = self._counter("proposals", "Attempts to write a rule.", "source", "outcome")
        self.llm_calls = self._counter("llm_calls", "Requests to a model.", "provider", "outcome")
        self.llm_tokens = self._counter("llm_tokens", "Tokens used.", "provider", "direction")
        self.published = self._counter("published_messages", "Messages sent from the outbox.", "topic")
        self.webhook_posts = self._counter("webhook_posts", "POSTs to a webhook.", "topic", "outcome")
        self.webhook_messages = self._gauge(
            "webhook_messages", "Messages that a webhook has not taken.", "topic", "state"
        )
        self.stage_seconds = Histogram(
            "issuetracker_stage_seconds",
            "Time in a stage.",
            ["stage"],
            buckets=_BUCKETS,
            registry=self.registry,
        )
        self.fetch_seconds = self.stage_seconds.labels("fetch")
        self.consumer_lag = self._gauge(
            "consumer_lag", "Messages not yet committed, across all workers.", "topic"
        )
        self.backlog = {key: self._gauge(name, text) for key, (name, text) in _BACKLOG.items()}
        self.last_contact = self._gauge(
            "last_contact_timestamp_seconds", "When the backlog was last read from a service.", "service"
        )
        self._stalled = self._gauge("stalled", "1 while a stage has stalled.", "stage", "reason")
        # Pages by outcome and detail since the last report to the `activity` table.
        self.activity: Tally[tuple[str, str]] = Tally()
        self._start_series()

    def follow(self, progress: Progress) -> None:
        def is_stalled(*labels: str) -> float:
            return any((stall.stage, stall.reason) == labels for stall in progress.stalls())

        for labels in product(STAGES, Reason):
            self._stalled.labels(*labels).set_function(partial(is_stalled, *labels))

    def _start_series(self) -> None:
        """A series that appears with its first event hides that event from rate() and increase()."""
        self.pages.labels("deferred", "none")
        for code, handling in CATALOGUE.items():
            self.failures.labels(code, handling.failure_class, handling.metric_label)
        for labels in product((LLM_SOURCE, HEURISTIC_SOURCE), ("proposed", "enabled", "refused", "failed")):
            self.proposals.labels(*labels)
        for labels in product((BORROWED_SOURCE,), ("proposed", "enabled")):
            self.proposals.labels(*labels)
        for labels in product(DEFAULT_MODELS, Outcome):
            self.llm_calls.labels(*labels)
        for labels in product(DEFAULT_MODELS, ("input", "output")):
            self.llm_tokens.labels(*labels)
        for labels in product(WebhookTopic, ("delivered", "failed")):
            self.webhook_posts.labels(*labels)
        # So that a service that never answers counts as away since the start.
        for service in ("database", "bus"):
            self.last_contact.labels(service).set_to_current_time()

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"issuetracker_{name}", text, labels, registry=self.registry)

    def _gauge(self, name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"issuetracker_{name}", text, labels, registry=self.registry)
