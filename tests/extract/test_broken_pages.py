"""Small pages of the kinds that have broken other scrapers. The expected values are model-labelled."""

import json
from pathlib import Path

import pytest

from issuetracker.domain.rules import Rule
from tests.support.reading import read

CASES = [
    json.loads(line) for line in Path(__file__).with_name("broken_pages.jsonl").read_bytes().splitlines()
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_page_is_read_as_a_browser_shows_it(case):
    rule = Rule("*", str(case["type"]), case["rule"])
    body = case["html"].encode(case["encoding"])
    record = read(body, rule, url=case["url"], target_type=rule.target_type).record.to_json()
    text = " ".join(record.get("main_content", "").split())
    for name, expected in case["expect"].items():
        if name == "main_content_has":
            assert [piece for piece in expected if piece not in text] == []
        elif name == "main_content_lacks":
            assert [piece for piece in expected if piece in text] == []
        elif name == "urls":
            assert [link["url"] for link in record["links"]] == expected
        elif name == "published_at":
            assert record[name].startswith(expected)
        else:
            assert record[name] == expected
