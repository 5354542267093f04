import gzip

from tests.support.news_site import PAGE_RULE, Reply, article, redesigned_article, title


def test_exported_rules_import_elsewhere_as_they_were(product):
    product.run("rules", "import", "-", stdin=product.run("rules", "starters").stdout.encode())
    product.add_rule("뉴스.example", PAGE_RULE, enabled=False, description="검토 중")
    exported = product.run("rules", "export")
    assert {"*.news.naver.com", "v.daum.net"} <= {rule["host_pattern"] for rule in exported.json}

    product.sql("DELETE FROM parsing_rules")
    saved = product.write("rules.json", exported.stdout.replace("\n", "\r\n").encode("utf-8-sig"))
    product.run("rules", "import", saved)
    assert "Imported 0 rules" in product.run("rules", "import", saved).stdout
    assert product.run("rules", "export").json == exported.json


def test_a_file_with_one_bad_rule_adds_none_and_names_the_fault(product):
    good = {"host_pattern": "a.example", "selectors": PAGE_RULE}
    bad = {"host_pattern": "b.example", "selectors": PAGE_RULE | {"title": {"css": "h1["}}}
    refusal = product.run("rules", "add", product.write("rules.json", [good, bad]), expect=2).stderr
    assert "title" in refusal and "h1[" in refusal
    assert product.value("SELECT count(*) FROM parsing_rules") == 0


def test_rules_are_disabled_and_deleted_by_id_and_one_wrong_id_changes_nothing(product):
    rule_id = product.add_rule("a.example", PAGE_RULE)
    assert "no rule 99" in product.run("rules", "disable", rule_id, 99, expect=2).stderr
    assert product.value("SELECT enabled FROM parsing_rules")
    product.run("rules", "disable", rule_id)
    assert not product.value("SELECT enabled FROM parsing_rules")
    product.run("rules", "delete", rule_id)
    assert product.value("SELECT count(*) FROM parsing_rules") == 0


def test_a_rule_is_tried_on_compressed_pages_whether_or_not_the_rule_in_use_reads_them(product, site):
    for path, html in {"/old": article(1), "/new": redesigned_article(2)}.items():
        site.pages[path] = Reply(gzip.compress(html.encode()), headers={"Content-Encoding": "gzip"})
    product.add_rule(site.host, PAGE_RULE)
    both = {
        "title": {"css": "h1.headline, h2.tit"},
        "main_content": {"css": "#story, .txt", "exclude": [".ad"]},
    }
    rule_id = product.add_rule(site.host, both, enabled=False, version=2)
    shown = product.run("rules", "test", rule_id, site.url("/old"), site.url("/new")).stdout
    assert title(1) in shown and title(2) in shown


def test_a_fault_in_an_optional_field_fails_the_test(product):
    rule = product.write("rule.json", PAGE_RULE | {"author": {"css": ".nobody"}})
    page = product.write("page.html", article(1))
    shown = product.run("rules", "test", rule, page, "--url", "https://a.example/news/1", expect=1).stdout
    assert "Fault: author" in shown and "It fails validation in author." in shown and "It passes" not in shown


def test_a_replaced_version_is_listed_as_such_and_is_named_when_it_takes_over(product):
    product.add_rule("a.example", PAGE_RULE)
    second = product.add_rule("a.example", PAGE_RULE | {"title": {"css": "h1"}})
    assert [line.split()[1] for line in product.run("rules", "list").stdout.splitlines()[-2:]] == [
        "replaced",
        "enabled",
    ]
    assert "now read by rule 1 (a.example, page, version 1)" in product.run("rules", "disable", second).stderr
