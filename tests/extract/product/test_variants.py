"""A product's list price and variants."""

import hashlib
import json
from html import escape

import orjson
import pytest

from issuetracker.domain.rules import Rule
from tests.support.reading import html_page, read

URL = "https://shop.example.kr/p/37"
IN, OUT = "InStock", "OutOfStock"
PRICE = '<p class="price">39,000원</p>'
SIZES = (
    '<select name="option1"><option value="*">- [필수] 옵션을 선택해 주세요 -<option value="**" disabled>-----'
    "<option>S<option>M [품절]<option>L (+2,000원)<option disabled>XL</select>"
)


def record(body=PRICE, after="", head="", **selectors):
    page = html_page(
        f"<main><h1>Linen shirt</h1>{body}<button>구매하기</button></main>{after}",
        f"<title>Linen shirt</title>{head}",
    )
    rules = [Rule("shop.example.kr", "product", {"name": "h1", **selectors})] if selectors else []
    return read(page, *rules, url=URL, target_type="product").record


def offers(*args, **keys):
    found = record(*args, **keys).to_json()
    return found["list_price"], [tuple(each.values()) for each in found["variants"]]


def jsonld(kind="Product", **data):
    return f'<script type="application/ld+json">{json.dumps({"@type": kind, "name": "Linen shirt", **data})}</script>'


def offer(price, stock=IN, **more):
    return {"@type": "Offer", "price": price, "priceCurrency": "KRW", "availability": stock, **more}


@pytest.mark.parametrize(
    "data",
    [
        jsonld(
            "ProductGroup",
            hasVariant=[
                {"@type": "Product", "size": "S", "sku": "A1", "offers": offer(39000)},
                {"@type": "Product", "name": "M", "sku": "A2", "offers": offer(41000, OUT)},
            ],
        ),
        jsonld(
            offers={
                "@type": "AggregateOffer",
                "lowPrice": 39000,
                "offers": [offer(39000, name="S", sku="A1"), offer(41000, OUT, name="M", sku="A2")],
            }
        ),
        "<script>var product = "
        + json.dumps(
            {
                "title": "Linen shirt",
                "price": 3900000,
                "compare_at_price": None,
                "variants": [
                    {
                        "title": "S",
                        "sku": "A1",
                        "price": 3900000,
                        "compare_at_price": None,
                        "available": True,
                    },
                    {
                        "title": "M",
                        "sku": "A2",
                        "price": 4100000,
                        "compare_at_price": None,
                        "available": False,
                    },
                ],
            }
        )
        + "</script>",
        '<form data-product_variations="{}"><select><option value="s">S<option value="m">M</select></form>'.format(
            escape(
                json.dumps(
                    [
                        {
                            "attributes": {"size": "s"},
                            "sku": "A1",
                            "display_price": 39000,
                            "is_in_stock": True,
                        },
                        {
                            "attributes": {"size": "m"},
                            "sku": "A2",
                            "display_price": 41000,
                            "is_in_stock": False,
                        },
                    ]
                )
            )
        ),
        "<script>var option_stock_data = '{}';</script>".format(
            json.dumps(
                {
                    "A1": {"option_value": "S", "option_price": 39000, "use_stock": False, "stock_number": 0},
                    "A2": {"option_value": "M", "option_price": 41000, "use_stock": True, "stock_number": 0},
                    "A3": {"option_value": "L", "is_display": "F"},
                }
            ).replace('"', '\\"')
        ),
    ],
    ids=["group", "offers", "state", "form", "stock table"],
)
def test_variants_come_from_a_shops_data(data):
    assert offers(PRICE + data) == (None, [("S", "A1", "39000", IN), ("M", "A2", "41000", OUT)])


@pytest.mark.parametrize(
    "selectors", [{}, {"variants": {"css": "option", "fields": {"name": {"xpath": "."}}}}]
)
def test_an_option_keeps_its_name_whatever_its_stock_and_price(selectors):
    assert offers(PRICE + SIZES, **selectors)[1] == [
        ("S", None, "39000", IN),
        ("M", None, "39000", OUT),
        ("L", None, "41000", IN),
        ("XL", None, "39000", OUT),
    ]


@pytest.mark.parametrize(
    "other",
    [
        '<select name="option"><option>1<option>2<option>3</select>',
        '<select name="shipping_option"><option>택배<option>퀵 (+9,000원)</select>',
        f'<div class="related-products"><del>59,000원</del>{SIZES}</div>',
        f"<section><h2>추천 상품</h2><p>A cotton shirt for warm days</p>{SIZES}</section>",
        jsonld(offers=[offer(39000, seller={"name": "A"}), offer(41000, seller={"name": "B"})]),
        "<p>정가 39,000원</p>",
    ],
)
def test_other_choices_and_other_products_give_neither(other):
    assert offers(PRICE + other) == (None, [])


@pytest.mark.parametrize(
    ("body", "head"),
    [
        ('<p class="price"><del>59,000원</del> 39,000원</p>', ""),
        ("<table><tr><th>소비자가<td>59,000원<tr><th>판매가<td>39,000원</table>", ""),
        ("<table><tr><th>판매가<td>59,000원<tr><th>할인판매가<td>39,000원</table>", ""),
        (
            "",
            jsonld(
                offers=offer(39000, priceSpecification={"priceType": "StrikethroughPrice", "price": 59000})
            ),
        ),
        (
            "",
            '<meta property="product:price:amount" content="59000">'
            '<meta property="product:sale_price:amount" content="39000">',
        ),
        (
            PRICE,
            '<script>var product = {"title": "Linen shirt", "price": 3900000, "compare_at_price": 5900000}</script>',
        ),
    ],
)
def test_the_former_price_is_the_list_price(body, head):
    found = record(body, head=head).to_json()
    assert (found["price"], found["list_price"]) == ("39000", "59000")


def test_a_rule_names_both():
    body = (
        '<p class="p"><s>59,000원</s> 39,000원</p><ul><li data-sku="A1"><b>S</b><i>재고 있음</i>'
        '<li data-sku="A2"><b>M</b><u>+2,000원</u><i>품절</i></ul>'
    )
    fields = {"name": "b", "sku": {"attribute": "data-sku"}, "price": "u", "availability": "i"}
    assert offers(body, price=".p", list_price=".p", variants={"css": "li", "fields": fields}) == (
        "59000",
        [("S", "A1", None, IN), ("M", "A2", "41000", OUT)],
    )
    off = {"from_metadata": False}
    assert offers(body + SIZES, list_price=off, variants=off) == (None, [])


def test_one_size_selling_out_is_a_change():
    assert record(PRICE + SIZES).digest() != record(PRICE + SIZES.replace(">S<", ">S [품절]<")).digest()


def test_a_product_with_neither_keeps_the_digest_that_is_stored_for_it():
    found = record()
    names = ("name", "image_url", "price", "currency", "sku", "brand", "availability")
    stored = orjson.dumps([found.via, {name: found.to_json()[name] for name in names}])
    assert found.digest() == hashlib.sha256(stored).digest()[:16]
