"""Telling a feed or sitemap by its content, and reading it: RSS, Atom, RDF, JSON Feed, sitemaps, indexes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import tzinfo
from io import BytesIO
from itertools import islice
from typing import Any

from lxml import etree

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.pages import RawPage
from issuetracker.domain.records import Link
from issuetracker.domain.text import storable
from issuetracker.domain.urls import host_of, resolve_link, same_site
from issuetracker.extract.document.decoding import decode_page
from issuetracker.extract.document.tree import Document
from issuetracker.extract.listing.feeds.entries import EntryReader, snippet_of, title_of
from issuetracker.extract.listing.feeds.mending import with_ampersands_mended, with_tags_balanced
from issuetracker.extract.listing.rule import distinct_links
from issuetracker.extract.rules.options import MAX_LINKS
from issuetracker.extract.values.dates.zones import infer_zone, named_zone

_EPILOGUE_BYTES = 2048
_PROLOGUE_BYTES = 16 * 1024
_ROOT = re.compile(
    rb"(?:[\s\xef\xbb\xbf\xff\xfe]|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?! html)[^\[>]*(?:\[.*?\]\s*)?>)*+"
    rb"(<(?:\w+:)?(rss|feed|rdf|urlset|sitemapindex)[\s>/])",
    re.DOTALL | re.IGNORECASE,
)
_URL_LINES = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:https?://[^\s<>]++\s*+)++\Z")
_ENTRY_TAGS = {"rss": "item", "rdf": "item", "feed": "entry", "urlset": "url", "sitemapindex": "sitemap"}
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))
_LANGUAGE = re.compile(
    rb"""(?:language>\s*(?:<!\[CDATA\[)?|xml:lang=["'])([a-zA-Z]{2}(?:[-_][a-zA-Z]{2})?)\b"""
)
_HANGUL = re.compile("[가-힣]{2}")
_ROOT_END = re.compile(rb"</((?:\w+:)?(?:rss|feed|rdf|RDF|urlset|sitemapindex))\s*>")
_DECLARATION = re.compile(rb"<\?xml\s[^<>]*>")
# What may hold a feed's markup as part of a page, and how each ends.
_QUOTING = {
    b"<!--": b"-->",
    **{
        b"<" + tag: b"</" + tag for tag in (b"html", b"body", b"pre", b"code", b"textarea", b"script", b"xmp")
    },
}


@dataclass(frozen=True, slots=True)
class Feed:
    links: tuple[Link, ...] = ()
    sitemaps: tuple[Link, ...] = ()
    next_url: str | None = None


def read_feed(page: RawPage, time_zone: str | None) -> Feed | None:
    """None if the page is not a feed or sitemap. Its content decides, since servers label these freely."""
    start = page.body[:_PROLOGUE_BYTES].replace(b"\x00", b"")
    if _URL_LINES.match(start.rpartition(b"\n")[0] or start):
        lines = islice(BytesIO(decode_page(page).utf8), MAX_LINKS)
        addresses = (line.decode(errors="replace").strip() for line in lines)
        urls = (resolve_link(page.url, address) for address in addresses if address.startswith("http"))
        return Feed(distinct_links(Link(url) for url in urls if url))
    body = page.body if _ROOT.match(start) else _after_warnings(page.body)
    if body is None:
        return None
    decoded = decode_page(replace(page, body=body if b"\x00" in body[:8] else body.lstrip()))
    xml = decoded.utf8.translate(None, _CONTROL_BYTES)
    if (root := _ROOT.match(xml)) is None:
        return None
    kind = root[2].decode().lower()
    xml = with_ampersands_mended(xml[root.start(1) :])  # Without the DOCTYPE, and so without its entities.
    links = _links(xml, kind, EntryReader(page, decoded.link_encoding, _zone(page.url, xml, time_zone)))
    if len(links) < MAX_LINKS and not _is_closed(xml, root[2]):
        raise CrawlError(
            Code.UPSTREAM_ERROR, f"the feed or sitemap is cut short: its <{kind}> is never closed"
        )
    return Feed(sitemaps=links) if kind == "sitemapindex" else Feed(links)


def read_json_feed(document: Document, time_zone: str | None) -> Feed | None:
    """None for any other JSON. Raises UNSUPPORTED_CONTENT for a feed that is broken."""
    page = document.page
    is_labelled = "feed+json" in page.headers.get("content-type", "")
    feed = document.json if is_labelled or b"jsonfeed.org" in page.body else None
    if not isinstance(feed, dict) or not isinstance(feed.get("items"), list):
        return None
    if not is_labelled and "jsonfeed.org" not in _string(feed, "version"):
        return None
    reader = EntryReader(page, "utf-8", _zone(page.url, page.body, time_zone))
    found = (_json_link(item, reader) for item in feed["items"][:MAX_LINKS] if isinstance(item, dict))
    following = _string(feed, "next_url") and resolve_link(page.url, _string(feed, "next_url"))
    next_url = following if following and same_site(following, page.url) else None
    return Feed(distinct_links(filter(None, found)), next_url=next_url)


def _json_link(item: dict[str, Any], reader: EntryReader) -> Link | None:
    permalink = _string(item, "id") if _string(item, "id").startswith("http") else ""
    address = _string(item, "url") or permalink or _string(item, "external_url")
    if not address or (url := resolve_link(reader.page.url, address)) is None:
        return None
    snippet = _string(item, "summary") or _string(item, "content_text") or _string(item, "content_html")
    moment = reader.moment(_string(item, name) for name in ("date_modified", "date_published"))
    return Link(url, title_of(_string(item, "title")), snippet_of(snippet), moment)


def _string(data: dict[str, Any], key: str) -> str:
    value = data.get(key)
    return storable(value).strip() if isinstance(value, str) else ""


def _after_warnings(body: bytes) -> bytes | None:
    """The feed that follows whatever its server printed first. None if it is only quoted in a page."""
    end = _ROOT_END.search(body, max(len(body) - _EPILOGUE_BYTES, 0))
    root = end and re.search(rb"<%b[\s>]" % end[1], body)
    if not root:
        return None
    before = body[: root.start()]
    markup = before.lower()
    if any(markup.rfind(opening) > markup.rfind(closing) for opening, closing in _QUOTING.items()):
        return None
    declaration = _DECLARATION.search(before)
    return (declaration[0] if declaration else b"") + body[root.start() :]


def _is_closed(xml: bytes, root: bytes) -> bool:
    ending = re.compile(rb"</(?:\w+:)?%b\s*>|\A<[^<>]*/>" % root)
    return bool(ending.search(xml, max(len(xml) - _EPILOGUE_BYTES, 0)) or ending.search(xml))


def _links(xml: bytes, kind: str, reader: EntryReader) -> tuple[Link, ...]:
    tag = _ENTRY_TAGS[kind]
    link_of = reader.sitemap_link if kind in ("urlset", "sitemapindex") else reader.feed_link
    try:
        return distinct_links(filter(None, map(link_of, _entries(xml, tag, recover=False))))
    except etree.XMLSyntaxError:
        xml = with_tags_balanced(xml, tag.encode())
    try:
        return distinct_links(filter(None, map(link_of, _entries(xml, tag, recover=True))))
    except etree.XMLSyntaxError as error:
        raise CrawlError(
            Code.UNSUPPORTED_CONTENT, f"the feed or sitemap is not readable XML: {error}"
        ) from None


def _entries(xml: bytes, tag: str, *, recover: bool) -> Iterator[etree._Element]:
    events = etree.iterparse(
        BytesIO(xml),
        tag=f"{{*}}{tag}",
        recover=recover,
        resolve_entities=False,
        no_network=True,
        encoding="utf-8",
    )
    for _, entry in islice(events, MAX_LINKS):
        yield entry
        entry.clear()


def _zone(url: str, feed: bytes, time_zone: str | None) -> tzinfo:
    if time_zone and (zone := named_zone(time_zone)):
        return zone
    start = feed[:_PROLOGUE_BYTES]
    declared = _LANGUAGE.search(start)
    locale = declared[1].decode().lower().replace("_", "-") if declared else None
    if locale is None and _HANGUL.search(start.decode(errors="replace")):
        locale = "ko"
    return infer_zone(host_of(url), locale, None)
