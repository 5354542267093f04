"""The visible page, arranged around the product's headline."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from issuetracker.extract.lexicon import names
from issuetracker.extract.lexicon.boilerplate import OTHER_PRODUCTS_TITLES, phrases
from issuetracker.extract.lexicon.captions import PRICE
from issuetracker.extract.product.identity import Identity, likeness
from issuetracker.extract.product.shown.markup import OTHER_PRODUCTS, lineage
from issuetracker.extract.product.shown.text import MAX_BUTTON_CHARS, Box, lay_out
from issuetracker.extract.values.availability import BUY, SOLD_OUT
from issuetracker.extract.values.money import PriceInText, find_numbers, find_prices, plain_text

MAX_HEADLINE_CHARS = 400
MAX_HEADLINES = 400
MAX_MENTIONS = 5
MAX_PRICES = 1000
MAX_CARD_CHARS = 700
# How far from the headline a product's price, buttons and notices are looked for.
MAX_CHARS_BEFORE = 2500
MAX_CHARS_AFTER = 6000

_HEADLINE_WEIGHTS = {"h1": 0.6, "h2": 0.25, "h3": 0.15, "h4": 0.1}
_UNRIVALLED = 1.35  # Only a main heading that matches the title scores this much.
_NAME_WORDS = re.compile(r"(?:name|title|tit|heading|headline|subject)\b")
_PRODUCT_WORDS = re.compile(r"product|goods|item|prd|pdp")
_BOILERPLATE_WORDS = names.any_of(
    *(names.NAVIGATION_BARS, names.BREADCRUMBS, names.SHOP_HEADERS, names.FOOTERS, names.OVERLAYS),
    *(names.NEWSLETTERS, names.TOOLTIPS),
)
_OTHERS_HEADING = phrases(OTHER_PRODUCTS_TITLES)
PRICE_WORDS = re.compile(r"price|\b(?:prc|preis|prix|precio|preco|prezzo|prijs|pris|cena|cost)\b")
_LABELLED_NUMBER = re.compile(rf"(?:{PRICE}) ?:?\s(\d[\d.,' ]*)$", re.IGNORECASE | re.MULTILINE)
_CART_WORDS = re.compile(r"\badd ?(?:to ?)?(?:cart|basket|bag)\b|\btocart\b|\bbuy now\b")
_CARD_WORDS = re.compile(r"\b(?:card|tile)\b")
_CONTROLS = ("button", "input", "a", "img")


class ProductRegion:
    def __init__(self, identity: Identity, known_name: str | None, currency: str | None) -> None:
        """`currency` is what a sign such as "$" most likely means here."""
        self.identity = identity
        self._currency = currency
        document = identity.document
        # Many shops hide the whole page until its scripts have run.
        wrappers = {
            part.mem_id for heading in document.nodes("h1")[:1] for part in list(lineage(heading))[3:]
        }
        self.layout = lay_out((document.nodes("body") or document.nodes("html"))[0], never_hidden=wrappers)
        self.text = self.layout.text
        self._names = [plain_text(name) for name in (known_name, *identity.titles) if name]
        self.headline = self._find_headline()
        self.origin = self.headline.end if self.headline else 0
        self._around_headline = set(self.headline.lineage()) if self.headline else {self.layout.boxes[0]}
        self._asides: dict[Box, bool] = {}

    @property
    def window(self) -> tuple[int, int]:
        if self.headline is None:
            return 0, len(self.text)
        return max(self.origin - MAX_CHARS_BEFORE, 0), self.origin + MAX_CHARS_AFTER

    def distance(self, offset: int) -> int:
        """In characters. What comes before the headline counts as further away."""
        if self.headline and offset < self.origin:
            return 3 * max(self.headline.start - offset, 0)
        return offset - self.origin

    def own_lineage(self, offset: int) -> Iterator[Box]:
        """The elements around some text, up to the first that also holds the headline."""
        for box in self.layout.box_at(offset).lineage():
            if box in self._around_headline:
                return
            yield box

    def is_aside(self, offset: int) -> bool:
        """Whether some text belongs to the site's boilerplate or to another product."""
        return any(self._is_aside(box) for box in self.own_lineage(offset))

    def is_aside_box(self, box: Box) -> bool:
        return any(self._is_aside(part) for part in box.lineage() if part not in self._around_headline)

    def is_in_section_of_others(self, offset: int) -> bool:
        return any(start <= offset < end for start, end in self._sections_of_others)

    def leads_away(self, box: Box) -> bool:
        href = box.attributes.get("href") if box.tag == "a" else None
        return bool(href) and self.identity.is_here(href) is False

    @cached_property
    def amounts(self) -> list[PriceInText]:
        """Money near the headline, and bare numbers that a label or the markup calls a price."""
        start, end = self.window
        home = self._currency
        found = [_moved(price, start) for price in find_prices(self.text[start:end], home)][:MAX_PRICES]
        taken = {offset for price in found for offset in range(price.start, price.end)}
        for box in self.layout.boxes:
            is_short = start <= box.start < box.end <= min(end, box.start + MAX_BUTTON_CHARS)
            if is_short and PRICE_WORDS.search(box.words):
                for line in re.finditer(r"(?m)^\s*\d[\d.,' ]*$", self.text[box.start : box.end]):
                    for number in find_numbers(line[0], home):
                        number = _moved(number, box.start + line.start())
                        if number.start not in taken and not self.text.startswith(("%", " %"), number.end):
                            taken.update(range(number.start, number.end))
                            found.append(number)
        for match in islice(_LABELLED_NUMBER.finditer(self.text, start, end), MAX_PRICES):
            if match.start(1) not in taken:
                found += [_moved(number, match.start(1)) for number in find_numbers(match[1], home)][:1]
        return sorted(found, key=lambda price: price.start)

    @cached_property
    def cards(self) -> set[Box]:
        """Like siblings that each show a link, picture or heading and then a price."""
        discovered = sorted(
            box.start
            for box in self.layout.boxes
            if box.tag in ("h2", "h3", "h4", "h5")
            or _is_picture(box)
            or (box.tag == "a" and _has_address(box))
        )
        offers: dict[Box, set[str]] = {}
        for amount in self.amounts:
            path = ""
            for box in self.own_lineage(amount.start):
                path += f" {box.tag}"
                if box.end - box.start > MAX_CARD_CHARS:
                    break
                first = bisect_left(discovered, box.start)
                if first < len(discovered) and discovered[first] < amount.start:
                    offers.setdefault(box, set()).add(path)
        # Two that are built alike make a list, and then its differently built items are cards too.
        builds = Counter((_shape(box), path) for box, paths in offers.items() for path in paths)
        lists = {shape for (shape, _), count in builds.items() if count > 1}
        return {box for box in offers if _shape(box) in lists or self._is_teaser(box)}

    @cached_property
    def buy_buttons(self) -> list[Box]:
        """The product's own, whether or not they are enabled."""
        buttons = []
        for match in BUY.finditer(self.text, *self.window):
            start, end = self.layout.line_at(match.start())
            boxes = list(self.own_lineage(match.start()))
            control = next((box for box in boxes[:4] if box.tag in _CONTROLS), None)
            button = control or (boxes[0] if boxes and end - start <= MAX_BUTTON_CHARS else None)
            if (
                button
                and button.end - button.start <= 2 * MAX_BUTTON_CHARS
                and not self.is_aside(match.start())
            ):
                buttons.append(button)
        start, end = self.window
        others = (box for box in self.layout.boxes if box.tag in ("button", "a") and start <= box.start < end)
        return buttons + [box for box in others if box not in buttons and self._adds_to_cart(box)]

    @cached_property
    def _sections_of_others(self) -> list[tuple[int, int]]:
        """From each "You may also like" to the end of the element that it heads."""
        spans = []
        for box in self.layout.boxes:
            is_heading = (
                box.tag in _HEADLINE_WEIGHTS and box.end - box.start < 80 and box is not self.headline
            )
            if is_heading and _OTHERS_HEADING.search(self.layout.text_in(box)):
                section = next((part for part in box.lineage() if part.end > box.end + 20), box)
                if not (box.start < self.origin <= section.end):
                    spans.append((box.start, section.end))
        return spans[:MAX_HEADLINES]

    def _adds_to_cart(self, control: Box) -> bool:
        """By its markup, which is English in most languages' shops."""
        if not 0 < control.end - control.start <= MAX_BUTTON_CHARS:
            return False
        caption = self.layout.text_in(control)
        # In Korean the word for the cart is a link to it, but on a button it adds to it.
        is_terse = control.tag == "button" and control.start > self.origin and caption in ("장바구니", "구매")
        is_named = _CART_WORDS.search(control.words) and not SOLD_OUT.search(caption)
        return bool(is_terse or is_named) and not self.is_aside_box(control)

    def _is_teaser(self, box: Box) -> bool:
        """A lone card: an item that opens with a link to another page."""
        if box.tag != "li" and not _CARD_WORDS.search(box.words):
            return False
        first_text = box.start + self.text.startswith(("\n", " "), box.start)
        return any(map(self.leads_away, self.own_lineage(first_text)))

    def _is_aside(self, box: Box) -> bool:
        if box not in self._asides:
            words = box.words
            self._asides[box] = bool(
                box.tag in ("nav", "footer")
                or box in self.cards
                or OTHER_PRODUCTS.search(words)
                or _BOILERPLATE_WORDS.search(words)
                or self.is_in_section_of_others(box.start)
            )
        return self._asides[box]

    def _find_headline(self) -> Box | None:
        main_headings = (box for box in self.layout.boxes if box.tag == "h1")
        for box in islice(main_headings, MAX_MENTIONS):
            if self._headline_score(box) >= _UNRIVALLED:
                return box
        boxes = [
            box
            for box in self.layout.boxes
            if 1 < box.end - box.start <= MAX_HEADLINE_CHARS
            and (box.tag in _HEADLINE_WEIGHTS or (box.attributes and _NAME_WORDS.search(box.words)))
        ]
        boxes.sort(key=lambda box: box.tag != "h1")
        for name in self._names:
            mentions = re.finditer(
                f"(?m)^{re.escape(self.identity.without_site_name(name) or name)}", self.text
            )
            boxes[:0] = [self.layout.box_at(mention.start()) for mention in islice(mentions, MAX_MENTIONS)]
        boxes = sorted(boxes[:MAX_HEADLINES], key=lambda box: box.start)
        best = max(boxes, key=self._headline_score, default=None)
        if best and self._headline_score(best) >= 0.5:
            return best
        # With nothing to match, a lesser heading will do if it is not one of a series.
        kinds = Counter(_shape(box)[1:] for box in set(boxes))
        return best if best and self._headline_score(best) > 0 and kinds[_shape(best)[1:]] == 1 else None

    def _headline_score(self, box: Box) -> float:
        text = self.layout.text_in(box)[: MAX_HEADLINE_CHARS + 1]
        if len(text) > MAX_HEADLINE_CHARS or self.identity.without_site_name(text) is None:
            return 0
        score = max((likeness(text, name) for name in self._names), default=0.0) ** 2
        score += _HEADLINE_WEIGHTS.get(box.tag, 0)
        if _NAME_WORDS.search(box.words):
            score += 0.5 if _PRODUCT_WORDS.search(box.words) and not self._names else 0.1
        near = list(islice(box.lineage(), 4))
        if any(part.tag == "nav" or _BOILERPLATE_WORDS.search(part.words) for part in near):
            score -= 0.6
        elif any(self.leads_away(part) for part in near):
            score -= 0.4
        return score


def _moved(price: PriceInText, by: int) -> PriceInText:
    return PriceInText(price.price, price.start + by, price.end + by)


def _shape(box: Box) -> tuple[Box | None, str, str]:
    return box.parent, box.tag, "".join((box.attributes.get("class") or "").split()[:1])


def _has_address(box: Box) -> bool:
    return not (box.attributes.get("href") or "#").startswith(("#", "javascript:"))


def _is_picture(box: Box) -> bool:
    return box.tag == "img" and not re.search(r"ico|\.gif|\.svg", box.attributes.get("src") or "")
