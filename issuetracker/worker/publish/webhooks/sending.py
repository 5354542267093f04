"""Runs the senders beside whatever stores records: the daemon, `crawl` and `reparse` alike."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import structlog

from issuetracker.settings import Settings
from issuetracker.store import webhooks
from issuetracker.store.database import Database
from issuetracker.store.webhooks import WebhookTopic
from issuetracker.worker.runtime.metrics import Metrics

TIDY_SECONDS = 60.0

log = structlog.get_logger()


@asynccontextmanager
async def sending_webhooks(
    settings: Settings, db: Database, metrics: Metrics, stop: asyncio.Event
) -> AsyncIterator[None]:
    """Unless `stop` is set, the end waits a little for what is still to be sent. Raises SettingsError."""
    wanted = (
        (WebhookTopic.RECORDS, "WEBHOOK_URL", settings.webhook_url),
        (WebhookTopic.ALERTS, "WEBHOOK_ALERTS_URL", settings.webhook_alerts_url),
    )
    secret = settings.webhook_secret.get_secret_value() if settings.webhook_secret else None
    async with AsyncExitStack() as stack:
        senders = []
        for topic, setting, url in wanted:
            if url:
                from issuetracker.worker.publish.webhooks.endpoint import Endpoint
                from issuetracker.worker.publish.webhooks.sender import Sender

                endpoint = Endpoint(setting, url.get_secret_value(), secret)
                stack.push_async_callback(endpoint.close)
                senders.append(Sender(db, topic, endpoint, metrics))
        for sender in senders:
            stack.push_async_callback(sender.close)
            await sender.start()
        yield
        await asyncio.gather(*(sender.flush(stop) for sender in senders))


async def tidy_webhooks(db: Database, retention: float) -> float:
    """Keeps the backlog bounded, even when no worker has the webhook's settings any more."""
    expired = await webhooks.expire(db, retention)
    if count := expired["set_aside"]:
        log.error("messages have waited too long for the webhook, and are set aside", count=count)
    if count := expired["dropped"]:
        log.error("messages that the webhook never took are dropped, past FAILURE_RETENTION", count=count)
    for topic in expired["lapsed"]:
        log.warning("a webhook is turned off, since no worker has had its URL for a week", topic=topic)
    return 0.1 if webhooks.MAX_ROWS_AT_ONCE in (expired["set_aside"], expired["dropped"]) else TIDY_SECONDS
