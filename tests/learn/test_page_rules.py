import json
import pickle
from dataclasses import replace

import pytest

from issuetracker.domain.failures import Code
from issuetracker.domain.record_types import PAGE
from issuetracker.domain.rules import Rule, path_matches
from issuetracker.domain.urls import url_id
from issuetracker.learn import learner
from issuetracker.learn.samples.sample_set import Refusal
from issuetracker.learn.validate.evidence import Evidence
from tests.support.sample_sets import (
    FOOTER,
    MENU,
    described,
    headline,
    in_tags,
    korean_page,
    learn,
    list_page,
    news_page,
    page,
    paragraphs,
    plain_page,
    read_with,
    record_of,
    sample_set_of,
    sentence,
    table_page,
)


def rewritten(raw_page, old, new):
    return replace(raw_page, body=raw_page.body.replace(old.encode(), new.encode()))


def test_every_field_of_an_unseen_page_is_read_by_the_rule_itself():
    record = record_of(learn(sample_set_of([news_page(n) for n in range(4)])), news_page(7))
    assert record["title"] == headline(7)
    assert record["main_content"].split("\n") == paragraphs(7)
    assert record["summary"] == sentence(("lead", 7)) + ", the paper has learned."
    assert record["author"] == "Ada Quill" + "s" * 7
    assert record["published_at"] == "2025-03-17T09:30:00+01:00"
    assert record["category"] == "Town"
    assert record["tags"] == ["ferries7", "budget"]
    assert record["images"] == ["https://gazette.example/img/7.jpg"]
    assert record["from_metadata"] == []


def test_selectors_are_short_and_name_no_article():
    (proposal,) = learn(sample_set_of([news_page(n) for n in range(4)]))
    specs = [spec for name, spec in proposal.selectors.items() if name != "checks"]
    assert all(
        len(spec["css"]) < 70 and "410" not in spec["css"] and ":nth" not in spec["css"] for spec in specs
    )
    assert proposal.path_pattern == ""


def test_a_rule_from_several_pages_is_proved_on_an_unseen_one_and_may_be_enabled():
    (proposal,) = learn(sample_set_of([described(news_page(n), paragraphs(n)[0]) for n in range(4)]))
    assert len(proposal.evidence.sample_urls) == 4
    assert len(proposal.evidence.unseen_urls) == 1
    assert proposal.evidence.auto_enable_objections() == []


def test_a_rule_from_one_page_stands_says_so_and_is_never_enabled():
    (proposal,) = learn(sample_set_of([news_page(1)]))
    assert "one page" in " ".join(proposal.evidence.notes)
    assert any("not tested" in why for why in proposal.evidence.auto_enable_objections())
    assert all(text in record_of([proposal], news_page(2))["main_content"] for text in paragraphs(2))


def test_copies_of_one_article_are_one_sample():
    copies = [replace(news_page(1), url=f"https://gazette.example/news/{n}") for n in range(5)]
    (proposal,) = learn(sample_set_of(copies))
    assert len(proposal.evidence.sample_urls) == 1


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_plain_site_of_near_identical_pages_is_learned_whole(count):
    record = record_of(learn(sample_set_of([plain_page(n) for n in range(count)])), plain_page(9))
    assert record["title"] == "Story number 9"
    assert (
        record["main_content"] == "This is the first sentence of story 9.\nIt ends the same way every time."
    )


@pytest.mark.parametrize(
    "layout",
    [
        "<h1>{title}</h1>{text}",
        MENU + "<article><h1>{title}</h1><p class='byline'>By Ada Quill</p>{text}</article>" + FOOTER,
        MENU + "<div><h2>{title}</h2><div>{text}</div></div>" + FOOTER,
        MENU
        + "<h1>{title}</h1><div class='Story_body__{hash}'>{text}</div><div class='css-{hash}'>Share</div>",
    ],
)
@pytest.mark.parametrize("count", [1, 3])
def test_pages_with_few_or_generated_names_are_learned(layout, count):
    def article(n, build_hash="a1B2c"):
        body = layout.format(title=headline(n), text=in_tags("p", paragraphs(n, 2 + n % 2)), hash=build_hash)
        return page(f"https://bare.example/{n}", body)

    record = record_of(learn(sample_set_of([article(n) for n in range(count)])), article(9, "Zx9Qk"))
    assert (record["title"], record["main_content"]) == (headline(9), "\n".join(paragraphs(9, 3)))


