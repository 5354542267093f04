"""Whether a page is a product's own page."""

import re

from issuetracker.domain.urls import path_and_query, same_site
from issuetracker.extract.embedded.jsonld import types_of
from issuetracker.extract.product.declared.schema_org import Described
from issuetracker.extract.product.identity import share_within
from issuetracker.extract.product.shown.price import CONVINCING, ShownPrice
from issuetracker.extract.product.shown.text import MAX_BUTTON_CHARS, Box
from issuetracker.extract.product.sources import Sources
from issuetracker.extract.screening.block_pages import notice_failure
from issuetracker.extract.values.availability import BUY, OUT_OF_STOCK, SOLD_OUT

MAX_BUTTONS = 300
MAX_BARE_CHARS = 200
MAX_BUTTON_DISTANCE = 2500

_WRITTEN_TYPES = re.compile("article|blogposting|^review$|^recipe$")
_REVIEW = re.compile(
    r"\b(?:review|test|tested|hands-on|recensione|análisis)\b|리뷰|후기|사용기|レビュー", re.I
)
_PRODUCT_ADDRESS = re.compile(r"\bproduct|goods|shopdetail|/(?:item|itm|prod|dp|p)s?[/.?]", re.IGNORECASE)
_PRODUCT_ITEMS = "[itemtype*=Product], [itemtype*=Offer], [typeof*=Product], [itemprop=price]"
_PRICES_IN_MARKUP = "[class*=price i], [id*=price i]"
_BUTTONS = (
    "button, input[type=submit], a[class*=cart i], a[class*=buy i], a[id*=cart i], a[id*=buy i], a[onclick],"
    " a[href^=javascript], [class*=soldout i], [class*=sold-out i]"
)


def looks_like_a_shop(sources: Sources) -> bool:
    """A cheap first test, which ordinary articles fail."""
    document = sources.document
    if sources.tags.declares_product or sources.tags.has_price or document.nodes(_PRODUCT_ITEMS):
        return True
    objects = [inner for node in sources.metadata.jsonld for inner in (node, node.get("mainEntity"))]
    if any(
        "offers" in node or "product" in "".join(types_of(node)) for node in objects if isinstance(node, dict)
    ):
        return True
    if _written_types(sources):
        return False
    if _PRODUCT_ADDRESS.search(path_and_query(document.url)) or document.nodes(_PRICES_IN_MARKUP):
        return True
    buttons = document.nodes(_BUTTONS)[:MAX_BUTTONS]
    captions = (node.attrs.sget("value") or node.text().strip() for node in buttons)
    lines = "\n".join(caption for caption in captions if len(caption) <= MAX_BUTTON_CHARS)
    return bool(BUY.search(lines) or SOLD_OUT.search(lines))


def holds_product(sources: Sources, *, is_expected: bool) -> bool:
    """`is_expected`: the page was asked for as a product, so less evidence will do."""
    identity, tags = sources.identity, sources.tags
    described = sources.described if sources.described and not sources.described.is_only_an_offer else None
    if identity.is_home_page and not (described and _is_bare(sources)):
        return bool(described and described.is_confirmed and described.product.price) or tags.has_price
    if (
        described
        and not (tags.declares_product or tags.has_price)
        and _is_write_up(described, sources, is_expected)
    ):
        return False
    if _written_types(sources) and not (described or tags.has_price):
        return tags.declares_product and _is_on_sale(sources)
    if tags.has_price or (described and described.is_confirmed and described.product.price):
        return True
    if sources.embedded and sources.embedded.is_confirmed:
        return True
    if described or tags.declares_product or (sources.embedded and tags.page_type != "article"):
        return not _is_listing(sources) and (described is not None or not _is_error_page(sources))
    if sources.described and sources.described.product.price and tags.page_type != "article":
        return not _is_listing(sources) and (is_expected or sources.shown_price is not None)
    is_offered = _is_on_sale(sources) or (is_expected and _is_priced(sources))
    return is_offered and not _is_listing(sources)


