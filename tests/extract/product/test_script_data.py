import html
import json

import pytest

from tests.support.shops import assert_has, read

SHELL = '<div id="root"></div>'


def next_data(props):
    data = json.dumps({"props": {"pageProps": props}})
    return f'<script id="__NEXT_DATA__" type="application/json">{data}</script>'


def test_an_app_shell_is_read_from_its_state():
    props = {
        "recommendations": [{"name": "유리컵", "price": 3000}],
        "product": {
            "goodsNm": "유리 물병",
            "normalPrice": 15000,
            "salePrice": 12900,
            "currency": "KRW",
            "images": [{"url": "/i/b.jpg"}],
            "goodsCode": "G-77",
            "brand": {"name": "모퉁이"},
            "isSoldOut": True,
        },
    }
    assert read(SHELL + next_data(props)) == {
        "list_price": "15000",
        "variants": [],
        "name": "유리 물병",
        "image_url": "https://shop.example/i/b.jpg",
        "price": "12900",
        "currency": "KRW",
        "sku": "G-77",
        "brand": "모퉁이",
        "availability": "OutOfStock",
        "via": "structured",
    }


STATE = json.dumps({"product": {"name": "Oak stool", "price": {"value": 49.9, "currency": "EUR"}}})


@pytest.mark.parametrize(
    "script",
    [
        f"window.__PRELOADED_STATE__ = {STATE};",
        f'window.__STATE__={STATE[:-1]},"user":undefined}}',
        f"window.state = JSON.parse({json.dumps(STATE)});",
        f"self.__next_f.push([1,{json.dumps('5:' + STATE)}])",
        "var product = {name: 'Oak stool', price: 49.9, // it's cheap\n currency: 'EUR', buy: () => {}};",
        "dataLayer.push({detail: {products: [{'name': 'Oak stool', 'price': '49.9', 'currency': 'EUR'}]}})",
    ],
)
def test_ways_of_embedding_state(script):
    record = read(
        f"{SHELL}<script>{{broken price</script><script>{script}</script>", "<title>Oak stool</title>"
    )
    assert_has(record, name="Oak stool", price="49.9", currency="EUR", via="structured")


def test_state_in_an_attribute():
    assert_has(read(f'<div data-page="{html.escape(STATE)}"></div>'), name="Oak stool", price="49.9")


def test_a_hosted_shops_variables():
    script = """<script>var iProductNo = 31; var product_name = '대나무 도마';
    var product_price = '12900'; var is_soldout_icon = 'T';</script>"""
    assert_has(read(script, "<title>대나무 도마</title>"), price="12900", availability="OutOfStock")


@pytest.mark.parametrize(
    ("fields", "price"),
    [
        ({"salePrice": 15000, "benefitsView": {"discountedSalePrice": 12900}}, "12900"),
        ({"price": 4990, "compare_at_price": None}, "49.90"),
        ({"price": {"centAmount": 4990, "currencyCode": "EUR"}}, "49.90"),
        ({"priceRange": {"minVariantPrice": {"amount": "49.90"}}}, "49.90"),
        ({"prices": {"was": 60, "now": 50}}, "50"),
    ],
)
def test_the_selling_price_in_a_platforms_shape(fields, price):
    assert read(next_data({"product": {"title": "Oak stool", **fields}}))["price"] == price


def test_the_address_picks_one_of_many():
    items = [{"id": n, "name": f"Stool {name}", "price": n} for n, name in ((41, "in ash"), (42, "in oak"))]
    record = read(next_data({"items": items}), "<title>Stool in oak</title>", url="https://shop.example/p/42")
    assert_has(record, name="Stool in oak", price="42")


@pytest.mark.parametrize(
    "props",
    [
        {"products": [{"name": "Ash stool", "price": 5}, {"name": "Oak stool", "price": 7}]},
        {"cart": {"item": {"name": "Ash stool", "price": 5}}},
        {"membership": {"name": "Premium", "price": 5}},
    ],
)
def test_state_about_other_things_is_no_product(props):
    assert read(SHELL + next_data(props), "<title>Corner Shop</title>") is None


def test_boundless_nesting_is_survived():
    script = "<script>price=" + '{"a":' * 5000 + "</script>"
    assert_has(read(f"<h1>Oak stool</h1><p class=price>$5</p>{script}"), price="5")
