"""A record's versions, and what is published of each."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import asyncpg

from issuetracker.domain.records import Article, Product, Record, RelativeDate, UserContent, Variant, Via
from issuetracker.domain.urls import url_id
from issuetracker.operations.history import find_record
from issuetracker.store import outbox, retention
from issuetracker.store.records import records, versions, writes
from issuetracker.store.records.gone import mark_gone
from issuetracker.store.walls import junk_versions

URL = "https://shop.example/goods/1"
ID, START = url_id(URL), datetime(2026, 3, 1, tzinfo=UTC)


def reading(content, day, via=Via.RULE, **details):
    return Record.of(URL, via, content, START + timedelta(days=day), **details), f"page-{day}"


def offer(price, day, **details):
    return reading(Product("Lamp", price=Decimal(price)), day, **details)


async def write(db, *readings):
    async with db.transaction() as tx:
        return [written.changed for written in await writes.write(tx, readings)]


async def gone(db, ids):
    async with db.transaction() as tx:
        return await mark_gone(tx, ids)


async def published(db):
    async with db.transaction() as tx:
        return [json.loads(each.message) for each in await outbox.take(tx, "normalized", 500)]


async def history(db):
    return [version.record async for version in versions.each_version(db, ID)]


async def test_quick_updates_are_each_kept_and_published_once_even_within_a_batch(db):
    await write(db, offer(10, 0))
    assert await write(db, offer(9, 1), offer(9, 2), offer(8, 3)) == [True, False, True]
    await write(db, offer(10, 4))
    messages = await published(db)
    assert [(m["price"], m.get("changes")) for m in messages] == [
        ("10", None),
        ("9", {"price": "10"}),
        ("8", {"price": "9"}),
        ("10", {"price": "8"}),
    ]
    assert [m | {"fetched_at": 0} for m in messages] == [v | {"fetched_at": 0} for v in await history(db)]


async def test_a_long_history_is_read_whole_and_in_order(db):
    await write(db, *(offer(day, day) for day in range(120)))
    assert [int(version["price"]) for version in await history(db)] == list(range(120))


async def test_retention_takes_old_versions_and_never_the_current_one(db):
    await write(db, offer(100, 1), offer(90, 2))
    await db.execute("UPDATE record_versions SET replaced_at = now() - interval '2 days'")
    await write(db, offer(80, 3))
    day = 86400.0
    await retention.enforce(db, retention.Retention(day, day, day, day, 10, versions=day))
    assert [record["price"] for record in await history(db)] == ["90", "80"]
    await retention.enforce(db, retention.Retention(day, day, day, day, 10, versions=0.0))
    assert [(r["price"], r["changes"]) for r in await history(db)] == [("80", {"price": "90"})]


async def test_an_unchanged_page_leaves_history_and_changes_as_they_were(db):
    await write(db, offer(10, 0), offer(9, 1))
    before, _ = await history(db), await published(db)
    assert await write(db, offer(9, 2), offer(7, 0)) == [False, False]
    assert (await history(db), await published(db)) == (before, [])
    assert await records.by_ids(db, [ID]) == [before[-1] | {"fetched_at": "2026-03-03T00:00:00+00:00"}]


async def test_a_new_context_is_published_as_no_change_and_no_version(db):
    await write(db, offer(10, 0), offer(9, 1, context={"job": 1}))
    before, _ = await history(db), await published(db)
    await write(db, offer(9, 2, context={"job": 2}))
    assert [(m["context"], m["changes"]) for m in await published(db)] == [({"job": 2}, {})]
    assert await history(db) == [before[0], before[1] | {"context": {"job": 2}}]


async def test_what_moves_by_itself_is_no_change(db):
    def article(body, day):
        dated = {"published_at": START + timedelta(hours=day), "date_is_relative": True}
        content = Article("Ferry", body, metadata={"og:url": str(day)}, **dated)
        return reading(content, day, fields={"edited": RelativeDate(f"2026-03-0{day + 1}")})

    assert await write(db, article("Late", 0), article("Late", 1), article("Early", 2)) == [True, False, True]
    first, second = await history(db)
    assert first["published_at"] == START.isoformat() and first["fields"] == {"edited": "2026-03-01"}
    assert second["changes"] == {"main_content": "Late"}


async def test_one_size_selling_out_is_a_change(db):
    for day, stock in enumerate(("InStock", "OutOfStock")):
        await write(
            db, reading(Product("Shirt", variants=(Variant("S"), Variant("M", availability=stock))), day)
        )
    first, second = await history(db)
    assert second["changes"] == {"variants": first["variants"]}


async def test_a_bodys_formats_are_named_only_when_they_alone_change(db):
    for day, (text, markdown) in enumerate([("a", "a"), ("b", "b"), ("b", "*b*"), ("b", None)]):
        await write(db, reading(Article("Ferry", text, main_content_markdown=markdown), day))
    changes = [version.get("changes") for version in await history(db)]
    assert changes == [None, {"main_content": "a"}, {"main_content_markdown": "b"}]


async def test_a_users_field_has_its_plain_name_unless_the_record_has_that_key(db):
    for day, values in enumerate([(1, "a", []), (2, "b", [{"name": "x"}])]):
        fields = dict(zip(("budget", "url", "files"), values, strict=True)) | {"subject": "Wall"}
        await write(db, reading(UserContent("tender"), day, fields=fields))
    assert (await history(db))[-1]["changes"] == {"budget": 1, "fields.url": "a", "files": []}


async def test_a_key_that_an_older_record_lacks_is_no_change_while_it_is_empty(db):
    await write(db, offer(10, 0))
    await db.execute("UPDATE records SET digest = 'old', data = (data::jsonb - 'sku' - 'variants')::json")
    assert await write(db, offer(10, 1, fields={"sizes": [], "colour": None})) == [False]
    assert len(await history(db)) == len(await published(db)) == 1


async def test_a_rules_record_follows_the_provisional_one(db):
    guess, exact = Article("Ferry | News", "Late"), Article("Ferry", "Late")
    await write(db, reading(guess, 0, Via.GENERIC), reading(exact, 0), reading(guess, 1, Via.GENERIC))
    assert [v.get("changes") for v in await history(db)] == [
        None,
        {"via": "generic", "title": "Ferry | News"},
    ]


async def test_only_a_later_fetch_brings_a_gone_record_back(db):
    await write(db, offer(10, 0))
    assert (await gone(db, [ID, ID, "unknown"]), await gone(db, [ID])) == ([ID], [])
    assert await write(db, offer(10, 0), offer(11, 0)) == [False, True]  # Reparsed, then by a mended rule.
    later = replace(offer(11, 0)[0], fetched_at=datetime.now(UTC))
    assert await write(db, (later, "new"), (later, "newer")) == [True, False]
    messages = await published(db)
    gone_at = messages[1]["gone_at"]
    assert gone_at and messages == await history(db)
    assert [(m["price"], m["gone_at"], m["changes"]) for m in messages[1:]] == [
        ("10", gone_at, {"gone_at": None}),
        ("11", gone_at, {"price": "10"}),
        ("11", None, {"gone_at": gone_at}),
    ]


async def test_a_worker_that_knows_no_versions_loses_none(db):
    old = await asyncpg.connect(db.url, server_settings={"application_name": "issuetracker"})

    async def overwrite(record):
        values = (record.digest(), record.fetched_at, json.dumps(record.to_json()))
        await old.execute("UPDATE records SET digest = $1, fetched_at = $2, data = $3", *values)

    await write(db, offer(10, 0), offer(9, 1))
    await overwrite(offer(9, 2)[0])
    await overwrite(offer(8, 3)[0])
    await gone(db, [ID])
    await overwrite(offer(8, 3)[0])
    await overwrite(replace(offer(8, 4)[0], fetched_at=datetime.now(UTC)))
    await old.close()
    assert [(v["price"], v.get("changes")) for v in await history(db)] == [
        ("10", None),
        ("9", {"price": "10"}),
        ("8", None),
        ("8", {"gone_at": None}),
        ("8", None),
    ]
    assert await db.fetchval("SELECT gone_at FROM records") is None


async def test_a_wall_between_two_good_readings_leaves_no_trace(db):
    await write(db, offer(10, 0), offer(0, 1), offer(9, 2), offer(0, 3), offer(9, 4))
    for junk in ("page-1", "page-3"):
        await junk_versions.forget(db, ID, [junk], None)
    assert [(v["price"], v.get("changes")) for v in await history(db)] == [
        ("10", None),
        ("9", {"price": "10"}),
    ]


async def test_an_address_leads_to_its_record_as_a_person_pastes_it(db):
    await write(db, offer(10, 0))
    await db.execute("INSERT INTO seen_urls (url_id, record_id) VALUES ($1, $2)", url_id(f"{URL}0"), ID)
    for given in (ID, f" {URL}?utm_source=x#top\n", "SHOP.example/goods/1", f"{URL}0"):
        assert await find_record(db, given) == ID, given
    assert await find_record(db, f"{URL}1") is await find_record(db, "0" * 32) is None