def test_a_body_in_several_containers_is_read_whole():
    def article(n):
        text = paragraphs(n, 6)
        parts = in_tags('div class="part"', [in_tags("p", text[i : i + 2]) for i in (0, 2, 4)])
        body = parts.replace("</div><div", '</div><div class="ad">Advertisement</div><div')
        return page(f"https://parts.example/{n}", f"{MENU}<main><h1>{headline(n)}</h1>{body}</main>{FOOTER}")

    assert record_of(learn(sample_set_of([article(1)])), article(2))["main_content"].split(
        "\n"
    ) == paragraphs(2, 6)


def test_subheadings_and_lists_that_no_sample_had_are_kept():
    unseen = news_page(8, extra="<h2>What happens next</h2><ul><li>A vote in May</li></ul>")
    body = record_of(learn(sample_set_of([news_page(n) for n in range(3)])), unseen)["main_content"]
    assert "What happens next\nA vote in May" in body


@pytest.mark.parametrize("count", [1, 4])
def test_a_korean_body_of_bare_text_loses_its_caption_signature_and_copyright(count):
    record = record_of(learn(sample_set_of([korean_page(n) for n in range(count)])), korean_page(8))
    assert record["title"] == headline(8, korean=True)
    assert record["main_content"].split("\n") == paragraphs(8, korean=True)
    assert record["published_at"] == "2025-03-18T14:05:00+09:00"
    assert record["author"].startswith("김하늘다")


@pytest.mark.parametrize("count", [1, 4])
def test_a_table_layout_without_names_is_learned(count):
    record = record_of(learn(sample_set_of([table_page(n) for n in range(count)])), table_page(8))
    assert record["title"] == headline(8, korean=True)
    assert record["main_content"].split("\n") == paragraphs(8, korean=True)
    assert record["published_at"].startswith("2025-03-18T14:05")


def test_lists_block_pages_and_blank_pages_teach_nothing():
    junk = [
        list_page(0),
        page("https://gazette.example/news/1", "<h1>Access Denied</h1>", "<title>Access Denied</title>"),
        replace(news_page(5), status=404),
        replace(news_page(6), body=b" "),
    ]
    (template,) = learner.split_templates(sample_set_of([*junk, news_page(1), news_page(2)]))
    assert [each.url for each in template.pages] == [news_page(1).url, news_page(2).url]
    refusal = learner.split_templates(sample_set_of(junk))
    assert isinstance(refusal, Refusal)
    assert len(refusal.reasons) == 4


def feature_page(n, path="features"):
    body = f'{MENU}<h2 class="feature-title">{headline(n)}</h2><div id="longread">{in_tags("p", paragraphs(n))}</div>'
    return page(f"https://gazette.example/{path}/{n}", body, f"<title>{headline(n)}</title>")


def test_two_templates_are_both_read_wherever_they_turn_up():
    sample_set = sample_set_of([feature_page(11), *(news_page(n) for n in range(3)), feature_page(12)])
    assert [len(template.pages) for template in learner.split_templates(sample_set)] == [3, 2]
    proposals = learn(sample_set)
    for n, unseen in ((8, news_page(8)), (13, feature_page(13, path="sport"))):
        record = record_of(proposals, unseen)
        assert (record["title"], record["main_content"].split("\n")) == (headline(n), paragraphs(n))


def test_templates_that_clash_get_a_path_pattern_each():
    def clashing(n):
        teaser = f'<aside><div class="story-body"><p>{sentence(("teaser", n))}.</p></div></aside>'
        return rewritten(feature_page(n), "<h2", teaser + "<h2")

    proposals = learn(sample_set_of([*(news_page(n) for n in range(3)), clashing(11), clashing(12)]))
    assert record_of(proposals, clashing(13))["main_content"].split("\n") == paragraphs(13)
    assert record_of(proposals, news_page(8, path="sport"))["main_content"].split("\n") == paragraphs(8)
    assert len({proposal.path_pattern for proposal in proposals}) == len(proposals)


