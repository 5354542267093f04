from dataclasses import replace

import pytest

from issuetracker.domain.json_schema import read_schema
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.rules import Rule
from issuetracker.learn.repair import with_operators_keys
from tests.support.sample_sets import (
    described,
    learn,
    list_page,
    news_page,
    paragraphs,
    record_of,
    sample_set_of,
)
from tests.support.user_types import TEXT, object_of

STALE = {"title": {"css": ".old-title"}, "main_content": {"css": ".old-body"}}
ARTICLES = [described(news_page(n), paragraphs(n)[0]) for n in range(4)]


def repaired(selectors, pages=ARTICLES, name=PAGE, record_type=None):
    sample_set = sample_set_of(pages, record_type or name, active=Rule("gazette.example", name, selectors))
    [proposal] = learn(sample_set)
    return with_operators_keys(sample_set, proposal)


def test_a_repair_keeps_what_the_operator_added_and_is_judged_with_it():
    added = {"fields": {"desk": {"css": ".kicker"}}, "next_page": {"css": "a.more"}}
    proposal = repaired(STALE | added | {"author": {"css": ".old-author", "from_metadata": False}})
    assert added.items() <= proposal.selectors.items()
    assert proposal.selectors["author"]["from_metadata"] is False
    assert proposal.selectors["author"]["css"] != ".old-author"
    assert record_of([proposal], news_page(7))["fields"] == {"desk": "Town"}

    evidence = proposal.evidence
    assert evidence.samples[0].values["desk"] == "Town"
    assert added.keys().isdisjoint(change.field for change in evidence.changes)
    assert "kept from version 1: fields, next_page, author.from_metadata" in evidence.notes
    assert evidence.auto_enable_objections() == []


def test_a_refusal_of_the_metadata_stays_where_no_selector_is_learned():
    pages = [replace(page, body=page.body.replace(b">Town</a>", b"></a>")) for page in ARTICLES]
    proposal = repaired(STALE | {"category": {"from_metadata": False}}, pages)
    assert proposal.selectors["category"] == {"from_metadata": False}
    assert record_of([proposal], pages[0])["category"] is None


def test_a_repair_of_a_list_keeps_the_fields_of_its_items():
    container = {"css": ".old-card", "fields": {"desk": {"css": ".section"}}}
    pages = [list_page(n) for n in range(2)]
    proposal = repaired({"item_container": container, "item_link": {"css": "a"}}, pages, LIST)
    assert [link["fields"] for link in record_of([proposal], pages[0])["links"]] == [{"desk": "World"}] * 6


@pytest.mark.parametrize("required", [[], ["desk"]])
def test_a_kept_field_that_no_longer_works_needs_a_person(required):
    record_type = read_schema({"title": PAGE, **object_of(required, desk=TEXT)})[0]
    proposal = repaired(STALE | {"fields": {"desk": {"css": ".old-desk"}}}, record_type=record_type)
    assert proposal.selectors["fields"] == {"desk": {"css": ".old-desk"}}
    assert proposal.evidence.passed
    assert "desk" in proposal.evidence.auto_enable_objections()[0]
