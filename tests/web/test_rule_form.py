import pytest

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.json_schema import read_schema
from issuetracker.operations.rule_places import places_of
from issuetracker.web.console import rule_form
from issuetracker.web.console.wording import differences
from tests.support import bid_site

TYPES = {**BUILT_IN_TYPES, "tender": read_schema(bid_site.SCHEMA)[0]}


def form_of(kind, selectors):
    inputs, others = rule_form.split(selectors, places_of(TYPES[kind], selectors))
    form = {
        f"{rule_form.form_id(place)}.{part}": text for place, given in inputs for part, text in given.items()
    }
    return form | {"host": "a.example", "target_type": kind, "others": others}


@pytest.mark.parametrize(
    ("kind", "selectors"),
    [
        ("tender", bid_site.RULE),
        (
            "tender",
            {"fields": {"files": {"fields": {"url": {"attribute": "href"}}}, "subjet": {"css": "h1"}}},
        ),
        (
            "page",
            {
                "title": {"xpath": "//h1\n[1]", "regex": " (.*) ", "template": "{1} ", "atribute": "x"},
                "main_content": {
                    "label": "본문",
                    "span": True,
                    "exclude": [".a"],
                    "exclude_lines": ["\u202e"],
                },
                "author": {"from_metadata": False},
                "fields": {
                    "title": {"json": "a"},
                    'a.b "<c>/%41': {"css": "i"},
                    "a": {"fields": {"b": {"css": "b"}}},
                },
            },
        ),
        (
            "list",
            {
                "item_container": {"css": "dt", "span": 2, "fields": {"fields": {"css": "i", "multi": True}}},
                "item_link": {"attribute": "onclick", "template": "/{1}"},
                "link_patterns": {"limit": 3},
            },
        ),
    ],
)
def test_a_form_that_is_saved_untouched_gives_the_same_rule(kind, selectors):
    assert rule_form.read_form(form_of(kind, selectors), TYPES).selectors == selectors


def test_a_field_whose_locator_is_cleared_is_left_out():
    form = form_of("page", {"title": {"css": "h1"}, "fields": {"press": {"css": "img", "attribute": "alt"}}})
    assert rule_form.read_form(form | {"fields/press.css": ""}, TYPES).selectors == {"title": {"css": "h1"}}


def test_two_versions_differ_by_nested_field():
    before, after = ({"fields": {"a": "h1", "b": {"css": "li", "fields": {"c": css}}}} for css in "ij")
    assert differences(before, after) == [("fields.b.c", "i", "j")]