def test_a_pattern_keeps_off_list_pages_and_still_covers_other_sections_and_years():
    counters = ("https://gazette.example/", "https://gazette.example/world")
    (proposal,) = learn(sample_set_of([news_page(1), news_page(2)], counter_urls=counters))
    assert not any(path_matches(proposal.path_pattern, url) for url in counters)
    for path in ("/sport/7", "/2031/01/a-long-slug", "/news/123456789"):
        assert path_matches(proposal.path_pattern, "https://gazette.example" + path)


def test_a_pattern_finds_an_id_in_the_query():
    counters = ("https://port.example/", "https://port.example/list.html?sec=1")
    (proposal,) = learn(sample_set_of([korean_page(1), korean_page(2)], counter_urls=counters))
    assert proposal.path_pattern == "[?&]idxno="


def test_after_a_redesign_a_rule_fails_aloud_when_its_container_holds_a_menu():
    proposals = learn(sample_set_of([news_page(n) for n in range(3)]))
    links = in_tags("p", (f'<a href="/news/{n}">{headline(n)}</a>' for n in range(5)))
    redesigned = rewritten(
        news_page(8, 'div class="copy"'), "<main>", f'<main><div class="story-body">{links}</div>'
    )
    assert read_with(proposals, redesigned).error.code is Code.PARSE_FAILURE


def test_a_repair_keeps_the_pattern_and_shows_the_difference():
    (old,) = learn(sample_set_of([news_page(n) for n in range(3)]))
    active = Rule("gazette.example", PAGE, old.selectors, "^/news/", version=3)
    (repair,) = learn(
        sample_set_of([news_page(n, 'section class="copy-text"') for n in range(3)], active=active)
    )
    evidence = repair.evidence
    assert (repair.path_pattern, evidence.active_version) == ("^/news/", 3)
    change = next(change for change in evidence.changes if change.field == "main_content")
    assert (change.before["css"].split()[0], change.after["css"].split()[0]) == (".story-body", ".copy-text")
    assert all("matched nothing" in sample.active_error for sample in evidence.samples)
    assert Evidence.from_json(json.loads(json.dumps(evidence.to_json()))) == evidence
    assert pickle.loads(pickle.dumps(repair)) == repair


def test_records_from_before_a_redesign_label_the_new_markup():
    def article(n):
        decoy = in_tags("p", paragraphs(n + 40, 8))
        body = f'<h1>{headline(n)}</h1><div class="a-side">{in_tags("p", paragraphs(n, 2))}</div><article>{decoy}</article>'
        return page(f"https://gazette.example/news/{n}", body)

    earlier = {
        url_id(article(n).url): {"title": headline(n), "main_content": "\n".join(paragraphs(n, 2))}
        for n in (1, 2)
    }
    proposals = learn(sample_set_of([article(1), article(2)], earlier=earlier))
    assert record_of(proposals, article(3))["main_content"].split("\n") == paragraphs(3, 2)


def test_a_rule_from_one_page_falls_back_on_the_article_element():
    def article(n, name):
        body = f'<article><h1>{headline(n)}</h1><div class="{name}">{in_tags("p", paragraphs(n))}</div></article>'
        return page(f"https://gazette.example/news/{n}", MENU + body + FOOTER)

    proposals = learn(sample_set_of([article(1, "article-body")]))
    assert record_of(proposals, article(2, "live-text"))["main_content"].split("\n") == paragraphs(2)


def test_evidence_stays_small_for_long_pages():
    pages = [news_page(n, extra=in_tags("p", paragraphs(n + 100, 300))) for n in range(12)]
    (proposal,) = learn(sample_set_of(pages))
    assert len(json.dumps(proposal.evidence.to_json())) < 20_000


def test_a_rule_from_a_news_flash_reads_every_paragraph_of_a_longer_article():
    def story(n, count):
        text = in_tags('div class="story-paragraph"', paragraphs(n, count))
        return page(f"https://wire.example/{n}", f"{MENU}<h1>{headline(n)}</h1><div>{text}</div>{FOOTER}")

    record = record_of(learn(sample_set_of([story(0, 1)])), story(8, 4))
    assert record["main_content"].split("\n") == paragraphs(8, 4)
