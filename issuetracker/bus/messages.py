"""What travels on the bus."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

MAX_MESSAGE_BYTES = 16 * 1024 * 1024


class Topic(StrEnum):
    CRAWL_HIGH = "crawl.high"
    CRAWL_NORMAL = "crawl.normal"
    CRAWL_LOW = "crawl.low"
    FETCHED = "fetched"
    NORMALIZED = "normalized"
    DLQ = "dlq"


CRAWL_TOPICS = (Topic.CRAWL_HIGH, Topic.CRAWL_NORMAL, Topic.CRAWL_LOW)
INPUT_TOPICS = (*CRAWL_TOPICS, Topic.FETCHED)


@dataclass(frozen=True, slots=True)
class Outgoing:
    topic: Topic
    key: str
    value: bytes


@dataclass(frozen=True, slots=True)
class Delivery:
    topic: Topic
    value: bytes
    sent_at: datetime
    origin: str
    """Names the message, the same on every redelivery."""


class BusUnavailable(Exception):
    """The broker or the queue cannot be used now; the same call may succeed later."""


class BusRefused(BusUnavailable):
    """The broker answers, and says no: for want of a right, say. The message names no address."""
