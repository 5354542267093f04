"""A learned product rule on a page with something that its samples lacked."""

import pytest

from issuetracker.domain.pages import RawPage
from issuetracker.domain.record_types import PRODUCT
from tests.support.sample_sets import learn, record_of, sample_set_of
from tests.support.shops import assert_has, jsonld, meta, product

NAMES = ["린넨 셔츠", "대나무 도마", "유리 물병", "면 앞치마"]


def ware(n, *, has_data, row="", is_sold_out=False):
    name, price = NAMES[n], 1000 * (30 + n)
    head = meta({"og:type": "product", "og:title": f"모시랩 {name} - 사이즈와 후기 | 소소상점"})
    if has_data:
        head += meta({"product:price:amount": price, "product:availability": "in stock"})
        head += jsonld(product(name, price, "KRW"))
    buy, notice = ("displaynone", "") if is_sold_out else ("", "displaynone")
    body = f"""<div class="headingArea"><h2>{name}</h2></div><img class="big" src="/{n}.jpg" alt="{name}">
    <table><tr><th>판매가<td><strong id="price_text">{price:,}원</strong>{row}</table>
    <a href="#none" class="buy {buy}">바로 구매하기</a><span class="soldout {notice}">SOLD OUT</span>"""
    html = f'<html lang="ko"><head>{head}</head><body>{body}</body></html>'
    return RawPage.from_text(f"https://shop.example/product/{n}", html, target_type=PRODUCT)


@pytest.mark.parametrize("has_data", [True, False])
def test_a_sale_row_and_a_sold_out_notice_are_heeded(has_data):
    proposals = learn(sample_set_of([ware(n, has_data=has_data) for n in range(3)], PRODUCT))

    def read(**details):
        return record_of(proposals, ware(3, has_data=has_data, **details))

    assert_has(read(), via="rule", name=NAMES[3], price="33000", availability="InStock")
    assert_has(read(row="<tr><th>할인판매가<td>26,400원"), via="rule", price="26400")
    assert_has(read(is_sold_out=True), via="rule", availability="OutOfStock")
