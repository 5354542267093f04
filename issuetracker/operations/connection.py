"""Opening the database: the operator's, or the private one."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import asyncpg

from issuetracker.local_postgres.cluster import ClusterError, has_cluster, private_cluster
from issuetracker.operations.errors import OperationError
from issuetracker.settings import Settings
from issuetracker.store.address import AddressError
from issuetracker.store.database import Database, StorageUnavailable
from issuetracker.store.migrate import migrate
from issuetracker.store.segments.stores import PRIVATE, Stores
from issuetracker.worker.runtime.loops import note_outage, rest

# Waiting does not cure these at start-up.
_MISCONFIGURED = (
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.InvalidCatalogNameError,
    asyncpg.SyntaxOrAccessError,  # An unknown option in the URL, or no right to connect.
    asyncpg.InvalidParameterValueError,
)


def has_database(settings: Settings) -> bool:
    """False if opening it would first have to create the private one."""
    return bool(settings.database_url) or has_cluster(settings.data_dir.expanduser())


@contextmanager
def database_url(settings: Settings) -> Iterator[str]:
    """With no DATABASE_URL, the private server runs for the length of the block."""
    if settings.database_url:
        yield settings.database_url.get_secret_value()
        return
    try:
        with private_cluster(settings.data_dir.expanduser()) as url:
            yield url
    except ClusterError as error:
        raise OperationError(str(error)) from error


def _stores(settings: Settings) -> Stores:
    current = settings.raw_store_url or (None if settings.database_url else PRIVATE)
    return Stores(current, settings.data_dir.expanduser().resolve() / "raw-pages", settings.s3_access())


def _advice(error: StorageUnavailable) -> str:
    if isinstance(error.__cause__, asyncpg.DiskFullError | asyncpg.InternalServerError):
        return "Check the server's log, and whether its disk is full"
    return "Check DATABASE_URL"


async def _connect(url: str, wait_until: asyncio.Event | None) -> Database:
    while True:
        try:
            return await Database.connect(url)
        except AddressError as error:
            raise OperationError(f"DATABASE_URL: {error}") from None
        except ValueError as error:
            raise OperationError(
                f"DATABASE_URL cannot be read ({type(error).__name__}); check its spelling"
            ) from None
        except StorageUnavailable as error:
            if wait_until is None or wait_until.is_set() or isinstance(error.__cause__, _MISCONFIGURED):
                raise OperationError(f"cannot reach the database: {error}. {_advice(error)}") from error
            note_outage(error)
            await rest(1.0, wait_until)


@asynccontextmanager
async def open_database(
    settings: Settings, *, migrated: bool = True, wait_until: asyncio.Event | None = None
) -> AsyncIterator[Database]:
    """With `wait_until`, a database that is away is waited for until that event is set."""
    with database_url(settings) as url:
        db = await _connect(url, wait_until)
        db.stores = _stores(settings)
        try:
            if migrated:
                try:
                    await migrate(db)
                except asyncpg.PostgresError as error:
                    raise OperationError(
                        f"cannot create the tables: {error}. Run `issuetracker migrate` as the database's owner"
                    ) from error
            yield db
        finally:
            await db.close()
