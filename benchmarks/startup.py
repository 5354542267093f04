"""How long the smallest jobs take, from start to exit: python -m benchmarks.startup

`crawl` of one page by a rule, with the private PostgreSQL, and `learn` of five invented pages. A Scrapy spider
reads the same page in the same run. CPU time counts every process that the command has waited for.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tests.support.news_site import PAGE_RULE, Site, article, title
from tests.support.product import Product

PEERS = Path(__file__).with_name("peers.py")


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: Callable[[], None]) -> tuple[float, float]:
    started, used = time.monotonic(), cpu_seconds()
    command()
    return time.monotonic() - started, cpu_seconds() - used


def crawl(product: Product, site: Site, number: int) -> None:
    rule = product.write("rule.json", {"host_pattern": site.host, "selectors": PAGE_RULE})
    [record] = product.run("crawl", site.url(f"/news/{number}"), "--rule", rule).lines
    assert record["title"] == title(number), record


def spider(product: Product, site: Site, number: int) -> None:
    urls, rule = product.write("urls", site.url(f"/news/{number}")), product.write("fields.json", PAGE_RULE)
    output = product.folder / "scrapy.jsonl"
    subprocess.run([sys.executable, PEERS, "scrapy", urls, rule, output], check=True)
    assert output.read_text().count("\n") == 1


def learn(product: Product) -> None:
    pages = [product.write(f"{number}.html", article(number)) for number in range(5)]
    urls = [f"--url=https://news.example/news/{number}" for number in range(5)]
    assert product.run("learn", *pages, *urls).json


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    times = defaultdict(list)
    with Site() as site:
        for run in range(parser.parse_args().runs):
            with tempfile.TemporaryDirectory() as folder, Product(Path(folder)) as product:
                del product.settings["PARSE_PROCESSES"]
                commands = {
                    "`crawl` of one page, the first ever": partial(crawl, product, site, 2 * run),
                    "`crawl` of one page": partial(crawl, product, site, 2 * run + 1),
                    "Scrapy, one page, which stores nothing": partial(spider, product, site, 2 * run + 1),
                    "`learn` of five pages": partial(learn, product),
                }
                for name, command in commands.items():
                    times[name].append(timed(command))
    print("| Command | Median time | Median CPU time |\n|---|---|---|")
    for name, pairs in times.items():
        wall, cpu = map(statistics.median, zip(*pairs, strict=True))
        print(f"| {name} | {wall:.2f} s | {cpu:.2f} s |")


if __name__ == "__main__":
    main()
