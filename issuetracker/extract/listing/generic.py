"""The item links of a list or home page that has no rule."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.domain.records import Link, LinkList
from issuetracker.extract.document.layout import HEADINGS
from issuetracker.extract.document.text import one_line, text_of, width
from issuetracker.extract.document.tree import Document
from issuetracker.extract.listing.candidates import Teaser
from issuetracker.extract.listing.teasers import find_teasers

MAX_SNIPPET_CHARS = 500
MAX_CARD_DEPTH = 6  # From a link up to the card or row that holds it.

_SNIPPET_WIDTH = 30


def read_generic_links(document: Document) -> LinkList | None:
    teasers = find_teasers(document)
    pairs = zip(teasers, cards_of(teasers), strict=True)
    links = tuple(Link(teaser.url, teaser.title, _snippet(teaser.title, card)) for teaser, card in pairs)
    return LinkList(links) if links else None


def cards_of(teasers: Sequence[Teaser]) -> list[list[HtmlElement]]:
    """For each teaser, the elements that tell of that article alone."""
    within = Counter(
        holder for teaser in teasers for holder in (teaser.anchor, *teaser.anchor.iterancestors())
    )
    return [_card(teaser.anchor, within) for teaser in teasers]


def _card(anchor: HtmlElement, teasers_within: Counter[HtmlElement]) -> list[HtmlElement]:
    card = anchor
    for holder in islice(anchor.iterancestors(), MAX_CARD_DEPTH):
        has_other_title = any(anchor not in heading.iter() for heading in holder.iter("h1"))
        if teasers_within[holder] > 1 or holder.tag in ("body", "main") or has_other_title:
            break
        card = holder
    after = card.getnext()
    # In a flat list, the summary follows its heading.
    is_flat = card.tag in (*HEADINGS, "dt") and after is not None and after.tag in ("p", "dd", "div")
    return [card, after] if after is not None and is_flat and not teasers_within[after] else [card]


def _snippet(title: str, card: list[HtmlElement]) -> str | None:
    paragraphs = [one_line(text_of(inner)) for part in card for inner in part.iter("p", "dd")]
    lines = [line for part in card for line in text_of(part).split("\n")]
    texts = [text for text in paragraphs if _is_summary(text, title, _SNIPPET_WIDTH // 2)]
    texts = texts or [line for line in lines if _is_summary(line, title, _SNIPPET_WIDTH)]
    return max(texts, key=len)[:MAX_SNIPPET_CHARS] if texts else None


def _is_summary(text: str, title: str, least_width: int) -> bool:
    repeats_title = title in text and len(text) < 2 * len(title) + _SNIPPET_WIDTH
    return width(text) >= least_width and not repeats_title and sum(map(str.isdigit, text)) * 5 < len(text)
