"""Which of a page's links lead to the site's articles."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.domain.urls import same_site, url_id
from issuetracker.extract.document.layout import HEADINGS
from issuetracker.extract.document.text import BLOCK_TAGS, is_hidden, one_line, text_of, width
from issuetracker.extract.document.tree import Document
from issuetracker.extract.lexicon import names
from issuetracker.extract.lexicon.boilerplate import COMMENTS_TITLES, MORE_LINKS, PAGING_LINKS, whole_label
from issuetracker.extract.listing.link_shapes import (
    has_article_address,
    is_service_address,
    pattern_of,
    shape_of,
)

MAX_ANCHORS = 5000
MAX_LINKS = 1000
MAX_TITLE_CHARS = 300

HEADLINE_WIDTH = 20  # A menu's labels are shorter.
PHRASE_WIDTH = 10  # The least for a short title, as on a notice board.

_MENU_NAME = names.any_of(
    *(names.NAVIGATION_BARS, names.MENUS, names.SITE_LINKS, names.BREADCRUMBS, names.PAGING, names.FOOTERS),
    names.SHARING,
)
_SIDE_NAME = names.any_of(names.SIDEBARS, names.SIDES, names.POPULAR)
_TITLE_NAME = re.compile(r"tit|headline|subject|sbj", re.IGNORECASE)
_NO_TITLE = whole_label(MORE_LINKS, PAGING_LINKS, COMMENTS_TITLES, "")


@dataclass(frozen=True, slots=True)
class Teaser:
    """All of a page's links to one address."""

    url: str
    anchor: HtmlElement  # The one that gave the title.
    title: str
    aside: bool


def find_teasers(document: Document) -> list[Teaser]:
    """In the page's order. Side columns count only where the page has nothing else."""
    candidates = _candidates(document)
    central = _articles([teaser for teaser in candidates if not teaser.aside])
    return (central if len(central) > 1 else _articles(candidates))[:MAX_LINKS]


def _articles(candidates: list[Teaser]) -> list[Teaser]:
    groups: dict[tuple[str, str], list[Teaser]] = defaultdict(list)
    for teaser in candidates:
        groups[shape_of(teaser.url), _place(teaser.anchor)].append(teaser)
    chosen = {teaser.url for group in groups.values() for teaser in _articles_among(group)}
    chosen = chosen or _plain_list(list(groups.values()))
    # A story with a one-word title is known by its address.
    patterns = {pattern_of(url) for url in chosen}
    return [teaser for teaser in candidates if teaser.url in chosen or pattern_of(teaser.url) in patterns]


def _candidates(document: Document) -> list[Teaser]:
    own_id = url_id(document.url)
    best: dict[str, tuple[tuple[bool, bool, bool], Teaser]] = {}
    for anchor, aside in islice(_content_anchors(document.root), MAX_ANCHORS):
        url = document.resolve(anchor.get("href") or "")
        if url is None or not same_site(url, document.url) or is_service_address(url, document.url):
            continue
        address = url_id(url)
        title, is_heading, is_text = _title(anchor)
        if address == own_id or _NO_TITLE.match(title) or _is_in_sentence(anchor):
            continue
        rank = (not aside, is_heading, is_text)
        if address not in best or rank > best[address][0]:
            best[address] = rank, Teaser(url, anchor, title[:MAX_TITLE_CHARS], aside)
    return [replace(teaser, url=_without_fragment(teaser.url)) for _, teaser in best.values()]


def _without_fragment(url: str) -> str:
    address, _, fragment = url.partition("#")
    return url if fragment.startswith(("!", "/")) else address


def _content_anchors(root: HtmlElement) -> Iterator[tuple[HtmlElement, bool]]:
    """Each link outside the menus, and whether it is in a side column."""
    total = sum(1 for _ in root.iter("a"))
    waiting = [(root, False, False)]
    while waiting:
        element, aside, in_content = waiting.pop()
        if is_hidden(element) or element.tag in ("nav", "footer") or element.get("role") == "navigation":
            continue
        if element.tag == "a":
            if element.get("href") and not {"tag", "author", "next", "prev"} & set(
                element.get("rel", "").split()
            ):
                yield element, aside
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
        in_content = in_content or element.tag in ("main", "article", "li")
        waiting += ((child, aside, in_content) for child in reversed(element))


