"""The links of a page that could be a list's items: those outside its menus and its sentences."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.domain.urls import same_site, url_id
from issuetracker.extract.document.links import SCRIPTED, script_link
from issuetracker.extract.document.text import BLOCK_TAGS, is_hidden, node_of, width
from issuetracker.extract.document.tree import Document
from issuetracker.extract.lexicon import names
from issuetracker.extract.listing.link_shapes import is_file_address, only_arranges
from issuetracker.extract.listing.titles import HEADLINE_WIDTH, NO_TITLE, PHRASE_WIDTH, title_of

MAX_ANCHORS = 5000
MAX_TITLE_CHARS = 300

_MENU_NAME = names.any_of(
    *(names.NAVIGATION_BARS, names.MENUS, names.SITE_LINKS, names.BREADCRUMBS, names.PAGING, names.FOOTERS),
    names.SHARING,
)
_SIDE_NAME = names.any_of(names.SIDEBARS, names.SIDES, names.POPULAR)


@dataclass(frozen=True, slots=True)
class Teaser:
    """All of a page's links to one address."""

    url: str
    anchor: HtmlElement  # The one that gave the title. It may be a row that a script makes a link.
    title: str  # Empty where only a picture is linked.
    aside: bool
    is_pictured: bool  # One of them holds a picture.
    is_priced: bool = False  # Its card shows a price.


def find_candidates(document: Document) -> list[Teaser]:
    own_id = url_id(document.url)
    best: dict[str, tuple[tuple[bool, bool, bool, int], Teaser]] = {}
    pictured = set()
    for anchor, href, aside in islice(_content_anchors(document), MAX_ANCHORS):
        url = document.resolve(href)
        if url is None or not same_site(url, document.url) or is_file_address(url):
            continue
        if (address := url_id(url)) == own_id or only_arranges(url, document.url) or _is_in_sentence(anchor):
            continue
        title, is_heading, is_text = title_of(anchor)
        if has_picture := anchor.find(".//img") is not None:
            pictured.add(address)
        if NO_TITLE.match(title):
            title = ""
        # Where each cell of a row is a link, the longest has the title.
        size = width(title) if anchor.tag == "td" else bool(title)
        rank = (bool(title) and not aside, is_heading and bool(title), is_text, size)
        if (title or has_picture) and (address not in best or rank > best[address][0]):
            best[address] = (
                rank,
                Teaser(_without_fragment(url), anchor, title[:MAX_TITLE_CHARS], aside, False),
            )
    return [replace(teaser, is_pictured=address in pictured) for address, (_, teaser) in best.items()]


def _without_fragment(url: str) -> str:
    address, _, fragment = url.partition("#")
    return url if fragment.startswith(("!", "/")) else address


def link_of(document: Document, element: HtmlElement) -> str | None:
    """Where a click on it leads, as the page writes it. A box yields to a link inside it to the same place."""
    address = script_link(document, node_of(element).attributes)
    if element.tag == "a":
        return address or element.get("href")
    return address if address and all(inner.get("href") != address for inner in element.iter("a")) else None


def _content_anchors(document: Document) -> Iterator[tuple[HtmlElement, str, bool]]:
    """Each link outside the menus, its address, and whether it is in a side column."""
    root, scripted = document.root, set(document.select(SCRIPTED))
    total = sum(1 for _ in root.iter("a"))
    waiting = [(root, False, False)]
    while waiting:
        element, aside, in_content = waiting.pop()
        if is_hidden(element) or element.tag in ("nav", "footer") or element.get("role") == "navigation":
            continue
        if element.tag == "a":
            is_related = {"tag", "author", "next", "prev"} & set(element.get("rel", "").split())
            if not is_related and (href := link_of(document, element)):
                yield element, href, aside
            continue
        is_menu, is_side = _named_as(f"{element.get('class', '')} {element.get('id', '')}")
        is_banner = not in_content and (element.tag == "header" or element.get("id") == "header")
        is_menu = is_menu or (is_banner and not _has_headline_link(element))
        is_side = is_side or element.tag == "aside"
        # A wrapper of the whole page may be named for what it has: "layout has-sidebar".
        if (is_menu or is_side) and not _wraps_page(element, total):
            if is_menu:
                continue
            aside = True
        if element in scripted and (href := link_of(document, element)):
            yield element, href, aside
        in_content = in_content or element.tag in ("main", "article", "li")
        waiting += ((child, aside, in_content) for child in reversed(element))


@lru_cache(maxsize=4096)
def _named_as(labels: str) -> tuple[bool, bool]:
    """As a menu, and as a side column."""
    words = re.sub("[-_]", " ", labels.lower())  # Splitting camel case too would lose rows of stories.
    return bool(_MENU_NAME.search(words)), bool(_SIDE_NAME.search(words))


def _has_headline_link(element: HtmlElement) -> bool:
    return any(
        width(title_of(anchor)[0]) >= HEADLINE_WIDTH for anchor in element.xpath(".//h2//a | .//h3//a")
    )


def _wraps_page(element: HtmlElement, total_anchors: int) -> bool:
    if element.tag in ("html", "body", "main") or element.find(".//main") is not None:
        return True
    if element.tag != "div":
        return False
    anchors = list(element.iter("a"))
    headlines = sum(width(anchor.text_content().strip()) >= HEADLINE_WIDTH for anchor in anchors)
    return len(anchors) > 0.6 * total_anchors and headlines > 0.2 * len(anchors)


def _is_in_sentence(anchor: HtmlElement) -> bool:
    """A label may stand before a headline and a summary after it, but words run up to neither."""
    for element in (anchor, *islice(anchor.iterancestors(), 2)):
        previous, parent = element.getprevious(), element.getparent()
        if parent is None or element.tag in BLOCK_TAGS:
            break
        before = _letters_width(parent.text if previous is None else previous.tail)
        if before >= HEADLINE_WIDTH or (before and _letters_width(element.tail) >= PHRASE_WIDTH):
            return True
    return False


def _letters_width(text: str | None) -> int:
    return width("".join(filter(str.isalpha, (text or "").strip()[:200])))
