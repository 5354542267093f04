import pytest

from tests.support.shops import assert_has, cards, read

BUY = "<button>Add to cart</button>"


def shop(details, before="", after=""):
    header = '<header><h1 class="logo"><a href="/">Corner Shop</a></h1><p>Free shipping over $50</p></header>'
    body = f"{header}{before}<main><h1>Oak stool</h1>{details}</main>{after}"
    return read(body, "<title>Oak stool | Corner Shop</title>")


def test_a_page_with_no_data_at_all():
    details = f"""<img src="/i/icon-new.png"><img src="/i/blank.gif" data-src="/i/stool.jpg" alt="Oak stool">
    <p class="price">£49.90</p>{BUY}<dl><dt>Brand</dt><dd>Northpeg</dd><dt>Item no.</dt><dd>OS-1</dd></dl>"""
    assert shop(details, after=cards()) == {
        "list_price": None,
        "variants": [],
        "name": "Oak stool",
        "image_url": "https://shop.example/i/stool.jpg",
        "price": "49.90",
        "currency": "GBP",
        "sku": "OS-1",
        "brand": "Northpeg",
        "availability": "InStock",
        "via": "generic",
    }


@pytest.mark.parametrize(
    "prices",
    [
        '<p class="price"><del>$59.99</del><ins>$49.99</ins></p>',
        '<p><span class="old-price">$59.99</span> <span>$49.99</span></p>',
        '<p class="price" style="text-decoration: line-through">$59.99</p><p>$49.99</p>',
        '<p class="price">Was $59.99, now $49.99. You save $10.00</p>',
        '<p class="price"><span class="x1">$59.99</span> <span class="x2">$49.99</span></p>',
        "<table><tr><td>List price:<td>$59.99<tr><td>Price:<td>$49.99<tr><td>Shipping<td>$14.99</table>",
        '<p class="price">$12.50/month</p><p class="price">$49.99</p>',
        '<p>4 payments of $12.50</p><p class="price">$49.99 ($24.99 / kg)</p>',
        '<p class="price">$49<sup>99</sup></p>',
        '<p class="price"><span>$49</span><span>99</span></p>',
        '<p class="price"><span>$</span><span>49<span>.</span></span><span>99</span></p>',
        '<p class="price" hidden>$39.99</p><p class="price d-none">$29.99</p><p class="price">$49.99</p>',
        '<p class="price">$41.66 excl. VAT</p><p class="price">$49.99 incl. VAT</p>',
        '<span class="price">49.99</span>',
        '<p class="price">$49.99 - $69.99</p>',
    ],
)
def test_the_selling_price_among_other_amounts(prices):
    assert shop(prices + BUY)["price"] == "49.99"


@pytest.mark.parametrize(
    "others",
    [
        cards(button=BUY),
        '<div class="recommended"><p class="price">$5.00</p></div>',
        "<section><h2>You may also like</h2><p>A fine pine shelf</p><p class=price>$5.00</p></section>",
    ],
)
def test_other_products_lend_no_price_or_stock(others):
    assert shop(f"{others}<p>$49.99</p>{BUY}")["price"] == "49.99"
    assert_has(shop(f"<p>Sold out</p><p>SKU: OS-1</p>{others}"), price=None, availability="OutOfStock")


@pytest.mark.parametrize(
    ("details", "availability"),
    [
        ("<button disabled>Sold out</button>", "OutOfStock"),
        ("<p>Currently unavailable.</p><p>We don't know when it will be back in stock.</p>", "OutOfStock"),
        (f'<p class="stock">Out of stock</p>{BUY}', "OutOfStock"),
        (f"<ul><li>S</li><li>M - sold out</li></ul>{BUY}", "InStock"),
        (f"<select><option>M - sold out</option></select>{BUY}", "InStock"),
        (f'<p style="display: none">Sold out</p>{BUY}', "InStock"),
        ("<p>Nicht auf Lager</p>", "OutOfStock"),
        ("<p>Auf Lager</p>", "InStock"),
        ('<ul><li>M - sold out</li></ul><button class="add-to-cart">Í körfu</button>', "InStock"),
        ('<p class="stock out-of-stock">Uppselt</p>', "OutOfStock"),
        ("", None),
    ],
)
def test_availability(details, availability):
    assert shop(f'<p class="price">$5</p>{details}')["availability"] == availability


def korean_shop(rows, buttons):
    table = "".join(f"<tr><th>{label}</th><td>{value}</td></tr>" for label, value in rows.items())
    body = f"""<div id="header"><h1><a href="/"><img src="/logo.png" alt="모퉁이가게"></a></h1>
    <a href="/order/basket.html">장바구니</a></div><div class="headingArea"><h2>대나무 도마</h2></div>
    <div class="keyImg"><img src="/web/product/big/1.jpg"></div><table>{table}</table>
    <div>총 상품금액 : <strong>0원</strong></div>{buttons}<p>품절 시 주문이 취소될 수 있습니다.</p>"""
    url = "https://shop.example/product/detail.html?product_no=31"
    return read(body, "<title>대나무 도마 - 모퉁이가게</title>", url=url, lang="ko")


def test_a_korean_shops_table():
    rows = {
        "소비자가": "20,000원",
        "판매가": "15,000원",
        "할인판매가": "12,900원 (2,100원 할인)",
        "쿠폰적용가": "11,900원",
        "적립금": "150원 (1%)",
        "배송비": "3,000원 (50,000원 이상 구매 시 무료)",
        "상품코드": "P00000BF",
        "브랜드": "모퉁이",
    }
    record = korean_shop(rows, '<a href="#none">바로 구매하기</a><span class="displaynone">SOLD OUT</span>')
    assert_has(record, name="대나무 도마", price="12900", currency="KRW", sku="P00000BF", brand="모퉁이")
    assert_has(record, availability="InStock", image_url="https://shop.example/web/product/big/1.jpg")


@pytest.mark.parametrize(
    "rows",
    [
        {"정가": "15,000원", "판매가": "<b>12,900</b>원"},
        {"판매가": "15,000원", "할인가": "<em>14</em>% <b>12,900</b>원"},
        {"배송비": "3,000원", "판매가": "12,900"},
    ],
)
def test_a_sold_out_korean_product(rows):
    buttons = '<a href="#none" class="displaynone">구매하기</a><img src="/btn.gif" alt="품절">'
    assert_has(korean_shop(rows, buttons), price="12900", availability="OutOfStock")


def test_a_voucher_code_is_no_sku():
    assert shop(f'<p>Use code: SAVE20</p><p class="price">$5</p>{BUY}')["sku"] is None


def test_the_address_gives_a_code_that_the_page_repeats():
    body, url = (
        f'<h1>Oak stool</h1><p class="price">$5</p>{BUY}',
        "https://shop.example/oak-stool-481516.html",
    )
    assert read(body + '<input type="hidden" value="481516">', url=url)["sku"] == "481516"
    assert read(body, url=url)["sku"] is None


def test_a_dollar_sign_means_the_shops_own_dollar():
    assert (
        read('<h1>Oak stool</h1><p class="price">$5</p>', url="https://shop.com.au/p/1")["currency"] == "AUD"
    )
