"""Peak memory and time of `export` in each format: python -m benchmarks.export

Fills a private PostgreSQL with invented articles of 5 kB and their pages of 60 kB, and runs the real command.
Exits 1 if a format takes more memory than the limit.
"""

import argparse
import gzip
import os
import sys
import tempfile
import time
from pathlib import Path

from issuetracker.local_postgres.cluster import private_cluster
from tests.support.news_site import article
from tests.support.product import Product

MAX_MEGABYTES = 300
ROWS_AT_ONCE = 10_000
FILES = {"jsonl": "out.jsonl", "csv": "out.csv", "parquet": "out.parquet", "warc": "out.warc.gz"}


def seed(first: int, last: int) -> list[str]:
    menu = "".join(f'<li class="menu-item"><a href="/section/{n}">분야 {n}</a></li>' for n in range(1000))
    page = gzip.compress(article(1, after=f"<ul>{menu}</ul>").encode())
    rows = f"""generate_series({first}, {last}) n, md5(n::text) id,
               concat('site-', n % 500, '.example') host, concat('https://', host, '/news/', n) url"""
    # Each body differs, so that no encoding can fold them into one.
    body = """(SELECT string_agg('시의회는 도서관 증축안을 ' || md5(n || ' ' || line), ' ')
               FROM generate_series(1, 70) line)"""
    return [
        f"""INSERT INTO raw_pages (id, url, fetched_at, status, headers, is_text, state, coding, body)
            SELECT id, url, now(), 200, '{{"content-type": "text/html"}}', false, 'current', 'gzip',
                   '\\x{page.hex()}'
            FROM {rows}""",
        f"""INSERT INTO records (id, url, host, target_type, via, fetched_at, page_id, digest, data)
            SELECT id, url, host, 'page', 'rule', now(), id, '', json_build_object(
                'id', id, 'url', url, 'target_type', 'page', 'via', 'rule', 'rule_id', n % 500, 'rule_version', 1,
                'title', '기사 ' || n, 'main_content', {body}, 'summary', NULL, 'author', '김 기자',
                'published_at', now() - n * interval '1 minute', 'category', '사회', 'tags', ARRAY['항만', '예산'],
                'images', ARRAY[url || '.jpg'], 'language', 'ko', 'metadata', json_build_object('canonical_url', url),
                'from_metadata', ARRAY['author'], 'fetched_at', now(), 'context', NULL)
            FROM {rows}""",
    ]


def measure(product: Product, form: str) -> float:
    path, started = product.folder / FILES[form], time.monotonic()
    running = product.start("export", "--format", form, "--output", path)
    _, status, usage = os.wait4(running.process.pid, 0)
    if status:
        sys.exit(running.log)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    cpu, size = usage.ru_utime + usage.ru_stime, path.stat().st_size / 2**20
    print(
        f"| {form} | {megabytes:.0f} MB | {time.monotonic() - started:.0f} s | {cpu:.0f} s | {size:.0f} MB |"
    )
    path.unlink()
    return megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    count = parser.parse_args().records
    with (
        tempfile.TemporaryDirectory() as folder,
        private_cluster(Path(folder) / "data") as url,
        Product(Path(folder), url) as product,
    ):
        product.run("migrate")
        for first in range(1, count + 1, ROWS_AT_ONCE):
            product.sql(*seed(first, min(count, first + ROWS_AT_ONCE - 1)))
        product.sql("ANALYZE")
        print("| Format | Peak memory | Time | CPU time | File |\n|---|---|---|---|---|")
        peaks = [measure(product, form) for form in FILES]
    sys.exit(max(peaks) > MAX_MEGABYTES)


if __name__ == "__main__":
    main()
