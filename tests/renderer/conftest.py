import pytest_asyncio

from tests.support.rendering import loopback_renderer
from tests.support.wire_server import wire_server


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def renderer():
    async with loopback_renderer() as renderer:
        yield renderer


@pytest_asyncio.fixture(loop_scope="module")
async def site():
    async with wire_server() as server:
        yield server


@pytest_asyncio.fixture(loop_scope="module")
async def inside():
    """A server on an address that the renderer must refuse."""
    async with wire_server("127.0.0.2") as server:
        yield server
