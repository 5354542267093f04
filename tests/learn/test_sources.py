"""Which sources bear a rule out, and how a reviewer sees those that disagree."""

import json
from dataclasses import replace

import pytest
from selectolax.lexbor import LexborHTMLParser

from issuetracker.cli.evidence import show_evidence
from issuetracker.domain.built_in_types import PAGE_TYPE
from issuetracker.domain.rules import Rule
from issuetracker.domain.urls import url_id
from issuetracker.learn.validate.assess import assess
from issuetracker.learn.validate.evidence import Dispute, Evidence
from issuetracker.web.console.pages import render
from issuetracker.web.console.rule_view import RuleView
from tests.support.sample_sets import described, learn, news_page, paragraphs, sample_set_of

RULE = {"title": {"css": "h1"}, "main_content": {"css": ".story-body"}}


def declaring(n, text):
    data = json.dumps({"@type": "NewsArticle", "articleBody": text})
    script = f'<script type="application/ld+json">{data}</script></head>'
    return replace(news_page(n), body=news_page(n).body.replace(b"</head>", script.encode()))


@pytest.mark.parametrize(
    ("build", "sources"),
    [
        (news_page, ("heuristic",)),
        (lambda n: described(news_page(n), "All the news of the harbour, every day"), ("heuristic",)),
        (lambda n: described(news_page(n), paragraphs(n)[0]), ("metadata", "heuristic")),
        (lambda n: declaring(n, " ".join(paragraphs(n))), ("metadata", "heuristic")),
    ],
)
def test_a_body_is_enabled_only_where_the_metadata_bears_the_heuristic_out(build, sources):
    [proposal] = learn(sample_set_of([build(n) for n in range(4)]))
    assert proposal.evidence.sources["main_content"] == sources
    assert (proposal.evidence.auto_enable_objections() == []) == (len(sources) == 2)


def test_a_declared_body_that_the_rule_does_not_give_is_a_dispute():
    other = "Quite other words stand in this page's data, about lighthouses and the people who keep them."
    [proposal] = learn(sample_set_of([declaring(n, other) for n in range(4)]))
    assert proposal.evidence.disputes[0].readings["metadata"] == other
    assert "disagree on main_content" in proposal.evidence.doubts[0]


@pytest.mark.parametrize("is_same", [True, False])
def test_a_stored_record_is_a_source(is_same):
    pages = [news_page(n) for n in range(4)]
    bodies = [paragraphs(n) if is_same else ["Lighthouse keepers met in the old chapel."] for n in range(4)]
    earlier = {
        url_id(page.url): {"main_content": "\n".join(text)} for page, text in zip(pages, bodies, strict=True)
    }
    [proposal] = learn(sample_set_of(pages, earlier=earlier))
    assert ("stored record" in proposal.evidence.sources["main_content"]) == is_same
    assert any("stored record" in each.readings for each in proposal.evidence.disputes) != is_same


def test_each_field_of_a_users_type_needs_two_sources():
    evidence = Evidence("tender", sources={"subject": ("person", "model"), "budget": ("model",)})
    lacking = [why for why in evidence.auto_enable_objections() if "two independent" in why]
    assert lacking == ["budget needs two independent sources that agree, and has model"]


@pytest.fixture
def disputed():
    """One dispute is of a field that the rule leaves out."""
    url = news_page(0).url
    disputes = (
        Dispute("main_content", url, {"model": "The <b>story</b>", "heuristic": "The box"}),
        Dispute("author", url, {"metadata": "Ada Quill", "model": "Bo Reed"}),
    )
    return replace(assess(sample_set_of([news_page(0)]), RULE), disputes=disputes)


def test_the_command_line_shows_each_fields_sources_and_both_readings(disputed, capsys):
    show_evidence(disputed)
    text = " ".join(capsys.readouterr().out.split())
    assert "Sources that agree: title metadata, heuristic" in text
    assert f"Dispute over main_content on {news_page(0).url} model The <b>story</b> heuristic The box" in text


def test_the_console_shows_each_fields_sources_and_both_readings(disputed):
    rule = Rule("gazette.example", "page", RULE)
    html = render(
        "evidence.html", rule=rule, view=RuleView.of(rule, PAGE_TYPE), evidence=disputed, samples=[]
    )
    page = LexborHTMLParser(html)
    assert "metadata, heuristic" in page.css_first('[data-field="title"] .sources').text()
    assert [each.text() for each in page.css(".dispute li")] == [
        *("metadata: Ada Quill", "model: Bo Reed"),
        *("model: The <b>story</b>", "heuristic: The box"),
    ]
