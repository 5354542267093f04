"""Rare questions to the cluster. Each has connections of its own, so none goes stale between them."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import structlog
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import (
    InvalidConfigurationError,
    InvalidRequestError,
    NoError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    for_code,
)

from issuetracker.bus.kafka.clients import (
    answered_within,
    client_options,
    close_admin,
    connection_options,
)
from issuetracker.bus.kafka.config import KafkaConfig
from issuetracker.bus.messages import BusRefused, BusUnavailable, Topic

MAX_PING_SECONDS = 5.0
MAX_ADMIN_SECONDS = 20.0
BROKER_DEFAULT = -1
MANAGED_MESSAGE_BYTES = 8 * 1024 * 1024  # The most that Confluent Cloud is reported to allow.

_BAD_SETTING = (InvalidConfigurationError, InvalidRequestError, PolicyViolationError)

log = structlog.get_logger(__name__)


async def ping(config: KafkaConfig) -> None:
    """Log in to any one server. A client's own start hides why that failed: TLS, the password, the port."""
    failures = []
    for host, port, _ in collect_hosts(config.servers):
        try:
            async with answered_within(config, MAX_PING_SECONDS):
                connection = await create_conn(host, port, **connection_options(config))
                connection.close()
                return
        except BusUnavailable as failure:
            failures.append(failure)
    raise failures[0]


async def create_missing_topics(config: KafkaConfig, topics: Iterable[Topic]) -> None:
    async with _admin(config) as admin:
        # Asking first lets an account that may not create topics use those made for it.
        missing = {config.topic_name(topic) for topic in topics} - set(await admin.list_topics())
        if not missing:
            return
        await _create(admin, config, sorted(missing))
        while not missing <= set(await admin.list_topics()):
            await asyncio.sleep(0.05)


async def _create(admin: AIOKafkaAdminClient, config: KafkaConfig, names: list[str]) -> None:
    """Asks for smaller messages if it must, and at last leaves their size to the broker."""
    wanted = config.max_batch_bytes
    for size in dict.fromkeys((wanted, min(wanted, MANAGED_MESSAGE_BYTES), None)):
        response = await admin.create_topics([_new_topic(config, name, size) for name in names])
        refused = [
            (name, for_code(code), message)
            for name, code, message in response.topic_errors
            if for_code(code) not in (NoError, TopicAlreadyExistsError)
        ]
        if not refused:
            if size != wanted:
                log.warning(
                    "Kafka allows only smaller messages; larger ones go as references",
                    max_message_bytes=size or "the broker's default",
                )
            return
        if not all(error in _BAD_SETTING for _, error, _ in refused):
            break
        names = [name for name, _, _ in refused]
    name, error, message = refused[0]
    raise BusRefused(f"Kafka refused to create {name}: {message or error.__name__}")


def _new_topic(config: KafkaConfig, name: str, size: int | None) -> NewTopic:
    topic = NewTopic(
        name, config.partitions, 1, topic_configs={"max.message.bytes": str(size)} if size else {}
    )
    # The constructor refuses the value that the protocol has for this.
    topic.replication_factor = config.replication_factor or BROKER_DEFAULT
    return topic


@asynccontextmanager
async def _admin(config: KafkaConfig) -> AsyncIterator[AIOKafkaAdminClient]:
    await ping(config)
    admin = AIOKafkaAdminClient(**client_options(config))
    try:
        async with answered_within(config, MAX_ADMIN_SECONDS):
            await admin.start()
            yield admin
    finally:
        await close_admin(admin)
