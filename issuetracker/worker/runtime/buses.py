"""Which bus the settings choose."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from issuetracker.bus.interface import Bus
from issuetracker.bus.postgres.bus import PostgresBus
from issuetracker.settings import Settings
from issuetracker.store.database import Database


def kafka_bus(settings: Settings) -> Bus | None:
    if (config := settings.kafka_config()) is None:
        return None
    from issuetracker.bus.kafka.bus import KafkaBus

    return KafkaBus(config)


@asynccontextmanager
async def open_bus(settings: Settings, db: Database) -> AsyncIterator[Bus]:
    """Not started yet, so that opening it waits for no broker."""
    bus = kafka_bus(settings) or PostgresBus(db)
    try:
        yield bus
    finally:
        await bus.close()
