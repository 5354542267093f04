"""The connection pool. Driver errors that mean "the database is away" become one error here."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from typing import Any, Protocol, Self

import asyncpg
import orjson

from issuetracker.store.address import Address, read_address
from issuetracker.store.notifications import Callback, Notifications
from issuetracker.store.segments.stores import Stores

MAX_CONNECTIONS = 10
MAX_QUERY_SECONDS = 60.0
# A worker that is suspended, or whose machine vanishes, closes no connection and would keep its locks.
MAX_IDLE_TRANSACTION_SECONDS = 45

Row = asyncpg.Record

_OUTAGES = (
    OSError,  # TimeoutError is one.
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,  # A deadlock: trying again cures it, as it does an outage.
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.PostgresSystemError,
    asyncpg.ObjectNotInPrerequisiteStateError,  # The database is not accepting connections.
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.InvalidCatalogNameError,
)


class StorageUnavailable(Exception):
    """The database cannot serve us now. The same call may work later."""


class StorageReadOnly(StorageUnavailable):
    """A standby during a failover, or a managed server that is over its quota."""


class StorageFull(StorageUnavailable):
    """The server's disk has no room."""


class RawStoreUnavailable(StorageUnavailable):
    """It is the folder or bucket of raw pages that cannot serve us."""


class Queries(Protocol):
    """The pool, or one transaction's connection."""

    async def fetch(self, query: str, /, *args: Any) -> list[Row]: ...
    async def fetchrow(self, query: str, /, *args: Any) -> Row | None: ...
    async def fetchval(self, query: str, /, *args: Any) -> Any: ...
    async def execute(self, query: str, /, *args: Any) -> str: ...
    async def executemany(self, query: str, rows: Iterable[Sequence[Any]], /) -> None: ...


@contextmanager
def _outages_named() -> Iterator[None]:
    try:
        yield
    except asyncpg.ReadOnlySQLTransactionError as error:
        raise StorageReadOnly(str(error)) from error
    except asyncpg.DiskFullError as error:
        raise StorageFull(str(error)) from error
    except _OUTAGES as error:
        raise StorageUnavailable(str(error) or type(error).__name__) from error
    except asyncpg.InterfaceError as error:
        if isinstance(error, ValueError):  # A bad argument or URL, which waiting will not cure.
            raise
        raise StorageUnavailable(str(error)) from error
    except asyncpg.PostgresError as error:
        # The server ended the session, or would not begin one. On a full disk, that is an "internal error".
        if getattr(error, "severity_en", None) in ("FATAL", "PANIC"):
            raise StorageUnavailable(str(error)) from error
        raise


def _encode_json(value: Any) -> bytes:
    # Bytes are JSON that the caller has already written.
    return value if isinstance(value, bytes) else orjson.dumps(value)


async def _prepare(connection: "asyncpg.Connection[Row]") -> None:
    # Our queries are short, so compiling one takes longer than running it. And our queues swing between
    # empty and huge, so a plan that was cached for an empty table would scan the huge one.
    # `knows_types` tells us from the older workers that migration 0006 fences in.
    await connection.execute(
        f"""SET jit = off; SET plan_cache_mode = force_custom_plan; SET issuetracker.knows_types = on;
            SET idle_in_transaction_session_timeout = '{MAX_IDLE_TRANSACTION_SECONDS}s'"""
    )
    await connection.set_type_codec(
        "json", schema="pg_catalog", format="binary", encoder=_encode_json, decoder=orjson.loads
    )
    await connection.set_type_codec(
        "jsonb",
        schema="pg_catalog",
        format="binary",
        encoder=lambda value: b"\x01" + _encode_json(value),
        decoder=lambda data: orjson.loads(data[1:]),
    )


async def _keep_session(connection: "asyncpg.Connection[Row]") -> None:
    """The driver's reset would undo `_prepare`, and cost a round trip for each query."""


