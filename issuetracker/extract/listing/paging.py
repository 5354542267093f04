"""The next page of a list, and the next part of an article."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from issuetracker.domain.pages import MAX_ARTICLE_PARTS
from issuetracker.domain.urls import host_of, public_url, same_site, url_id
from issuetracker.extract.document.text import node_text, one_line
from issuetracker.extract.document.tree import Document
from issuetracker.extract.rules.matches import Match
from issuetracker.extract.rules.specs import FieldRule
from issuetracker.extract.rules.texts import each_match

_PAGE_PARAMETER = re.compile(
    r"(?:(?:cur|current|now|goto|c)_?)?(?:pages?|paged|pg|pn|seite|pagina|strona|sayfa)"
    r"(?:_?(?:no|num|number|index|idx))?"
    r"=(\d{1,5})",
    re.IGNORECASE,
)
# These may as well be an article's id or a series' number.
_DOUBTFUL_PARAMETER = re.compile(r"(?:p|part)=(\d{1,3})", re.IGNORECASE)
_ENDING = r"(?P<extension>\.[a-z]{3,5})?/?$"
_PAGE_IN_PATH = re.compile(
    rf"[/_,-](?:page|seite|pagina|strona)[/_-]?(?P<number>\d{{1,5}}){_ENDING}", re.IGNORECASE
)
_DOUBTFUL_IN_PATH = re.compile(rf"[/_,-]p?(?P<number>\d{{1,3}}){_ENDING}", re.IGNORECASE)
_NEXT_PAGE_LABEL = re.compile(
    r"next page|다음 ?(?:페이지|쪽)|次の?ページ|下一[页頁]|nächste seite|page suivante|página siguiente"
    r"|следующая страница",
    re.IGNORECASE,
)
_NEXT_LABEL = re.compile(
    r"[›»>→]|(?:next|older(?: \w+)?|다음|次へ?|weiter|suivante?|siguiente|próxima|successiva|volgende"
    r"|далее)\W*",
    re.IGNORECASE,
)
_OTHER_ARTICLE_LABEL = re.compile(
    r"next (?:article|story|post)|다음 ?(?:기사|글|뉴스)|次の記事|下一篇|nächster (?:artikel|beitrag)"
    r"|article suivant",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Spelling:
    """One way to read a URL as an address and a page number."""

    host: str
    path: str
    parameters: frozenset[str]
    number: int
    is_certain: bool = field(compare=False)


def next_list_page(document: Document, next_page: FieldRule | None) -> str | None:
    if next_page:
        return _first_onward(document, each_match(document, next_page))
    # A number beats the word "next", which on many boards jumps ten pages.
    return (
        _numbered_successor(document, is_paged=True)
        or _first_onward(document, _links(document, _pager_links(document)))
        or _first_onward(document, _links(document, document.nodes("a[rel~=next], link[rel~=next]")))
        or _first_onward(document, _links(document, _labelled_next(document)))
    )


def next_article_part(
    document: Document, next_page: FieldRule | None, *, is_later_part: bool = False
) -> str | None:
    """Most `rel=next` links lead to the next article, so that alone is not enough."""
    if next_page:
        links = each_match(document, next_page)
        return _first_onward(document, (link for link in links if not _names_other_article(link.node)))
    if successor := _numbered_successor(document, is_paged=is_later_part):
        return successor
    labelled = [node for node in document.nodes("a[rel~=next]") if _NEXT_PAGE_LABEL.search(_label(node))]
    return _first_onward(document, _links(document, labelled))


def is_numbered_part(first_url: str, url: str) -> bool:
    """Whether the URL is the first one with a later page number."""
    return any(
        later.number > first.number and replace(later, number=first.number) == first
        for first in _spellings(first_url)
        for later in _spellings(url)
    )


def is_pager_link(page_url: str, url: str, label: str) -> bool:
    """Whether it leads to another page of the same list. /news/8 is one of /news/7 only if it is labelled 8."""
    if not any(map(str.isdigit, url)):
        return False
    own = {replace(spelling, number=0) for spelling in _spellings(page_url)}
    return any(
        replace(other, number=0) in own and (other.is_certain or label.strip("[]() ") == str(other.number))
        for other in _spellings(url)
    )


def _numbered_successor(document: Document, *, is_paged: bool) -> str | None:
    """From /news/7, /news/7/2 is a second page. /news/8 is one only if we know that the 7 counts pages."""
    for own in _spellings(document.url):
        wanted = own.number + 1
        if wanted > MAX_ARTICLE_PARTS and not is_paged:
            continue  # The number is the article's id.
        for link in _links(document, _holding_number(document, wanted)):
            successor = replace(own, number=wanted)
            spelling = next((other for other in _spellings(link.value) if other == successor), None)
            if spelling is None or _names_other_article(link.node) or "#comment" in link.value:
                continue
            label = _label(link.node)
            is_pager = label.strip("[]() ") == str(wanted) or _NEXT_PAGE_LABEL.search(label)
            is_next = "next" in link.node.attrs.sget("rel") or _NEXT_LABEL.fullmatch(label)
            if spelling.is_certain or is_pager or (is_next and (own.is_certain or is_paged)):
                return link.value
    return None


def _holding_number(document: Document, number: int) -> list[LexborNode]:
    # The expression starts with the digits, which makes the search of every link several times faster.
    holds = re.compile(rf"{number}(?<![^=/_,ep-]{number})(?:$|[/.&#?])").search
    return [node for node in document.nodes(f'[href*="{number}"]') if holds(node.attrs.sget("href"))]


def _pager_links(document: Document) -> list[LexborNode]:
    """Links that show the next number and carry it, though they may add parameters that this URL lacks."""
    wanted = _spellings(document.url)[0].number + 1
    return [
        link.node
        for link in _links(document, _holding_number(document, wanted))
        if _label(link.node) == str(wanted) and _spellings(link.value)[0].number == wanted
    ]


def _spellings(url: str) -> list[Spelling]:
    """The surest first."""
    parts = urlsplit(public_url(url))
    host, path, parameters = host_of(url), parts.path.rstrip("/"), frozenset(parts.query.split("&")) - {""}
    doubtful = []
    for parameter in sorted(parameters):
        if found := _PAGE_PARAMETER.fullmatch(parameter):
            return [Spelling(host, path, parameters - {parameter}, int(found[1]), is_certain=True)]
        if found := _DOUBTFUL_PARAMETER.fullmatch(parameter):
            doubtful.append(Spelling(host, path, parameters - {parameter}, int(found[1]), is_certain=False))
    certain = _PAGE_IN_PATH.search(path)
    if found := certain or _DOUBTFUL_IN_PATH.search(path):
        stem = path[: found.start()] + (found["extension"] or "")
        spelling = Spelling(host, stem, parameters, int(found["number"]), is_certain=bool(certain))
        if certain:
            return [spelling]
        doubtful.append(spelling)
    return [Spelling(host, path, parameters, 1, is_certain=True), *doubtful]


def _labelled_next(document: Document) -> list[LexborNode]:
    labels = ((node, _label(node)) for node in document.nodes("a[href]"))
    found = [node for node, label in labels if _NEXT_LABEL.fullmatch(label) or _NEXT_PAGE_LABEL.match(label)]
    return found or document.nodes("a.next, .next > a")


def _names_other_article(node: LexborNode) -> bool:
    return bool(_OTHER_ARTICLE_LABEL.search(_label(node)))


def _links(document: Document, nodes: list[LexborNode]) -> Iterator[Match]:
    for node in nodes:
        if (href := node.attrs.sget("href")) and (url := document.resolve(href)):
            yield Match(node, url)


def _first_onward(document: Document, links: Iterator[Match]) -> str | None:
    """The first link that stays on the site and leaves this page."""
    urls = (link.value for link in links if url_id(link.value) != url_id(document.url))
    return next((url for url in urls if same_site(url, document.url)), None)


def _label(node: LexborNode) -> str:
    label = node_text(node) or node.attrs.sget("aria-label") or node.attrs.sget("title")
    picture = None if label else node.css_first("img")
    return one_line(picture.attrs.sget("alt") if picture else label)
