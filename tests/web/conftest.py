import pytest

from tests.support.http_client import Client


@pytest.fixture
def client(product):
    """Of a daemon with no token."""
    return Client(product.daemon().url)