@lru_cache(maxsize=4096)
def _named_as(labels: str) -> tuple[bool, bool]:
    """As a menu, and as a side column."""
    words = re.sub("[-_]", " ", labels.lower())  # Splitting camel case too would lose rows of stories.
    return bool(_MENU_NAME.search(words)), bool(_SIDE_NAME.search(words))


def _has_headline_link(element: HtmlElement) -> bool:
    return any(width(_title(anchor)[0]) >= HEADLINE_WIDTH for anchor in element.xpath(".//h2//a | .//h3//a"))


def _wraps_page(element: HtmlElement, total_anchors: int) -> bool:
    if element.tag in ("html", "body", "main") or element.find(".//main") is not None:
        return True
    if element.tag != "div":
        return False
    anchors = list(element.iter("a"))
    headlines = sum(width(anchor.text_content().strip()) >= HEADLINE_WIDTH for anchor in anchors)
    return len(anchors) > 0.6 * total_anchors and headlines > 0.2 * len(anchors)


def _title(anchor: HtmlElement) -> tuple[str, bool, bool]:
    """A link's title, whether it is marked as one, and whether it is visible text."""
    for inner in anchor.iterdescendants():
        is_marked = inner.tag in HEADINGS or _TITLE_NAME.search(inner.get("class", ""))
        if is_marked and (text := one_line(text_of(inner))):
            return text, True, True
    lines = text_of(anchor).split("\n")
    text = next((line for line in lines if width(line) >= HEADLINE_WIDTH), max(lines, key=len))
    if not _NO_TITLE.match(text):
        holders = (anchor, *islice(anchor.iterancestors(), 2))
        marked = any(held.tag in HEADINGS or _TITLE_NAME.search(held.get("class", "")) for held in holders)
        return text, marked, True
    labels = (
        anchor.get("title"),
        anchor.get("aria-label"),
        *(image.get("alt") for image in anchor.iter("img")),
    )
    return one_line(next(filter(None, labels), "") or _heading_beside(anchor)), False, False


def _heading_beside(anchor: HtmlElement) -> str:
    """The title of a card whose only link is a picture or says "Read more"."""
    for holder in islice(anchor.iterancestors(), 3):
        if any(other.get("href") != anchor.get("href") for other in holder.iter("a")):
            break
        for heading in holder.iter(*HEADINGS[1:]):
            return text_of(heading)
    return ""


def _place(anchor: HtmlElement) -> str:
    return " ".join(str(holder.tag) for holder in islice(anchor.iterancestors(), 4))


def _articles_among(group: list[Teaser]) -> list[Teaser]:
    """Of links that are alike in address and place, those to articles."""
    addressed = [teaser for teaser in group if has_article_address(teaser.url)]
    headlines = [teaser for teaser in group if width(teaser.title) >= HEADLINE_WIDTH]
    phrases = [teaser for teaser in addressed if " " in teaser.title and width(teaser.title) >= PHRASE_WIDTH]
    if len(headlines) > 2 and 2 * len(headlines) >= len(group):
        return headlines + addressed
    if len(phrases) > 1 and 2 * len(phrases) >= len(group):
        return headlines + addressed
    return [teaser for teaser in addressed if width(teaser.title) >= HEADLINE_WIDTH]


def _plain_list(groups: list[list[Teaser]]) -> set[str]:
    """Where no link looks like a headline: the likeliest run of like links."""
    runs = [
        group
        for group in groups
        if len(group) > 1 and all(" " in teaser.title or has_article_address(teaser.url) for teaser in group)
    ]
    best = max(runs, default=[], key=lambda run: sum(width(teaser.title) for teaser in run))
    return {teaser.url for teaser in best}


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