async def _open_pool(address: Address, least: int, most: int) -> "asyncpg.Pool[Row]":
    return await asyncpg.create_pool(
        address.dsn,
        min_size=least,
        max_size=most,
        timeout=address.timeout,
        command_timeout=MAX_QUERY_SECONDS,
        init=_prepare,
        reset=_keep_session,
        server_settings={"application_name": "issuetracker"},
    )


class Database:
    def __init__(self, url: str, pool: "asyncpg.Pool[Row]", bulk_pool: "asyncpg.Pool[Row]") -> None:
        self.url = url
        self.stores = Stores()  # Of the raw pages that are not in the table.
        self._pool, self._bulk_pool = pool, bulk_pool
        self._address = read_address(url)
        self._notifications = Notifications(self._address.dsn, self._address.timeout)

    @classmethod
    async def connect(cls, url: str) -> Self:
        """Raises ValueError for a URL that cannot work."""
        address = read_address(url)
        with _outages_named():
            return cls(
                url, await _open_pool(address, 1, MAX_CONNECTIONS - 1), await _open_pool(address, 0, 1)
            )

    @asynccontextmanager
    async def _pooled(self) -> AsyncIterator[None]:
        try:
            with _outages_named():
                yield
        except StorageReadOnly:
            # After a failover these would stay read-only for good, whereas new ones reach the new primary.
            await self._pool.expire_connections()
            await self._bulk_pool.expire_connections()
            raise

    async def fetch(self, query: str, /, *args: Any) -> list[Row]:
        async with self._pooled():
            return await self._pool.fetch(query, *args)

    async def fetchrow(self, query: str, /, *args: Any) -> Row | None:
        async with self._pooled():
            return await self._pool.fetchrow(query, *args)

    async def fetchval(self, query: str, /, *args: Any) -> Any:
        async with self._pooled():
            return await self._pool.fetchval(query, *args)

    async def execute(self, query: str, /, *args: Any) -> str:
        async with self._pooled():
            return await self._pool.execute(query, *args)

    async def executemany(self, query: str, rows: Iterable[Sequence[Any]], /) -> None:
        async with self._pooled():
            await self._pool.executemany(query, rows)

    @asynccontextmanager
    async def transaction(self, *, bulk: bool = False) -> AsyncIterator[Queries]:
        """`bulk` ones take turns on a connection of their own, whose statements and caches stay warm."""
        async with self._pooled(), AsyncExitStack() as held:
            connection = None
            if bulk:
                # The main pool may hold every connection that the server has to give.
                with suppress(asyncpg.TooManyConnectionsError):
                    connection = await held.enter_async_context(self._bulk_pool.acquire())
            if connection is None:
                connection = await held.enter_async_context(self._pool.acquire())
            async with connection.transaction():
                yield connection

    @asynccontextmanager
    async def session_lock(self, key: int) -> AsyncIterator[bool]:
        """Whether we got the lock. It is held until the block ends or this process dies."""
        with _outages_named():
            connection = await asyncpg.connect(self._address.dsn, timeout=self._address.timeout)
        try:
            with _outages_named():
                locked = await connection.fetchval("SELECT pg_try_advisory_lock($1)", key)
            yield locked
        finally:
            connection.terminate()

    def listen(self, channel: str, callback: Callback) -> Callable[[], None]:
        """Calls back with each payload, and with None whenever some may have been missed."""
        return self._notifications.listen(channel, callback)

    async def close(self) -> None:
        await self._notifications.close()
        try:
            async with asyncio.timeout(3):
                await self._pool.close()
                await self._bulk_pool.close()
        except (*_OUTAGES, asyncpg.InterfaceError):
            self._pool.terminate()
            self._bulk_pool.terminate()


def rows_changed(status: str) -> int:
    """The count in a command tag such as `DELETE 3`."""
    return int(status.rpartition(" ")[2])


def columns(rows: Sequence[Sequence[object]]) -> list[list[object]]:
    """Rows as one array for each column, which `unnest` turns back into rows in a single statement."""
    return [list(column) for column in zip(*rows, strict=True)]
