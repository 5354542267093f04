"""Feeds and sitemaps as lists of links: RSS, Atom, RDF, sitemaps in XML or text, and sitemap indexes."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from html.entities import html5
from io import BytesIO
from itertools import islice

from lxml import etree

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.domain.records import Link
from issuetracker.domain.urls import host_of, resolve_link, same_site
from issuetracker.extract.document.decoding import decode_page
from issuetracker.extract.document.text import one_line, plain_text
from issuetracker.extract.document.tree import Document
from issuetracker.extract.listing.rule import distinct_links
from issuetracker.extract.rules.options import MAX_LINKS
from issuetracker.extract.values.dates.parse import parse_date
from issuetracker.extract.values.dates.zones import infer_zone, named_zone

MAX_SNIPPET_CHARS = 500
MAX_ANNOUNCED_FEEDS = 20

_PROLOGUE_BYTES = 16 * 1024
_ROOT = re.compile(
    rb"(?:[\s\xef\xbb\xbf\xff\xfe]|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?! html)[^\[>]*(?:\[.*?\]\s*)?>)*+"
    rb"(<(?:\w+:)?(rss|feed|rdf|urlset|sitemapindex)[\s>/])",
    re.DOTALL | re.IGNORECASE,
)
_URL_LINES = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:https?://[^\s<>]++\s*+)++\Z")
_ENTRY_TAGS = {"rss": "item", "rdf": "item", "feed": "entry", "urlset": "url", "sitemapindex": "sitemap"}
_AMPERSAND = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#\w+;|(?:amp|lt|gt|quot|apos);)(\w{1,32};)?", re.DOTALL
)
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))
_LANGUAGE = re.compile(
    rb"""(?:language>\s*(?:<!\[CDATA\[)?|xml:lang=["'])([a-zA-Z]{2}(?:[-_][a-zA-Z]{2})?)\b"""
)
_HANGUL = re.compile("[가-힣]{2}")
_DATE_TAGS = ("updated", "lastmod", "modified", "pubdate", "published", "date", "publication_date", "issued")
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_FEED_TYPE = re.compile(r"(?:rss|atom|rdf)\+xml", re.IGNORECASE)
_FEED_ADDRESS = re.compile(r"(?:/(?:rss|feed|atom)(?:\.xml|/)?|/(?:rss|feeds?)/[^?#]+\.xml|\.(?:rss|atom))$")


@dataclass(frozen=True, slots=True)
class Feed:
    links: tuple[Link, ...] = ()
    sitemaps: tuple[Link, ...] = ()


def read_feed(page: RawPage, time_zone: str | None) -> Feed | None:
    """None if the page is not a feed or sitemap. Its content decides, since servers label these freely."""
    start = page.body[:_PROLOGUE_BYTES].replace(b"\x00", b"")
    if _URL_LINES.match(start.rpartition(b"\n")[0] or start):
        lines = islice(BytesIO(decode_page(page).utf8), MAX_LINKS)
        addresses = (line.decode(errors="replace").strip() for line in lines)
        urls = (resolve_link(page.url, address) for address in addresses if address.startswith("http"))
        return Feed(distinct_links(Link(url) for url in urls if url))
    if not _ROOT.match(start):
        return None
    decoded = decode_page(replace(page, body=page.body if b"\x00" in page.body[:8] else page.body.lstrip()))
    xml = decoded.utf8.translate(None, _CONTROL_BYTES)
    if (root := _ROOT.match(xml)) is None:
        return None
    kind = root[2].decode().lower()
    # With the DOCTYPE cut off and other entities made literal, there is nothing left to expand.
    xml = _AMPERSAND.sub(_mend_ampersand, xml[root.start(1) :])
    zone = (time_zone and named_zone(time_zone)) or _zone(page.url, xml)
    found = (_link(entry, page, decoded.link_encoding, zone) for entry in _entries(xml, _ENTRY_TAGS[kind]))
    links = distinct_links(link for link in found if link)
    if len(links) < MAX_LINKS and not re.search(rb"</(?:\w+:)?%b\s*>|\A<[^<>]*/>" % root[2], xml):
        raise CrawlError(
            Code.UPSTREAM_ERROR, f"the feed or sitemap is cut short: its <{kind}> is never closed"
        )
    return Feed(sitemaps=links) if kind == "sitemapindex" else Feed(links)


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


def _mend_ampersand(match: re.Match[bytes]) -> bytes:
    """Feeds are written by templates that know HTML's entities, and leave the `&` in a URL bare."""
    if match[0].startswith(b"<"):
        return match[0]
    name = match[1] or b""
    characters = html5.get(name.decode()) if name else None
    return html.escape(characters).encode() if characters else b"&amp;" + name


def _entries(xml: bytes, tag: str) -> Iterator[etree._Element]:
    events = etree.iterparse(
        BytesIO(xml),
        tag=f"{{*}}{tag}",
        recover=True,
        resolve_entities=False,
        no_network=True,
        encoding="utf-8",
    )
    try:
        for _, entry in islice(events, MAX_LINKS):
            yield entry
            entry.clear()
    except etree.XMLSyntaxError as error:
        raise CrawlError(
            Code.UNSUPPORTED_CONTENT, f"the feed or sitemap is not readable XML: {error}"
        ) from None


def _link(entry: etree._Element, page: RawPage, encoding: str, zone: tzinfo) -> Link | None:
    texts: dict[str, str] = {}
    for child in entry.iterchildren(etree.Element):
        name = _name(child)
        if name == "news":  # A news sitemap's title and date.
            texts |= {_name(part): part.text or "" for part in child.iterchildren(etree.Element)}
        elif name == "link" and child.get("href"):
            if child.get("rel", "alternate") == "alternate" and "html" in child.get("type", "html"):
                texts.setdefault("href", child.get("href", ""))
        elif child.get("isPermaLink") != "false" and (text := "".join(child.itertext()).strip()):
            texts.setdefault(name, text)
    permalink = next((texts[name] for name in ("guid", "id") if texts.get(name, "").startswith("http")), None)
    address = next((texts[name] for name in ("loc", "origlink", "link", "href") if name in texts), permalink)
    url = address and resolve_link(_base(entry, page.url), address.replace("&amp;", "&"), encoding)
    if not url:
        return None
    snippet = texts.get("description") or texts.get("summary") or texts.get("content") or ""
    return Link(
        url,
        one_line(plain_text(texts.get("title", ""))) or None,
        one_line(plain_text(snippet[: MAX_SNIPPET_CHARS * 20]))[:MAX_SNIPPET_CHARS] or None,
        _moment(texts, page.fetched_at, zone),
    )


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2].lower()


def _base(entry: etree._Element, url: str) -> str:
    for element in reversed([entry, *entry.iterancestors()]):
        if base := element.get(_XML_BASE):
            url = resolve_link(url, base) or url
    return url


def _moment(texts: dict[str, str], now: datetime, zone: tzinfo) -> datetime | None:
    dates = (parse_date(texts[name], now=now, zone=zone) for name in _DATE_TAGS if name in texts)
    return next((date.moment for date in dates if date), None)


def _zone(url: str, xml: bytes) -> tzinfo:
    start = xml[:_PROLOGUE_BYTES]
    declared = _LANGUAGE.search(start)
    locale = declared[1].decode().lower().replace("_", "-") if declared else None
    if locale is None and _HANGUL.search(start.decode(errors="replace")):
        locale = "ko"
    return infer_zone(host_of(url), locale, None)
