import asyncio

from issuetracker.store.database import Database
from issuetracker.store.migrate import known_migrations, migrate
from tests.support.news_site import PAGE_RULE

OBJECTS = """SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace
             UNION SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace"""


async def objects(db):
    return {row[0] for row in await db.fetch(OBJECTS)}


async def test_workers_that_start_together_apply_each_migration_once(database_url):
    pools = [await Database.connect(database_url) for _ in range(5)]
    steps = await asyncio.gather(*map(migrate, pools))
    await asyncio.gather(*(pool.close() for pool in pools))
    assert [step for taken in steps for step in taken] == [f"up {step.name}" for step in known_migrations()]


async def test_each_step_down_undoes_exactly_its_step_up(db):
    await migrate(db, 0)
    shapes = [await objects(db)]
    assert shapes == [{"schema_migrations", "schema_migrations_pkey"}]
    for migration in known_migrations():
        await migrate(db, migration.version)
        shapes.append(await objects(db))
    for version in reversed(range(len(shapes))):
        await migrate(db, version)
        assert await objects(db) == shapes[version]


async def test_an_older_worker_runs_on_a_newer_schema(db):
    await db.execute("INSERT INTO schema_migrations VALUES (9999)")
    assert await migrate(db) == []


def test_going_down_drops_stored_rows_only_when_told_to(product):
    product.add_rule("news.example", PAGE_RULE)
    assert "--yes" in product.run("migrate", "down", "--to", 0, expect=2).stderr
    assert product.value("SELECT count(*) FROM parsing_rules") == 1
    assert "version 0" in product.run("migrate", "down", "--to", 0, "--yes").stdout
