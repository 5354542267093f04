"""The variants that a page offers in a `<select>`."""

import re
from decimal import Decimal
from itertools import islice

from selectolax.lexbor import LexborNode

from issuetracker.domain.records import Variant
from issuetracker.extract.document.text import one_line
from issuetracker.extract.lexicon.names import words_of
from issuetracker.extract.product.identity import MAX_VALUE_CHARS
from issuetracker.extract.product.merging import MAX_VARIANTS
from issuetracker.extract.product.shown.markup import lineage, markup_words
from issuetracker.extract.product.shown.region import ProductRegion
from issuetracker.extract.product.shown.text import Box
from issuetracker.extract.values.availability import IN_STOCK, OUT_OF_STOCK, SOLD_OUT, read_availability
from issuetracker.extract.values.money import Price, find_prices, parse_price, plain_text

MAX_SELECTS = 30
MAX_CAPTION_CHARS = 30

_CHOICE = re.compile(
    r"\b(?:opt(?:ion)?s?\d*|varia\w+|attribute\w*|sku|sizes?|colou?rs?|style|flavou?r|material|capacity"
    r"|größe|farbe|taille|couleur|talla|taglia|maat|kleur)\b|옵션|사이즈|색상|컬러|용량|종류|サイズ|カラー|尺寸|颜色",
    re.IGNORECASE,
)
_OTHER_CHOICE = re.compile(
    r"\b(?:qty|quantit\w+|menge|anzahl|sort\w*|order ?by|per page|page size|filters?|countr\w+|currenc\w+|lang\w*"
    r"|ship\w*|deliver\w*|payment|instal+ments?|reviews?|ratings?|search|categor\w+|coupons?|gift ?wrap\w*"
    r"|warranty|add ?ons?|add ?product|additional|notif\w+|chart|guide)\b"
    r"|수량|정렬|배송|할부|쿠폰|후기|평점|검색|추가 ?(?:구성|상품)|포장|数量",
    re.IGNORECASE,
)
_PROMPT = re.compile(
    r"\b(?:select|choose|pick|please|wählen|auswählen|choisi\w+|sélection\w+|selecciona\w*|elige|scegli|kies)\b"
    r"|선택(?:\W*$|[하해]| ?해)|필수\]|選択|选择|選擇|^[\W_]*$",
    re.IGNORECASE,
)
_SURCHARGE = re.compile(r"[(\[]\s*([+−-])\s*([^()\[\]]*\d[^()\[\]]*)[)\]]|(\+)\s*(\D{0,4}\d[^()\[\]+]*)")
_STOCK_NOTE = re.compile(
    rf"(?:일시 ?|temporarily |currently )?(?:{SOLD_OUT.pattern})|\bin stock\b|(?:only )?\d+ left\b"
    r"|(?:재고|남은 ?수량) ?:? ?\d+ ?개?|\d+ ?개 ?남음",
    re.IGNORECASE,
)
_LAST_NOTE = re.compile(r"(?<=\S) [-–—] [^-–—]{5,}$|(?<=\S) ?[(\[][^()\[\]]{4,}[)\]] *$")
_EMPTY_BRACKETS = re.compile(r"[(\[][\s,/:-]*[)\]]")


def shown_variants(region: ProductRegion, price: Price | None) -> list[Variant]:
    """Where colour and size are chosen apart, each of their options, since the page does not say how they combine."""
    boxes = {box.node.mem_id: box for box in region.layout.boxes}
    variants: list[Variant] = []
    for select in region.identity.document.nodes("select")[:MAX_SELECTS]:
        options = select.css("option")[:MAX_VARIANTS]
        own = list(filter(None, (option_variant(option, price) for option in options)))
        if own and not _counts(own) and _is_a_choice(select, own, price, region, boxes):
            if select.attrs.sget("name") == "id":  # What the form submits, so it has every combination.
                return own
            variants += own
    return variants


