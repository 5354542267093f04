"""The raw store and `hosts purge`, through the commands and the daemon."""

import shutil

from tests.support.news_site import PAGE_RULE, listing, raw_articles
from tests.support.product import Product, wait_for
from tests.support.topics import produce, wait_until_idle


def tables_that_mention(product, text):
    """Leaving aside another host's borrowed rule, which says where it came from."""
    tables = [row[0] for row in product.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    found = " UNION ".join(
        f"""SELECT '{table}' FROM {table} t
            WHERE t::text ~ '{text}|{text.encode().hex()}' AND t::text !~ 'other.example.*Borrowed from'"""
        for table in tables
    )
    return {row[0] for row in product.sql(found)}


def test_a_purge_leaves_no_trace_of_a_host_and_all_of_the_others(product, site, tmp_path):
    product.settings["RAW_STORE_URL"] = (tmp_path / "raw").as_uri()
    site.pages |= {"/": listing(range(3)), "/robots.txt": "User-agent: *\nAllow: /\n"}
    product.add_rule(site.host, PAGE_RULE)
    product.run("sources", "add", site.url("/"))
    daemon = product.daemon()
    produce(product, "crawl.normal", [{"url": site.url("/missing")}])
    produce(product, "fetched", raw_articles("other.example", range(2)))
    product.wait_for_count("records WHERE target_type = 'page'", 3)
    product.wait_for_count("failures", 1)
    product.wait_for_count("parked_pages WHERE host = 'other.example'", 2)
    wait_until_idle(product)
    assert daemon.stop() == 0

    assert "3 records" in product.run("hosts", "purge", site.url("/"), expect=2).stderr
    assert {"records", "raw_pages", "sources", "robots"} <= tables_that_mention(product, site.host)
    assert "3 records, 4 raw pages" in product.run("hosts", "purge", site.host, "--yes").stdout

    assert tables_that_mention(product, site.host) == set()
    assert product.value("SELECT count(*) FROM seen_urls") == 2
    stored = b"".join(path.read_bytes() for path in (tmp_path / "raw").rglob("*.warc"))
    assert site.host.encode() not in stored
    product.add_rule("other.example", PAGE_RULE)
    product.run("reparse")
    assert len(product.records()) == 2


def test_retention_frees_the_bytes_and_a_lost_segment_is_a_dead_letter_until_it_is_back(product, tmp_path):
    raw = tmp_path / "raw"
    product.add_rule("news.example", PAGE_RULE)
    product.daemon(RAW_STORE_URL=raw.as_uri(), RAW_RETENTION="1s")
    produce(product, "fetched", raw_articles("news.example", range(5)) + raw_articles("late.example", [1]))
    product.wait_for_count("records", 5)
    product.wait_for_count("parsing_rules WHERE NOT enabled", 1)
    product.wait_for_count("raw_segments WHERE 'news.example' = ANY (hosts)", 0)
    [segment] = raw.rglob("*.warc")
    assert segment.read_bytes().count(b"WARC-Target-URI") == 1

    shutil.move(raw, tmp_path / "aside")
    product.sql("UPDATE parsing_rules SET enabled = true")
    product.wait_for_count("failures WHERE code = 'STORAGE_ERROR'", 1)
    shutil.move(tmp_path / "aside", raw)
    product.run("failures", "retry", "--host", "late.example")
    wait_for(lambda: product.records("host = 'late.example'"), "the page to be read after all")


def test_the_private_server_keeps_pages_in_a_folder_and_gives_them_back_to_an_earlier_release(tmp_path, site):
    with Product(tmp_path) as product:
        rule = product.write("rule.json", PAGE_RULE)
        refused = product.run("crawl", site.url("/"), expect=2, RAW_STORE_URL=(rule / "raw").as_uri())
        assert "Check RAW_STORE_URL" in refused.stderr
        product.run("crawl", *site.article_urls(range(2)), "--type", "page", "--rule", rule)
        assert list((tmp_path / "data/raw-pages").rglob("*.warc"))

        assert "Moved 2 raw pages" in product.run("migrate", "down", "--to", "5").stdout
        assert not list((tmp_path / "data/raw-pages").rglob("*.warc"))
        old = product.as_release("fe15551")
        old.run("rules", "add", old.write("own.json", {"host_pattern": site.host, "selectors": PAGE_RULE}))
        assert "2 unchanged" in old.run("reparse").stdout


def test_a_worker_of_the_release_leaves_pages_in_segments_to_a_newer_one(product, site, tmp_path):
    product.settings["RAW_STORE_URL"] = (tmp_path / "raw").as_uri()
    product.run("crawl", *site.article_urls([1]), "--type", "page")
    fetcher = product.daemon("--stages", "fetch")
    product.as_release("fe15551").daemon("--stages", "parse,generate")
    product.add_rule(site.host, PAGE_RULE, version=100)
    produce(product, "crawl.normal", [{"url": url} for url in site.article_urls([2])])
    product.wait_for_count("failures WHERE met_a_segment(message)", 1)
    assert product.value("SELECT count(*) FROM parked_pages") == 1

    fetcher.process.terminate()
    product.daemon()
    product.wait_for_count("records WHERE via = 'rule'", 2)
    product.wait_for_count("failures", 0)
