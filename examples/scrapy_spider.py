"""A Scrapy spider whose selectors are rules. Scrapy fetches, and the rules say what each page holds.

scrapy runspider examples/scrapy_spider.py -a url=https://news.example/ -a rules=rules/ -O records.jsonl
"""

import scrapy

from issuetracker import CrawlError, Extractor, LinkList


class RuleSpider(scrapy.Spider):
    name = "rules"

    def __init__(self, url, rules, **kwargs):
        super().__init__(start_urls=[url], **kwargs)
        self.extractor = Extractor(rules)  # A rule file, or the folder of `issuetracker rules snapshot`.

    def parse(self, response):
        try:
            record = self.extractor.extract(
                response.body, response.url, content_type=response.headers.get("Content-Type")
            )
        except CrawlError as error:
            self.logger.warning("%s: %s", response.url, error)
            self.crawler.stats.inc_value(f"rules/{error.code}")
            return
        if isinstance(record.content, LinkList):
            for link in record.content.links:
                yield response.follow(link.url)
        else:
            yield record.to_json()