def option_variant(option: LexborNode, price: Price | None) -> Variant | None:
    """None for a prompt or a rule between options."""
    text, attributes = plain_text(one_line(option.text()[:MAX_VALUE_CHARS])), option.attributes
    is_out = SOLD_OUT.search(text) is not None
    has_no_value = "value" in attributes and not (attributes["value"] or "").strip("* ")
    is_first = option.parent is not None and next(option.parent.iter()).mem_id == option.mem_id
    is_disabled = "disabled" in attributes or (
        option.parent is not None and "disabled" in option.parent.attrs
    )
    if not is_out and ((has_no_value and (is_first or not is_disabled)) or _PROMPT.search(text)):
        return None
    name, amount = without_price(text, price)
    if (note := _LAST_NOTE.search(name)) and read_availability(note[0]):
        name = name[: note.start()]
    name = one_line(_EMPTY_BRACKETS.sub("", _STOCK_NOTE.sub("", name))).strip(" -–—:/|,")
    sku = one_line(attributes.get("data-sku") or "") or None
    return Variant(name, sku, amount, OUT_OF_STOCK if is_out or is_disabled else IN_STOCK) if name else None


def without_price(text: str, price: Price | None) -> tuple[str, Decimal | None]:
    base, currency = (price.amount, price.currency) if price else (None, None)
    for found in _SURCHARGE.finditer(text):
        written = found[2] or found[4]
        is_money = next(find_prices(written, currency), None) or re.fullmatch(
            r"\d{1,3}(?:,\d{3})+ ?", written
        )
        if is_money and (added := parse_price(written, currency)):
            sign = 1 if "+" in (found[1], found[3]) else -1
            return text[: found.start()] + text[found.end() :], base and base + sign * added.amount
    own = next(find_prices(text, currency), None)
    if own and (rest := text[: own.start] + text[own.end :]).strip():
        return rest, own.price.amount
    return text, own.price.amount if own else base


def _counts(variants: list[Variant]) -> bool:
    """Whether they run 1, 2, 3, as a quantity does."""
    numbers = [(each.name or "").removesuffix("개") for each in variants[:3]]
    return numbers in (["1", "2", "3"][: len(numbers)], ["0", "1", "2"])


def _is_a_choice(
    select: LexborNode,
    variants: list[Variant],
    price: Price | None,
    region: ProductRegion,
    boxes: dict[int, Box],
) -> bool:
    holder = next(node for node in lineage(select) if node.parent is None or node.parent.mem_id in boxes)
    box = boxes.get(holder.parent.mem_id) if holder.parent else None
    if box is None or region.is_aside_box(box):
        return False
    at = _place(holder, box, boxes)
    if not region.origin <= at <= region.window[1] or region.is_in_section_of_others(at):
        return False
    # The layout has no text for a select, so its caption is the line that ends where it stands.
    start, end = region.layout.line_at(max(at - 1, 0))
    is_beside = select.parent is not None and start + 1 >= [*islice(box.lineage(), 2)][-1].start
    caption = region.text[start:end] if is_beside and end - start <= MAX_CAPTION_CHARS else ""
    given = (select.attrs.sget(name) for name in ("name", "aria-label", "title"))
    prompt = "".join(
        option.text() for option in select.css("option")[:1] if not option_variant(option, price)
    )
    own = f"{markup_words(select.attributes)} {' '.join(map(words_of, given))} {prompt}"
    around = " ".join(markup_words(node.attributes) for node in islice(lineage(select), 1, 3))
    if _OTHER_CHOICE.search(own) or (
        _OTHER_CHOICE.search(f"{caption} {around}") and not _CHOICE.search(caption)
    ):
        return False
    if select.css_first('option[value^="http"], option[value^="/"]'):
        return False  # It leads to other pages.
    is_marked = len({each.price for each in variants}) > 1 or SOLD_OUT.search(select.text())
    return bool(is_marked or _CHOICE.search(f"{own} {caption}"))


def _place(node: LexborNode, parent: Box, boxes: dict[int, Box]) -> int:
    before = node.prev
    while before is not None and before.mem_id not in boxes:
        before = before.prev
    return parent.start if before is None else boxes[before.mem_id].end
