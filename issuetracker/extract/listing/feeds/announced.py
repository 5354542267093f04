"""The feeds that a page points to."""

import re

from issuetracker.domain.urls import same_site
from issuetracker.extract.document.tree import Document

MAX_ANNOUNCED_FEEDS = 20

_FEED_TYPE = re.compile(r"(?:rss|atom|rdf)\+xml|feed\+json", re.IGNORECASE)
_FEED_ADDRESS = re.compile(r"(?:/(?:rss|feed|atom)(?:\.xml|/)?|/(?:rss|feeds?)/[^?#]+\.xml|\.(?:rss|atom))$")


def announced_feeds(document: Document) -> tuple[str, ...]:
    """The feeds that a page names in its head, or failing that links to. Feeds of comments are left out."""
    hrefs = [
        link["href"]
        for link in document.attributes('link[rel~="alternate" i][href]')
        if _FEED_TYPE.search(link.get("type", "")) and "comment" not in link["href"].lower()
    ]
    urls = list(filter(None, map(document.resolve, hrefs)))
    if not urls:
        linked = (
            link["href"] for link in document.attributes("a[href]") if _FEED_ADDRESS.search(link["href"])
        )
        urls = [url for url in map(document.resolve, linked) if url and same_site(url, document.url)]
    return tuple(dict.fromkeys(urls))[:MAX_ANNOUNCED_FEEDS]
