import html
import json

import pytest

from tests.support.shops import assert_has, cards, jsonld, meta, product, read

TITLE = "<title>Oak stool | Corner Shop</title>"
IN, OUT = "https://schema.org/InStock", "http://schema.org/OutOfStock"


def test_a_product_in_a_graph_with_references():
    graph = [
        {"@type": "Organization", "name": "Corner Shop"},
        product(image={"@id": "#photo"}, brand={"@id": "#maker"}, sku="OS-1")
        | {"@type": ["Product", "Thing"]},
        {"@type": "ImageObject", "@id": "#photo", "url": "/i/stool.jpg"},
        {"@type": "Brand", "@id": "#maker", "name": "Northpeg"},
    ]
    assert read(head=jsonld({"@graph": graph})) == {
        "list_price": None,
        "variants": [],
        "name": "Oak stool",
        "image_url": "https://shop.example/i/stool.jpg",
        "price": "49.90",
        "currency": "EUR",
        "sku": "OS-1",
        "brand": "Northpeg",
        "availability": None,
        "via": "structured",
    }


GOOD = json.dumps(product())


@pytest.mark.parametrize(
    "blocks",
    [
        jsonld(GOOD[:-1] + ', "description": "Warm.\n\tSoft."}'),
        jsonld(html.escape(GOOD)),
        jsonld(GOOD[:-2] + ",},}"),
        jsonld(f"//<![CDATA[\n{GOOD};\n//]]>"),
        jsonld('{"@type": "Product", "name": ') + jsonld(GOOD),
        jsonld({"@type": "ItemPage", "mainEntity": product()}),
        jsonld(product() | {"@type": "http://schema.org/Product"}),
        jsonld(GOOD.replace("offers", "Offers").replace('"price"', '"Price"')),
        jsonld({"@type": "Product", "name": "Oak stool", "aggregateRating": {}}) + jsonld(GOOD),
        jsonld(
            {"@type": "Offer", "price": "49.90", "priceCurrency": "EUR", "itemOffered": {"name": "Oak stool"}}
        ),
    ],
)
def test_untidy_json_ld_is_read(blocks):
    assert_has(read(head=blocks), name="Oak stool", price="49.90", currency="EUR")


def test_entities_and_tags_leave_a_name():
    name = read(head=jsonld(product("Salt &amp; pepper<br>cook&#39;s set")))["name"]
    assert name == "Salt & pepper cook's set"


@pytest.mark.parametrize(
    ("offers", "price"),
    [
        ({"@type": "AggregateOffer", "lowPrice": "$1,140.00", "highPrice": "$1,300.00"}, "1140.00"),
        ({"@type": "AggregateOffer", "offers": [{"price": 5}, {"price": 7}]}, "5"),
        ([{"price": 5, "availability": OUT}, {"price": 7, "availability": IN}], "7"),
        ([{"price": 0}, {"price": 7}], "7"),
        ({"priceSpecification": [{"price": 9, "priceType": "StrikethroughPrice"}, {"price": 7}]}, "7"),
        ({"price": 9, "priceSpecification": {"price": 7, "priceType": "https://schema.org/SalePrice"}}, "7"),
        ({"price": "0.00"}, None),
    ],
)
def test_the_selling_price_among_offers(offers, price):
    assert read(head=jsonld(product(offers=offers)))["price"] == price


def test_the_address_selects_a_variant():
    variants = [
        {"sku": f"S-{n}", "offers": {"url": f"/p/7?variant={n}", "price": n, "availability": stock}}
        for n, stock in ((1, IN), (2, OUT))
    ]
    head = jsonld({"@type": "ProductGroup", "name": "Oak stool", "hasVariant": variants})
    assert_has(read(head=head), price="1", sku="S-1", availability="InStock")
    selected = read(head=head, url="https://shop.example/p/7?variant=2")
    assert_has(selected, name="Oak stool", price="2", sku="S-2", availability="OutOfStock")


def test_a_product_is_in_stock_while_one_size_is():
    sizes = [
        product(sku=f"S-{n}", offers={"price": 5, "availability": stock}) for n, stock in enumerate((OUT, IN))
    ]
    assert read(head=jsonld(sizes))["availability"] == "InStock"


@pytest.mark.parametrize(
    "others",
    [
        product("Pine shelf", "5.00"),
        product("Oak stool cushion", "5.00"),
        product("Oak stool", "5.00", url="/p/8"),
        {"@type": "ItemList", "itemListElement": [product("Pine shelf", "5.00")]},
    ],
)
def test_other_products_do_not_displace_the_pages_own(others):
    record = read("<h1>Oak stool</h1>", TITLE + jsonld(others) + jsonld(product()))
    assert_has(record, name="Oak stool", price="49.90")


def test_a_recommended_product_lends_no_price():
    head = jsonld([{"@type": "Product", "name": "Oak stool"}, product("Pine shelf", "5.00", sku="PS-1")])
    assert_has(read("<h1>Oak stool</h1>", head), name="Oak stool", price=None, sku=None)


