"""Items that are known by the card or row around their link: it shows a price, or a date."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from lxml.html import HtmlElement

from issuetracker.extract.document.text import text_of, width
from issuetracker.extract.lexicon.names import words_of
from issuetracker.extract.listing.candidates import MAX_TITLE_CHARS, Teaser
from issuetracker.extract.listing.titles import NO_TITLE, marked_title, shown_text
from issuetracker.extract.product.shown.region import PRICE_WORDS
from issuetracker.extract.values.money import find_prices, plain_text

MAX_CARD_DEPTH = 8  # From a link up to its card.
MAX_CARD_CHARS = 1500
MAX_PRICE_LINE_CHARS = 80
MAX_PRICE_LINE_LETTERS = 16  # Beside the amount: "Regular price", "할인판매가".

_DATE = re.compile(r"(?<!\d)(?:\d{2}|\d{4})[./-] ?\d\d?[./-] ?\d\d?(?!\d)")
_DIGIT = re.compile(r"\d")

Cards = dict[HtmlElement, Teaser]


def priced_cards(groups: Iterable[Sequence[Teaser]]) -> Cards:
    """`groups` hold links that are alike in address and place."""
    cards = _cards(groups, _shows_price)
    named = {
        card: replace(teaser, title=_name(card, teaser), is_priced=True) for card, teaser in cards.items()
    }
    return {card: teaser for card, teaser in named.items() if teaser.title}


def dated_rows(groups: Iterable[Sequence[Teaser]]) -> Cards:
    return _cards((group for group in groups if len(group) > 1), _shows_date)


def is_inside(teaser: Teaser, cards: Cards) -> bool:
    return any(holder in cards for holder in (teaser.anchor, *teaser.anchor.iterancestors()))


def without_repeats(cards: Cards) -> list[Teaser]:
    """A shop shows some products again in a box of picks, under addresses that name the box."""
    sizes = Counter(card.getparent() for card in cards)
    kept: dict[tuple[str, str], HtmlElement] = {}
    repeats = set()
    for card in sorted(cards, key=lambda card: -sizes[card.getparent()]):
        picture = next((image.get("src", "") for image in card.iter("img")), "")
        first = kept.setdefault((cards[card].title, picture), card)
        if picture and first.getparent() is not card.getparent():
            repeats.add(card)
    return [teaser for card, teaser in cards.items() if card not in repeats]


def _cards(groups: Iterable[Sequence[Teaser]], shows: Callable[[HtmlElement, Teaser], bool]) -> Cards:
    """A card has one item. Its other links, to a brand or a writer, have no picture and say less."""

    def weight(group: Sequence[Teaser]) -> tuple[int, int]:
        return sum(teaser.is_pictured for teaser in group), sum(width(teaser.title) for teaser in group)

    cards: Cards = {}
    holders: set[HtmlElement] = set()
    for group in sorted(groups, key=weight, reverse=True):
        free = [teaser for teaser in group if not is_inside(teaser, cards)]
        found = {card: teaser for card, teaser in _around(free) if card not in holders}
        if 2 * sum(shows(card, teaser) for card, teaser in found.items()) >= max(len(free), 1):
            cards |= found
            holders.update(holder for card in found for holder in card.iterancestors())
    return cards


def _around(group: Sequence[Teaser]) -> Iterator[tuple[HtmlElement, Teaser]]:
    """The largest element that holds each link and none of its like. A lone one must be a list's item."""
    within = Counter(holder for teaser in group for holder in teaser.anchor.iterancestors())
    for teaser in group:
        card = teaser.anchor if len(group) > 1 else None
        for holder in islice(teaser.anchor.iterancestors(), MAX_CARD_DEPTH):
            if within[holder] > 1 or holder.tag in ("body", "main"):
                break
            if len(group) > 1 or (holder.tag == "li" and teaser.is_pictured):
                if sum(map(len, holder.text_content().split())) > MAX_CARD_CHARS:
                    break
                card = holder
        if card is not None:
            yield card, teaser


def _shows_price(card: HtmlElement, teaser: Teaser) -> bool:
    """Beside a picture, or named as one. A headline or a summary may mention money too."""
    if any(
        PRICE_WORDS.search(words_of(inner.get("class", ""))) and _DIGIT.search(inner.text_content())
        for inner in card.iterdescendants()
    ):
        return True
    if card.find(".//img") is None or not _DIGIT.search(card.text_content()):
        return False
    return any(_is_price(line.replace(teaser.title, "")) for line in text_of(card).split("\n"))


def _is_price(line: str) -> bool:
    if len(line) > MAX_PRICE_LINE_CHARS or not _DIGIT.search(line):
        return False
    prices = list(find_prices(plain_text(line), None))
    return bool(prices) and sum(map(str.isalpha, line)) <= MAX_PRICE_LINE_LETTERS * len(prices)


def _shows_date(card: HtmlElement, teaser: Teaser) -> bool:
    return _DATE.search(text_of(card).replace(teaser.title, "")) is not None


def _name(card: HtmlElement, teaser: Teaser) -> str:
    """Where only the picture or a button is a link, the name stands beside it."""
    is_linked = teaser.anchor.tag != "button" and bool(text_of(teaser.anchor))
    if teaser.title and is_linked:
        return teaser.title
    lines = (line for line in shown_text(card).split("\n") if not (NO_TITLE.match(line) or _is_price(line)))
    alt = teaser.title if teaser.anchor.tag != "button" else ""
    return (marked_title(card) or alt or next(lines, ""))[:MAX_TITLE_CHARS]
