"""A pytest plugin with one real broker for the whole run."""

import tempfile

import pytest

from tests.support.kafka_broker import KafkaBroker


@pytest.fixture(scope="session")
def kafka_servers():
    """The broker's bootstrap string. Tests keep apart by topic prefix."""
    with tempfile.TemporaryDirectory(prefix="kafka-") as folder, KafkaBroker(folder) as broker:
        yield broker.servers
