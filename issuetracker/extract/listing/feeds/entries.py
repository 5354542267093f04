"""The link that one entry of a feed or sitemap gives."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, tzinfo

from lxml import etree

from issuetracker.domain.pages import RawPage
from issuetracker.domain.records import Link
from issuetracker.domain.urls import resolve_link
from issuetracker.extract.document.text import one_line, plain_text
from issuetracker.extract.values.dates.parse import parse_date

MAX_SNIPPET_CHARS = 500

_DATE_TAGS = ("updated", "lastmod", "modified", "pubdate", "published", "date", "publication_date", "issued")
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


@dataclass(frozen=True, slots=True)
class EntryReader:
    page: RawPage
    link_encoding: str
    zone: tzinfo

    def feed_link(self, entry: etree._Element) -> Link | None:
        """Of RSS, RDF or Atom. An extension, such as `media:title`, only fills what the entry lacks."""
        texts: dict[str, str] = {}
        own = _namespace(entry)
        children = sorted(entry.iterchildren(etree.Element), key=lambda child: _namespace(child) != own)
        for child in children:
            is_text = _namespace(child) == own or not child.get("url")
            if is_text and child.get("isPermaLink") != "false" and (text := _text(child)):
                texts.setdefault(_name(child), text)
        addresses = list(_addresses(children, texts))
        enclosed = {child.get("url") for child in children if _name(child) == "enclosure"}
        address = min(addresses, key=enclosed.__contains__, default=None)
        url = address and self._resolve(_base(entry, self.page.url), address)
        if not url:
            return None
        snippet = texts.get("description") or texts.get("summary") or texts.get("content") or ""
        moment = self.moment(texts[name] for name in _DATE_TAGS if name in texts)
        return Link(url, title_of(texts.get("title", "")), snippet_of(snippet), moment)

    def sitemap_link(self, entry: etree._Element) -> Link | None:
        """A sitemap has 50,000 of them, so this does as little as it can."""
        address = title = modified = published = None
        for child in entry:
            tag = str(child.tag)
            if tag.endswith("loc"):
                address = address or child.text
            elif tag.endswith("lastmod"):
                modified = child.text
            elif tag.endswith("news"):
                parts = {_name(part): part.text for part in child}
                title, published = parts.get("title"), parts.get("publication_date")
        url = address and (address := address.strip()) and self._resolve(self.page.url, address)
        if not url:
            return None
        return Link(url, title_of(title) if title else None, None, self.moment((modified, published)))

    def moment(self, texts: Iterable[str | None]) -> datetime | None:
        """The first that is a date."""
        now = self.page.fetched_at
        for text in texts:
            if not text:
                continue
            try:  # Most are written as the protocols ask, and this is several times as fast.
                moment = datetime.fromisoformat(text)
                if 2000 <= moment.year <= now.year and text[4] == "-":
                    return moment if moment.tzinfo else datetime.combine(moment, moment.time(), self.zone)
            except ValueError:
                pass
            if date := parse_date(text, now=now, zone=self.zone):
                return date.moment
        return None

    def _resolve(self, base: str, address: str) -> str | None:
        return resolve_link(base, address.replace("&amp;", "&"), self.link_encoding)


def title_of(text: str) -> str | None:
    return one_line(plain_text(text)) or None


def snippet_of(text: str) -> str | None:
    return one_line(plain_text(text[: MAX_SNIPPET_CHARS * 20]))[:MAX_SNIPPET_CHARS] or None


def _addresses(children: list[etree._Element], texts: Mapping[str, str]) -> Iterator[str]:
    """Of the entry's page, the surest first. A link of another relation or type leads to something else."""
    if "origlink" in texts:
        yield texts["origlink"]
    links = [
        child
        for child in children
        if _name(child) == "link"
        and (child.get("rel") or "alternate").strip().lower().endswith("alternate")
        and "html" in (child.get("type") or "html").lower()
    ]
    links.sort(key=lambda link: ("href" in link.attrib, "rel" not in link.attrib))
    yield from filter(None, (link.get("href") or _text(link) for link in links))
    yield from (texts[name] for name in ("guid", "id") if texts.get(name, "").startswith("http"))


def _text(element: etree._Element) -> str:
    return "".join(element.itertext()).strip()


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2].lower()


def _namespace(element: etree._Element) -> str:
    """Or the prefix, where it was never declared."""
    tag = str(element.tag)
    return tag[: len(tag) - len(_name(element))]


def _base(entry: etree._Element, url: str) -> str:
    for element in reversed([entry, *entry.iterancestors()]):
        if base := element.get(_XML_BASE):
            url = resolve_link(url, base) or url
    return url