def _is_bare(sources: Sources) -> bool:
    return not sources.identity.headings and len(sources.document.visible_text()) < MAX_BARE_CHARS


def _is_error_page(sources: Sources) -> bool:
    """A shop's template may type a challenge or a "not found" page as a product too."""
    return notice_failure(sources.document) is not None


def _written_types(sources: Sources) -> set[str]:
    return {
        name for node in sources.metadata.jsonld for name in types_of(node) if _WRITTEN_TYPES.search(name)
    }


def _is_write_up(described: Described, sources: Sources, is_expected: bool) -> bool:
    """A review describes a product too, and some shops mark every page as an article. A shop has a cart."""
    types = _written_types(sources)
    is_typed = bool(types) or sources.tags.page_type == "article"
    if not (is_typed or described.is_only_reviewed):
        return False
    if _is_on_sale(sources):
        return False
    headline = sources.shown_name or next(iter(sources.identity.titles), None)
    if headline is None:
        return described.product.price is None
    is_headed_by_name = share_within(headline, described.product.name or "") >= 0.8 and not _REVIEW.search(
        headline
    )
    is_priced = described.product.price is not None or sources.shown_price is not None
    is_plausible = is_priced or (is_expected and not is_typed)
    return not (is_headed_by_name and is_plausible) or any("news" in name for name in types)


def _is_listing(sources: Sources) -> bool:
    price, region = sources.shown_price, sources.region
    if sources.shown_code:
        return False
    if (
        price
        and not price.is_labelled
        and len(region.buy_buttons) not in (1, 2)
        and _is_one_of_many(price, sources)
    ):
        return True
    return len(region.cards) > 1 and not ((price and _is_a_tag(price)) or _can_order(sources))


def _is_one_of_many(price: ShownPrice, sources: Sources) -> bool:
    """Whether it heads a column of prices, as in a list whose rows have no links or pictures."""

    def style(shown: ShownPrice) -> tuple[str, str]:
        box = sources.region.layout.box_at(shown.start)
        return box.tag, box.words

    rows = (
        shown
        for shown in sources.shown_prices
        if shown.score > price.score - 2 and style(shown) == style(price)
    )
    return len({shown.price.amount for shown in rows}) > 2


def _is_a_tag(price: ShownPrice) -> bool:
    """Whether an amount is set out as a price, and not mentioned in a sentence."""
    return not price.is_in_prose and (price.is_marked or price.is_labelled or price.score >= CONVINCING - 1)


def _can_order(sources: Sources) -> bool:
    """Whether the page has a button for ordering here, or says why it has none."""
    region = sources.region
    near = (button for button in region.buy_buttons if region.distance(button.start) < MAX_BUTTON_DISTANCE)
    return (
        any(not _leads_off_site(button, sources) for button in near)
        or sources.shown_availability == OUT_OF_STOCK
    )


def _leads_off_site(button: Box, sources: Sources) -> bool:
    href = next((box.attributes.get("href") for box in button.lineage() if box.tag == "a"), None)
    url = sources.document.resolve(href) if href else None
    return url is not None and not same_site(url, sources.document.url)


def _is_on_sale(sources: Sources) -> bool:
    """The page shows a headline and two of: a price, a way to order, a code, a product's address."""
    if sources.region.headline is None:
        return False
    price, code = sources.shown_price, sources.shown_code
    has_price = price is not None and _is_a_tag(price)
    is_addressed = code is not None and sources.identity.in_address(code)
    if has_price and _PRODUCT_ADDRESS.search(path_and_query(sources.document.url)):
        is_addressed = True
    return has_price + _can_order(sources) + (code is not None) + is_addressed >= 2


def _is_priced(sources: Sources) -> bool:
    price = sources.shown_price
    if price is None or not _is_a_tag(price) or sources.region.distance(price.start) > MAX_BUTTON_DISTANCE:
        return False
    is_named = price.is_marked or price.is_labelled
    is_in_headline = price.start < sources.region.origin
    return sources.region.headline is not None and (
        is_named or not (is_in_headline or sources.tags.page_type == "article")
    )
