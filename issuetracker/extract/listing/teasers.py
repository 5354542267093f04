"""Which of a page's links lead to its items: the site's articles, notices or products."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.domain.records import Link
from issuetracker.extract.document.text import width
from issuetracker.extract.document.tree import Document
from issuetracker.extract.listing.candidates import Teaser, find_candidates
from issuetracker.extract.listing.cards import dated_rows, is_inside, priced_cards, without_repeats
from issuetracker.extract.listing.link_shapes import (
    has_article_address,
    has_section_address,
    is_service_address,
    pattern_of,
    rearranges,
    shape_of,
)
from issuetracker.extract.listing.titles import HEADLINE_WIDTH, PHRASE_WIDTH

MAX_LINKS = 1000


def find_teasers(document: Document) -> list[Teaser]:
    """In the page's order. Side columns count only where the page has nothing else."""
    candidates = find_candidates(document)
    central = _items([teaser for teaser in candidates if not teaser.aside], document.url)
    is_enough = len(central) > 1 or any(teaser.is_priced for teaser in central)
    return (central if is_enough else _items(candidates, document.url))[:MAX_LINKS]


def _items(candidates: list[Teaser], page_url: str) -> list[Teaser]:
    """A price makes an item of a link whatever its address and title. A shop's notices and banners are not."""
    cards = priced_cards(_groups(candidates))
    others = [
        teaser
        for teaser in candidates
        if teaser.title and not is_service_address(teaser.url, page_url) and not is_inside(teaser, cards)
    ]
    products, articles = without_repeats(cards), _articles(others, page_url)
    if products and len(articles) <= (8 if has_section_address(page_url) else 2) * len(products):
        shapes = {shape_of(teaser.url) for teaser in products}
        articles = [teaser for teaser in articles if teaser.is_pictured and shape_of(teaser.url) in shapes]
    chosen = {teaser.url: teaser for teaser in (*products, *articles)}
    return [chosen[teaser.url] for teaser in candidates if teaser.url in chosen]


def _groups(candidates: Iterable[Teaser]) -> list[list[Teaser]]:
    groups: dict[tuple[str, str], list[Teaser]] = defaultdict(list)
    for teaser in candidates:
        groups[shape_of(teaser.url), _place(teaser.anchor)].append(teaser)
    return list(groups.values())


def _articles(candidates: list[Teaser], page_url: str) -> list[Teaser]:
    rows = dated_rows(_groups(teaser for teaser in candidates if has_article_address(teaser.url)))
    chosen = {teaser.url for teaser in rows.values()}
    candidates = [
        teaser
        for teaser in candidates
        if teaser.url in chosen or not rearranges(Link(teaser.url, teaser.title), page_url)
    ]
    groups = _groups(candidates)
    chosen |= {teaser.url for group in groups for teaser in _articles_among(group)}
    chosen = chosen or _plain_list(groups)
    # A story with a one-word title is known by its address.
    patterns = {pattern_of(url) for url in chosen}
    return [teaser for teaser in candidates if teaser.url in chosen or pattern_of(teaser.url) in patterns]


def _place(anchor: HtmlElement) -> str:
    return " ".join(str(holder.tag) for holder in islice(anchor.iterancestors(), 4))


def _articles_among(group: list[Teaser]) -> list[Teaser]:
    """Of links that are alike in address and place, those to articles."""
    addressed = [teaser for teaser in group if has_article_address(teaser.url)]
    headlines = [teaser for teaser in group if width(teaser.title) >= HEADLINE_WIDTH]
    phrases = [teaser for teaser in addressed if " " in teaser.title and width(teaser.title) >= PHRASE_WIDTH]
    if len(headlines) > 2 and 2 * len(headlines) >= len(group):
        return headlines + addressed
    # A card links its picture and its name apart, and the name may be one word.
    cards = [teaser for teaser in addressed if teaser.is_pictured and teaser.anchor.find(".//img") is None]
    if any(len(alike) > 1 and 2 * len(alike) >= len(group) for alike in (phrases, cards)):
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
