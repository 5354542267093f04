"""The next page of a list, and the next part of an article."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from issuetracker.extract.field_specs import optional_spec
from issuetracker.extract.fields import Match, each_match
from issuetracker.extract.text import node_text, one_line
from issuetracker.extract.tree import Document
from issuetracker.model.rules import Selectors
from issuetracker.model.urls import host_of, public_url, same_site, url_id

_PAGE_PARAMETER = re.compile(
    r"(?:(?:cur|current|now|goto|c)_?)?(?:pages?|paged|pg|pn|seite|pagina|strona|sayfa)(?:_?(?:no|num|number|index|idx))?"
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
    r"next page|다음 ?(?:페이지|쪽)|次の?ページ|下一[页頁]|nächste seite|page suivante|página siguiente|следующая страница",
    re.IGNORECASE,
)
_NEXT_LABEL = re.compile(
    r"[›»>→]|(?:next|older(?: \w+)?|다음|次へ?|weiter|suivante?|siguiente|próxima|successiva|volgende|далее)\W*",
    re.IGNORECASE,
)
_OTHER_ARTICLE_LABEL = re.compile(
    r"next (?:article|story|post)|다음 ?(?:기사|글|뉴스)|次の記事|下一篇|nächster (?:artikel|beitrag)|article suivant",
    re.IGNORECASE,
)
_REL_NEXT = "a[rel~=next][href], link[rel~=next][href]"

Stem = tuple[str, str, frozenset[str]]


def next_list_page(document: Document, selectors: Selectors) -> str | None:
    if spec := optional_spec("next_page", selectors.get("next_page")):
        return next(_onward(document, each_match(document, spec)), None)
    # A number beats the word "next", which on many boards jumps ten pages.
    return (
        _numbered_successor(document, is_list=True)
        or next(_onward(document, _links(document, document.nodes(_REL_NEXT))), None)
        or next(_onward(document, _links(document, _labelled_next(document))), None)
    )


def next_article_part(document: Document, selectors: Selectors) -> str | None:
    """Most `rel=next` links lead to the next article, so that alone is not enough."""
    if spec := optional_spec("next_page", selectors.get("next_page")):
        matches = each_match(document, spec)
        return next(
            _onward(document, (m for m in matches if not _OTHER_ARTICLE_LABEL.search(_label(m.node)))), None
        )
    if successor := _numbered_successor(document, is_list=False):
        return successor
    labelled = [node for node in document.nodes(_REL_NEXT) if _NEXT_PAGE_LABEL.search(_label(node))]
    return next(_onward(document, _links(document, labelled)), None)


def is_numbered_part(first_url: str, url: str) -> bool:
    """Whether the URL is the first one with a page number."""
    stems = {stem for stem, _, _ in _spellings(first_url)}
    return any(stem in stems and number > 1 for stem, number, _ in _spellings(url))


def _numbered_successor(document: Document, *, is_list: bool) -> str | None:
    for stem, number, is_certain in _spellings(document.url):
        wanted = str(number + 1)
        has_number = re.compile(rf"(?:[=/_,-]p?|page|seite){wanted}(?:$|[/.&#?])|^{wanted}\b").search
        nodes = [
            node for node in document.nodes(f'[href*="{wanted}"]') if has_number(node.attrs.sget("href"))
        ]
        for link in _links(document, nodes):
            label = _label(link.node)
            is_pager = label.strip("[]() ") == wanted or bool(_NEXT_PAGE_LABEL.search(label))
            if _OTHER_ARTICLE_LABEL.search(label) or (
                not is_list and "comment" in link.value.partition("#")[2]
            ):
                continue
            for other_stem, other_number, other_is_certain in _spellings(link.value):
                if (other_stem, other_number) != (stem, number + 1):
                    continue
                # From /news/7, /news/8 is another article; from /news/7, /news/7/2 is its second page.
                is_onward = "next" in link.node.attrs.sget("rel") or bool(_NEXT_LABEL.fullmatch(label))
                if is_pager or other_is_certain or (is_onward and (is_certain or is_list or _is_part(stem))):
                    return link.value
    return None


def _is_part(stem: Stem) -> bool:
    """Whether an address is an article's own even without its last number."""
    last = stem[1].rpartition("/")[2]
    return bool(re.search(r"\d{5}", last)) or last.count("-") >= 2


def _spellings(url: str) -> list[tuple[Stem, int, bool]]:
    """Each way to read a URL as an address and a page number, and whether that reading is certain."""
    parts = urlsplit(public_url(url))
    host, path, parameters = host_of(url), parts.path.rstrip("/"), frozenset(parts.query.split("&")) - {""}
    doubtful: list[tuple[Stem, int, bool]] = []
    for parameter in sorted(parameters):
        if found := _PAGE_PARAMETER.fullmatch(parameter):
            return [((host, path, parameters - {parameter}), int(found[1]), True)]
        if found := _DOUBTFUL_PARAMETER.fullmatch(parameter):
            doubtful.append(((host, path, parameters - {parameter}), int(found[1]), False))
    certain = _PAGE_IN_PATH.search(path)
    if found := certain or _DOUBTFUL_IN_PATH.search(path):
        stem = (host, path[: found.start()] + (found["extension"] or ""), parameters)
        if certain:
            return [(stem, int(found["number"]), True)]
        doubtful.append((stem, int(found["number"]), False))
    return [((host, path, parameters), 1, True), *doubtful]


def _labelled_next(document: Document) -> list[LexborNode]:
    labels = ((node, _label(node)) for node in document.nodes("a[href]"))
    found = [node for node, label in labels if _NEXT_LABEL.fullmatch(label) or _NEXT_PAGE_LABEL.search(label)]
    return found or document.nodes("a.next[href], .next > a[href]")


def _links(document: Document, nodes: list[LexborNode]) -> Iterator[Match]:
    for node in nodes:
        if url := document.resolve(node.attrs.sget("href")):
            yield Match(node, url, ())


def _onward(document: Document, links: Iterator[Match]) -> Iterator[str]:
    """The links that stay on the site and leave this page."""
    own_id = url_id(document.url)
    return (
        link.value for link in links if url_id(link.value) != own_id and same_site(link.value, document.url)
    )


def _label(node: LexborNode) -> str:
    label = node_text(node) or node.attrs.sget("aria-label") or node.attrs.sget("title")
    picture = None if label else node.css_first("img")
    return one_line(picture.attrs.sget("alt") if picture else label)
