"""The price and stock that a buyer meets today, whatever else the page and its data hold."""

from datetime import UTC, datetime

import pytest

from tests.support.shops import assert_has, jsonld, meta, product, read

BUY = "<button>Add to cart</button>"
NOW = datetime(2026, 3, 5, tzinfo=UTC)
USED, NEW = ({"itemCondition": f"https://schema.org/{name}Condition"} for name in ("Used", "New"))
BULK = {"eligibleQuantity": {"@type": "QuantitativeValue", "minValue": 10}}
INSTALMENT = {"priceComponentType": "https://schema.org/Installment"}
EXPIRED = {"validThrough": "2026-02-28"}
SALE = {"priceType": "https://schema.org/SalePrice"}


def offer(price, **terms):
    return {"@type": "Offer", "price": price, "priceCurrency": "USD", **terms}


def stock(name):
    return {"availability": f"https://schema.org/{name}"}


def shop(details, offers, **options):
    return read(f"<h1>Oak stool</h1>{details}", jsonld(product(offers=offers)), fetched_at=NOW, **options)


@pytest.mark.parametrize(
    "terms",
    [
        *(USED, BULK, INSTALMENT, EXPIRED),
        {"itemCondition": "RefurbishedCondition"},
        {"eligibleQuantity": {"value": "24"}},
        {"validFrom": "2026-11-27T00:00:00-05:00"},
        {"priceValidUntil": "2025-12-31"},
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "arrange",
    [
        lambda terms: [offer(30, **terms), offer(50)],
        lambda terms: [offer(30, priceSpecification={"price": 30, **terms}), offer(50)],
        lambda terms: offer(None, priceSpecification=[{"price": 30, **terms}, {"price": 50}]),
        lambda terms: offer(50, priceSpecification={"price": 30, **SALE, **terms}),
        lambda terms: {"@type": "AggregateOffer", "lowPrice": 30, "offers": [offer(30, **terms), offer(50)]},
    ],
    ids=["offers", "repeated", "specifications", "a sale", "aggregate"],
)
def test_the_price_is_for_one_new_item_bought_outright_today(arrange, terms):
    assert shop("", arrange(terms))["price"] == "50"


@pytest.mark.parametrize(
    "terms", [NEW, {"validThrough": "2026-03-05"}, {"eligibleQuantity": {"minValue": 1, "maxValue": 9}}]
)
def test_ordinary_terms_restrict_nothing(terms):
    assert shop("", [offer(30, **terms), offer(50)])["price"] == "30"


@pytest.mark.parametrize("terms", [USED, BULK, EXPIRED])
def test_a_restricted_offer_that_is_the_only_one_stands_unless_the_page_shows_another_price(terms):
    assert shop("", offer(30, **terms))["price"] == "30"
    assert shop(f'<p class="price">$30</p>{BUY}', offer(30, **terms))["price"] == "30"
    assert shop(f'<p class="price">$50</p>{BUY}', offer(30, **terms))["price"] == "50"


def test_an_instalment_is_never_the_price():
    assert shop("", offer(5, **INSTALMENT))["price"] is None


def test_a_used_copy_in_stock_does_not_put_the_new_one_in_stock():
    offers = [offer(30, **USED, **stock("InStock")), offer(50, **NEW, **stock("OutOfStock"))]
    assert_has(shop("", offers), price="50", availability="OutOfStock")


def test_a_used_price_on_the_page_is_passed_over():
    body = f'<h1>Oak stool</h1><p class="price">Used: $30</p><p class="price">New: $50</p>{BUY}'
    assert read(body)["price"] == "50"


SALE_ROWS = [
    "<dl><dt>Price</dt><dd>$50</dd><dt>Points</dt><dd>5</dd><dt>Sale price</dt><dd>$40</dd></dl>",
    '<p class="price">$50</p><p>Ends on Sunday</p><p class="special-price">$40</p>',
    "<ul><li><span>판매가</span> $50</li><li><span>즉시할인가</span> $40 <em>20%</em></li></ul>",
    "<table><tr><th>할인가<td>$40<tr><th>판매가격<td>$50<tr><th>배송비<td>$15</table>",
]


@pytest.mark.parametrize("rows", SALE_ROWS)
def test_a_sale_row_beats_the_price_in_the_data(rows):
    assert shop(rows + BUY, offer(50))["price"] == "40"


@pytest.mark.parametrize(
    "row", ["쿠폰 할인가<td>$40", "회원 할인가<td>$40", "Member sale price<td>$40", "할인 금액<td>$20"]
)
def test_a_price_that_not_everybody_gets_is_no_sale_row(row):
    assert shop(f"<table><tr><th>판매가<td>$50<tr><th>{row}</table>{BUY}", offer(50))["price"] == "50"


@pytest.mark.parametrize(
    "notice",
    [
        "<button disabled>Sold out</button>",
        "<p>Sorry, this item is currently out of stock.</p><button disabled>Add to cart</button>",
        '<div class="btn_choice_box"><button class="btn_add_soldout" disabled>구매 불가</button></div>',
        '<img src="/ico_soldout.gif" alt="품절"><a href="#none" style="display:none">구매하기</a>',
        "<p>일시 품절된 상품입니다.</p><button>재입고 알림 신청</button>",
    ],
)
def test_a_page_that_plainly_takes_no_order_beats_its_data(notice):
    assert shop(f"<p>$50</p>{notice}", offer(50, **stock("InStock")))["availability"] == "OutOfStock"


def test_a_page_that_plainly_takes_orders_beats_its_data():
    sold_out = offer(50, **stock("OutOfStock"))
    assert shop(f"<p>In stock</p>{BUY}", sold_out)["availability"] == "InStock"
    assert shop(BUY, sold_out)["availability"] == "OutOfStock"  # A script may disable the button.


def test_one_sold_out_variant_does_not_beat_data_that_tells_variants_apart():
    offers = [offer(50, **stock("OutOfStock")), offer(50, **stock("InStock"))]
    assert shop("<button disabled>Sold out</button>", offers)["availability"] == "InStock"


@pytest.mark.parametrize(
    "badge",
    [
        '<span class="badge badge--sold-out">Sold out</span>',
        '<div class="stock-ribbon"><span>Out of stock</span></div>',
        '<p class="soldout_icon">품절</p>',
        '<div class="product-stock"><p class="out-of-stock-message">Out of stock</p></div>',
    ],
)
def test_a_templates_standing_badge_does_not_beat_a_working_button(badge):
    assert read(f'<h1>Oak stool</h1><p class="price">$50</p>{badge}{BUY}')["availability"] == "InStock"


def test_a_question_answered_with_no_is_no_notice():
    details = "<p>$50</p><table><tr><th>Discontinued by maker<td>No</table>"
    assert shop(details, offer(50, **stock("InStock")))["availability"] == "InStock"


def test_the_page_overrules_a_rule_only_if_the_rule_asks():
    selectors = {"price": {"css": ".price"}, "availability": {"css": ".buy"}}
    details = SALE_ROWS[1] + '<a class="buy hidden">Add to cart</a><p>Sold out</p>'
    assert_has(shop(details, offer(50), selectors=selectors), price="50", availability="InStock")
    checked = selectors | {"checks": {"current_offer": True}}
    assert_has(shop(details, offer(50), selectors=checked), price="40", availability="OutOfStock")


@pytest.mark.parametrize(
    ("title", "headline", "name"),
    [
        ("Buy Oak stool online | Free delivery | Corner Shop", "<h1>Oak stool</h1>", "Oak stool"),
        ("[모퉁이] 대나무 도마 : 최저가 주방용품 전문몰", '<h3 class="name">대나무 도마</h3>', "대나무 도마"),
        ("Oak stool with three turned legs", "<h1>Oak</h1>", "Oak stool with three turned legs"),
    ],
)
@pytest.mark.parametrize("is_copied", [False, True])
def test_the_name_is_the_headline_within_the_title(title, headline, name, is_copied):
    head = meta({"og:type": "product", "og:title": title}) + is_copied * jsonld(product(title))
    assert read(f'{headline}<p class="price">$50</p>{BUY}', head)["name"] == name


@pytest.mark.parametrize("hook", ["data-testid", "data-hook", "data-cy"])
def test_any_data_attribute_may_name_a_price(hook):
    prices = f'<p {hook}="oldPrice">59.99</p><p>Made by hand in the hills</p><p {hook}="item-price">49.99</p>'
    assert read(f"<h1>Oak stool</h1>{prices}{BUY}")["price"] == "49.99"


def test_an_add_on_lends_no_price():
    add_on = (
        '<div><h3>추가구성상품</h3><p>선물 포장 상자와 리본 세트</p><p class="price">판매가 3,000원</p></div>'
    )
    assert read(f"<h1>대나무 도마</h1>{add_on}<p>15,000원</p><button>구매하기</button>")["price"] == "15000"