def microdata(name, offer, extra=""):
    return (
        f'<div itemscope itemtype="https://schema.org/Product">{extra}<h2 itemprop="name">{name}</h2>'
        f'<div itemprop="offers" itemscope itemtype="https://schema.org/Offer">{offer}</div></div>'
    )


@pytest.mark.parametrize(
    ("offer", "price", "currency"),
    [
        ('<span itemprop="price">1.299,00&nbsp;€</span>', "1299.00", "EUR"),
        ('<span itemprop="price">1.299</span><meta itemprop="priceCurrency" content="EUR">', "1299", "EUR"),
        (
            '<b itemprop="priceCurrency" content="CAD">$</b><b itemprop="price" content="2150.00">2,150</b>',
            "2150.00",
            "CAD",
        ),
        ('<del itemprop="price">$20</del><b itemprop="price">$15</b>', "15", "USD"),
        ('<p itemprop="price"><s>$20</s> $15</p>', "15", "USD"),
        ('<p itemprop="price">$15<sup>99</sup></p>', "15.99", "USD"),
    ],
)
def test_microdata_prices(offer, price, currency):
    assert_has(read(microdata("Tent", offer)), name="Tent", price=price, currency=currency, via="structured")


def test_a_nested_items_name_is_not_the_products():
    brand = '<p itemprop="brand" itemscope><b itemprop="name">Northpeg</b></p>'
    offer = f'<link itemprop="availability" href="{OUT}">'
    assert_has(
        read(microdata("Tent", offer, brand)), name="Tent", brand="Northpeg", availability="OutOfStock"
    )


def test_microdata_among_recommendations_is_passed_over():
    related = microdata("Tent pegs", '<b itemprop="price">$3</b>')
    body = f'<h1>Tent</h1><p class="price">$90</p><div class="related">{related}</div>'
    assert_has(read(body), name="Tent", price="90", via="generic")


def test_rdfa():
    body = """<div vocab="https://schema.org/" typeof="Product"><span property="name">Anvil</span>
    <img property="image" src="/a.jpg"><div rel="schema:offers"><div typeof="schema:Offer">
    <meta property="schema:priceCurrency" content="USD">
    <span property="schema:price">119.99</span></div></div></div>"""
    assert_has(
        read(body), name="Anvil", price="119.99", currency="USD", image_url="https://shop.example/a.jpg"
    )


def test_open_graph_in_the_body():
    tags = {
        "og:title": "유리 물병 - 모퉁이가게",
        "og:site_name": "모퉁이가게",
        "og:image": "//img.example/b.jpg",
        "product:price:amount": "₩12,900",
        "product:availability": "out of stock",
    }
    expected = {"name": "유리 물병", "price": "12900", "currency": "KRW", "availability": "OutOfStock"}
    assert_has(read(meta(tags)), image_url="https://img.example/b.jpg", via="structured", **expected)


def test_an_open_graph_sale_price_replaces_the_price_that_it_reduces():
    tags = meta({"product:price:amount": "49.90", "product:sale_price:amount": "39.90"})
    assert_has(read(head=jsonld(product()) + tags), price="39.90", currency="EUR")


def test_earlier_sources_win_and_later_ones_fill_gaps():
    tags = meta({"og:title": "Tagged", "og:image": "/og.jpg", "product:price:amount": "1.00"})
    body = '<h1>Oak stool</h1><p class="price">2,00 €</p><p>SKU: B-2</p><p>Brand: Northpeg</p><p>In stock</p>'
    record = read(body, jsonld(product(sku="A-1")) + tags)
    assert_has(record, name="Oak stool", price="49.90", sku="A-1", image_url="https://shop.example/og.jpg")
    assert_has(record, brand="Northpeg", availability="InStock")


@pytest.mark.parametrize(
    ("stated", "shown", "price"),
    [
        ("49.90", "<del>49,90 €</del> 39,90 €", "39.90"),
        ("4990", "49,90 €", "49.90"),
        ("1.299", "1.299 €", "1299"),
    ],
)
def test_the_page_corrects_a_former_or_misscaled_price(stated, shown, price):
    body = f'<h1>Oak stool</h1><p class="price">{shown}</p>' + cards()
    assert read(body, jsonld(product(price=stated)))["price"] == price


def test_a_database_key_gives_way_to_the_labelled_code():
    assert read("<h1>Oak stool</h1><p>Product code: 5045</p>", jsonld(product(sku="991")))["sku"] == "5045"
    assert read("<h1>Oak stool</h1>", jsonld(product(sku="991")))["sku"] == "991"


@pytest.mark.parametrize(
    "junk", [None, 5, True, [], [[None]], {}, {"@id": []}, {"@value": {}}, "\x00", "http://["]
)
def test_a_property_of_any_shape_does_no_harm(junk):
    names = ("image", "brand", "sku", "url", "hasVariant", "@id", "mainEntity", "productID")
    offer = dict.fromkeys(("url", "availability", "priceCurrency", "priceSpecification", "offers"), junk)
    data = product(offers=[junk, offer | {"price": "5"}]) | dict.fromkeys(names, junk)
    assert_has(read(head=jsonld(data)), name="Oak stool", price="5")
