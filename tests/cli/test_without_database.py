"""`extract` and `learn`."""

import json

import pytest

from tests.support.model_server import ModelServer
from tests.support.news_site import PAGE_RULE, article, body_text, raw_articles, title
from tests.support.product import Product


@pytest.fixture
def product(tmp_path):
    yield Product(tmp_path)
    assert not (tmp_path / "data").exists()


def test_extract_gives_one_line_for_each_input_in_order(product, site):
    lines = [
        json.dumps(page) for page in raw_articles("news.example", [1]) + raw_articles("new.example", [2])
    ]
    lines[1:1] = [
        "{broken",
        "",
        '{"html": "<p>no address</p>"}',
        '{"url": "https://news.example/", "html": " "}',
    ]
    inputs = product.write("pages.jsonl", "\r\n".join(lines).encode("utf-8-sig")), site.url("/news/3")
    saved = product.write("saved.html", article(4).encode("utf-16")), "--url", "https://news.example/news/4"
    rule = {"Host_Pattern": "NEWS.example", "selectors": PAGE_RULE}
    rule_file = product.write("rule.json", json.dumps(rule).encode("utf-16"))

    found = product.run("extract", *inputs, *saved, "--rule", rule_file, expect=1).lines
    assert [line["error"]["code"] if "error" in line else (line["via"], line["title"]) for line in found] == [
        ("rule", title(1)),
        *("INVALID_MESSAGE", "INVALID_MESSAGE", "PARSE_FAILURE"),
        *(("generic", title(2)), ("generic", title(3)), ("rule", title(4))),
    ]
    assert "line 2" in found[1]["error"]["message"]


def test_learned_rules_read_pages_that_the_learner_never_saw(product):
    samples = raw_articles("a.example", range(5)) + raw_articles("b.example", [5])
    rules = product.run("learn", product.write("samples.jsonl", samples)).json
    assert [rule["host_pattern"] for rule in rules] == ["a.example", "b.example"]
    unseen = product.write("unseen.jsonl", raw_articles("a.example", [40]))
    [record] = product.run("extract", unseen, "--rule", product.write("rules.json", rules)).lines
    assert (record["via"], record["title"]) == ("rule", title(40))
    assert " ".join(record["main_content"].split()) == body_text(40)


def test_learn_asks_the_model_only_if_it_is_enabled_and_reports_the_calls(product):
    samples = product.write("samples.jsonl", raw_articles("a.example", range(3)))
    with ModelServer(lambda call: json.dumps(PAGE_RULE)) as model:
        product.run("learn", samples, **model.environment("anthropic") | {"LLM_ENABLED": "false"})
        assert model.calls == []
        done = product.run("learn", samples, **model.environment("anthropic"))
    assert done.json[0]["source_name"] == "llm-auto" and "1 model call" in done.stderr


@pytest.mark.parametrize(
    "arguments, named",
    [
        (["missing.html"], "missing.html"),
        (["page.html", "--rule", "page.html"], "not a JSON rule file"),
        (["page.html", "--type", "video"], "video"),
    ],
)
def test_bad_usage_says_what_is_wrong(product, arguments, named):
    product.write("page.html", article(1))
    assert named in product.run("extract", *arguments, expect=2).stderr
