"""The selling price among all the amounts that a page shows."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice, pairwise

from issuetracker.extract.lexicon.boilerplate import phrases
from issuetracker.extract.lexicon.captions import PRICE
from issuetracker.extract.product.shown.markup import is_struck
from issuetracker.extract.product.shown.region import PRICE_WORDS, ProductRegion
from issuetracker.extract.values.money import Price, PriceInText

MAX_LABEL_CHARS = 40
MAX_PRICE_LINE_CHARS = 80
# Scores at which an amount is taken for want of a better one, and at which it shows a product's page.
PLAUSIBLE = -1.0
CONVINCING = 2.0


_FORMER_LABEL = phrases(
    r"\b(?:was|rrp|msrp|uvp|pvp?r|statt|avant|antes|prima|before|reg)\b"
    r"|(?:list|regular|original|retail|old) price|originally|compare at|prix (?:conseillé|initial)"
    r"|precio (?:recomendado|anterior|normal)|consigliato|preisempf|m\.r\.p|정가|소비자 ?가|정상 ?가"
    r"|시중 ?가|할인 ?전|定[価價价]|通常価格|参考価格|希望小売|原[價价]|建議售價|市[價场]|старая цена"
)
_REDUCED_LABEL = phrases(
    r"\b(?:now|only|jetzt|nur|ahora|sale)\W*$|(?:our|special|deal|offer|your|current) price"
    r"|(?:sale|discount(?:ed)?|reduced|promo(?:tional)?) price|(?:angebots|aktions|sonder)preis|prix (?:promo|soldé)"
    r"|할인 ?(?:판매|적용)?가|특가|세일 ?가|행사 ?가|최종 ?(?:판매)?가|特[價价価]|促[销銷][价價]|優惠價|セール価格"
)
_PRICE_LABEL = phrases(PRICE)
_OTHER_LABEL = phrases(
    r"sav(?:e|ings?)\b|shipping|delivery|postage|orders? (?:over|above|of)"
    r"|\b(?:over|under|above|up to|spend|fee|deposit|worth)\b|coupon|voucher|gift|reward|points|cashback"
    r"|credit|financ|month|instal|payments? of|\d ?x(?: de)?\W*$|warranty|protection|member|estimate"
    r"|subtotal|discount\W*$|spar(?:en|st)|ersparnis|versand|liefer|livraison|économi|env[ií]o|ahorr|frete"
    r"|portes|poup|spedizione|risparmi|verzend|dostaw|doprava|доставк|эконом|משלוח|배송|택배|적립|포인트"
    r"|마일리지|쿠폰|할부|카드|회원|혜택|할인(?: ?금?액)?\W*$|당\W*$|월\W*$|送料|ポイント|[運运][費费]|每期"
    r"|省|[滿满]\W*$"
)
_OTHER_SUFFIX = phrases(
    r" ?(?:/ ?|per |pro |par |al |a )(?:\d+ ?)?(?:mo|month|monat|mois|mes|mese|wk|week|kg|g|l|ml|oz|fl|lb"
    r"|count|ounce)\b"
    r"| ?(?:off\b|discount|shipping|delivery|versand|livraison|(?:di )?spedizione|de (?:env[ií]o|desc"
    r"|réduc)|rabatt|or more|cashback|gift|voucher|coupon|이상|미만|할인(?!가)|적립|쿠폰|추가|以上|引き)"
)
_BEFORE_TAX = phrases(
    r"\b(?:ex(?:cl?)?|without|ohne|exkl|bez|sin|sem)\.? (?:vat|tax|gst|mwst|dph|iva|btw)|netto|税抜"
)
_SECOND_HAND = phrases(r"\b(?:used|pre-?owned|open[ -]box|refurbished|renewed|gebraucht)\b|중고|리퍼|中古")
_REDUCED_WORDS = re.compile(r"\b(?:sale|special|reduced|discounted) price\b|\bprice (?:sale|special)\b")
_WORD = re.compile(r"[^\W\d]{2,}")
_SENTENCE_END = re.compile(r"(?:^|\w{4}|다)[.!?]$")
_SELLING_WORDS = re.compile(
    r"\b(?:sales?|sell\w*|now|current\w*|final|special|our\w*|offer|actual|new|main|deal\w*)\b"
)
_OTHER_WORDS = re.compile(
    r"\b(?:sav(?:e|ings?)|shipping|delivery|instal+ments?|monthly|financ\w+|points?|mileage|coupon"
    r"|per unit|ppu|unit price|warranty|subtotal|total|filter|facet)\b"
)


@dataclass(frozen=True, slots=True)
class ShownPrice:
    price: Price
    start: int
    end: int
    score: float
    is_former: bool
    is_marked: bool  # The markup calls it a price.
    is_labelled: bool
    is_in_prose: bool
    is_reduced: bool  # Its label or markup calls it a reduced price, and one for everybody.
    is_other: bool  # It is a fee, a saving or a price for a unit.


def shown_prices(region: ProductRegion, corroborated: Collection[Decimal] = ()) -> list[ShownPrice]:
    """The amounts that may be the product's, best first. `corroborated` ones are also in the page's data."""
    amounts = region.amounts
    shown = [
        _judge(region, amount, amounts[index - 1].end if index else 0, corroborated)
        for index, amount in enumerate(amounts)
        if amount.price.amount and not region.is_aside(amount.start)
    ]
    return sorted(_with_reductions(region, shown), key=lambda price: -price.score)


def _label(region: ProductRegion, amount: PriceInText, previous_end: int) -> str:
    """The words before an amount on its line, or else a short line above it."""
    text, start = region.text, region.layout.line_at(amount.start)[0]
    floor = max(previous_end, region.origin if amount.start >= region.origin else 0)
    label = text[max(start, floor, amount.start - MAX_LABEL_CHARS) : amount.start]
    label = re.split(r"(?<=[a-z]{4})[.!] (?=\w)", label)[-1]
    if not re.search(r"[^\W\d]", label) and start > 0:
        above = region.layout.line_at(start - 1)[0]
        if above >= floor and start - above <= MAX_LABEL_CHARS:
            line = text[above : start - 1]
            # A badge such as "Free shipping" is no label; a table's heading cell or a colon makes one.
            boxes = islice(region.layout.box_at(above).lineage(), 3)
            is_label = line.endswith(":") or any(box.tag in ("th", "td", "dt", "label") for box in boxes)
            if is_label or (len(line) < 20 and (_PRICE_LABEL.search(line) or _FORMER_LABEL.search(line))):
                return f"{line} {label}"
            if re.fullmatch("배송비|적립금|포인트|shipping|delivery|you save", line, re.IGNORECASE):
                return line
    return label


def _judge(
    region: ProductRegion, amount: PriceInText, previous_end: int, corroborated: Collection[Decimal]
) -> ShownPrice:
    boxes = list(islice(region.own_lineage(amount.start), 5))
    digits = next(at for at in range(amount.start, amount.end) if region.text[at].isdecimal())
    close = [box for box in islice(region.own_lineage(digits), 4) if box.end - box.start <= MAX_LABEL_CHARS]
    words = " ".join(box.words for box in close)
    label = _label(region, amount, previous_end)
    line_start, line_end = region.layout.line_at(amount.start)
    suffix = region.text[amount.end : min(line_end, amount.end + MAX_LABEL_CHARS)]

    is_crossed = any(
        is_struck(box.tag, box.attributes) for box in close if _holds_only(region, box.start, box.end)
    )
    is_former = is_crossed or bool(_FORMER_LABEL.search(label) and not _REDUCED_LABEL.search(label))
    is_other = (
        _OTHER_LABEL.search(label) or _OTHER_SUFFIX.match(suffix) or label.rstrip().endswith(("+", "−"))
    )
    is_marked = any(PRICE_WORDS.search(box.words) for box in boxes[:3] + close)
    is_labelled = bool(_PRICE_LABEL.search(label) or _REDUCED_LABEL.search(label))
    around = region.text[max(line_start, amount.start - MAX_PRICE_LINE_CHARS) : amount.start] + suffix
    is_in_prose = not is_marked and (
        len(_WORD.findall(around)) > 4 or _SENTENCE_END.search(suffix) is not None
    )
    signs = (
        (2.0, is_marked),
        (2.0, is_labelled),
        (2.0, region.distance(amount.start) == 0 and amount.start < region.origin),
        (1.0, _REDUCED_LABEL.search(label)),
        (1.0, is_marked and _SELLING_WORDS.search(words)),
        (1.5, any(box.attributes.get("itemprop") == "price" for box in close)),
        (2.0, amount.price.amount in corroborated),
        (1.0, line_end - line_start <= amount.end - amount.start + 20),
        (1.0, any(0 < button.start - amount.start < 400 for button in region.buy_buttons)),
        (-2.0, line_end - line_start > MAX_PRICE_LINE_CHARS),
        (-1.5, amount.price.currency is None),
        (-5.0 if is_crossed else -3.0, is_former),
        (-6.0, is_other),
        (-2.5, _OTHER_WORDS.search(words)),
        (-3.5, _SECOND_HAND.search(label)),
        (-1.5, _BEFORE_TAX.search(label) or _BEFORE_TAX.match(suffix.lstrip(" ("))),
        (-2.0, label.rstrip().endswith("(") or region.text[amount.start - 1 : amount.start] == "-"),
        (-3.0, any(map(region.leads_away, boxes))),
    )
    nearness = 1 - math.log2(1 + region.distance(amount.start) / 150)
    score = nearness + sum(weight for weight, holds in signs if holds)
    is_reduced = bool(_REDUCED_LABEL.search(label) or _REDUCED_WORDS.search(words)) and not (
        is_former or is_other or is_in_prose or _OTHER_WORDS.search(words) or _SECOND_HAND.search(label)
    )
    return ShownPrice(
        amount.price,
        amount.start,
        amount.end,
        score,
        is_former,
        is_marked,
        is_labelled,
        is_in_prose,
        is_reduced,
        bool(is_other),
    )


def _holds_only(region: ProductRegion, start: int, end: int) -> bool:
    """Whether a span has one amount. A wrapper named after the old price may hold the new one too."""
    return sum(start <= amount.start < end for amount in region.amounts) <= 1


def _with_reductions(region: ProductRegion, shown: list[ShownPrice]) -> list[ShownPrice]:
    """Of two prices side by side the lower is charged, even where only a style sheet strikes the other."""
    adjusted = {price.start: price for price in shown}
    for one, other in pairwise(shown):
        low, high = sorted((one, other), key=lambda price: price.price.amount)
        between = region.text[one.end : other.start]
        is_pair = len(between) <= 20 and low.price.currency == high.price.currency and not low.is_former
        is_reduction = high.price.amount / 5 < low.price.amount < high.price.amount
        if is_pair and is_reduction and low.score > high.score - 2.5 and not _BEFORE_TAX.search(between):
            adjusted[low.start] = replace(low, score=max(low.score, high.score) + 0.5)
    return list(adjusted.values())
