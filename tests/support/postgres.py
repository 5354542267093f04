"""Real PostgreSQL for tests: fresh databases on a shared server, and a server that a test may break."""

import asyncio
import os
import signal
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import asyncpg

from issuetracker.local_postgres.cluster import private_cluster


def run_apart(coroutine):
    """Works inside and outside an event loop."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


def run_sql(url, *statements):
    """Runs each statement and returns the last one's rows."""

    async def run():
        connection = await asyncpg.connect(url)
        try:
            return [await connection.fetch(statement) for statement in statements][-1]
        finally:
            await connection.close()

    return run_apart(run())


@contextmanager
def fresh_database(server_url):
    name = f"test_{uuid.uuid4().hex}"
    run_sql(server_url, f"CREATE DATABASE {name}")
    try:
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
    finally:
        run_sql(server_url, f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@contextmanager
def failing_over(url):
    """Sessions are cut, and those that begin inside the block stay read-only after it, as on a demoted primary."""
    name, writable = urlsplit(url).path[1:], "SET default_transaction_read_only = off"
    run_sql(
        url,
        f"ALTER DATABASE {name} SET default_transaction_read_only = on",
        f"""SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE datname = '{name}' AND application_name LIKE 'issuetracker%'""",
    )
    try:
        yield
    finally:
        run_sql(url, writable, f"ALTER DATABASE {name} RESET default_transaction_read_only")


def postmaster_pid(data_dir):
    return int((data_dir / "postgres/data/postmaster.pid").read_bytes().split()[0])


class PrivateServer:
    """A durable server of one test's own. Its `url` stays the same across `stop`, `crash` and `start`."""

    def __init__(self, data_dir):
        self.data_dir = data_dir
        self.url = None
        self._running = ExitStack()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.url = self._running.enter_context(private_cluster(self.data_dir))

    def stop(self):
        """A clean shutdown, which cuts every connection."""
        self._running.close()

    def crash(self):
        """kill -9. The server stays down until `start`, which has to recover from the log."""
        os.kill(postmaster_pid(self.data_dir), signal.SIGKILL)
        self.stop()

    def restart(self, down_for=0.0):
        self.stop()
        time.sleep(down_for)
        self.start()
