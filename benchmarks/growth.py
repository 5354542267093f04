"""What grows with pages, page size and rules: python -m benchmarks.growth --corpus DIR

Each large case stands beside its small one. The long crawl needs about 6 GB of disk.
"""

import re
import tempfile
import time
from pathlib import Path

import orjson

from benchmarks import replay
from benchmarks.memory import megabytes_by_process
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import PAGE
from issuetracker.domain.rules import Rule
from issuetracker.extract.read import read_page
from tests.support.postgres import PrivateServer, fresh_database
from tests.support.product import Product, wait_for

_BODY = re.compile(rb"(?<=<body)[^>]*>(.*)</body>", re.DOTALL | re.IGNORECASE)


def page_size(pages: list[bytes]) -> None:
    """The larger page is the same one with its body repeated."""
    rules = {PAGE: Rule("*", PAGE, replay.RULE)}
    bodies = [(page, found) for page in pages if (found := _BODY.search(page))]
    for tenfold in (False, True):
        sized = [
            page[: body.end(1)]
            + body[1] * round(tenfold * 9 * len(page) / len(body[1]))
            + page[body.end(1) :]
            for page, body in bodies
        ]
        raw = [RawPage("https://news.example/1", page, target_type=PAGE) for page in sized]
        rounds = []
        for _ in range(3):
            started = time.process_time()
            read = sum(not read_page(page, rules, ReadOptions()).error for page in raw)
            rounds.append((time.process_time() - started) / len(raw))
        kilobytes = sum(map(len, sized)) / len(sized) / 1000
        tags = sum(page.count(b"<") for page in sized) / len(sized)
        print(
            f"pages of {kilobytes:5.0f} KB and {tags:6,.0f} tags: {1000 * min(rounds):5.1f} ms each, "
            f"{read} of {len(raw)} read"
        )


def crawl_by_daemon(product: Product, port: int, rules: int, marks: list[int]) -> None:
    selectors = orjson.dumps(replay.RULE).decode()
    hosts = ", ".join(f"('{host}')" for host in replay.HOSTS)
    product.run("migrate")
    product.sql(
        f"""INSERT INTO parsing_rules (host_pattern, target_type, selectors) SELECT host, 'page', '{selectors}'
            FROM (VALUES {hosts} UNION ALL SELECT 'site' || n || '.example'
                  FROM generate_series({len(replay.HOSTS) + 1}, {rules}) n) hosts (host)"""
    )
    urls = product.write("urls.txt", "\n".join(replay.url(port, number) for number in range(marks[-1])))
    product.run("submit", "--type", "page", "--from-file", urls)
    worker = product.start("run", LOG_LEVEL="error")
    peaks: list[float] = [0, 0]

    def stored() -> int:
        command, *parsers = megabytes_by_process(worker.process.pid)
        peaks[:] = max(peaks[0], command), max([peaks[1], *parsers])
        time.sleep(0.4)
        return int(product.value("SELECT coalesce(sum(pages), 0) FROM activity WHERE outcome = 'stored'"))

    done, started = wait_for(stored), time.monotonic()
    for mark in marks:
        peaks[:] = 0, 0
        before, done = done, wait_for(lambda mark=mark: (count := stored()) >= mark and count, seconds=3600)
        rate, started = (done - before) / (time.monotonic() - started), time.monotonic()
        print(
            f"{rules:>7,} rules, up to {mark:>7,} pages: {rate:4.0f} pages/s, "
            f"peak {peaks[0]:.0f} MB in the worker and {peaks[1]:.0f} MB in its parser",
            flush=True,
        )
    database = product.value("SELECT pg_database_size(current_database())")
    segments = product.value("SELECT sum(bytes) FROM raw_segments")
    print(
        f"KB a page: {database / done / 1000:.1f} in the database, {segments / done / 1000:.1f} in segments"
    )
    worker.stop()


def main() -> None:
    parser = replay.corpus_parser(__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    options = parser.parse_args()
    pages = replay.readable(replay.load_pages(options.corpus))
    page_size(pages)
    tenth = options.pages // 10
    with (
        replay.replaying(pages) as port,
        tempfile.TemporaryDirectory() as folder,
        PrivateServer(Path(folder, "data")) as postgres,
    ):
        for rules, marks in [(100_000, [tenth]), (100, [tenth, 5 * tenth, options.pages])]:
            with fresh_database(postgres.url) as url, Product(Path(folder), url) as product:
                product.settings["RAW_STORE_URL"] = Path(folder, "raw").as_uri()
                crawl_by_daemon(product, port, rules, marks)


if __name__ == "__main__":
    main()
