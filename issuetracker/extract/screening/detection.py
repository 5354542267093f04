"""Whether a page is an article, a list or a product."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from lxml.html import HtmlElement

from issuetracker.domain.record_types import LIST, PAGE, PRODUCT
from issuetracker.extract.article.generic.boilerplate import (
    find_boilerplate,
    is_notice,
    suspected_boilerplate,
)
from issuetracker.extract.article.generic.paragraphs import totals
from issuetracker.extract.document.layout import HEADINGS, Layout
from issuetracker.extract.document.text import width
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.article_body import body_in_state, declared_body
from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.listing.candidates import Teaser
from issuetracker.extract.listing.generic import cards_of
from issuetracker.extract.listing.link_shapes import (
    has_article_address,
    has_list_address,
    has_section_address,
    pattern_of,
)
from issuetracker.extract.listing.teasers import find_teasers
from issuetracker.extract.product.read import is_product_page

# Widths of running text. A list may open with a sentence or two about itself.
_A_SENTENCE = 20
_AN_INTRODUCTION = 100
_A_STORY = 500


def detect_type(document: Document, metadata: Metadata) -> str:
    if is_product_page(document, metadata):
        return PRODUCT
    url = document.url
    is_listed = has_list_address(url)
    is_addressed = has_article_address(url) and not is_listed
    # Many sites declare every page an article, so that alone is not enough.
    is_declared = bool(metadata.meta("article:published_time") or metadata.article.get("datePublished"))
    if is_declared and is_addressed:
        return PAGE
    teasers = find_teasers(document)
    products = sum(teaser.is_priced and not teaser.aside for teaser in teasers)
    is_shop = 2 * products > len(teasers)
    if is_shop and has_section_address(url):
        return LIST  # However much a shop writes about a category, or about itself.
    if len(teasers) < 2:
        return PAGE
    # An article comes before the products that it recommends, and a shop's small print after them.
    prose = _own_prose(document, teasers, teasers[-1].anchor if is_shop and products > 2 else None)
    headlines = sum(width(teaser.title) for teaser in teasers if not teaser.aside)
    if is_listed or (is_shop and products > 2 and not is_declared):
        enough = max(_A_STORY, 2 * headlines)
    elif is_declared or not headlines or any(pattern_of(teaser.url) == pattern_of(url) for teaser in teasers):
        enough = _A_SENTENCE
    elif is_addressed:
        enough = min(_AN_INTRODUCTION, max(_A_SENTENCE, headlines))
    else:
        enough = min(_A_STORY, max(_AN_INTRODUCTION, headlines))
    if prose < enough and not is_listed and (is_addressed or "article" in metadata.meta("og:type")):
        # Its text may be in a script, for the browser to show.
        return PAGE if declared_body(metadata) or body_in_state(document, metadata.title or "") else LIST
    return PAGE if prose >= enough else LIST


def _own_prose(document: Document, teasers: Sequence[Teaser], end: HtmlElement | None) -> int:
    """The width of the longest text that is neither a teaser's summary nor boilerplate, up to `end`."""
    top = document.root
    cards = _teaser_cards(teasers)
    prose = {line: float(line.width) for line in Layout(document, top, cards).lines if line.is_prose}
    boilerplate = find_boilerplate(top, suspected_boilerplate(top), totals(top, prose), None)
    before = set(takewhile(lambda element: element is not end, top.iter()))
    texts: Counter[HtmlElement | None] = Counter()
    for line in Layout(document, top, cards | boilerplate).lines:
        if line.is_prose and line.block in before and line.block.tag not in HEADINGS and not is_notice(line):
            texts[line.block.getparent()] += line.width
    return max(texts.values(), default=0)


def _teaser_cards(teasers: Sequence[Teaser]) -> set[HtmlElement]:
    """An article with one link in it is no card. A blog's home page shows several whole posts, though."""
    parts = {part for card in cards_of(teasers) for part in card}
    long = {part for part in parts if width(" ".join(part.text_content().split())) > 2 * _A_STORY}
    posts = {part for part in long if part.xpath("(.//h1 | .//h2 | .//h3)[1]//a[@href]")}
    return parts - long | (posts if len(posts) > 1 else set())
