import json
from dataclasses import replace

import pytest

from issuetracker.domain.record_types import LIST, PRODUCT
from issuetracker.learn import learner
from tests.support.sample_sets import (
    FOOTER,
    MENU,
    headline,
    learn,
    list_page,
    news_page,
    page,
    paragraphs,
    record_of,
    sample_set_of,
    teasers,
)


def links_of(proposals, raw_page):
    return record_of(proposals, replace(raw_page, target_type=LIST))["links"]


@pytest.mark.parametrize("count", [1, 3])
def test_cards_give_their_link_title_and_snippet(count):
    proposals = learn(sample_set_of([list_page(n) for n in range(count)], LIST))
    assert links_of(proposals, list_page(4, 9)) == [
        {"url": f"https://gazette.example/news/{i}", "title": headline(i), "snippet": paragraphs(i)[0]}
        for i in range(5400, 5409)
    ]
    assert proposals[0].selectors["item_container"] == {"css": ".card"}


@pytest.mark.parametrize(
    ("count", "declared", "enabled"), [(3, True, True), (3, False, False), (1, True, False)]
)
def test_a_list_is_enabled_only_from_several_pages_that_declare_its_items(count, declared, enabled):
    def listing(n):
        items = [{"url": f"/news/{5000 + 100 * n + i}"} for i in range(6 * declared)]
        data = json.dumps({"@type": "ItemList", "itemListElement": items})
        script = f'<script type="application/ld+json">{data}</script></head>'
        return replace(list_page(n), body=list_page(n).body.replace(b"</head>", script.encode()))

    [proposal] = learn(sample_set_of([listing(n) for n in range(count)], LIST))
    assert (proposal.evidence.auto_enable_objections() == []) == enabled


@pytest.mark.parametrize(
    ("outer", "item"),
    [
        ("<ul>{}</ul>", '<li><a href="/a/{n}">Story number {n}</a></li>'),
        ('<div id="list">{}</div>', '<a href="/a/{n}">Story number {n}</a><br>'),
        ("{}", '<article><h2><a href="/a/{n}">Story number {n}</a></h2></article>'),
        (
            "<table>{}</table>",
            '<tr><td>{n}</td><td><a href="/a/{n}">Story number {n}</a></td><td>03-01</td></tr>',
        ),
    ],
)
def test_a_plain_list_of_three_links_is_learned_without_the_menu(outer, item):
    def listing(numbers):
        return page(
            "https://plain.example/", MENU + outer.format("".join(item.format(n=n) for n in numbers)) + FOOTER
        )

    proposals = learn(sample_set_of([listing([1, 2, 3])], LIST))
    links = links_of(proposals, listing([4, 5, 6, 7]))
    assert [(link["url"], link["title"]) for link in links] == [
        (f"https://plain.example/a/{n}", f"Story number {n}") for n in (4, 5, 6, 7)
    ]


def test_a_home_page_with_two_kinds_of_item_gives_both():
    def home(n):
        tops = "".join(
            f'<div class="top"><h2><a href="/news/{9000 + i}">{headline(i)}</a></h2></div>'
            for i in (n, n + 1)
        )
        return page(
            "https://gazette.example/", f'{MENU}{tops}<ul class="briefs">{teasers(n + 2)}</ul>{FOOTER}'
        )

    links = links_of(learn(sample_set_of([home(0)], LIST)), home(20))
    assert [link["title"] for link in links] == [headline(n) for n in range(20, 26)]


def test_an_article_is_no_sample_of_a_list():
    (template,) = learner.split_templates(sample_set_of([news_page(1), list_page(0)], LIST))
    assert [each.url for each in template.pages] == [list_page(0).url]


def shop_page(n, declared=True):
    name, price = f"Walnut desk lamp model {'ABCDEFGHIJ'[n]}", 30 + n
    data = {
        "@type": "Product",
        "name": name,
        "image": f"https://shop.example/i/{n}.jpg",
        "sku": f"LMP-{n}00",
        "brand": {"name": "Quayside"},
        "offers": {
            "price": f"{price}.50",
            "priceCurrency": "USD",
            "availability": "https://schema.org/InStock",
        },
    }
    body = f"""{MENU}<div class="detail"><img class="main-photo" src="/i/{n}.jpg"><h1>{name}</h1>
      <span class="brand">Quayside</span><del class="price">$99.00</del><span class="price sale">${price}.50</span>
      <p>SKU: <span class="sku">LMP-{n}00</span></p><p class="stock">In stock</p><button>Add to cart</button></div>
      <div class="related"><a href="/p/other">Oak shelf</a><span class="price">$12.00</span></div>{FOOTER}"""
    head = f'<script type="application/ld+json">{json.dumps(data)}</script>' if declared else ""
    return page(f"https://shop.example/p/{n}", body, head, target_type=PRODUCT)


@pytest.mark.parametrize("count", [1, 3])
def test_a_product_rule_reads_a_page_that_declares_nothing(count):
    proposals = learn(sample_set_of([shop_page(n) for n in range(count)], PRODUCT))
    assert set(proposals[0].selectors) == {
        "name",
        "image_url",
        "price",
        "sku",
        "brand",
        "availability",
        "checks",
    }
    record = record_of(proposals, shop_page(7, declared=False))
    assert [record[name] for name in ("name", "image_url", "price", "sku", "brand", "availability")] == [
        *(
            "Walnut desk lamp model H",
            "https://shop.example/i/7.jpg",
            "37.50",
            "LMP-700",
            "Quayside",
            "InStock",
        )
    ]


def test_a_model_may_point_at_a_product():
    sample_set = sample_set_of([shop_page(n, declared=False) for n in range(3)], PRODUCT)
    lines = learner.prompt_for(sample_set).user.split("\n")

    def number(text):
        return int(
            next(line for line in lines if text in line and "] <" in line).strip()[1:].partition("]")[0]
        )

    reply = {
        "name": number("<h1>"),
        "price": number("price sale"),
        "image_url": number("main-photo"),
        "sku": 0,
    }
    record = record_of([learner.judge_reply(sample_set, json.dumps(reply))], shop_page(7, declared=False))
    assert (record["price"], record["image_url"]) == ("37.50", "https://shop.example/i/7.jpg")


def test_another_products_price_is_left_out_of_a_product_rule():
    sample_set = sample_set_of([shop_page(n) for n in range(3)], PRODUCT)
    proposal = learner.judge_reply(sample_set, '{"name": {"css": "h1"}, "price": {"css": ".related .price"}}')
    assert proposal.selectors == {"name": {"css": "h1"}}
    assert "but the page says '30.50'" in proposal.evidence.notes[0]
    refusal = learner.judge_reply(sample_set, '{"price": {"css": ".related .price"}}')
    assert "price" in refusal.reasons[0]


def test_one_page_does_not_teach_a_product_code_by_a_name_that_any_detail_could_have():
    sample = shop_page(0)
    sample = replace(sample, body=sample.body.replace(b'class="sku"', b'class="value"'))
    [proposal] = learn(sample_set_of([sample], PRODUCT))
    assert "price" in proposal.selectors
    assert "sku" not in proposal.selectors
