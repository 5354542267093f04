import json

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.rules import Rule
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.learn.validate.assess import assess
from issuetracker.operations.record_evidence import read_records
from issuetracker.web.console.pages import render
from issuetracker.web.console.rule_view import RuleView
from tests.support.news_site import LIST_RULE, PAGE_RULE, article, listing, title


def reviewed(kind, selectors, html):
    pages, rule = (RawPage.from_text("https://a.example/news/1", html),), Rule("a.example", kind, selectors)
    evidence = assess(SampleSet("a.example", BUILT_IN_TYPES[kind], pages), selectors)
    evidence = read_records(evidence, rule, pages, ReadOptions())
    view = RuleView.of(rule, BUILT_IN_TYPES[kind])
    return evidence.samples[0], render("evidence.html", rule=rule, view=view, evidence=evidence, samples=[])


def test_a_selector_that_misses_shows_what_the_metadata_puts_in_its_place():
    html = article(1, head='<meta name="author" content="김바다">')
    sample, screen = reviewed("page", PAGE_RULE | {"author": ".nobody"}, html)
    assert (sample.values["author"], sample.from_metadata) == ("김바다", ("author",))
    assert "김바다" in screen and "Fails validation in author" in screen


def test_a_product_shows_what_its_structured_data_adds():
    data = {
        "@type": "Product",
        "name": "Kettle",
        "sku": "K-1",
        "offers": {"price": "12", "priceCurrency": "USD"},
    }
    html = f'<script type="application/ld+json">{json.dumps(data)}</script><h1>Kettle</h1>'
    sample, screen = reviewed("product", {"name": "h1"}, html)
    assert set(sample.from_metadata) == {"price", "currency", "sku"}
    assert "K-1" in screen


def test_a_product_shows_its_variants_whether_or_not_the_rule_reads_them():
    html = '<h1>Kettle</h1><p class="price">$12</p><select name="size"><option>Small<option>Large - Sold out</select>'
    for own in (
        {},
        {"list_price": "del", "variants": {"css": "select option", "fields": {"name": {"xpath": "."}}}},
    ):
        sample, screen = reviewed("product", {"name": "h1", **own}, html)
        assert sample.values["variants.name"] == "Small\nLarge"
        assert "OutOfStock" in screen and "Fails validation" not in screen


def test_a_list_shows_the_titles_that_its_links_give():
    sample, screen = reviewed("list", LIST_RULE, listing(range(4)))
    assert sample.values["item_title"].split("\n") == [title(n) for n in range(4)]
    assert title(0) in screen and "(no selector)" in screen
