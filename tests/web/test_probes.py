import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor

from aiohttp import web

from issuetracker.settings import Settings
from issuetracker.web.app import make_app
from issuetracker.web.services import Services
from issuetracker.web.watchdog import watching
from tests.support.http_client import Client
from tests.support.kafka_broker import KafkaBroker
from tests.support.postgres import PrivateServer
from tests.support.product import Product, wait_for


def test_readyz_fails_while_the_broker_or_the_database_is_away(tmp_path):
    with (
        PrivateServer(tmp_path / "server") as server,
        KafkaBroker(tmp_path / "kafka") as broker,
        Product(tmp_path, server.url) as product,
    ):
        product.use_kafka(broker.servers)
        client = Client(product.daemon().url)

        def becomes(words):
            wait_for(lambda: words in client.get("/readyz").text, words)
            assert client.get("/healthz").status == 200
            return client.get("/readyz").status

        becomes('"ready"')
        server.stop()
        assert becomes("the database does not answer") == 503
        assert client.get("/api/rules").refusal == (503, "STORAGE_ERROR")
        assert client.get("/").status == 503
        server.start()
        becomes('"ready"')
        broker.kill()
        assert becomes("the bus does not answer") == 503
        assert client.get("/").status == 200


async def test_healthz_fails_while_the_loop_is_stuck():
    runner = web.AppRunner(make_app(Services(Settings(), asyncio.Event())))
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener).start()
    client = Client(f"http://127.0.0.1:{listener.getsockname()[1]}")
    with watching(listener, stall_seconds=0.5), ThreadPoolExecutor(1) as thread:
        # Waiting here, without an await, is what blocks the loop.
        assert thread.submit(client.get, "/healthz").result().refusal == (503, "STUCK")
        await asyncio.to_thread(wait_for, lambda: client.get("/healthz").status == 200)
    await runner.cleanup()
