import pytest

from tests.support.shops import assert_has, cards, is_detected, jsonld, meta, product, read

SHARING = meta({"og:title": "Corner Shop", "og:image": "/logo.png"})
BUY = "<button>Add to cart</button>"
STORY = (
    "<h1>Oak stool review: worth it</h1>" + "<p>The stool costs $49.90, and we sat on it for a month.</p>" * 5
)
HOME = "https://shop.example/"
CATEGORY = "https://shop.example/products/chairs"
NEWS = "https://news.example/2024/stool"
LISTED = [product(f"Chair no. {n}", url=f"/p/{100 + n}") for n in range(4)]

NOT_PRODUCTS = {
    "home page": (f"<h1>Welcome</h1>{cards(button=BUY)}", SHARING, HOME),
    "home page with a featured product": ("<h1>Welcome</h1>", SHARING + jsonld(product()), HOME),
    "home page typed as a product": ("<h1>Welcome</h1>", SHARING + meta({"og:type": "product"}), HOME),
    "category": (f"<h1>Chairs</h1>{cards(button=BUY)}", SHARING, CATEGORY),
    "category with JSON-LD": (f"<h1>Chairs</h1>{cards()}", jsonld(LISTED), CATEGORY),
    "category with one item": (f"<h1>Chairs</h1>{cards(1, BUY)}", SHARING, CATEGORY),
    "category typed as a product": (
        f"<h1>Chairs</h1>{cards()}",
        SHARING + meta({"og:type": "product"}),
        CATEGORY,
    ),
    "price list": (
        "<h1>Chairs</h1>" + "".join(f'<p>Chair {n} <b class="price">${n}9</b>{BUY}</p>' for n in range(1, 6)),
        "",
        CATEGORY,
    ),
    "brief news about a price": (
        "<h1>Council approves $5 fare</h1><p>The price will rise to $5 in May.</p>",
        "",
        NEWS,
    ),
    "Korean news about a price": (
        "<h1>삼겹살 2만원 시대</h1><p>평균 가격이 20,000원을 넘었다.</p>",
        "",
        NEWS,
    ),
    "not found page typed as a product": (
        "<h1>Page not found</h1>",
        SHARING + meta({"og:type": "product"}),
        "https://shop.example/p/7",
    ),
    "article": (STORY, SHARING, NEWS),
    "review with a Product": (
        STORY + '<a href="https://shop.example/p/7">Buy now</a>',
        jsonld([{"@type": "NewsArticle"}, product()]),
        NEWS,
    ),
    "review typed only by Open Graph": (STORY, meta({"og:type": "article"}) + jsonld(product()), NEWS),
    "review of an item": (STORY, jsonld({"@type": "Review", "itemReviewed": product()}), NEWS),
    "challenge": ("<h1>Just a moment...</h1>", SHARING, "https://shop.example/p/7"),
    "shell": ('<div id="root"></div><script src="/app.js"></script>', SHARING, "https://shop.example/p/7"),
    "empty": ("", "", "https://shop.example/p/7"),
}


@pytest.mark.parametrize("kind", NOT_PRODUCTS)
def test_other_pages_are_not_products(kind):
    body, head, url = NOT_PRODUCTS[kind]
    assert read(body, head, url=url) is None
    assert not is_detected(body, head, url=url)


SHOWN = f'<h1>Oak stool</h1><p class="price">$49.90</p>{BUY}'
PRODUCTS = {
    "JSON-LD": ("", jsonld(product())),
    "Open Graph": ("", meta({"og:title": "Oak stool", "product:price:amount": "49.90"})),
    "no main heading": (f'<div class="title">Oak stool</div><p>$49.90</p>{BUY}', "<title>Shop</title>"),
    "the shop's own sharing tags": (SHOWN, SHARING),
    "microdata without its scope": ('<h1>Oak stool</h1><b itemprop="price" content="49.90">49,90</b>', ""),
    "share link": ("", "<title>Shop</title>" + jsonld(product(url="/products/oak-stool"))),
    "visible": (SHOWN + cards(), ""),
    "shop that types every page as an article": (
        SHOWN,
        meta({"og:type": "article"}) + jsonld([{"@type": "Article"}, product()]),
    ),
    "state of a shell": (
        '<script>state = {"product": {"id": 7, "name": "Oak stool", "price": "49.90"}}</script>',
        "",
    ),
}


@pytest.mark.parametrize("kind", PRODUCTS)
def test_product_pages_are_detected(kind):
    assert is_detected(*PRODUCTS[kind])
    assert_has(read(*PRODUCTS[kind]), name="Oak stool", price="49.90")


def test_a_products_page_may_give_a_partial_record():
    assert_has(read(head=meta({"og:type": "product", "og:title": "Oak stool"})), name="Oak stool", price=None)


def test_a_shop_with_one_product_may_sell_it_on_its_home_page():
    assert_has(read(SHOWN, jsonld(product()), url=HOME), name="Oak stool")
