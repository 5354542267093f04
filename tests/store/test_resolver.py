import asyncio
from contextlib import suppress

import pytest

from issuetracker.domain.record_types import PAGE
from issuetracker.domain.rules import Rule
from issuetracker.store.database import StorageUnavailable
from issuetracker.store.rules import rules
from issuetracker.store.rules.resolver import Resolver
from tests.support.news_site import PAGE_RULE


class Counted:
    """The real database, with its queries counted and its notifications withheld."""

    def __init__(self, db):
        self.db, self.queries, self.now = db, 0, 0.0

    def listen(self, channel, callback):
        pass

    async def fetch(self, query, *arguments):
        self.queries += 1
        return await self.db.fetch(query, *arguments)

    def resolver(self, **options):
        return Resolver(self, clock=lambda: self.now, **options)


async def add(db, host):
    await rules.insert(db, Rule(host, PAGE, PAGE_RULE))


async def until(resolver, host, count):
    async with asyncio.timeout(20):  # Less than the TTL of a miss.
        while len((await resolver.rules_for(host)).rules) != count:
            await asyncio.sleep(0.02)


@pytest.mark.parametrize("host, ttl", [("known.example", 300), ("unknown.example", 30)])
async def test_a_hit_is_kept_five_minutes_and_a_miss_thirty_seconds(db, host, ttl):
    await add(db, "known.example")
    counted = Counted(db)
    resolver = counted.resolver()
    for counted.now, queries in [(0, 1), (ttl - 1, 1), (ttl + 1, 2)]:
        await resolver.rules_for(host)
        assert counted.queries == queries


async def test_concurrent_misses_in_any_spelling_make_one_query(db):
    await add(db, "xn--9t4b11yi5a.example")
    counted = Counted(db)
    resolver = counted.resolver()
    spellings = ["테스트.example", "테스트.EXAMPLE.", "XN--9T4B11YI5A.example:8080"] * 20
    assert all(found.rules for found in await asyncio.gather(*map(resolver.rules_for, spellings)))
    assert counted.queries == 1


async def test_many_new_hosts_with_no_rule_share_their_queries(db):
    await add(db, "known.example")
    await add(db, "*.wild.example")
    counted = Counted(db)
    hosts = ["known.example", "m.wild.example", *(f"site{number}.example" for number in range(50))]
    found = await asyncio.gather(*map(counted.resolver().rules_for, hosts))
    assert [len(each.rules) for each in found] == [1, 1] + [0] * 50
    assert counted.queries == 4


async def test_the_cache_is_bounded_and_can_be_invalidated(db):
    counted = Counted(db)
    resolver = counted.resolver(capacity=2)

    async def queries_for(*names):
        before = counted.queries
        for name in names:
            await resolver.rules_for(f"{name}.news.example")
        return counted.queries - before

    assert await queries_for("a", "b", "a", "c", "a", "b") == 4
    resolver.invalidate("a.news.example")
    assert await queries_for("b", "a") == 1
    for everything in ("*.news.example", None):
        resolver.invalidate(everything)
        assert await queries_for("a", "b") == 2


async def test_a_lookup_that_times_out_is_not_cached_as_no_rule(db):
    await add(db, "news.example")
    resolver = Counted(db).resolver(timeout=1.0)
    async with db.transaction() as blocker:
        await blocker.execute("LOCK parsing_rules")
        with pytest.raises(StorageUnavailable):
            await resolver.rules_for("news.example")
    found = None
    async with asyncio.timeout(60):
        while found is None:
            with suppress(StorageUnavailable):  # On a busy machine, a free table may take a second too.
                found = await resolver.rules_for("news.example")
            await asyncio.sleep(0)
    assert found.rules


async def test_plain_sql_arrives_by_notification_also_after_a_lost_connection(db):
    resolver = Resolver(db)
    await until(resolver, "m.news.example", 0)
    await add(db, "*.news.example")
    await until(resolver, "m.news.example", 1)

    assert await db.fetchval(
        """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
           WHERE application_name = 'issuetracker-listener' AND datname = current_database()"""
    )
    await db.execute("DELETE FROM parsing_rules")
    await until(resolver, "m.news.example", 0)

    await add(db, "m.news.example")
    await until(resolver, "m.news.example", 1)
    await db.execute("TRUNCATE parsing_rules")
    await until(resolver, "m.news.example", 0)
