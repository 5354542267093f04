"""Validating rules of a user's type, users' fields on built-in types, and locators other than CSS."""

import json
from dataclasses import replace

import pytest

from issuetracker.domain.json_schema import read_schema
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import LIST, PRODUCT
from issuetracker.domain.rules import Rule
from issuetracker.extract.read import read_page
from issuetracker.learn.validate.assess import assess
from issuetracker.learn.validate.evidence import Evidence
from tests.support.bid_site import RULE, SCHEMA, subject, tender
from tests.support.sample_sets import headline, list_page, news_page, page, paragraphs, sample_set_of, teasers

TENDER = read_schema(SCHEMA)[0]
ARTICLE = {"title": {"css": "h1"}, "main_content": {"css": ".story-body", "exclude": [".related", ".x7"]}}
CARDS = {"item_container": {"css": ".card"}, "item_link": {"css": "h3 a"}}


def tenders(**changes):
    pages = [RawPage.from_text(f"https://bid.example/bid/{n}", tender(n, **changes)) for n in range(3)]
    return sample_set_of(pages, TENDER)


def with_fields(**specs):
    return {"fields": RULE["fields"] | specs}


def test_values_come_by_path_as_the_record_holds_them():
    evidence = assess(tenders(), RULE)
    first = evidence.samples[0]
    assert first.values == {
        "subject": subject(0),
        "budget": "120000000",
        "closes": "2026-04-30",
        "files": '{"name": "공고문.pdf", "url": "https://bid.example/file?id=0"}',
        "files.name": "공고문.pdf",
        "files.url": "https://bid.example/file?id=0",
    }
    assert (first.lengths["subject"], first.lengths["files.url"]) == (len(subject(0)), 1)
    assert evidence.scores == dict.fromkeys(TENDER.by_path(), 1)
    # The budget and the date are the same on every page.
    assert (evidence.faults, evidence.field_faults, evidence.doubts) == ((), {}, ())
    assert Evidence.from_json(json.loads(json.dumps(evidence.to_json()))) == evidence
    assert evidence.auto_enable_objections() == ["it was not tested on a page that the proposer had not seen"]


def test_a_pages_error_is_the_workers_and_the_other_fields_still_show():
    sample_set = tenders(heading="h2")
    evidence = assess(sample_set, RULE)
    rules, options = {"tender": Rule("bid.example", "tender", RULE)}, ReadOptions(types={"tender": TENDER})
    reading = read_page(replace(sample_set.pages[0], target_type="tender"), rules, options)
    assert evidence.samples[0].error == reading.error.message
    assert evidence.samples[0].values["budget"] == "120000000"
    assert len(evidence.faults) == 1 and "subject" in evidence.faults[0]


def test_a_wrong_type_and_a_miss_are_faults_of_their_fields():
    evidence = assess(tenders(budget="추후 공지"), with_fields(closes={"css": ".deadline"}))
    assert evidence.passed and evidence.field_faults.keys() == {"budget", "closes"}
    assert "'추후 공지', which is not a whole number" in evidence.field_faults["budget"]
    assert "matched nothing" in evidence.field_faults["closes"]
    assert evidence.scores["budget"] == 0


def test_a_misspelt_key_is_among_the_notes_even_if_the_rule_cannot_run():
    assert "attribute" in assess(tenders(), with_fields(subject={"css": "h1", "atribute": "id"})).notes[0]
    evidence = assess(tenders(), with_fields(subject={"xpth": "//h1"}))
    assert not evidence.passed and "xpath" in evidence.notes[0]


def test_a_bare_tag_is_a_catch_all_only_where_nothing_narrows_it():
    rows = {"css": "li", "fields": {"name": {"css": "a"}}}
    evidence = assess(tenders(), with_fields(files=rows, budget={"css": "body", "label": "예산"}))
    assert (evidence.faults, evidence.field_faults) == ((), {})
    assert "catch-all" in assess(tenders(), with_fields(subject={"css": "p"})).faults[0]


def test_json_replies_serve_as_samples():
    pages = [
        RawPage.from_text(
            f"https://bid.example/api/{n}", json.dumps({"name": headline(n), "text": paragraphs(n)[0]})
        )
        for n in range(3)
    ]
    evidence = assess(sample_set_of(pages, TENDER), {"fields": {"subject": {"json": "name"}}})
    assert evidence.passed and evidence.samples[1].values == {"subject": headline(1)}
    evidence = assess(sample_set_of(pages), {"title": {"json": "name"}, "main_content": {"json": "text"}})
    assert evidence.passed and evidence.samples[1].values["main_content"] == paragraphs(1)[0]
    links = {"item_container": {"json": "@"}, "item_link": {"json": "length(name)", "template": "/bid/{1}"}}
    assert assess(sample_set_of(pages, LIST), links).passed


@pytest.mark.parametrize(
    "changes",
    [
        {"main_content": {"xpath": "//div[@class='story-body']/p", "multi": True}},
        {"title": {"css": "title", "regex": r"(.*) \|"}, "published_at": {"xpath": "//time/@datetime"}},
        {"fields": {"desk": {"css": ".kicker"}, "title": {"css": ".logo"}}},
    ],
)
def test_an_article_rule_may_use_any_locator_and_add_fields(changes):
    evidence = assess(sample_set_of([news_page(n) for n in range(3)]), ARTICLE | changes)
    assert (evidence.faults, evidence.field_faults) == ((), {})
    assert evidence.samples[0].values["title"] == headline(0)
    assert evidence.samples[0].values.get("desk") == ("Town" if "fields" in changes else None)


def test_a_body_by_xpath_is_still_judged():
    rule = ARTICLE | {"main_content": {"xpath": "//section[@class='comments']"}}
    assert not assess(sample_set_of([news_page(n) for n in range(3)]), rule).passed


def test_the_fields_of_a_lists_items_are_judged():
    container = {"css": ".card", "fields": {"desk": {"css": ".section"}, "date": {"css": "time"}}}
    rule = CARDS | {"item_container": container, "item_snippet": {"xpath": "./p"}}
    evidence = assess(sample_set_of([list_page(0)], LIST), rule)
    assert evidence.passed and list(evidence.field_faults) == ["links.date"]
    assert evidence.samples[0].values["links.desk"].split() == ["World"] * 6
    assert evidence.samples[0].lengths["links.desk"] == evidence.samples[0].lengths["item_snippet"] == 6


def test_links_that_a_rule_builds_are_not_measured_against_the_pages_own():
    rows = "".join(f"<tr><td><a href=\"javascript:go('{n}')\">{headline(n)}</a></td></tr>" for n in range(5))
    board = page("https://bid.example/board", f"<table>{rows}</table><ul>{teasers(1, 8)}</ul>")
    link = {"css": "a", "attribute": "href", "regex": r"\d+", "template": "/view?id={1}"}
    assert assess(sample_set_of([board], LIST), {"item_container": {"css": "tr"}, "item_link": link}).passed


def test_a_product_rule_may_leave_all_but_a_users_field_to_structured_data():
    data = {"@type": "Product", "name": "Kettle", "offers": {"price": "20", "priceCurrency": "EUR"}}
    head = f'<script type="application/ld+json">{json.dumps(data)}</script>'
    kettle = page("https://shop.example/p/1", "<h1>Kettle</h1><dl><dt>Colour<dd>Red</dl>", head)
    evidence = assess(sample_set_of([kettle], PRODUCT), {"fields": {"colour": {"label": "Colour"}}})
    assert evidence.passed and evidence.samples[0].values == {"colour": "Red"}
