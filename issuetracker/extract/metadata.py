"""What a page declares about itself in `<meta>`, Open Graph and JSON-LD.

Every page passes through here, so each value is read only when it is asked for.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from typing import Any

from issuetracker.extract.dates import ParsedDate, parse_date
from issuetracker.extract.headlines import is_site_name, letters, without_site_name
from issuetracker.extract.jsonld import JsonObject, as_list, decode_entities, read_jsonld, types_of
from issuetracker.extract.names import join_names
from issuetracker.extract.text import one_line
from issuetracker.extract.tree import Document
from issuetracker.extract.zones import infer_zone, named_zone
from issuetracker.model.urls import host_of, site_of

MAX_VALUE_CHARS = 4096
MAX_OPEN_GRAPH_KEYS = 100
MAX_TAGS = 50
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

_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{2,8})*(?![a-z])")
_MISTAKEN_TAGS = {
    "kr": "ko",
    "kor": "ko",
    "jp": "ja",
    "jpn": "ja",
    "cn": "zh",
    "eng": "en",
    "und": "",
    "utf": "",
}
_SCRIPTS = {"ko": re.compile("[가-힣]"), "ja": re.compile("[ぁ-ゖァ-ヺ]")}
_ENCODING_LANGUAGES = {"cp949": "ko", "cp932": "ja", "euc_jp": "ja", "gb18030": "zh", "big5hkscs": "zh"}
_LOCAL_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?[+-](?!00:?00)\d\d:?\d\d$")
_MARKUP = re.compile(r"</?(?:p|br|b|i|em|strong|span|div|a|u)(?:\s[^<>]*)?/?>")
_TAG_SEPARATOR = re.compile("[,，、;]")


class Metadata:
    def __init__(self, document: Document, time_zone: str | None) -> None:
        self._document = document
        self._time_zone = time_zone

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
        return dict(pairs[:MAX_OPEN_GRAPH_KEYS])

    @cached_property
    def page_title(self) -> str:
        """`<title>`, as it stands."""
        return _first(self._document.sources("head > title") or self._document.sources("body > title"))

    @cached_property
    def site_names(self) -> frozenset[str]:
        """What the site calls itself, as `letters` gives it."""
        site = site_of(host_of(self._document.url))
        names = [*self.meta("og:site_name"), *self.meta("application-name"), site, site.partition(".")[0]]
        names += self._names(self.article.get("publisher"))
        return frozenset(filter(None, map(letters, names)))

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
        people = (names for names in self.authors() if not is_site_name(names, self.site_names))
        return next(people, None) or next(self.authors(), None)

    @cached_property
    def published(self) -> ParsedDate | None:
        day_only = None
        for text in self._declared_dates():
            # Most declared dates carry their offset, which saves working out the site's zone.
            found = self._stamp(text) or self.read_date(text)
            if found is None or found.relative:
                continue
            if found.has_time and (day_only is None or abs(found.moment - day_only.moment).days < 2):
                return found
            day_only = day_only or found
        return day_only

    def read_date(self, text: str) -> ParsedDate | None:
        """Any date on this page, in the site's zone and language."""
        return parse_date(text, now=self._document.page.fetched_at, zone=self.zone, language=self.locale)

    @cached_property
    def category(self) -> str | None:
        return _first(self.meta(*_SECTIONS)) or _first(self.article.get("articleSection")) or None

    @cached_property
    def tags(self) -> tuple[str, ...]:
        lists = self.meta("article:tag", "og:article:tag", *_KEYWORDS) or self._names(
            self.article.get("keywords")
        )
        tags = (tag.strip(" #") for tag in _TAG_SEPARATOR.split(one_line(",".join(lists))))
        return tuple(dict.fromkeys(filter(None, tags)))[:MAX_TAGS]

    @cached_property
    def images(self) -> tuple[str, ...]:
        addresses = self.meta(*_IMAGES) or self._property_of(self.article.get("image"), "url", "contentUrl")
        return tuple(dict.fromkeys(filter(None, map(self._document.resolve, addresses[:MAX_IMAGES]))))

    @cached_property
    def canonical_url(self) -> str | None:
        links = [
            link.get("href", "").strip() for link in self._document.attributes('link[rel~="canonical" i]')
        ]
        return next(
            filter(None, map(self._document.resolve, filter(None, links + self.meta("og:url")))), None
        )

    @cached_property
    def locale(self) -> str | None:
        """The language tag in lower case, with its region if it has one: `en-gb`."""
        root = self._document.attributes("html")[0]
        declared = (root.get("lang"), root.get("xml:lang"), *(_first(self.meta(name)) for name in _LANGUAGES))
        tag = next(filter(None, map(_language_tag, filter(None, declared))), None)
        if tag is None or tag.startswith("en"):
            # A template's `lang="en"` is often left as it came.
            sample = _first(self.meta("og:title")) or self.page_title or _first(self._document.texts("h1"))
            for language, script in _SCRIPTS.items():
                if len(script.findall(sample)) * 5 > len(sample):
                    return language
        return tag or _ENCODING_LANGUAGES.get(self._document.encoding)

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

    @cached_property
    def _meta(self) -> dict[str, list[str]]:
        declared: dict[str, list[str]] = {}
        for tag in self._document.attributes("meta"):
            if content := tag.get("content", "").strip():
                for attribute in ("property", "name", "itemprop", "http-equiv"):
                    if attribute in tag:
                        declared.setdefault(tag[attribute].strip().lower(), []).append(
                            content[:MAX_VALUE_CHARS]
                        )
        return declared

    def _declared_titles(self) -> Iterator[str]:
        yield _first(self.meta("og:title"))
        yield self.headline
        for name in _TITLES:
            yield _first(self.meta(name))

    def _declared_dates(self) -> Iterator[str]:
        yield from self.meta(*_PUBLISHED)[:1]
        pages = (item for item in self.jsonld if "datePublished" in item and "review" not in types_of(item))
        for item in (self.article, next(pages, {})):
            if date := item.get("datePublished") or item.get("dateCreated"):
                yield str(date) if isinstance(date, int) else _first(date)
        yield from (self._meta[name][0] for name in _ALSO_PUBLISHED if name in self._meta)
        for tag in self._document.attributes('[itemprop~="datePublished"], time[pubdate]')[:1]:
            yield tag.get("datetime") or tag.get("content") or ""
        if len(set(self._machine_times)) == 1:  # Of several, the first may be a teaser's.
            yield self._machine_times[0]

    @cached_property
    def _machine_times(self) -> list[str]:
        return [tag["datetime"] for tag in self._document.attributes("time[datetime]")[:MAX_DATE_CANDIDATES]]

    def _dates_with_offsets(self) -> Iterator[str]:
        yield from self.meta(*_PUBLISHED) + self.meta(*_MODIFIED) + self.meta(*_ALSO_PUBLISHED)
        yield _first(self.article.get("datePublished"))
        yield from self._machine_times

    def _local_stamp(self) -> datetime | None:
        stamps = (self._stamp(text) for text in self._dates_with_offsets() if _LOCAL_OFFSET.search(text))
        return next((stamp.moment for stamp in stamps if stamp), None)

    def _stamp(self, text: str) -> ParsedDate | None:
        """The date, if it is in ISO's order and has its own offset."""
        found = parse_date(text, now=self._document.page.fetched_at, zone=UTC) if text[4:5] == "-" else None
        return found if found and found.has_zone else None

    def _names(self, value: Any) -> list[str]:
        return self._property_of(value, "name")

    def _property_of(self, value: Any, *keys: str) -> list[str]:
        """The texts of a JSON-LD property whose values may be texts, objects, or references to objects."""
        texts = []
        for item in as_list(value)[:MAX_TAGS]:
            if isinstance(item, dict):
                item = self._by_id.get(str(item.get("@id")), item) if item.keys().isdisjoint(keys) else item
                item = next((item[key] for key in keys if key in item), None)
            texts += [one_line(text[:MAX_VALUE_CHARS]) for text in as_list(item) if isinstance(text, str)]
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


def _language_tag(text: str) -> str | None:
    match = _LANGUAGE_TAG.match(text.strip().lower().replace("_", "-"))
    if match is None:
        return None
    language, dash, region = match[0].partition("-")
    language = _MISTAKEN_TAGS.get(language, language)
    return language + dash + region if language else None
