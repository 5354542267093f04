import gzip
import subprocess
import sys
from datetime import datetime

import brotli
import pyarrow.parquet as pq
from warcio.archiveiterator import ArchiveIterator

from tests.support.news_site import PAGE_RULE, Reply, article


def test_a_crawl_goes_out_as_parquet_and_warc_and_the_archive_reads_back_the_same(product, site):
    korean = article(2).replace("utf-8", "euc-kr").encode("euc-kr")
    site.pages |= {
        "/news/1": article(1, after='<a class="next" href="/news/1?page=2">2</a>'),
        "/news/1?page=2": article(7).replace(article(7).split("<title>")[1].split(" - ")[0], ""),
        "/news/2": Reply(brotli.compress(korean), headers={"Content-Encoding": "br"}),
        "/news/3": article(3, date="2025.01.02. 09:00"),
    }
    selectors = PAGE_RULE | {"next_page": {"css": "a.next"}}
    rule = product.write("rule.json", selectors)
    product.run("crawl", *site.article_urls(range(1, 7)), "--rule", rule)
    records = product.records()
    assert "7호" in records[0]["main_content"]
    product.sql("DELETE FROM raw_pages WHERE url LIKE '%/news/6'")

    product.run("export", "--format", "parquet", "--output", "r.parquet", "--published-after", "2026-03-05")
    rows = sorted(pq.read_table(product.folder / "r.parquet").to_pylist(), key=lambda row: row["url"])
    assert [(row["title"], row["published_at"]) for row in rows] == [
        (record["title"], datetime.fromisoformat(record["published_at"]))
        for record in records
        if not record["url"].endswith("/3")
    ]

    assert "Left out 1 record whose page" in product.run("export", "--format=warc", "-o", "p.warc.gz").stderr
    archive = product.folder / "p.warc.gz"
    subprocess.run(
        [sys.executable, "-c", "from warcio.cli import main; main()", "check", archive], check=True
    )
    with archive.open("rb") as stream:
        pages = {r.rec_headers["WARC-Target-URI"]: r.content_stream().read() for r in ArchiveIterator(stream)}
    assert pages[site.url("/news/2")] == korean and site.url("/news/1?page=2") in pages

    asked = len(site.requests)
    again = product.run("extract", archive, "--rule", rule).lines
    assert sorted(again, key=lambda record: record["url"]) == records[:5]
    whole = product.write("whole.warc.gz", gzip.compress(gzip.decompress(archive.read_bytes())))
    assert product.run("learn", whole).json[0]["host_pattern"] == site.host
    product.sql("DELETE FROM records", "DELETE FROM seen_urls")
    product.add_rule(site.host, selectors)
    assert "Submitted 5" in product.run("submit", archive).stderr
    product.daemon()
    product.wait_for_count("records", 5)
    assert [r["main_content"] for r in product.records()] == [r["main_content"] for r in records[:5]]
    assert len(site.requests) == asked


def test_a_file_format_needs_a_file(product):
    assert "name it with --output" in product.run("export", "--format", "parquet", expect=2).stderr
