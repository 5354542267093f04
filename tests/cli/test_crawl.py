import csv
import gzip
import io
import signal

from tests.support.news_site import LIST_RULE, PAGE_RULE, Reply, article, body_text, listing, title
from tests.support.product import Product, json_lines, wait_for


def test_with_nothing_configured_a_site_is_crawled_reviewed_and_exported(tmp_path, site):
    site.pages["/"] = listing(range(8))
    product = Product(tmp_path)
    first = product.run("crawl", site.url("/"), "--limit", 6)
    articles = [line for line in first.lines if line["target_type"] == "page"]
    assert [(line["via"], line["title"]) for line in articles] == [("generic", title(n)) for n in range(6)]

    proposals = {rule["target_type"]: rule for rule in product.run("rules", "list", "--json").json}
    assert {(rule["source_name"], rule["enabled"]) for rule in proposals.values()} == {
        ("heuristic-auto", False)
    }
    assert "번째로 논의" in product.run("rules", "test", proposals["page"]["id"]).stdout
    product.run("rules", "enable", proposals["page"]["id"])

    stored = product.run("export", "--type", "page").lines
    assert {(line["id"], "rule") for line in articles} == {(line["id"], line["via"]) for line in stored}
    assert {" ".join(line["main_content"].split()) for line in stored} == set(map(body_text, range(6)))


def test_a_crawl_resumes_after_ctrl_c_without_fetching_twice(product, site):
    product.add_rule(site.host, PAGE_RULE)
    arguments = "crawl", "--from-file", product.write("urls.txt", "\n".join(site.article_urls(range(12))))
    running = product.start(*arguments, CRAWL_DELAY="500ms")
    wait_for(lambda: running.stdout.count("\n") >= 2)
    assert running.stop(signal.SIGINT) == 130
    assert len(json_lines(running.stdout)) < 12

    assert sorted(line["title"] for line in product.run(*arguments).lines) == sorted(map(title, range(12)))
    assert len(site.requests) == 13


def test_a_crawl_leaves_the_daemons_jobs_alone_and_prints_stored_pages_again(product, site):
    site.pages["/list"] = listing([1, 2, 3])
    product.add_rule(site.host, PAGE_RULE)
    product.add_rule(site.host, LIST_RULE, target_type="list")
    product.run("sources", "add", site.url("/news/9"))
    for _ in range(2):
        lines = product.run("crawl", site.url("/list")).lines
        assert sorted(line.get("title", "") for line in lines) == sorted(["", *map(title, [1, 2, 3])])
    assert (len(site.hits("/news/1")), site.hits("/news/9")) == (1, [])


def test_an_articles_parts_are_joined_unless_no_link_is_to_be_followed_and_never_the_next_article(
    product, site
):
    site.pages = {
        "/news/1": article(1, after='<a href="/news/1?page=2">2</a>'),
        "/news/1?page=2": article(5, after='<a rel="next" href="/news/2">다음 기사</a>').replace(
            title(5), title(1)
        ),
    }
    for path, html in site.pages.items():
        site.pages[path] = Reply(gzip.compress(html.encode()), headers={"Content-Encoding": "gzip"})
    rule = product.write("rule.json", PAGE_RULE)
    [record] = product.run("crawl", site.url("/news/1"), "--type", "article", "--rule", rule).lines
    assert len(site.requests) == 2
    [record] = product.run("crawl", site.url("/news/1"), "--rule", rule).lines
    assert " ".join(record["main_content"].split()) == f"{body_text(1)} {body_text(5)}"
    assert site.hits("/news/2") == []


def test_a_page_that_the_rule_file_misses_is_provisional_and_waits_for_the_tables_rules(product, site):
    product.add_rule(site.host, PAGE_RULE)
    rule = product.write("rule.json", PAGE_RULE | {"main_content": {"css": "#nowhere"}})
    assert [line["via"] for line in product.run("crawl", site.url("/news/1"), "--rule", rule).lines] == [
        "generic"
    ]
    product.daemon()
    product.wait_for_count("records WHERE via = 'rule'", 1)


def test_bad_urls_fail_alone_and_the_output_file_holds_every_line(product, site):
    site.pages["/file"] = Reply(b"%PDF-1.7", headers={"Content-Type": "application/pdf"})
    urls = ["ftp://files.example/1", "not a url", site.url("/file"), site.url("/news/1")]
    saved = product.write("urls.txt", ("url\r\n\r\n" + " \r\n".join(urls)).encode("utf-16"))
    done = product.run("crawl", "--from-file", saved, "--output", "out.jsonl", expect=1)
    lines = json_lines((product.folder / "out.jsonl").read_text())
    outcomes = [line.get("title") or line["error"]["code"] for line in lines]
    assert (done.stdout, outcomes) == ("", ["INVALID_URL", "INVALID_URL", "UNSUPPORTED_CONTENT", title(1)])


def test_reparse_corrects_records_and_a_csv_export_holds_no_formula(product, site):
    site.pages["/news/1"] = article(1).replace(title(1), "=HYPERLINK(1)")
    product.add_rule(site.host, PAGE_RULE | {"main_content": {"css": "#story"}})
    assert "구독 신청" in product.run("crawl", site.url("/news/1")).lines[0]["main_content"]
    product.add_rule(site.host, PAGE_RULE)
    assert "1 new or changed" in product.run("reparse", "--host", site.host).stdout

    [row] = csv.DictReader(io.StringIO(product.run("export", "--format", "csv").stdout))
    assert (row["title"], row["rule_version"]) == ("'=HYPERLINK(1)", "2")
    assert " ".join(row["main_content"].split()) == body_text(1) and len(site.hits("/news/1")) == 1
