"""What a page says it is about, to tell its own product from the others that it shows."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Self
from urllib.parse import parse_qsl, unquote, urlsplit

from issuetracker.domain.text import storable
from issuetracker.domain.urls import host_of, path_and_query, public_url, site_of
from issuetracker.extract.document.text import node_text, one_line
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.jsonld import decode_entities
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.values.currencies import home_currency

MAX_VALUE_CHARS = 500
MAX_HEADINGS = 3
NAME_MATCH = 0.7

_WORD = re.compile(r"[^\W_]+")
_TAG = re.compile(r"</?(?:br|b|i|p|em|span|strong|font|sup|sub|div|small)\b[^<>]*>", re.IGNORECASE)
_NO_VALUE = frozenset({"", "null", "none", "undefined", "n/a", "na", "-", "0"})
_PLACEHOLDER = re.compile(r"\{\{.*\}\}|^\$?\{.*\}$|^\$[a-z_]+$")
_ICON_GLYPHS = re.compile("[\ue000-\uf8ff]")
_TITLE_BREAK = re.compile(r"( [-–—:·»/] | ?[|｜] ?| ?:: ?)")
_LOGOS = 'h1[class*=logo], h1[id*=logo], h1:has(a[href="/"]), a[href="/"] h1'
_HOME = re.compile(r"(?:/[a-z]{2}(?:[-_][A-Za-z]{2})?){0,2}/?(?:(?:index|main|home|default)(?:\.\w+)?)?")
_HANGUL = re.compile("[가-힣]")


def clean_value(value: object) -> str | None:
    """A name, code or brand as one line of plain text, or None for a blank or a template's placeholder."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return None
    text = one_line(_ICON_GLYPHS.sub("", _TAG.sub(" ", decode_entities(str(value)[: MAX_VALUE_CHARS * 4]))))
    if text.lower() in _NO_VALUE or _PLACEHOLDER.search(text):
        return None
    return storable(text[:MAX_VALUE_CHARS])


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text[:MAX_VALUE_CHARS].casefold()))


@lru_cache(maxsize=256)
def _pairs(text: str) -> frozenset[str]:
    letters = _letters(text)
    return frozenset({letters[at : at + 2] for at in range(len(letters) - 1)} or {letters} - {""})


def share_within(part: str, whole: str) -> float:
    """How much of `part` is in `whole`. Letter pairs also work for scripts without spaces."""
    pairs = _pairs(part[:MAX_VALUE_CHARS])
    return len(pairs & _pairs(whole[:MAX_VALUE_CHARS])) / len(pairs) if pairs else 0.0


def likeness(one: str, other: str) -> float:
    """1 for the same name. A title adds the shop's name, so a name that lies within the other counts most."""
    shares = share_within(one, other), share_within(other, one)
    return 0.7 * max(shares) + 0.3 * min(shares)


@dataclass(frozen=True, slots=True)
class Identity:
    document: Document
    addresses: tuple[str, ...]  # As fetched, then as the page names itself.
    titles: tuple[str, ...]  # From the head.
    headings: tuple[str, ...]
    site_name: str
    home_currency: str | None

    @classmethod
    def of(cls, document: Document, metadata: Metadata) -> Self:
        graph = metadata.open_graph
        titles = tuple(
            filter(None, map(clean_value, (graph.get("og:title"), *document.sources("title")[:1])))
        )
        headings = tuple(filter(None, map(clean_value, _headings(document))))
        language = "ko" if _HANGUL.search("".join(titles + headings)) else _language(document, metadata)
        # Some shops name their home page as the canonical address of every page.
        canonical = metadata.canonical_url
        is_specific = canonical and len(urlsplit(canonical).path + urlsplit(canonical).query) > 1
        return cls(
            document,
            (public_url(document.url), *([canonical] if canonical and is_specific else [])),
            titles,
            headings if len(headings) <= MAX_HEADINGS else headings[:1],
            clean_value(graph.get("og:site_name")) or "",
            home_currency(document.url, language),
        )

    @property
    def is_home_page(self) -> bool:
        return _HOME.fullmatch(path_and_query(self.addresses[0])) is not None and "#" not in self.addresses[0]

    def name_match(self, name: str | None) -> float:
        return max((likeness(name or "", title) for title in self.titles + self.headings), default=0.0)

    def without_site_name(self, title: str | None) -> str | None:
        """A title as the product's name. None if it names only the shop."""
        if title is None or self._is_site_name(title):
            return None
        parts = _TITLE_BREAK.split(title)  # Text and separators by turns.
        if len(parts) > 1 and self._is_site_name(parts[-1]):
            return "".join(parts[:-2]) or None
        if len(parts) > 1 and self._is_site_name(parts[0]):
            return "".join(parts[2:]) or None
        return next((heading for heading in self.headings if heading == parts[0]), title)

    def is_decorated_title(self, name: str) -> bool:
        """Whether some data's name is only a copy of a title that has several parts."""
        return name in self.titles and name not in self.headings and _TITLE_BREAK.search(name) is not None

    def _is_site_name(self, text: str) -> bool:
        letters = _letters(text)
        host = host_of(self.document.url)
        names = (self.site_name, host, site_of(host), site_of(host).partition(".")[0])
        return bool(letters) and letters in map(_letters, names)

    def is_here(self, href: object) -> bool | None:
        """Whether a link leads to this page. None when it says nothing."""
        if not isinstance(href, str) or not href.strip() or href.startswith(("#", "_:")):
            return None
        url = self.document.resolve(href)
        if url is None:
            return None
        path, query = _parts(public_url(url))
        for own_path, own_query in map(_parts, self.addresses):
            if path == own_path and all(own_query.get(key, value) == value for key, value in query.items()):
                return True
        return False if path or query else None

    def in_address(self, code: str) -> bool:
        """Whether a product's code is a whole part of the page's address."""
        pattern = rf"(?<![0-9A-Za-z])[A-Za-z]?{re.escape(code)}(?![0-9A-Za-z])"
        paths = (unquote(url.split("/", 3)[-1]) for url in self.addresses)
        return any(re.search(pattern, path, re.IGNORECASE) for path in paths)

    def image_url(self, href: object) -> str | None:
        if not isinstance(href, str) or not href.strip() or _PLACEHOLDER.search(href[:MAX_VALUE_CHARS]):
            return None
        # Templates that put a scheme before an address which has one write "https:https://".
        return self.document.resolve(re.sub("^https?:(?=https?:)", "", href.strip().replace("&amp;", "&")))


def _headings(document: Document) -> list[str]:
    """Without the one that holds the shop's logo."""
    logos = {node.mem_id for node in document.nodes(_LOGOS)}
    return [node_text(node) for node in document.nodes("h1")[: MAX_HEADINGS + 1] if node.mem_id not in logos]


def _language(document: Document, metadata: Metadata) -> str | None:
    """The tag that names a region, where one does."""
    declared = [root.get("lang") for root in document.attributes("html")]
    tags = [tag for tag in (*declared, metadata.open_graph.get("og:locale")) if tag]
    return next((tag for tag in tags if len(tag) > 3 and tag[:2] == tags[0][:2]), metadata.language)


def _parts(url: str) -> tuple[str, dict[str, str]]:
    address = urlsplit(url)
    return unquote(address.path).strip("/").casefold(), dict(parse_qsl(address.query))
