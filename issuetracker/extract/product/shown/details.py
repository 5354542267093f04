"""A product's stock, codes, brand and picture, as the visible page gives them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from issuetracker.extract.document.text import width
from issuetracker.extract.lexicon.captions import BRAND, MAKER_CODE, SHOP_CODE, without_label
from issuetracker.extract.product.identity import clean_value, likeness
from issuetracker.extract.product.shown.region import ProductRegion
from issuetracker.extract.product.shown.text import Box
from issuetracker.extract.values.availability import IN_STOCK, ON_SALE, OUT_OF_STOCK, SOLD_OUT
from issuetracker.extract.values.images import image_address

MAX_NOTICE_CHARS = 100
MAX_NOTICE_REST = 40  # Of words around "sold out": "Sorry, this item is currently".
MAX_NOTICE_DISTANCE = 1500
MAX_BRAND_CHARS = 50
MAX_LABELS = 50
MAX_IMAGES = 300

_CODE = r"(?=[\w./-]*\d)[A-Za-z0-9][A-Za-z0-9_./-]{1,38}[A-Za-z0-9](?![\w%]|[.,]\d)"
_SHOP_CODE, _MAKER_CODE = (
    re.compile(rf"(?<![^\W\d])(?:{labels})(?![a-z])[\s.:#°º–-]{{1,6}}({_CODE})", re.IGNORECASE)
    for labels in (SHOP_CODE, MAKER_CODE)
)
_BRAND = re.compile(rf"^(?:{BRAND})(?: ?:\s|:|\n|(?<=[가-힣]) )([^\n]{{2,{MAX_BRAND_CHARS}}})$", re.I | re.M)
_CODE_WORDS = re.compile(r"\bsku\b|\b(?:product|item|article|goods) (?:code|ref\w*|number|id)\b")
_NOT_A_PRODUCTS = re.compile(
    r"(?:promo\w*|coupon|discount|voucher|use|zip|postal|post|tax|with|le|avec|con)\W*$", re.I
)
_VARIANT_WORDS = re.compile(
    r"\b(?:swatch|variant|variation|option|review|comment)s?\b"
    r"|\b(?:sizes|(?:size|colou?r) (?:list|select|item|pick|box|btn|button|name))"
)
_SOLD_OUT_WORDS = re.compile(r"^(?:product |stock )?(?:out ?of ?stock|sold ?out)$|^stock unavailable$")
_STOCK_WORDS = re.compile(r"availability|stock|inventory")
_STATE_WORDS = re.compile(r"(?<!stock )(?:out ?of ?stock|sold ?out|no ?stock)")
_BADGE_WORDS = re.compile(r"\b(?:badge|ribbon|sticker|overlay|flag)s?\b")
_DENIED = re.compile(r"[^\n]{0,30}[:\n][\s\W]*no$", re.IGNORECASE | re.MULTILINE)  # "Discontinued: No".
_NOT_THE_STOCK = re.compile(
    r"\b(?:if|when|once|may|size|colou?r|chat|image|video|stores?|collection|delivery|shipping|pick ?up"
    r"|back in|wenn|wann|falls|quando?|cuando|si|se)\b|\?"
    r"|품절 ?(?:시|될|되면|임박|제외|상품|인 경우|로 인)|경우|옵션|소진 ?시|될 수",
    re.IGNORECASE,
)
_DISABLED_WORDS = re.compile(r"\b(?:disabled|sold ?out)\b")
_NOT_A_PHOTO = re.compile(
    r"logo|icon|sprite|banner|badge|btn|button|avatar|flag|rating|\.svg|\.gif", re.IGNORECASE
)
_PHOTO_WORDS = re.compile(r"product|goods|prd|gallery|zoom|main|big|detail|key img|photo|hero")


@dataclass(frozen=True, slots=True)
class ShownStock:
    availability: str | None = None
    is_plain: bool = False  # The page's words and its buttons agree.


def shown_stock(region: ProductRegion) -> ShownStock:
    can_buy = any(not _is_disabled(button) for button in region.buy_buttons)
    lines = (region.layout.line_at(offset) for offset in _notices(region, ON_SALE))
    is_said_in_stock = any(not SOLD_OUT.search(region.text, *line) for line in lines)
    sold_out = list(_notices(region, SOLD_OUT))
    if sold_out and not can_buy:
        is_said = any(_is_bare_notice(region, offset) for offset in sold_out)
        return ShownStock(OUT_OF_STOCK, is_plain=is_said and not is_said_in_stock)
    if not is_said_in_stock and any(_is_stock_line(region, offset) for offset in sold_out):
        return ShownStock(OUT_OF_STOCK)
    if can_buy or is_said_in_stock:
        return ShownStock(IN_STOCK, is_plain=can_buy and is_said_in_stock and not sold_out)
    return ShownStock(OUT_OF_STOCK if any(_named(region, _SOLD_OUT_WORDS)) else None)


def _is_stock_line(region: ProductRegion, offset: int) -> bool:
    """Any other notice beside a working button is about a variant, or is hidden by a style sheet.

    What a template prints on every page, to show when needed, is a badge or is named for that one state.
    """
    names = [box.words for box in islice(region.own_lineage(offset), 2)]
    if _BADGE_WORDS.search(" ".join(names)) or (names and _STATE_WORDS.search(names[0])):
        return False
    return any(_STOCK_WORDS.search(_STATE_WORDS.sub("", words)) for words in names)


def _is_bare_notice(region: ProductRegion, offset: int) -> bool:
    """Whether it is all that its line says, or stands on a button. A badge may be on every page."""
    boxes = list(islice(region.own_lineage(offset), 3))
    if any(box.tag in ("button", "input") for box in boxes):
        return True
    start, end = region.layout.line_at(offset)
    is_badge = any(_BADGE_WORDS.search(box.words) for box in boxes[:2])
    is_order_closed = bool(region.buy_buttons) or not is_badge
    return is_order_closed and width(SOLD_OUT.sub("", region.text[start:end])) <= MAX_NOTICE_REST


def _notices(region: ProductRegion, phrases: re.Pattern[str]) -> Iterator[int]:
    """Where short lines near the headline say this of the product itself."""
    start, end = region.origin - MAX_NOTICE_DISTANCE // 2, region.origin + MAX_NOTICE_DISTANCE
    for match in phrases.finditer(region.text, max(start, 0), end):
        line_start, line_end = region.layout.line_at(match.start())
        line = region.text[line_start:line_end]
        boxes = list(islice(region.own_lineage(match.start()), 3))
        if (
            len(line) <= MAX_NOTICE_CHARS
            and not _NOT_THE_STOCK.search(line)
            and not _DENIED.match(region.text, match.end())
            and not region.is_aside(match.start())
            and not any(box.tag == "label" or region.leads_away(box) for box in boxes)
            and not any(_VARIANT_WORDS.search(box.words) for box in boxes)
        ):
            yield match.start()


def _is_disabled(button: Box) -> bool:
    attributes = button.attributes
    is_off = "disabled" in attributes or attributes.get("aria-disabled") == "true"
    return is_off or _DISABLED_WORDS.search(button.words) is not None


def shop_code(region: ProductRegion) -> str | None:
    """What the page labels, or marks up, as the shop's number for the product."""
    return _labelled(region, _SHOP_CODE) or next(
        (
            code
            for text in _named(region, _CODE_WORDS)
            if re.fullmatch(_CODE, code := without_label("sku", text) or "")
        ),
        None,
    )


