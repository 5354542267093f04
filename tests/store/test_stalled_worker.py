import asyncio
import time

import pytest

from issuetracker.store import outbox
from issuetracker.store.database import Database, StorageUnavailable


@pytest.fixture
async def stalled(db, monkeypatch):
    monkeypatch.setattr("issuetracker.store.database.MAX_IDLE_TRANSACTION_SECONDS", 1)
    pool = await Database.connect(db.url)
    await outbox.add_messages(db, [outbox.OutboxMessage("dlq", "a.example", b"{}")])
    yield pool
    await pool.close()


async def take(db):
    async with db.transaction() as connection:
        return await outbox.take(connection, "dlq", 10)


async def test_a_worker_that_stalls_in_a_transaction_loses_its_locks(db, stalled):
    pending = None
    with pytest.raises(StorageUnavailable):
        async with asyncio.timeout(30), stalled.transaction() as connection:
            await outbox.take(connection, "dlq", 10)
            while (pending := await take(db)) is None:
                await asyncio.sleep(0.1)
    assert [item.message for item in pending] == [b"{}"]


async def test_a_worker_that_wakes_up_meets_an_outage_and_goes_on(stalled):
    with pytest.raises(StorageUnavailable):
        async with stalled.transaction() as connection:
            await outbox.take(connection, "dlq", 10)
            time.sleep(2)  # The loop stands still, as in a suspended process.
            await connection.execute("SELECT 1")
    assert len(await take(stalled)) == 1
