"""The other crawlers of the speed run. Each reads the URLs of a file by a rule, and writes JSON lines.

A script with no import from the project, so that another Python can run it: peers.py NAME URLS RULE OUTPUT
"""

import asyncio
import json
import sys
from datetime import timedelta
from pathlib import Path
from typing import Any, TextIO

IN_FLIGHT = 32

Rule = dict[str, dict[str, Any]]


def by_parsel(page: Any, url: str, rule: Rule) -> dict[str, Any]:
    def read(field: dict[str, Any]) -> Any:
        found = page.css(field["css"] + (f"::attr({field['attribute']})" if "attribute" in field else ""))
        values = found.getall() if "attribute" in field else found.xpath("normalize-space()").getall()
        return values if field.get("multi") else next(iter(values), None)

    return {"url": url} | {name: read(field) for name, field in rule.items()}


def by_lexbor(body: bytes | str, rule: Rule) -> dict[str, Any]:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(body)
    return {
        name: [
            node.attributes.get(field["attribute"]) if "attribute" in field else " ".join(node.text().split())
            for node in tree.css(field["css"])
        ]
        for name, field in rule.items()
    }


def run_scrapy(urls: list[str], rule: Rule, output: TextIO) -> None:
    import scrapy
    from scrapy.crawler import CrawlerProcess

    class Spider(scrapy.Spider):
        name, start_urls = "speed", urls

        def parse(self, response: Any) -> Any:
            yield by_parsel(response, response.url, rule)

    settings = {
        "FEEDS": {output.name: {"format": "jsonlines"}},
        "LOG_LEVEL": "ERROR",
        "ROBOTSTXT_OBEY": True,
        "DOWNLOAD_DELAY": 0,
        "CONCURRENT_REQUESTS": IN_FLIGHT,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
        "TELNETCONSOLE_ENABLED": False,
    }
    process = CrawlerProcess(settings)
    process.crawl(Spider)
    process.start()


async def run_crawlee(urls: list[str], rule: Rule, output: TextIO) -> None:
    from crawlee import ConcurrencySettings
    from crawlee.crawlers import ParselCrawler
    from crawlee.storage_clients import MemoryStorageClient

    crawler = ParselCrawler(
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(
            min_concurrency=IN_FLIGHT, desired_concurrency=IN_FLIGHT, max_concurrency=IN_FLIGHT
        ),
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def handle(context: Any) -> None:
        print(json.dumps(by_parsel(context.selector, context.request.url, rule)), file=output)

    await crawler.add_requests(
        urls, wait_time_between_batches=timedelta(0), wait_for_all_requests_to_be_added=True
    )
    await crawler.run()


async def run_bare_loop(urls: list[str], rule: Rule, output: TextIO) -> None:
    """No queue, robots.txt, guard, metadata or database: only what no crawler can avoid."""
    import aiohttp

    waiting = iter(urls)

    async def drain() -> None:
        for url in waiting:
            async with session.get(url) as response:
                print(json.dumps(by_lexbor(await response.read(), rule)), file=output)

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(drain() for _ in range(IN_FLIGHT)))


def main(name: str, urls_file: str, rule_file: str, output_file: str) -> None:
    import uvloop

    urls, rule = Path(urls_file).read_text().split(), json.loads(Path(rule_file).read_text())
    with Path(output_file).open("w") as output:
        if name == "scrapy":
            run_scrapy(urls, rule, output)
        else:
            uvloop.run({"crawlee": run_crawlee, "bare-loop": run_bare_loop}[name](urls, rule, output))


if __name__ == "__main__":
    main(*sys.argv[1:])
