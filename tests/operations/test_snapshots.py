import json
import re
from codecs import BOM_UTF8
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from issuetracker.domain.pages import RawPage
from issuetracker.domain.rules import Rule
from issuetracker.domain.settlements import KeptPage
from issuetracker.operations.errors import OperationError
from issuetracker.operations.rule_imports import ImportOptions, import_rules
from issuetracker.operations.snapshots.checking import check
from issuetracker.operations.snapshots.folder import safe_name
from issuetracker.operations.snapshots.saving import save
from issuetracker.store.pages import raw_pages, samples
from issuetracker.store.rules import record_types, rules
from issuetracker.store.segments.stores import Stores
from tests.support.news_site import PAGE_RULE, article, redesigned_article

NOTICE = {"title": "공고", "properties": {"subject": {"type": "string"}}, "required": ["subject"]}


async def keep(db, rule, path, html, **details):
    body = html if isinstance(html, bytes) else html.encode()
    page = RawPage(f"https://{rule.host_pattern}{path}", body, datetime(2020, 1, 2, tzinfo=UTC), **details)
    await raw_pages.keep(db, kept := KeptPage(page))
    await samples.keep(db, rule.id, [kept.id])


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def expected(folder):
    return [json.loads(path.read_text()) for path in sorted(folder.rglob("expected.json"))]


def changed(folder, rule=None):
    if rule is not None:
        (folder.parent / "rule.json").write_text(json.dumps(rule))
    return len(check(folder, None if rule is None else folder.parent / "rule.json", update=False).changes)


@pytest.fixture
async def news(db):
    return await rules.insert(db, Rule("news.example", "page", PAGE_RULE, "^/news/"))


@pytest.fixture
async def folder(db, news, tmp_path):
    legacy = article(1, date="3시간 전").replace('<meta charset="utf-8">', "\n").encode("cp949")
    headers = {"content-type": "text/html; charset=euc-kr", "set-cookie": "session=secret"}
    await keep(db, news, "/news/1", legacy, headers=headers)
    second = RawPage.from_text("https://news.example/news/2?page=2", article(2).replace("2호", "둘째 쪽"))
    await keep(db, news, "/news/2", BOM_UTF8 + article(2).encode(), continuations=(second,))
    await record_types.save(db, "공고", NOTICE)
    notices = await rules.insert(db, Rule("bid.example", "공고", {"fields": {"subject": "h1"}}))
    await keep(db, notices, "/공고/..%2f..%2fx?q=<*>", article(3))
    await save(db, tmp_path / "rules", None, 2, refresh=False)
    return tmp_path / "rules"


async def test_pages_keep_their_time_and_parts_under_safe_names_and_without_secrets(folder):
    notice, first, second = expected(folder)
    assert notice["target_type"] == "공고" and first["published_at"] == "2020-01-02T06:00:00+09:00"
    assert "둘째 쪽" in second["main_content"] and changed(folder) == 0
    for path, data in files(folder).items():
        assert re.fullmatch(r"[a-z0-9./-]+", str(path.relative_to(folder))) and b"secret" not in data
    assert len({safe_name(name) for name in ("con", "::1", "..", "가", "나", "a" * 300)} - {"con", ".."}) == 6


async def test_line_ends_and_marks_change_nothing_and_nor_does_a_second_snapshot(db, news, folder):
    for path, data in files(folder).items():
        path.write_bytes(BOM_UTF8 + data.removeprefix(BOM_UTF8).replace(b"\n", b"\r\n"))
    before = files(folder)
    assert changed(folder) == 0
    await keep(db, news, "/news/4", article(4))
    await save(db, folder, None, 2, refresh=False)
    await save(db, folder, "bid.example", 2, refresh=False)
    assert files(folder) == before


async def test_after_a_redesign_old_pages_stay_until_a_refresh_which_spares_other_files(db, news, folder):
    note = next(folder.glob("pages/news.example/*")) / "note.txt"
    note.write_text("mine")
    repair = replace(news, version=2, selectors={"title": "h2.tit", "main_content": ".txt"})
    await keep(db, await rules.insert(db, repair), "/news/5", redesigned_article(5))
    saved = await save(db, folder, None, 2, refresh=False)
    assert (saved.pages, saved.added, len(saved.failing), changed(folder)) == (4, 1, 2, 0)
    await save(db, folder, None, 2, refresh=True)
    assert len(expected(folder)) == 2 and note.exists() and changed(folder) == 0


async def test_a_given_rule_stands_in_for_the_one_that_it_would_replace(folder):
    broken = {"host_pattern": "news.example", "selectors": PAGE_RULE | {"title": ".gone"}}
    sound = {"host_pattern": "news.example", "path_pattern": "^/news/", "selectors": PAGE_RULE}
    assert changed(folder, broken | {"path_pattern": "^/news/"}) == 2
    assert changed(folder, broken | {"path_pattern": "^/news/1"}) == 1
    assert changed(folder, broken) == changed(folder, broken["selectors"]) == 2
    assert changed(folder, broken | {"enabled": False}) == 2
    assert changed(folder, [sound, broken]) == changed(folder, [sound, broken | {"enabled": False}]) == 0
    for rule in ([], broken | {"host_pattern": "typo.example"}):
        with pytest.raises(OperationError, match="none was checked"):
            changed(folder, rule)


async def test_a_wildcard_rule_is_saved_with_pages_from_a_raw_store_and_one_host_leaves_the_rest(
    db, tmp_path
):
    db.stores, folder = Stores((tmp_path / "raw").as_uri()), tmp_path / "rules"
    rule = await rules.insert(db, Rule("*.news.example", "page", PAGE_RULE))
    pages = [KeptPage(RawPage.from_text(f"https://{name}.news.example/1", article(1))) for name in "ab"]
    for kept in pages:
        await raw_pages.keep(db, kept)
    await samples.keep(db, rule.id, [kept.id for kept in pages])
    assert (await save(db, folder, "a.news.example", 5, refresh=False)).pages == 1
    assert (await save(db, folder, None, 5, refresh=False)).added == 1
    before = files(folder)
    await save(db, folder, "a.news.example", 5, refresh=True)
    assert files(folder) == before and changed(folder) == 0
    assert (
        changed(folder, {"host_pattern": "b.news.example", "selectors": PAGE_RULE | {"title": "title"}}) == 1
    )


async def test_a_damaged_or_empty_snapshot_does_not_pass(folder):
    for name in ("expected.json", "meta.json", "page.html"):
        path = next(folder.rglob(name))
        hidden = path.rename(folder / "hidden")
        with pytest.raises(OperationError, match=name):
            changed(folder)
        hidden.rename(path)
    (folder / "pages").rename(folder / "elsewhere")
    with pytest.raises(OperationError, match="holds no page"):
        changed(folder)


async def test_a_rule_file_of_the_users_own_is_not_overwritten(db, news, tmp_path):
    (tmp_path / "rules.json").write_text("[]")
    with pytest.raises(OperationError, match="in the way"):
        await save(db, tmp_path, None, 2, refresh=False)


async def test_a_snapshot_is_imported_with_its_types(db, folder):
    await db.execute("DELETE FROM parsing_rules; DELETE FROM record_types")
    plan = await import_rules(db, folder, "me", ImportOptions())
    assert [rule.target_type for rule in plan.added] == ["공고", "page"]
    assert await record_types.schemas(db) == {"공고": NOTICE}
