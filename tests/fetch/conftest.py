import pytest

from issuetracker.fetch.client import FetchConfig, Fetcher
from tests.support.dns_server import dns_server
from tests.support.fetching import USER_AGENT, turn_with
from tests.support.wire_server import wire_server

NAMES = ("news.test", "www.news.test", "other.test", "one.co.kr", "two.co.kr", "xn--3e0b707e.test")


@pytest.fixture
async def dns():
    async with dns_server({name: ["127.0.0.1"] for name in NAMES}) as server:
        yield server


@pytest.fixture
async def site():
    async with wire_server() as server:
        yield server


@pytest.fixture
async def inside():
    """A server on an address that the guard must refuse."""
    async with wire_server("127.0.0.2") as server:
        yield server


@pytest.fixture
async def fetcher(dns):
    async with Fetcher(FetchConfig(USER_AGENT, ["127.0.0.1/32"], nameservers=[dns.address])) as fetcher:
        yield fetcher


@pytest.fixture
async def hasty(dns):
    async with Fetcher(FetchConfig(USER_AGENT, ["127.0.0.1/32"], 1.0, [dns.address])) as fetcher:
        yield fetcher


@pytest.fixture
def fetch(fetcher):
    return lambda url, validators=None, **settings: fetcher.fetch(url, turn_with(**settings), validators)
