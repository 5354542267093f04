import uuid
from urllib.parse import urlsplit

from issuetracker.store.database import Database


async def test_a_bulk_write_shares_a_connection_when_the_server_has_no_more_to_give(db):
    role = f"scarce_{uuid.uuid4().hex}"
    await db.execute(
        f"""CREATE ROLE {role} LOGIN PASSWORD 'scarce' CONNECTION LIMIT 1;
            CREATE TABLE written (number int); GRANT INSERT ON written TO {role}"""
    )
    address = urlsplit(db.url)
    host = address.netloc.rpartition("@")[2]
    scarce = await Database.connect(address._replace(netloc=f"{role}:scarce@{host}").geturl())
    try:
        for number in (1, 2):
            async with scarce.transaction(bulk=True) as connection:
                await connection.execute("INSERT INTO written VALUES ($1)", number)
    finally:
        await scarce.close()
    assert await db.fetchval("SELECT array_agg(number ORDER BY number) FROM written") == [1, 2]
