from dataclasses import replace

import asyncpg
import pytest

from issuetracker.domain.record_types import PAGE
from issuetracker.domain.rules import Rule, choose_rules
from issuetracker.domain.urls import normalize_host
from issuetracker.store.rules import rules
from tests.support.news_site import PAGE_RULE

RULE = Rule("news.example", PAGE, PAGE_RULE | {"a_later_field": {"css": "b"}})


async def test_a_rule_is_inserted_updated_listed_and_deleted(db):
    stored = await rules.insert(db, RULE)
    assert (await rules.get(db, stored.id)).selectors == RULE.selectors

    changed = await rules.update(db, replace(stored, description="갯마을"))
    assert changed.description == "갯마을" and changed.updated_at > stored.updated_at
    assert await rules.list_rules(db) == [changed]

    await rules.delete(db, stored.id)
    with pytest.raises(rules.RuleNotFound):
        await rules.get(db, stored.id)


async def test_a_duplicate_is_a_typed_error(db):
    await rules.insert(db, RULE)
    with pytest.raises(rules.DuplicateRule):
        await rules.insert(db, RULE)
    second = await rules.insert(db, replace(RULE, version=2))
    with pytest.raises(rules.DuplicateRule):
        await rules.update(db, replace(second, version=1))


@pytest.mark.parametrize(
    "values",
    ["'a.example', 'page', 0, '{}'", "'a.example', 'video', 1, '{}'", "'a.example', 'page', 1, '[]'"]
    + [f"'{host}', 'page', 1, '{{}}'" for host in ("", "a.*.example", "https://a.example/")],
)
async def test_the_table_refuses_a_row_that_cannot_be_a_rule(db, values):
    with pytest.raises(asyncpg.CheckViolationError):
        await db.execute(
            f"INSERT INTO parsing_rules (host_pattern, target_type, version, selectors) VALUES ({values})"
        )


async def test_a_host_typed_in_plain_sql_is_spelled_as_the_worker_spells_it(db):
    for typed in ("NEWS.Example.", "news.example:8443", "뉴스.한국", "Bücher-Café.example", "例え.テスト"):
        stored = await db.fetchval(
            """INSERT INTO parsing_rules (host_pattern, path_pattern, target_type, selectors)
               VALUES ($1, $1, 'article', '{}') RETURNING host_pattern""",
            typed,
        )
        assert stored == normalize_host(typed)


async def test_only_enabled_rules_of_the_host_and_its_wildcards_are_active(db):
    for pattern, enabled in [("*.news.example", True), ("m.news.example", False), ("news.example", True)]:
        await rules.insert(db, replace(RULE, host_pattern=pattern, enabled=enabled))
    found = await rules.find_active(db, "m.news.example")
    assert [rule.host_pattern for rule in found.rules] == ["*.news.example"]
    assert choose_rules(found.rules, "https://m.news.example/1") == {PAGE: found.rules[0]}
    assert (await rules.find_active(db, "othernews.example")).rules == ()


async def test_history_says_who_changed_a_rule(db):
    async with rules.acting_as(db, "cli:reviewer") as connection:
        await rules.insert(connection, RULE)
    await db.execute("UPDATE parsing_rules SET enabled = false")
    added, disabled = await db.fetch("SELECT action, actor FROM rule_history ORDER BY id")
    assert tuple(added) == ("added", "cli:reviewer")
    assert disabled["action"] == "disabled" and disabled["actor"].startswith("sql:")
