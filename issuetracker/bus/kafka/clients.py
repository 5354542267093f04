"""Opens and closes aiokafka's clients, and makes their errors ours."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import (
    GroupAuthorizationFailedError,
    KafkaError,
    ProducerClosed,
    TopicAuthorizationFailedError,
)
from aiokafka.helpers import create_ssl_context

from issuetracker.bus.kafka.config import KafkaConfig
from issuetracker.bus.messages import BusRefused, BusUnavailable

MAX_CLOSE_SECONDS = 2.0
RETRY_BACKOFF_MS = 200
DENIALS = (GroupAuthorizationFailedError, TopicAuthorizationFailedError)


def connection_options(config: KafkaConfig) -> dict[str, Any]:
    context = None
    if config.uses_tls:
        try:
            context = create_ssl_context(
                cafile=config.ssl_ca_file,
                certfile=config.ssl_cert_file,
                keyfile=config.ssl_key_file,
                password="",
            )
        except OSError as error:
            raise BusUnavailable(f"Kafka's TLS files must be readable, unencrypted PEM: {error}") from error
    return {
        "client_id": "issuetracker",
        "security_protocol": config.security_protocol.upper(),
        "ssl_context": context,
        "sasl_mechanism": config.sasl_mechanism.upper(),
        "sasl_plain_username": config.sasl_username,
        "sasl_plain_password": config.sasl_password,
    }


def client_options(config: KafkaConfig) -> dict[str, Any]:
    return connection_options(config) | {
        "bootstrap_servers": config.servers,
        "retry_backoff_ms": RETRY_BACKOFF_MS,
    }


@asynccontextmanager
async def answered_within(config: KafkaConfig, seconds: float) -> AsyncIterator[None]:
    """Several of aiokafka's retry loops have no end of their own."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError as error:
        raise BusUnavailable(
            f"Kafka at {config.bootstrap_servers} gave no answer in {seconds:g} s"
        ) from error
    except DENIALS as error:
        raise BusRefused(f"Kafka denies a right: {error}") from error
    except (KafkaError, OSError) as error:
        raise BusUnavailable(f"Kafka at {config.bootstrap_servers} cannot be used: {error}") from error


async def close_admin(admin: AIOKafkaAdminClient) -> None:
    await _finishes(admin.close)


async def close_consumer(consumer: AIOKafkaConsumer) -> None:
    if not await _finishes(consumer.stop):
        await _abandon(consumer._client, consumer._coordinator, consumer._fetcher)


async def close_producer(producer: AIOKafkaProducer) -> None:
    if not await _finishes(producer.stop):
        producer._message_accumulator.fail_all(ProducerClosed())
        await _abandon(producer.client, producer._sender)


async def _finishes(close: Callable[[], Awaitable[None]]) -> bool:
    # In a task of its own, because with the broker away it may hang, or raise CancelledError unprovoked.
    closing = asyncio.ensure_future(close())
    try:
        await asyncio.wait([closing], timeout=MAX_CLOSE_SECONDS)
        return closing.done() and not closing.cancelled() and closing.exception() is None
    finally:
        closing.cancel()


async def _abandon(client: Any, *parts: object) -> None:
    """A stop() that was cut short leaves tasks that reconnect for ever, and no public way to end them."""
    tasks = [
        value
        for part in parts
        for value in getattr(part, "__dict__", {}).values()
        if isinstance(value, asyncio.Task)
    ]
    tasks += [task for part in parts for task in getattr(part, "_pending_tasks", ())]
    for task in tasks:
        task.cancel()
    await _finishes(client.close)
