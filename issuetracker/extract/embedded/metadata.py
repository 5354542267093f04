"""What a page declares about itself in `<meta>`, Open Graph and JSON-LD.

Every page passes through here, so each value is read only when it is asked for.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from typing import Any

from propcache import cached_property

from issuetracker.domain.urls import host_of, site_of
from issuetracker.extract.article.comments import is_in_comment
from issuetracker.extract.document.text import composed, one_line, single_spaced
from issuetracker.extract.document.tree import MAX_VALUE_CHARS, Document
from issuetracker.extract.embedded.jsonld import JsonObject, as_list, decode_entities, read_jsonld, types_of
from issuetracker.extract.values.dates.parse import ParsedDate, parse_date
from issuetracker.extract.values.dates.zones import infer_zone, named_zone
from issuetracker.extract.values.headlines import (
    MAX_SITE_NAME_CHARS,
    is_site_name,
    letters,
    without_site_name,
)
from issuetracker.extract.values.languages import language_of_encoding, language_of_script, language_tag
from issuetracker.extract.values.names import is_organisation, join_names

MAX_OPEN_GRAPH_KEYS = 100
MAX_KEYWORDS = 50
MAX_IMAGES = 20
MAX_DATE_CANDIDATES = 20

_TITLES = ("twitter:title", "headline", "parsely-title", "sailthru.title", "dc.title", "title")
_SUMMARIES = ("og:description", "description", "twitter:description", "dc.description")
_AUTHORS = (
    *("dable:author", "author", "article:author", "og:article:author", "parsely-author", "sailthru.author"),
    *("dc.creator", "dcterms.creator", "citation_author", "cxenseparse:author", "og:author", "byl", "byline"),
)
_PUBLISHED = ("article:published_time", "og:article:published_time", "og:published_time")
_ALSO_PUBLISHED = (
    *("datepublished", "article:published", "article.published", "parsely-pub-date", "og:regdate"),
    *("pubdate", "pub_date", "publishdate", "publish_date", "publish-date", "published_at", "published_time"),
    *("dcterms.issued", "dc.date.issued", "citation_publication_date", "cxenseparse:recs:publishtime"),
    *("cxenseparse:publishtime", "sailthru.date", "date", "dc.date", "dcterms.date", "dcterms.created"),
    *("datecreated", "published", "og:pubdate", "og:release_date", "dable:published_time"),
)
_MODIFIED = ("article:modified_time", "og:updated_time", "datemodified")
_SECTIONS = (
    "article:section",
    "og:article:section",
    "articlesection",
    "parsely-section",
    "section",
    "category",
)
_KEYWORDS = ("news_keywords", "keywords", "parsely-tags", "sailthru.tags")
_IMAGES = ("og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src")
_LANGUAGES = ("content-language", "og:locale", "language", "inlanguage", "dc.language")

_STAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)", re.ASCII)
_MARKUP = re.compile(r"</?(?:p|br|b|i|em|strong|span|div|a|u)(?:\s[^<>]*)?/?>")
_TAG_SEPARATOR = re.compile("[,，、;]| (?=#)")


class Metadata:
    def __init__(self, document: Document, time_zone: str | None) -> None:
        self._document = document
        self._time_zone = time_zone
        self._meta = document.named_meta

    def meta(self, *names: str) -> list[str]:
        """The values of the first of these lower-case `<meta>` names that the page has."""
        declared = self._meta
        for name in names:
            if name in declared:
                return declared[name]
        return []

    @cached_property
    def jsonld(self) -> list[JsonObject]:
        return read_jsonld(self._document)

    @cached_property
    def article(self) -> JsonObject:
        """The JSON-LD object of the page's own article. Empty if there is none."""
        nested = [inner for item in self.jsonld if isinstance(inner := item.get("mainEntity"), dict)]
        articles = [item for item in self.jsonld + nested if _is_article(item)]
        if len(articles) > 1 and (title := letters("".join(self.meta("og:title")) or self.page_title)):
            # Teasers of other articles may be marked up as well.
            articles.sort(key=lambda item: (letters(_first(item.get("headline"))) or "?") not in title)
        return articles[0] if articles else {}

    @cached_property
    def open_graph(self) -> dict[str, str]:
        pairs = [(name, values[0]) for name, values in self._meta.items() if name.startswith("og:")]
        return {
            name: value if value.startswith(("http", "/")) else composed(value)
            for name, value in pairs[:MAX_OPEN_GRAPH_KEYS]
        }

    @cached_property
    def page_title(self) -> str:
        """`<title>`, as it stands."""
        title = self._document.first_node("head > title, body > title")
        return _first(title and title.text())

    @cached_property
    def site_names(self) -> frozenset[str]:
        """What the site calls itself, as `letters` gives it."""
        site = site_of(host_of(self._document.url))
        names = [*self.meta("og:site_name"), site, site.partition(".")[0]]
        # Some sites put each page's headline here.
        names += [name for name in self.meta("application-name") if len(name.split()) < 4]
        names += self._names(self.article.get("publisher"))
        return frozenset(name for name in map(letters, names) if 0 < len(name) <= MAX_SITE_NAME_CHARS)

    @cached_property
    def headline(self) -> str:
        """The title in the page's JSON-LD, if any."""
        text = _first(self.article.get("headline") or self.article.get("name"))
        return text and without_site_name(text, self.site_names)

    def titles(self) -> Iterator[str]:
        """Every title that the page declares, without the site's name, the most trusted first."""
        for text in self._declared_titles():
            named = not self.meta("og:site_name") and text == self.page_title and "|" in text
            if text and (title := without_site_name(text, self.site_names, always_named=named)):
                yield title
        if title := without_site_name(self.page_title, self.site_names, always_named=True):
            yield title

    @cached_property
    def title(self) -> str | None:
        own = (title for title in self.titles() if letters(title) not in self.site_names)
        return next(own, None) or next(self.titles(), None)

    @cached_property
    def summary(self) -> str | None:
        return _first(self.meta(*_SUMMARIES)) or _first(self.article.get("description")) or None

    def authors(self) -> Iterator[str]:
        """Each declaration's authors, the most trusted first."""
        if names := join_names(self._names(self.article.get("author") or self.article.get("creator"))):
            yield names
        for key in _AUTHORS:
            if key in self._meta and (names := join_names(self._meta[key])):
                yield names

    @cached_property
    def author(self) -> str | None:
        people = (names for names in self.authors() if not self.is_publisher(names))
        others = (names for names in self.authors() if not is_site_name(names, self.site_names))
        return next(people, None) or next(others, None) or next(self.authors(), None)

    def is_publisher(self, author: str) -> bool:
        """Whether the name is the site's or a company's, and so not a writer's."""
        return is_site_name(author, self.site_names) or is_organisation(author)

    @cached_property
    def published(self) -> ParsedDate | None:
        return self._first_date(self._declared_dates(lone_time=True))

    @cached_property
    def own_date(self) -> ParsedDate | None:
        """As `published`, but never the date of a lone comment. Telling that costs a look at the layout."""
        times = self._document.nodes("time[datetime]")
        if times and is_in_comment(times[0]):
            return self._first_date(self._declared_dates(lone_time=False))
        return self.published

    def _first_date(self, texts: Iterator[str]) -> ParsedDate | None:
        day_only = None
        for text in texts:
            found = self.read_date(text)
            if found is None or found.relative:
                continue
            if found.has_time and (day_only is None or abs(found.moment - day_only.moment).days < 2):
                return found
            day_only = day_only or found
        return day_only

    def read_date(self, text: str, years_ahead: int = 1) -> ParsedDate | None:
        """Any date on this page, in the site's zone and language."""
        now = self._document.page.fetched_at
        if _STAMP.fullmatch(text):  # It has its own offset, which saves working out the site's zone.
            return parse_date(text, now=now, zone=UTC)
        return parse_date(text, now=now, zone=self.zone, language=self.locale, years_ahead=years_ahead)

    @cached_property
    def category(self) -> str | None:
        return _first(self.meta(*_SECTIONS)) or _first(self.article.get("articleSection")) or None

    @cached_property
    def tags(self) -> tuple[str, ...]:
        lists = self.meta("article:tag", "og:article:tag", *_KEYWORDS) or self._names(
            self.article.get("keywords")
        )
        tags = (tag.strip(" #") for tag in _TAG_SEPARATOR.split(one_line(",".join(lists))))
        return tuple(dict.fromkeys(filter(None, tags)))[:MAX_KEYWORDS]

    @cached_property
    def images(self) -> tuple[str, ...]:
        addresses = self.meta(*_IMAGES) or self._property_of(self.article.get("image"), "url", "contentUrl")
        return tuple(dict.fromkeys(filter(None, map(self._document.resolve, addresses[:MAX_IMAGES]))))

    @cached_property
    def canonical_url(self) -> str | None:
        link = self._document.first_node('link[rel="canonical" i]')
        addresses = [link.attrs.sget("href").strip() if link else "", *self.meta("og:url")]
        return next(filter(None, map(self._document.resolve, filter(None, addresses))), None)

    @cached_property
    def locale(self) -> str | None:
        """The language tag in lower case, with its region if it has one: `en-gb`."""
        root = self._document.attributes("html")[0]
        tag = language_tag(root.get("lang") or root.get("xml:lang") or "")
        tag = tag or language_tag(_first(self.meta(*_LANGUAGES)))
        if tag is None or tag.startswith("en"):  # A template's `lang="en"` is often left as it came.
            sample = _first(self.meta("og:title")) or self.page_title or _first(self._document.texts("h1"))
            return language_of_script(sample) or tag or language_of_encoding(self._document.encoding)
        return tag

    @cached_property
    def language(self) -> str | None:
        """The language alone: `en`."""
        return self.locale and self.locale.partition("-")[0]

    @cached_property
    def zone(self) -> tzinfo:
        """As configured; else by the page's own offsets, its host's country or its language; else UTC."""
        if self._time_zone and (configured := named_zone(self._time_zone)):
            return configured
        return infer_zone(host_of(self._document.url), self.locale, self._local_stamp())

    def _declared_titles(self) -> Iterator[str]:
        yield _first(self.meta("og:title"))
        yield self.headline
        yield _first(self.article.get("name"))
        for name in _TITLES:
            yield _first(self.meta(name))

    def _declared_dates(self, *, lone_time: bool) -> Iterator[str]:
        yield from self.meta(*_PUBLISHED)[:1]
        pages = (item for item in self.jsonld if "datePublished" in item and "review" not in types_of(item))
        for item in (self.article, next(pages, {})):
            if date := item.get("datePublished") or item.get("dateCreated"):
                yield str(date) if isinstance(date, int) else _first(date)
        yield from (self._meta[name][0] for name in _ALSO_PUBLISHED if name in self._meta)
        for tag in self._document.attributes('[itemprop~="datePublished"], time[pubdate]')[:1]:
            yield tag.get("datetime") or tag.get("content") or ""
        if lone_time and len(set(self._machine_times)) == 1:  # Of several, the first may be a teaser's.
            yield self._machine_times[0]

    @cached_property
    def _machine_times(self) -> list[str]:
        return [tag["datetime"] for tag in self._document.attributes("time[datetime]")[:MAX_DATE_CANDIDATES]]

    def _machine_dates(self) -> Iterator[str]:
        yield from self.meta(*_PUBLISHED) + self.meta(*_MODIFIED) + self.meta(*_ALSO_PUBLISHED)
        yield _first(self.article.get("datePublished"))
        yield from self._machine_times

    def _local_stamp(self) -> datetime | None:
        stamps = (self.read_date(text) for text in self._machine_dates() if _STAMP.fullmatch(text))
        return next((stamp.moment for stamp in stamps if stamp and stamp.moment.utcoffset()), None)

    def _names(self, value: Any) -> list[str]:
        return self._property_of(value, "name")

    def _property_of(self, value: Any, *keys: str) -> list[str]:
        """The texts of a JSON-LD property whose values may be texts, objects, or references to objects."""
        texts = []
        for item in as_list(value)[:MAX_KEYWORDS]:
            if isinstance(item, dict):
                item = self._by_id.get(str(item.get("@id")), item) if item.keys().isdisjoint(keys) else item
                item = next((item[key] for key in keys if key in item), None)
            texts += [
                single_spaced(text[:MAX_VALUE_CHARS]) for text in as_list(item) if isinstance(text, str)
            ]
        return [text for text in texts if text]

    @cached_property
    def _by_id(self) -> dict[str, JsonObject]:
        return {str(item["@id"]): item for item in self.jsonld if "@id" in item}


def read_metadata(document: Document, time_zone: str | None = None) -> Metadata:
    """`time_zone` is the IANA name that the operator gave the site, if any."""
    return Metadata(document, time_zone)


def _is_article(item: JsonObject) -> bool:
    return any(name.endswith(("article", "blogposting", "forumposting", "report")) for name in types_of(item))


def _first(value: Any) -> str:
    """The first text of a `<meta>` or JSON-LD value, as one plain line."""
    text = value[0] if isinstance(value, list) and value else value
    if isinstance(text, dict):
        text = text.get("@value")
    if not isinstance(text, str):
        return ""
    text = text[:MAX_VALUE_CHARS]
    if "&" in text or "<" in text:  # Templates often escape twice, or leave the editor's tags in.
        text = _MARKUP.sub(
            lambda tag: " " if tag[0].startswith(("<br", "</p")) else "", decode_entities(text)
        )
    return one_line(text)
