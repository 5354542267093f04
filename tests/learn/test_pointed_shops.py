"""What a source points at in a shop's list or product is what the rule reads."""

import json
from dataclasses import replace

import pytest

from issuetracker.domain.record_types import LIST, PRODUCT
from issuetracker.domain.records import Link
from issuetracker.extract.listing.link_shapes import rearranges
from issuetracker.learn import learner
from issuetracker.learn.labels.label import Source
from issuetracker.learn.samples.sample import samples_of
from issuetracker.learn.samples.sample_set import Pointers, Refusal
from tests.support.sample_sets import FOOTER, MENU, number_of, page, record_of, sample_set_of

WARES = ["Lamp", "Shelf", "Stool", "Mirror", "Rug", "Vase"]
ORDERS = [
    "Newest arrivals come first",
    "Lowest prices come first",
    "Most reviewed come first",
    "By maker, from A to Z",
]
ADDRESSES = [
    "/product/{name}/{n}/category/4/display/1/",
    "/p/{name}{letter}",
    "/shop/list.html?cate_no=4&item_no={n}",
]


def category(n, address=ADDRESSES[0]):
    orders = "".join(
        f'<li><a href="?cate_no={n}&amp;sort_method={i}">{text}</a></li>' for i, text in enumerate(ORDERS)
    )
    cards = "".join(
        f'<li class="ware"><img src="/i/{i}.jpg"><p class="name"><a href="{url}">{name}</a></p><b>${i + 9}</b></li>'
        for i, name in enumerate(WARES)
        for url in [address.format(name=name.lower(), n=10 * n + i, letter="abcdefghij"[n])]
    )
    body = f'{MENU}<h1>Home</h1><ul class="ways">{orders}</ul><ul class="wares">{cards}</ul>{FOOTER}'
    return page(f"https://shop.example/shop/list.html?cate_no={n}", body, target_type=LIST)


@pytest.mark.parametrize("address", ADDRESSES)
@pytest.mark.parametrize("form", ["numbers", "selectors"])
def test_a_pointed_list_of_products_passes(form, address):
    sample_set = sample_set_of([category(n, address) for n in range(3)], LIST)
    replies = {
        "numbers": {"item_link": [number_of(sample_set, "Lamp")]},
        "selectors": {"item_container": ".ware", "item_link": "a"},
    }
    proposal = learner.judge_reply(sample_set, json.dumps(replies[form]))
    assert [link["title"] for link in record_of([proposal], category(7, address))["links"]] == WARES
    assert proposal.evidence.sources["item_link"][0] == "model"


def test_a_sort_menu_is_no_list_whoever_takes_it():
    sample_set = sample_set_of([category(n) for n in range(3)], LIST)
    for reply in (
        {"item_link": [number_of(sample_set, "Newest")]},
        {"item_container": ".ways li", "item_link": "a"},
    ):
        assert isinstance(learner.judge_reply(sample_set, json.dumps(reply)), Refusal)
    assert "sort_method" not in repr(learner.propose(sample_set))


@pytest.mark.parametrize(
    ("address", "title", "is_same_list"),
    [
        ("/shoes?sort=price", "Price, from the lowest to the highest", True),
        ("/shoes?board=a&page=2", "2", True),
        ("/shoes?material=2", "Leather", True),
        ("/shoes?filter.v.price.gte=100", "Over 100", True),
        ("/shoes/sort/price-asc", "Price", True),
        ("/shoes/page/2/", "2", True),
        ("/product/list.html?cate_no=4&sort_method=5", "New", True),
        ("/shoes?board=a&wr_id=5&page=2&sort=new", "Notice", False),
        ("/shoes?read=5", "The ferry times change in May", False),
        ("/shoes?page_id=7", "Notice", False),
        ("/shoes?p=4812", "Notice", False),
        ("/shoes/red-boot?color=red", "Boot", False),
        ("/board/list.html?no=812&page=2", "Notice", False),
    ],
)
def test_links_that_only_rearrange_a_list_are_told_from_its_items(address, title, is_same_list):
    link = Link(f"https://shop.example{address}", title)
    assert rearranges(link, "https://shop.example/shoes?board=a") == is_same_list


def ware(n, others_first=False, declared=True):
    data = {
        "@type": "Product",
        "name": f"Lamp {n}",
        "offers": {"price": f"{30 + n}.50", "priceCurrency": "USD"},
    }
    own = f'<div class="detail"><h1>Lamp {n}</h1><span class="price">${30 + n}.50</span><button>Add to cart</button></div>'
    others = f'<div class="also"><a href="/p/x">Oak shelf</a><span class="price">${12 + n}.00</span></div>'
    head = f'<script type="application/ld+json">{json.dumps(data)}</script>' * declared
    body = others + own if others_first else own + others
    return page(f"https://shop.example/p/{n}", MENU + body + FOOTER, head, target_type=PRODUCT)


def point_at_price(sample_set, text):
    reply = {"name": number_of(sample_set, "<h1"), "price": number_of(sample_set, text)}
    return learner.judge_reply(sample_set, json.dumps(reply))


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("count", [1, 3])
def test_a_pointed_price_gets_a_selector_that_no_other_product_shares(count, declared):
    sample_set = sample_set_of([ware(n, declared=declared) for n in range(count)], PRODUCT)
    proposal = point_at_price(sample_set, "$30.50")
    assert proposal.evidence.sources["price"][0] == "model"
    assert record_of([proposal], ware(7, others_first=True, declared=declared))["price"] == "37.50"


def test_a_models_price_does_not_override_the_declared_one():
    proposal = point_at_price(sample_set_of([ware(n) for n in range(3)], PRODUCT), "$12.00")
    assert record_of([proposal], ware(7))["price"] == "37.50"
    assert list(proposal.evidence.disputes[0].readings.items()) == [("metadata", "30.50"), ("model", "12.00")]
    assert "disagree on price" in proposal.evidence.auto_enable_objections()[0]


def test_a_persons_price_does():
    pages = [replace(ware(n), body=ware(n).body.replace(b'"3', b'"2')) for n in range(3)]
    sample_set = sample_set_of(pages, PRODUCT)
    shown = next(samples_of(sample_set)).document.select(".detail .price")
    proposal = learner.learn_from(sample_set, Pointers(Source.PERSON, {"price": shown}))
    assert record_of([proposal], pages[1])["price"] == "31.50"
    assert proposal.evidence.disputes[0].readings == {"person": "30.50", "metadata": "20.50"}
