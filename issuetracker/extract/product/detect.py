"""Whether a page is a product's own page."""

import re

from issuetracker.extract.jsonld import types_of
from issuetracker.extract.product.availability import BUY, OUT_OF_STOCK, SOLD_OUT
from issuetracker.extract.product.layout import MAX_BUTTON_CHARS
from issuetracker.extract.product.shown_price import CONVINCING
from issuetracker.extract.product.sources import Sources
from issuetracker.model.urls import path_and_query

MAX_BUTTONS = 300
MAX_BUTTON_DISTANCE = 2500

_EDITORIAL = re.compile("article|blogposting|^review$|^recipe$")
_PRODUCT_ADDRESS = re.compile(r"product|goods|shopdetail|/(?:item|itm|prod|dp|p)[/.?]", re.IGNORECASE)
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
    if any("offers" in node or "product" in "".join(types_of(node)) for node in sources.metadata.jsonld):
        return True
    if _is_written_piece(sources):
        return False
    if _PRODUCT_ADDRESS.search(path_and_query(document.url)) or document.nodes(_PRICES_IN_MARKUP):
        return True
    captions = (
        node.attrs.sget("value") or node.text().strip() for node in document.nodes(_BUTTONS)[:MAX_BUTTONS]
    )
    lines = "\n".join(caption for caption in captions if len(caption) <= MAX_BUTTON_CHARS)
    return bool(BUY.search(lines) or SOLD_OUT.search(lines))


def holds_product(sources: Sources, *, is_expected: bool) -> bool:
    """`is_expected`: the page was asked for as a product, so less evidence will do."""
    described, identity = sources.described, sources.identity
    if _is_written_piece(sources) and not (sources.tags.declares_product and _is_on_sale(sources)):
        # A review describes a product and links to shops. Some shops also mark every page as an article.
        return bool(described and described.is_confirmed) and _has_own_cart(sources)
    if identity.is_home_page and (identity.titles or identity.headings):
        is_own = (described and described.is_confirmed) or sources.tags.has_price
        return bool(is_own and sources.declared.price)
    if described and (described.product.price or sources.tags.declares_product):
        return described.is_confirmed or not _is_listing(sources)
    if sources.tags.has_price:
        return True
    if described or sources.tags.declares_product:
        return not _is_listing(sources) and (is_expected or sources.tags.page_type != "article")
    if sources.embedded and sources.embedded.is_confirmed:
        return True
    if sources.embedded and not _is_listing(sources) and sources.tags.page_type != "article":
        return True
    return _is_on_sale(sources) or (is_expected and _is_priced(sources))


def _is_written_piece(sources: Sources) -> bool:
    return any(_EDITORIAL.search(name) for node in sources.metadata.jsonld for name in types_of(node))


def _is_listing(sources: Sources) -> bool:
    price = sources.shown_price
    has_own = (price and price.score >= CONVINCING) or _has_button(sources) or _is_sold_out(sources)
    return len(sources.showcase.cards) > 1 and not has_own


def _has_button(sources: Sources) -> bool:
    showcase = sources.showcase
    return any(showcase.distance(button.start) < MAX_BUTTON_DISTANCE for button in showcase.buy_buttons)


def _has_own_cart(sources: Sources) -> bool:
    return _is_on_sale(sources) and any(button.tag != "a" for button in sources.showcase.buy_buttons)


def _is_sold_out(sources: Sources) -> bool:
    return sources.shown_availability == OUT_OF_STOCK


def _is_on_sale(sources: Sources) -> bool:
    """The visible page shows a headline and two of: a price, a way to order, a code, that code in the URL."""
    if sources.showcase.headline is None:
        return False
    can_order = _has_button(sources) or _is_sold_out(sources)
    price = sources.shown_price
    has_price = price is not None and (price.is_named or price.score >= CONVINCING)
    code = sources.shown_code
    is_addressed = code is not None and sources.identity.in_address(code)
    return has_price + can_order + (code is not None) + is_addressed >= 2


def _is_priced(sources: Sources) -> bool:
    price = sources.shown_price
    if price is None or sources.showcase.headline is None:
        return False
    return price.score >= CONVINCING and (price.is_named or sources.tags.page_type != "article")
