import pickle

import pytest

from issuetracker.domain.failures import Code, CrawlError
from tests.support.shops import assert_has, jsonld, page, product, read, reading

BODY = """<p id="n">Ash stool</p><p id="p"><del>1.499,00 €</del> <b>1.299,00 €</b></p>
<img id="i" src="/a.jpg">
<p id="s">Art.-Nr.: A-12</p><p id="a">Ausverkauft</p><p id="d" data-price="12.750" data-currency="kwd"></p>"""


def css(**selectors):
    return {name: {"css": selector} for name, selector in selectors.items()}


def test_a_rule_comes_first_and_other_sources_fill_its_gaps():
    selectors = css(name="#n", price="#p", image_url="#i", sku="#s", availability="#a", brand="#missing")
    found = reading(page(BODY, jsonld(product(brand="Northpeg"))), selectors)
    assert found.from_rule == {
        "name": "Ash stool",
        "image_url": "https://shop.example/a.jpg",
        "price": "1299.00",
        "currency": "EUR",
        "sku": "A-12",
        "availability": "OutOfStock",
    }
    assert found.product.to_json() == {
        **found.from_rule,
        "brand": "Northpeg",
        "list_price": "1499.00",
        "variants": [],
    }
    assert found.via == "rule"
    assert pickle.loads(pickle.dumps(found)) == found


def test_a_selector_that_also_matches_a_crossed_out_price():
    assert read(BODY, selectors=css(price="#p > *"))["price"] == "1299.00"


def test_attributes_are_read_as_data():
    selectors = {name: {"css": "#d", "attribute": f"data-{name}"} for name in ("price", "currency")}
    assert_has(read(BODY, selectors=selectors), price="12.750", currency="KWD", via="rule")


def test_a_declared_currency_settles_what_a_rules_dollar_sign_means():
    record = read("<b>$49.90</b>", jsonld(product(currency="CAD")), selectors=css(price="b"))
    assert_has(record, price="49.90", currency="CAD")


def test_a_declared_currency_also_holds_for_a_price_that_the_data_lacks():
    record = read("<b>$39.90</b>", jsonld(product(currency="CAD")), selectors=css(price="b"))
    assert_has(record, price="39.90", currency="CAD")


def test_structured_data_reads_a_page_that_the_rule_misses():
    record = read(BODY, jsonld(product()), selectors=css(name=".gone", sku="#s"))
    assert_has(record, name="Oak stool", sku="A-12", via="structured")


@pytest.mark.parametrize("selectors", [{}, css(sku="#s"), css(name=" ")])
def test_a_rule_needs_one_required_selector(selectors):
    with pytest.raises(CrawlError, match="name, image_url, price") as raised:
        read(BODY, jsonld(product()), selectors=selectors)
    assert raised.value.code is Code.EMPTY_SELECTOR


def test_a_rule_that_finds_nothing_names_its_fields_and_selectors():
    with pytest.raises(CrawlError, match=r"name .*\.gone.*price .*p\.ask") as raised:
        read('<p class="ask">Ask us</p>', selectors=css(name=".gone", price="p.ask"))
    assert raised.value.code is Code.PARSE_FAILURE
