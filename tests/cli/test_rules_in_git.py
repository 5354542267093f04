import json

from issuetracker import Extractor
from tests.support.news_site import PAGE_RULE, article, title


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_snapshot_is_checked_anywhere_and_a_change_is_shown_and_accepted(product, site):
    site.pages["/news/1"] = article(1, date="3시간 전")
    product.run("sites", "set", site.host, "--time-zone", "Europe/Paris")
    product.add_rule(site.host, PAGE_RULE)
    product.run("crawl", *site.article_urls([1, 2]))
    folder = product.folder / "rules"
    assert "1 rule and 2 pages (2 new)" in product.run("rules", "snapshot", folder).stdout
    saved = files(folder)

    elsewhere = {"DATABASE_URL": "no such thing", "LOG_LEVEL": "loud", "TZ": "America/Lima"}
    assert "2 pages: all as expected" in product.run("rules", "check", folder, **elsewhere).stdout
    record = Extractor(folder).extract(article(3), site.url("/news/3"))
    assert record.to_json()["published_at"] == "2026-03-05T15:07:00+01:00"

    edit = {"host_pattern": site.host, "selectors": PAGE_RULE | {"main_content": "#story"}}
    trial = ("rules", "check", folder, "--rule", product.write("edit.json", edit))
    diff = product.run(*trial, expect=1).stdout
    assert site.url("/news/2") in diff and "main_content:" in diff and "+ 구독 신청은 지금 바로" in diff
    assert title(2) not in diff and files(folder) == saved
    assert "2 updated" in product.run(*trial, "--update").stdout
    product.run("rules", "check", folder)
    assert "is not a snapshot" in product.run("rules", "check", product.folder, expect=2).stderr


def test_an_import_is_rehearsed_done_and_rolled_back(product):
    def rule(host, **selectors):
        return {"host_pattern": host, "version": 1, "selectors": PAGE_RULE | selectors}

    def stored():
        rows = product.sql("SELECT id, host_pattern, selectors -> 'title' FROM parsing_rules ORDER BY id")
        return [(row[0], row[1], json.loads(row[2])) for row in rows]

    product.run("rules", "import", product.write("old.json", [rule("a.example"), rule("b.example")]))
    before = stored()
    new = product.write("new.json", [rule("a.example", title={"css": "h2"}), rule("c.example")])
    plan = product.run("rules", "import", new, "--overwrite", "--prune", "--dry-run").stdout
    assert plan.splitlines() == [
        "Would add a rule (c.example, page, version 1)",
        "Would overwrite rule 1 (a.example, page, version 1)",
        "  title.css:",
        '    - "h1.headline"',
        '    + "h2"',
        "Would prune rule 2 (b.example, page, version 1)",
        "Would import 2 rules; 0 there already; 1 to prune. Nothing was changed.",
    ]
    assert stored() == before
    product.run("rules", "import", new, "--overwrite", "--prune")
    assert stored() == [(1, "a.example", {"css": "h2"}), (3, "c.example", PAGE_RULE["title"])]
    assert "Undid the overwrite" in product.run("rules", "rollback", 1).stdout
    assert "Brought back rule 2" in product.run("rules", "rollback", 2).stdout
    assert stored()[:2] == before
