import json
import pickle
from datetime import date

import pytest
from pydantic import BaseModel
from scrapy.http import HtmlResponse

from issuetracker import CrawlError, Extractor, learn_rules
from tests.support.news_site import article, raw_articles, title
from tests.support.product import Product

PAGES = {f"https://news.example/news/{n}": article(n, date=f"2026.03.0{n}") for n in range(1, 5)}
FIRST = next(iter(PAGES))


class Notice(BaseModel):
    subject: str
    day: date | None = None
    budget: int | None = None


def test_the_rules_are_those_that_the_command_prints(tmp_path):
    product, messages = Product(tmp_path), raw_articles("news.example", range(1, 6))
    printed = product.run("learn", product.write("pages.jsonl", messages)).json
    assert json.loads(json.dumps(learn_rules(messages))) == printed != []


def test_pages_come_as_a_mapping_as_pairs_or_as_responses():
    responses = (HtmlResponse(url, body=html.encode()) for url, html in PAGES.items())
    assert learn_rules(PAGES) == learn_rules(list(PAGES.items())) == learn_rules(responses)


async def test_one_example_teaches_a_type_inside_a_running_loop_and_doubts_are_told():
    rules = learn_rules(PAGES, {FIRST: {"subject": title(1), "day": date(2026, 3, 1)}}, Notice)
    record = Extractor(rules, Notice).extract(article(9, date="2026.04.09"), "https://news.example/news/9")
    assert record.fields == {"subject": title(9), "day": "2026-04-09", "budget": None}
    assert "the rule does not read budget" in pickle.loads(pickle.dumps(rules))[0].doubts


def test_nothing_learned_is_an_error_that_says_why_and_a_part_is_a_warning():
    with pytest.raises(
        CrawlError, match=r"no rule could be learned: notice pages of news\.example: .*example"
    ):
        learn_rules(PAGES, schema=Notice)
    with pytest.raises(CrawlError, match="give some pages"):
        learn_rules([])
    with pytest.warns(UserWarning, match=r"other\.example/1 is left out"):
        assert learn_rules(PAGES | {"https://other.example/1": ""})


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([FIRST],), "nothing is fetched"),
        ((PAGES, {FIRST: {"subject": "x"}}), "say which type"),
        ((PAGES, {"subject": "x"}, Notice), "which page"),
        ((PAGES, [{"url": FIRST, "fields": {"subjct": "x"}}], Notice), 'example 1: .* no field "subjct"'),
        ((PAGES, {"https://news.example/9": {"subject": "x"}}, Notice), "not among the pages"),
    ],
)
def test_a_bad_argument_is_named(arguments, words):
    with pytest.raises(ValueError, match=words):
        learn_rules(*arguments)
