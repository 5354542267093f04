"""The pages here imitate the markup that the rules expect. They say nothing of the live sites."""

import json
from importlib.resources import files

import pytest

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.rules import Rule, choose_rules
from issuetracker.extract.rules.compiled import rule_faults
from tests.support.reading import read

RULES = [
    Rule(**row | {"target_type": row["target_type"]})
    for row in json.loads(files("issuetracker").joinpath("starter_rules.json").read_bytes())
]
ARTICLES = {
    "https://n.news.naver.com/mnews/article/001/0000000001": (
        '<h2 id="title_area">Title</h2><article id="dic_area"><em class="img_desc">Photo</em>One.<br>Two.'
    ),
    "https://v.daum.net/v/20260305150700001": (
        '<h3 class="tit_view">Title</h3><div class="article_view"><figure>Photo</figure><p>One.<p>Two.'
    ),
    "https://www.yna.co.kr/view/AKR20260305000100001": (
        '<h1 class="tit01">Title</h1><div class="story-news"><p>One.<p>Two.<p class="txt-copyright">(c)'
    ),
    "https://edition.cnn.com/2026/03/05/world/ferry": (
        '<h1 class="headline__text">Title</h1><div class="article__content"><p>One.<div>Ad</div><p>Two.'
    ),
}
LISTS = [
    *("https://news.naver.com/section/100", "https://news.daum.net/economy"),
    *("https://www.yna.co.kr/economy/all", "https://edition.cnn.com/world"),
]


def test_every_rule_is_well_formed_and_says_that_it_is_unchecked():
    assert [
        fault for rule in RULES for fault in rule_faults(rule.selectors, BUILT_IN_TYPES[rule.target_type])
    ] == []
    assert all("Not checked against the live site" in rule.description for rule in RULES)


@pytest.mark.parametrize("url", ARTICLES)
def test_an_article_is_read(url):
    (rule,) = choose_rules(RULES, url).values()
    article = read(ARTICLES[url], rule, url=url).record.content
    assert (article.title, article.main_content) == ("Title", "One.\nTwo.")


@pytest.mark.parametrize(("url", "article_url"), list(zip(LISTS, ARTICLES, strict=True)))
def test_a_list_leads_to_an_article(url, article_url):
    html = (
        f'<a href="/help">Help</a><li class="sa_item"><a class="sa_text_title" href="{article_url}">Title</a>'
    )
    (rule,) = choose_rules(RULES, url).values()
    assert [link.url for link in read(html, rule, url=url).record.content.links] == [article_url]
