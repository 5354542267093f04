import os
import sys

import pytest

from issuetracker.local_postgres.cluster import private_cluster
from tests.support.news_site import Site
from tests.support.postgres import fresh_database, run_sql
from tests.support.product import Product
from tests.support.starting import ForkingStarter

pytest_plugins = ["tests.support.kafka_fixtures"]


def pytest_addoption(parser):
    parser.addoption("--no-forks", action="store_true", help="start every command from nothing")


@pytest.fixture(scope="session", autouse=True)
def _forked_commands(request):
    # On macOS, the system's libraries do not survive a fork.
    if sys.platform == "linux" and not request.config.getoption("no_forks"):
        Product.starter = ForkingStarter()
        request.addfinalizer(Product.starter.close)


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory):
    """The URL of one real server, which all of the run's processes share."""
    run_folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        run_folder = run_folder.parent
    with private_cluster(run_folder / "shared") as url:
        # Every DROP DATABASE waits for a checkpoint. Tests of durability take a server of their own.
        run_sql(url, "ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()")
        yield url


@pytest.fixture
def database_url(postgres_server):
    """A fresh, empty database."""
    with fresh_database(postgres_server) as url:
        yield url


@pytest.fixture
async def db(database_url):
    """A fresh database, connected and migrated."""
    from issuetracker.store.database import Database
    from issuetracker.store.migrate import migrate

    database = await Database.connect(database_url)
    try:
        await migrate(database)
        yield database
    finally:
        await database.close()


@pytest.fixture
def product(tmp_path, database_url):
    """The command, on a fresh database and the PostgreSQL queue."""
    with Product(tmp_path, database_url) as running:
        yield running


@pytest.fixture
def kafka_product(product, kafka_servers):
    product.use_kafka(kafka_servers)
    return product


@pytest.fixture(params=["queue", "kafka"])
def any_bus_product(request):
    return request.getfixturevalue("product" if request.param == "queue" else "kafka_product")


@pytest.fixture
def site():
    with Site() as serving:
        yield serving
