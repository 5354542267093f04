"""A rule of one host, offered to another."""

import json
from dataclasses import replace

import pytest

from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.rules import Rule
from issuetracker.learn.borrowing.kinship import words_in
from issuetracker.learn.borrowing.marks import Lender, MarkIndex, marks_of
from issuetracker.learn.borrowing.proposing import borrow
from issuetracker.learn.validate.evidence import Evidence, Origin
from tests.support import sample_sets as sites
from tests.support.sample_sets import news_page, page, record_of, sample_set_of
from tests.support.user_types import TEXT, object_of, options_for

BODY = {"css": ".story-body", "exclude": ["figure", ".related", ".x7"]}
RULE = {"title": {"css": "h1.headline"}, "main_content": BODY}


def elsewhere(raw):
    """The same template, at another paper."""
    body = raw.body.replace(b"Harbour Gazette", b"Valley Post")
    return replace(raw, url=raw.url.replace("gazette.example", "post.example"), body=body)


def offered(selectors, pages, theirs, kind=PAGE, **details):
    template = sample_set_of(pages, kind, **details)
    rule = Rule("gazette.example", template.target_type, selectors, "^/only-there/", id=7)
    return borrow(template, [Lender(rule, theirs)])


def articles(**details):
    return [elsewhere(news_page(n, **details)) for n in range(1, 4)]


def test_rules_are_found_by_their_names_and_bare_tags_find_none():
    index = MarkIndex()
    index.add(1, {"title": "h1", "main_content": "main p", "author": 'meta[name="author"]'})
    index.add(2, {"title": "h1.headline", "main_content": "#dic_area", "author": ".reporter"})
    index.add(3, RULE)
    index.add(4, {"title": {"xpath": "//h1[@class='headline']"}, "main_content": '[class^="story-"]'})
    words = words_in(sample_set_of(articles()))
    assert index.candidates(words) == [3, 4]
    index.discard(3)
    assert index.candidates(words) == [4]
    assert marks_of({"fields": {"budget": {"label": "예산"}, "id": {"json": "item.no"}}}) == {
        "예산",
        "item",
        "no",
    }


def test_it_reads_the_new_host_and_says_where_it_came_from():
    proposal = offered(RULE, articles(), news_page(0))
    assert Evidence.from_json(proposal.evidence.to_json()).borrowed_from == Origin(7, "gazette.example")
    assert proposal.path_pattern == ""
    record = record_of([proposal], elsewhere(news_page(5)))
    assert (record["title"], record["main_content"]) == (sites.headline(5), "\n".join(sites.paragraphs(5)))


def test_the_same_names_on_another_template_prove_no_kinship():
    stranger = page("https://gazette.example/1", '<h1 class="headline">A</h1><div class="story-body">B</div>')
    assert offered(RULE, articles(), stranger) is None


@pytest.mark.parametrize(
    "worse",
    [
        {"main_content": {"css": ".post"}},
        {"main_content": BODY | {"exclude": ["p:last-child"]}},
        {"title": ".kicker"},
    ],
)
def test_one_that_reads_worse_than_the_page_itself_is_not_offered(worse):
    assert offered(RULE | worse, articles(), news_page(0)) is None


def test_the_new_hosts_own_boxes_are_left_out_of_the_body():
    pages = [sites.korean_page(n) for n in (1, 2, 3)]
    proposal = offered({"title": ".tit_view", "main_content": "#dic_area"}, pages, sites.korean_page(0))
    body = record_of([proposal], sites.korean_page(4))["main_content"]
    assert body == "\n".join(sites.paragraphs(4, korean=True))


def test_the_first_sites_name_and_sign_off_give_way_to_the_new_ones():
    theirs = {
        "title": {"css": "head > title", "regex": r"^(.+) \| Harbour Gazette$"},
        "main_content": BODY | {"exclude_lines": ["^Write to the Harbour"]},
    }
    closing = b'<p>Tips to desk@post.example</p></div>\n      <ul class="tags">'
    pages = [replace(p, body=p.body.replace(b'</div>\n      <ul class="tags">', closing)) for p in articles()]
    proposal = offered(theirs, pages, news_page(0))
    record = record_of([proposal], pages[0])
    assert "Harbour" not in json.dumps(proposal.selectors)
    assert record["title"] == sites.headline(1) and "desk@" not in record["main_content"]


def test_approval_elsewhere_is_not_a_source():
    [objection] = offered(RULE, articles(), news_page(0)).evidence.auto_enable_objections()[-1:]
    assert "main_content needs two independent sources" in objection
    described = [sites.described(raw, sites.paragraphs(n)[0]) for n, raw in enumerate(articles(), 1)]
    assert offered(RULE, described, news_page(0)).evidence.auto_enable_objections() == []


def test_a_list_rule_keeps_to_the_new_hosts_links():
    theirs = {
        "item_container": ".card",
        "item_link": {"css": "h3 a", "attribute": "href"},
        "link_patterns": {"include": [r"^https://www\.gazette\.example/news/"]},
    }
    pages = [elsewhere(sites.list_page(n)) for n in (1, 2)]
    proposal = offered(theirs, pages, sites.list_page(0), LIST)
    assert record_of([proposal], pages[0])["links"][0]["url"] == "https://post.example/news/5100"


def notice(host, n, declared=""):
    body = f"""<div id="bo_v"><h2 class="bo_tit">Notice {n}</h2><span class="bo_dept">Roads</span>
        <a class="bo_file" onclick="get({n})">plan</a></div>"""
    head = f'<script type="application/ld+json">{declared}</script>' if declared else ""
    return page(f"https://{host}/board/{n}", body, head)


def notices(fields, pages):
    schema = object_of(["name"], name=TEXT, file=TEXT | {"format": "uri"})
    kind = options_for("notice", schema).types["notice"]
    return offered({"fields": fields}, pages, notice("gazette.example", 0), kind)


@pytest.mark.parametrize(
    ("host", "wanted"),
    [("gazette.example", "https://post.example/dl/{1}"), ("files.elsewhere.example", None)],
)
def test_a_users_type_is_borrowed_without_the_first_host_and_waits_for_review(host, wanted):
    file = {
        "css": ".bo_file",
        "attribute": "onclick",
        "regex": r"\d+",
        "template": f"https://{host}/dl/{{1}}",
    }
    proposal = notices({"name": ".bo_tit", "file": file}, [notice("post.example", n) for n in (1, 2, 3)])
    assert proposal.selectors["fields"].get("file", {}).get("template") == wanted
    assert any("two independent sources" in each for each in proposal.evidence.auto_enable_objections())


def test_a_users_field_must_agree_with_what_the_page_declares():
    declared = '{{"@context": "https://schema.org", "@type": "Notice", "name": "Notice {}"}}'
    pages = [notice("post.example", n, declared.format(n)) for n in (1, 2, 3)]
    assert notices({"name": ".bo_tit"}, pages).evidence.sources == {"name": ("metadata",)}
    assert notices({"name": ".bo_dept"}, pages) is None
