import asyncio

import asyncpg
import pytest

from issuetracker.domain.built_in_types import PAGE_TYPE
from issuetracker.domain.rules import Rule
from issuetracker.store.crawl import sources
from issuetracker.store.migrate import MigrationError, migrate
from issuetracker.store.rules import record_types, rules
from issuetracker.store.rules.resolver import Resolver
from tests.support.bid_site import RULE, SCHEMA
from tests.support.news_site import PAGE_RULE

PRESS = {"title": "page", "properties": {"press": {"type": "string"}}}


async def fingerprints(db):
    return [(await rules.find_active(db, host)).rules_fingerprint for host in ("bid.example", "news.example")]


async def test_a_schema_adds_a_type_or_extends_one_and_keeps_the_order_of_its_fields(db):
    await record_types.save(db, "tender", SCHEMA)
    await record_types.save(db, "page", PRESS)
    types = await record_types.load_all(db)
    assert list(types) == ["page", "list", "product", "tender"]
    assert [field.name for field in types["tender"].user_fields] == ["subject", "budget", "closes", "files"]
    assert await record_types.schemas(db) == {"page": PRESS, "tender": SCHEMA}
    assert (await rules.find_active(db, "unseen.example")).types == {"page": types["page"]}


async def test_a_broken_schema_harms_only_its_own_type(db):
    await db.execute("""INSERT INTO record_types VALUES ('job', '{"title": "job"}'), ('page', '[]')""")
    await record_types.save(db, "tender", SCHEMA)
    for name in ("job", "tender"):
        await rules.insert(db, Rule("bid.example", name, RULE))
    types = await record_types.load_all(db)
    assert "job" not in types and types["page"] == PAGE_TYPE
    assert [rule.target_type for rule in (await rules.find_active(db, "bid.example")).rules] == ["tender"]


async def test_rules_and_sources_name_a_stored_type_and_keep_it_from_being_removed(db):
    await record_types.save(db, "tender", SCHEMA)
    with pytest.raises(asyncpg.CheckViolationError, match=r"'tendr' is not a known type.*product, tender"):
        await rules.insert(db, Rule("bid.example", "tendr", RULE))
    with pytest.raises(asyncpg.CheckViolationError, match="'tendr' is not a known type"):
        await sources.add(db, "https://bid.example/1", 60, 60, "tendr")

    await rules.insert(db, Rule("bid.example", "tender", RULE))
    await sources.add(db, "https://bid.example/1", 60, 60, "tender")
    assert await record_types.usage(db, "tender") == {"rules": 1, "sources": 1, "records": 0, "parked": 0}
    for table in ("parsing_rules", "sources"):
        with pytest.raises(ValueError, match="use the type 'tender'"):
            await record_types.remove(db, "tender")
        with pytest.raises(asyncpg.ForeignKeyViolationError):
            await db.execute("TRUNCATE record_types")
        await db.execute(f"DELETE FROM {table}")
    assert [await record_types.remove(db, "tender") for _ in range(2)] == [True, False]


async def test_a_changed_schema_changes_the_fingerprint_of_the_hosts_that_use_it(db):
    await record_types.save(db, "tender", SCHEMA)
    await rules.insert(db, Rule("bid.example", "tender", RULE))
    await rules.insert(db, Rule("news.example", "page", PAGE_RULE))
    bids, news = await fingerprints(db)
    await record_types.save(db, "tender", SCHEMA)
    assert await fingerprints(db) == [bids, news]
    await record_types.save(db, "tender", SCHEMA | {"required": []})
    changed, same = await fingerprints(db)
    assert changed != bids and same == news
    await record_types.save(db, "page", PRESS)
    assert (await fingerprints(db))[1] != news
    # Or older and newer workers would read each other's parked pages for ever.
    assert (await fingerprints(db))[1] == await db.fetchval("SELECT rules_stamp('news.example')")


async def test_a_cache_refuses_no_new_type_and_hears_of_a_changed_one(db):
    resolver = Resolver(db, miss_ttl=300)
    assert "tender" not in await resolver.types(["tender"])
    await record_types.save(db, "tender", SCHEMA)
    assert "tender" in await resolver.types(["tender"])
    assert not (await resolver.rules_for("news.example")).types
    await record_types.save(db, "page", PRESS)
    async with asyncio.timeout(60):
        while not (await resolver.rules_for("news.example")).types:
            await asyncio.sleep(0.02)
    assert (await resolver.types([]))["page"].user_fields


async def test_going_down_drops_types_and_their_rules_only_when_told_to(db):
    await record_types.save(db, "tender", SCHEMA)
    await rules.insert(db, Rule("bid.example", "tender", RULE))
    await rules.insert(db, Rule("news.example", "page", PAGE_RULE))
    with pytest.raises(MigrationError, match="parsing_rules"):
        await migrate(db, 5, keep_data=True)
    await migrate(db, 5)
    assert await db.fetchval("SELECT array_agg(target_type) FROM parsing_rules") == ["page"]
    await migrate(db)
    assert (await migrate(db, 5, keep_data=True))[-1] == "down 0006_record_types"


@pytest.mark.parametrize(
    "more, fenced",
    [
        ({"checks": {"min_chars": 9}, "author": ".label"}, False),
        ({"fields": {"press": {"css": ".press"}}}, True),
        *(
            ({"author": {"css": "p", key: "x"}}, True)
            for key in ("xpath", "label", "json", "regex", "template", "span")
        ),
        ({"author": {"css": "p", "from_metadata": False}}, True),
    ],
)
async def test_an_older_worker_cannot_look_up_rules_that_it_would_misread(db, more, fenced):
    await rules.insert(db, Rule("*.news.example", "page", PAGE_RULE | more))
    assert (await db.fetchval("SELECT rules_stamp('m.news.example')") is None) == fenced
    assert await db.fetchval("SELECT host_patterns('other.example')") == ["other.example", "*.example"]
    if fenced:
        with pytest.raises(asyncpg.RaiseError, match="upgrade this worker"):
            await db.fetchval("SELECT host_patterns('m.news.example')")