def maker_code(region: ProductRegion) -> str | None:
    return _labelled(region, _MAKER_CODE)


def shown_brand(region: ProductRegion) -> str | None:
    named = _named(region, re.compile(r"\b(?:brand|vendor|manufacturer)(?: name| link)?$"))
    return _labelled(region, _BRAND) or without_label("brand", next(named, None))


def _labelled(region: ProductRegion, pattern: re.Pattern[str]) -> str | None:
    matches = [
        match
        for match in islice(pattern.finditer(region.text, region.window[0]), MAX_LABELS)
        if not region.is_aside(match.start(1))
        and not _NOT_A_PRODUCTS.search(
            region.text[max(match.start() - 12, 0) : match.start()].split("\n")[-1]
        )
    ]

    def rank(match: re.Match[str]) -> tuple[bool, int]:
        return not region.identity.in_address(match[1]), region.distance(match.start())

    return clean_value(min(matches, key=rank)[1]) if matches else None


def _named(region: ProductRegion, words: re.Pattern[str]) -> Iterator[str]:
    """The text of small elements near the headline that have such a name."""
    for box in region.layout.boxes:
        is_near = (
            1 < box.end - box.start <= MAX_BRAND_CHARS and region.distance(box.start) < MAX_NOTICE_DISTANCE
        )
        if is_near and words.search(box.words) and not region.is_aside_box(box):
            text = clean_value(region.layout.text_in(box))
            if text and region.identity.without_site_name(text):
                yield text


def shown_image(region: ProductRegion, name: str | None) -> str | None:
    images = [box for box in region.layout.boxes if box.tag == "img"]
    images.sort(key=lambda box: abs(box.start - region.origin))
    scored = []
    for box in images[:MAX_IMAGES]:
        address = image_address(box.attributes)
        pixels = (box.attributes.get("width") or "")[:5]
        if (
            not address
            or _NOT_A_PHOTO.search(f"{address} {box.words}")
            or (pixels.isdecimal() and int(pixels) < 100)
        ):
            continue
        around = list(islice(box.lineage(), 5))
        score = (
            2 * likeness(box.attributes.get("alt") or "", name or "")
            + any(_PHOTO_WORDS.search(part.words) for part in around)
            - abs(box.start - region.origin) / MAX_NOTICE_DISTANCE
        )
        is_gallery = any("gallery" in part.words for part in around)
        if score > -0.5 and (is_gallery or not region.is_aside_box(box)):
            scored.append((score, address))
    return region.identity.image_url(max(scored, key=lambda pair: pair[0])[1]) if scored else None
