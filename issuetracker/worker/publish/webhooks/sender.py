"""Sends one topic's messages to its endpoint. No connection to the database is held during a POST."""

import asyncio
import math
import time
from contextlib import suppress
from functools import partial

import structlog

from issuetracker.store import webhooks
from issuetracker.store.database import Database, StorageUnavailable
from issuetracker.store.outbox import OUTBOX_CHANNEL
from issuetracker.store.webhooks import WebhookMessage, WebhookTopic
from issuetracker.worker.publish.webhooks.endpoint import MAX_POST_SECONDS, Endpoint, Failure
from issuetracker.worker.publish.webhooks.pacing import Pacing
from issuetracker.worker.runtime.loops import Background, finish_or_cancel, repeat, rest, retry_on_outage
from issuetracker.worker.runtime.metrics import Metrics

LEASE_SECONDS = MAX_POST_SECONDS + 10
POLL_SECONDS = 0.5
REPORT_SECONDS = 30.0
# A command that has done its work waits this long for its messages, and this long for the next one.
MAX_FLUSH_SECONDS = 60.0
MAX_FLUSH_STILL_SECONDS = 5.0
MAX_RELEASE_SECONDS = 1.0  # What a stop cannot hand back by then waits for its lease to end.

log = structlog.get_logger()


class Sender:
    def __init__(self, db: Database, topic: WebhookTopic, endpoint: Endpoint, metrics: Metrics) -> None:
        self._db, self._topic, self._endpoint, self._metrics = db, topic, endpoint, metrics
        self._pacing = Pacing()
        self._closing, self._wake = asyncio.Event(), asyncio.Event()
        self._posts = Background(self._wake.set)
        self._unanswered: set[int] = set()
        self._loops: list[asyncio.Task[None]] = []
        self._warned_at = -math.inf

    async def start(self) -> None:
        with suppress(StorageUnavailable):  # A read-only database, say. The next report turns it on.
            await self._report()
        self._db.listen(OUTBOX_CHANNEL, lambda _: self._wake.set())
        self._loops = [
            asyncio.create_task(repeat(self._report, self._closing)),
            asyncio.create_task(repeat(self._claim, self._closing, self._wake)),
        ]

    async def flush(self, stop: asyncio.Event) -> None:
        started = time.monotonic()
        with suppress(StorageUnavailable):
            while not stop.is_set() and await webhooks.has_waiting(self._db, self._topic):
                now = time.monotonic()
                still = now - max(started, self._pacing.delivered_at)
                if still > MAX_FLUSH_STILL_SECONDS or now - started > MAX_FLUSH_SECONDS:
                    log.warning(
                        "some messages still wait for the webhook; a worker or the next command will send them",
                        topic=self._topic,
                    )
                    return
                await rest(0.1, stop)

    async def close(self) -> None:
        self._closing.set()
        await finish_or_cancel(self._loops, 1.0)
        await self._posts.drain(1.0)
        if self._unanswered:
            with suppress(StorageUnavailable, TimeoutError):
                async with asyncio.timeout(MAX_RELEASE_SECONDS):
                    await webhooks.release(self._db, list(self._unanswered))

    async def _report(self) -> float:
        await webhooks.turn_on(self._db, self._topic)
        return REPORT_SECONDS

    async def _claim(self) -> float:
        if (room := self._pacing.allowed() - len(self._posts)) > 0:
            for message in await webhooks.claim(self._db, self._topic, room, LEASE_SECONDS):
                self._unanswered.add(message.id)
                self._posts.start(self._send(message))
        return POLL_SECONDS

    async def _send(self, message: WebhookMessage) -> None:
        outcome = partial(webhooks.finish, self._db, message)
        if not message.is_withdrawn:
            if failure := await self._endpoint.post(f"msg_{message.webhook_id.hex}", message.body):
                retry_in = self._note_failure(message, failure)
                outcome = partial(webhooks.fail, self._db, message, failure.reason, retry_in)
            else:
                self._pacing.delivered()
                self._metrics.webhook_posts.labels(self._topic, "delivered").inc()
        await retry_on_outage(outcome)
        self._unanswered.discard(message.id)

    def _note_failure(self, message: WebhookMessage, failure: Failure) -> float | None:
        retry_in = self._pacing.failed(message, failure)
        self._metrics.webhook_posts.labels(self._topic, "failed").inc()
        details = {"topic": self._topic, "record_id": message.record_id, "cause": failure.reason}
        if retry_in is None:
            log.error("the webhook keeps refusing a message, so it is set aside", **details)
        elif time.monotonic() - self._warned_at >= REPORT_SECONDS:
            self._warned_at = time.monotonic()
            log.warning("the webhook did not take a message, which will be sent again", **details)
        return retry_in
