"""A user's type, through the commands."""

import csv
import io
import json

import pytest

from tests.support.bid_site import RULE, SCHEMA, add_type, raw_tenders, tender, tender_fields
from tests.support.news_site import PAGE_RULE, article
from tests.support.product import Product
from tests.support.user_types import INTEGER, TEXT, object_of

ADDRESS = "https://bid.example/bid/1"


def test_a_type_is_added_listed_shown_and_removed(product):
    with_bound = SCHEMA | {"properties": SCHEMA["properties"] | {"lots": {"type": "integer", "minimum": 1}}}
    assert (
        '"minimum" is not enforced' in product.run("types", "add", product.write("t.json", with_bound)).stderr
    )
    listed = {row["name"]: row for row in product.run("types", "list", "--json").json}
    assert list(listed) == ["page", "list", "product", "tender"]
    assert listed["tender"]["fields"] == ["subject", "budget", "closes", "files", "lots"]
    assert product.run("types", "show", "Tender").json == with_bound
    assert product.run("types", "show", "article").json["properties"]["main_content"] == {"type": "string"}
    # A product needs only one of its name, picture and price.
    assert {"type": "null"} in product.run("types", "show", "product").json["properties"]["price"]["anyOf"]

    rule_id = product.add_rule("bid.example", RULE, target_type="tender")
    assert "in use (rules: 1" in product.run("types", "remove", "tender", expect=2).stderr
    product.run("rules", "delete", rule_id)
    product.run("types", "remove", "tender")
    assert "not a known type" in product.run("types", "show", "tender", expect=2).stderr
    assert "built in" in product.run("types", "remove", "page", expect=2).stderr


def test_an_unsupported_keyword_is_named_and_nothing_is_stored(product):
    schema = SCHEMA | {"properties": {"subject": {"oneOf": [TEXT, INTEGER]}}}
    refused = product.run("types", "add", product.write("t.json", schema), expect=2).stderr
    assert 'subject: the keyword "oneOf"' in refused
    assert product.value("SELECT count(*) FROM record_types") == 0


def test_a_schema_file_serves_with_no_database(tmp_path):
    product = Product(tmp_path)
    page, schema = product.write("1.html", tender(1)), product.write("t.json", SCHEMA)
    given = (page, "--url", ADDRESS, "--schema", schema)
    [record] = product.run("extract", *given, "--rule", product.write("r.json", RULE)).lines
    assert (record["target_type"], record["fields"]) == ("tender", tender_fields("https://bid.example", 1))
    assert "120000000" in product.run("rules", "test", "r.json", *given).stdout

    assert "which type" in product.run("extract", page, "--rule", "r.json", expect=2).stderr
    assert "not a known type" in product.run("extract", page, "--type", "tendr", expect=2).stderr
    [failure] = product.run(
        "extract", product.write("p.jsonl", raw_tenders("a.example", [1], target_type="tendr")), expect=1
    ).lines
    assert failure["error"]["code"] == "INVALID_MESSAGE"
    assert not (tmp_path / "data").exists()


def test_a_stored_name_works_in_options_rule_files_and_messages(product):
    add_type(product)
    rule = product.write(
        "r.json", {"host_pattern": "bid.example", "target_type": "tender", "selectors": RULE}
    )
    untyped = product.write("u.jsonl", raw_tenders("bid.example", [1]))
    typed = product.write("t.jsonl", raw_tenders("bid.example", [1], target_type="tender"))
    for arguments in ((untyped,), (untyped, "--type", "tender"), (typed,)):
        [record] = product.run("extract", *arguments, "--rule", rule).lines
        assert record["fields"] == tender_fields("https://bid.example", 1)


@pytest.mark.parametrize(
    "command",
    [
        ("crawl", ADDRESS),
        ("submit", ADDRESS),
        ("learn", ADDRESS),
        ("sources", "add", ADDRESS),
        ("rules", "regenerate", "bid.example"),
        ("export",),
        ("reparse",),
    ],
)
def test_an_unknown_name_is_refused_with_the_known_ones(product, command):
    assert "use page, list or product" in product.run(*command, "--type", "tendr", expect=2).stderr


def test_a_reply_that_is_json_is_an_input(tmp_path):
    product = Product(tmp_path)
    schema = product.write("t.json", {"title": "stock", **object_of(left=INTEGER)})
    rule = product.write("r.json", {"fields": {"left": {"json": "items[0].left"}}})
    reply = product.write("reply.json", {"items": [{"left": 7}]})
    [record] = product.run("extract", reply, "--schema", schema, "--rule", rule).lines
    assert record["fields"] == {"left": 7}


def test_crawl_takes_a_schema_and_export_a_type_that_is_not_stored(product, site):
    site.pages["/bid/1"] = tender(1).replace("1억 2,000만원", "-500")
    schema, rule = product.write("t.json", SCHEMA), product.write("r.json", RULE)
    [record] = product.run("crawl", site.url("/bid/1"), "--schema", schema, "--rule", rule).lines
    [row] = csv.DictReader(io.StringIO(product.run("export", "--type", "tender", "--format", "csv").stdout))
    assert (row["budget"], json.loads(row["files"])) == ("-500", record["fields"]["files"])


def test_fields_on_a_built_in_type_are_columns_and_a_misspelt_key_is_named(product, site):
    site.pages["/news/1"] = article(1, after='<p class="press">=갯마을신문</p>')
    added = {"press": {"css": ".press", "atribute": "x"}, "title": {"css": "title"}}
    rule = {"host_pattern": site.host, "selectors": PAGE_RULE | {"fields": added}}
    assert '"attribute"' in product.run("rules", "add", product.write("r.json", rule)).stderr
    assert '"attribute"' in product.run("rules", "show", 1).stdout
    [record] = product.run("crawl", site.url("/news/1")).lines
    [row] = csv.DictReader(io.StringIO(product.run("export", "--format", "csv").stdout))
    assert (row["press"], row["title"]) == ("'=갯마을신문", record["title"])
    assert row["fields.title"].endswith(" - 갯마을신문")
