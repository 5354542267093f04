"""What a source points at in an article is what the rule reads."""

import json
from itertools import product

import pytest

from issuetracker.learn import learner
from issuetracker.learn.labels.label import Source
from issuetracker.learn.samples.sample import samples_of
from issuetracker.learn.samples.sample_set import Pointers, Proposal, Refusal
from tests.support.sample_sets import (
    FOOTER,
    MENU,
    described,
    headline,
    in_tags,
    learn,
    number_of,
    page,
    paragraphs,
    record_of,
    sample_set_of,
    sentence,
)


def article(n, body, head=""):
    head = f'<meta property="og:title" content="{headline(n)}">{head}'
    return page(f"https://quay.example/a/{n}", f"{MENU}<h1>{headline(n)}</h1>{body}{FOOTER}", head)


def site(build, count=3):
    return sample_set_of([build(n) for n in range(count)])


def answer(sample_set, **places):
    """The model's answer: for each key, the outline's lines that hold these texts."""
    numbers = {key: [number_of(sample_set, text) for text in texts] for key, texts in places.items()}
    proposal = learner.judge_reply(sample_set, json.dumps({"title": number_of(sample_set, "<h1"), **numbers}))
    assert isinstance(proposal, Proposal), proposal
    return proposal


def body_of(proposal, raw_page):
    return record_of([proposal], raw_page)["main_content"].split("\n")


def with_copy(n, copy='class="print-only"', is_first=False):
    text = in_tags("p", paragraphs(n))
    boxes = [f'<div class="story">{text}</div>', f"<div {copy}>{text}</div>"]
    return article(n, f"<main>{''.join(boxes[:: -1 if is_first else 1])}</main>")


@pytest.mark.parametrize("is_first", [False, True])
@pytest.mark.parametrize(
    "copy", ['class="print-only"', 'class="paper"', 'class="paper" style="display:none"']
)
def test_a_copy_for_print_does_not_count_against_the_body(copy, is_first):
    proposal = answer(site(lambda n: with_copy(n, copy, is_first)), main_content=['class="story"'])
    assert body_of(proposal, with_copy(7, copy, is_first)) == paragraphs(7)
    assert proposal.evidence.sources["main_content"] == ("model", "heuristic")
    assert proposal.evidence.auto_enable_objections() == []


def test_no_rule_holds_the_text_twice():
    refusal = learner.judge_reply(site(with_copy), '{"title": "h1", "main_content": "main"}')
    assert "twice" in refusal.reasons[0]
    assert body_of(learn(site(with_copy))[0], with_copy(7)) == paragraphs(7)
    assert body_of(answer(site(with_copy), main_content=["<main"]), with_copy(7)) == paragraphs(7)


@pytest.mark.parametrize("opening", ["p", 'div class="opening"'])
@pytest.mark.parametrize("count", [1, 3])
def test_a_pointed_body_is_not_narrowed_to_a_box_inside_it(count, opening):
    def folded(n):
        text = paragraphs(n, 12)
        rest = f'<div class="read-all">{in_tags("p", text[2:])}</div>'
        return article(n, f'<div itemprop="articleBody">{in_tags(opening, text[:2])}{rest}</div>')

    proposal = answer(site(folded, count), main_content=["articleBody"])
    assert proposal.selectors["main_content"]["css"].startswith('[itemprop="articleBody"]')
    assert body_of(proposal, folded(7)) == paragraphs(7, 12)


def beside_a_box(n):
    story = f'<div id="story">{in_tags("p", paragraphs(n, 2))}</div>'
    return article(n, f"{story}<div>{in_tags('p', paragraphs(100 + n, 12))}</div>")


@pytest.mark.parametrize("describe", [False, True])
def test_the_heuristic_alone_is_never_enabled(describe):
    def build(n):
        return described(beside_a_box(n), paragraphs(n)[0]) if describe else beside_a_box(n)

    [proposal] = learn(site(build, 5))
    assert paragraphs(107)[0] in body_of(proposal, build(7))
    assert proposal.evidence.sources["main_content"] == ("heuristic",)
    assert proposal.evidence.scores["main_content"] <= 0.5
    assert "two independent sources" in proposal.evidence.auto_enable_objections()[-1]


@pytest.mark.parametrize("form", ["numbers", "selectors"])
def test_a_model_that_knows_better_than_the_heuristic_is_followed_and_the_dispute_is_kept(form):
    sample_set = site(beside_a_box, 5)
    if form == "numbers":
        proposal = answer(sample_set, main_content=['id="story"'])
    else:
        proposal = learner.judge_reply(sample_set, '{"title": "h1", "main_content": "#story"}')
    assert body_of(proposal, beside_a_box(7)) == paragraphs(7, 2)
    evidence = proposal.evidence
    assert evidence.sources == {"title": ("model", "metadata", "heuristic"), "main_content": ("model",)}
    readings = evidence.disputes[0].readings
    assert list(readings) == ["model", "heuristic"]
    assert readings["model"].startswith(paragraphs(0)[0])
    assert readings["heuristic"].endswith(paragraphs(100, 12)[-1][-100:])
    assert "disagree on main_content" in evidence.auto_enable_objections()[0]


def test_a_person_may_point_at_one_field_and_leave_the_rest():
    sample_set = site(beside_a_box)
    story = next(samples_of(sample_set)).document.select("#story")
    proposal = learner.learn_from(sample_set, Pointers(Source.PERSON, {"main_content": story}))
    assert body_of(proposal, beside_a_box(7)) == paragraphs(7, 2)
    assert proposal.evidence.sources == {"title": ("metadata", "heuristic"), "main_content": ("person",)}


def test_a_body_may_have_several_parts():
    def parted(n):
        text = paragraphs(n, 6)
        chunks = (f'<div class="chunk"><p>{each}</p></div><div class="x">Offer</div>' for each in text[1:])
        return article(n, f'<div class="start">{text[0]}</div><section>{"".join(chunks)}</section>')

    text = paragraphs(0, 6)
    proposal = answer(site(parted), main_content=['class="start"', text[1][:80], text[2][:80]])
    assert body_of(proposal, parted(7)) == paragraphs(7, 6)


def with_note(n, box):
    note = box.format(f"Our writer has covered the harbour for years. {sentence(n)}.")
    return article(n, f'<div class="story">{note}{in_tags("p", paragraphs(n))}</div>')


SET_APART = ['<p class="k2">{}</p>', '<p style="font-size:10px">{}</p>', '<div class="k2"><p>{}</p></div>']


@pytest.mark.parametrize(("box", "count"), [*product(SET_APART, [1, 3]), ("<p>{}</p>", 3)])
def test_the_model_may_leave_out_what_markup_sets_apart_or_other_samples_repeat(box, count):
    sample_set = site(lambda n: with_note(n, box), count)
    proposal = answer(sample_set, main_content=['class="story"'], exclude=["Our writer"])
    assert body_of(proposal, with_note(7, box)) == paragraphs(7)
    assert not proposal.evidence.doubts


@pytest.mark.parametrize("count", [1, 3])
def test_a_plain_paragraph_stays_on_the_models_word_alone_and_the_reviewer_is_told(count):
    sample_set = site(lambda n: with_note(n, "" if n else "<p>{}</p>"), count)
    proposal = answer(sample_set, main_content=['class="story"'], exclude=["Our writer"])
    assert body_of(proposal, with_note(7, "<p>{}</p>"))[0].startswith("Our writer")
    [doubt] = proposal.evidence.doubts
    assert "'Our writer has" in doubt and "the model would leave out" in doubt


@pytest.mark.parametrize(
    "box",
    [
        "<h3>{}</h3>",
        "<h3><b>{}</b></h3>",
        '<p><span style="color:red">{}</span></p>',
        '<h3 class="k2">{}</h3>',
        "<ul><li>{}</li></ul>",
        '<p style="color:red">{}</p>',
    ],
)
def test_leaving_out_one_heading_or_list_does_not_cost_the_next_article_its_own(box):
    def build(n, words):
        text = [in_tags("p", part) for part in (paragraphs(n)[:2], paragraphs(n)[2:])]
        return article(n, f'<div class="story">{box.format(words).join(text)}</div>')

    sample_set = sample_set_of([build(0, "Come along to our quiz night, held in the old customs house")])
    proposal = answer(sample_set, main_content=['class="story"'], exclude=["Come along"])
    assert "What the council decided" in body_of(proposal, build(7, "What the council decided"))


@pytest.mark.parametrize("look", ['class="k2"', 'rel="noopener noreferrer"'])
@pytest.mark.parametrize("name", ["p", 'p class="k3"'])
def test_leaving_out_a_line_with_a_link_does_not_cost_the_next_article_its_links(look, name):
    def build(n, before):
        return article(n, f'<div class="story">{before}{in_tags("p", paragraphs(n, 6))}</div>')

    note = f'<{name}>Our standards: <a {look} href="/code">the code that our newsroom keeps to</a></p>'
    sample_set = site(lambda n: build(n, note))
    proposal = answer(sample_set, main_content=['class="story"'], exclude=["Our standards"])
    cited = f'<p>The board <a {look} href="/minutes">voted twice</a> on the channel.</p>'
    assert body_of(proposal, build(7, note + cited)) == [
        "The board voted twice on the channel.",
        *paragraphs(7, 6),
    ]


@pytest.mark.parametrize(("words", "is_gone"), [("Click here to", True), ("You may", False)])
def test_the_stock_words_of_an_appeal_bear_the_model_out(words, is_gone):
    def build(n):
        appeal = f"<p>Have twelve issues brought to your door. {words} <a href=/shop>order</a> them.</p>"
        return article(n, f'<div class="story">{in_tags("p", paragraphs(n, 2))}{appeal}</div>')

    proposal = answer(site(build, 1), main_content=['class="story"'], exclude=["Have twelve"])
    assert (body_of(proposal, build(7)) == paragraphs(7, 2)) == is_gone == (not proposal.evidence.doubts)


@pytest.mark.parametrize("count", [1, 3])
def test_a_signpost_is_left_out_whatever_its_label_on_the_next_page(count):
    def build(n, label):
        teaser = f'<p>{label}</p><p><a href="/a/{n + 20}">{headline(n + 20)}</a> [VIDEO]</p>'
        text = [in_tags("p", part) for part in (paragraphs(n)[:2], paragraphs(n)[2:])]
        return article(n, f'<div class="story">{teaser.join(text)}</div>')

    [proposal] = learn(site(lambda n: build(n, "Read more:"), count))
    for label in ("Read more:", "DON'T MISS"):
        assert body_of(proposal, build(7, label)) == paragraphs(7)


def test_bold_headlines_among_the_paragraphs_do_not_cost_a_sentence_its_bold_link():
    def build(n, line):
        return article(
            n, f'<div class="story">{in_tags("p", [*paragraphs(n)[:2], line, *paragraphs(n)[2:]])}</div>'
        )

    [proposal] = learn(
        site(lambda n: build(n, f'<strong><a href="/a/{n + 20}">{headline(n + 20)}</a></strong>'))
    )
    unseen = build(7, 'He met <strong><a href="/who/4">the pilot</a></strong> on the quay.')
    assert "He met the pilot on the quay." in body_of(proposal, unseen)
    assert body_of(proposal, build(7, f'<b><a href="/a/9">{headline(9)}</a></b>')) == paragraphs(7)


def test_a_line_is_left_out_whatever_number_it_has():
    def build(n):
        return article(
            n, f'<div class="story">{in_tags("p", [f"Ready in {n + 8} minutes", *paragraphs(n)])}</div>'
        )

    proposal = answer(site(build), main_content=['class="story"'], exclude=["Ready in"])
    assert body_of(proposal, build(7)) == paragraphs(7)


def test_what_the_rule_drops_already_gets_no_second_name():
    def build(n, inset):
        return article(
            n, f'<div class="story"><div class="k2">{inset}</div>{in_tags("p", paragraphs(n))}</div>'
        )

    photo = "<figure><img src=a.jpg><figcaption>The quay at dawn</figcaption></figure>"
    proposal = answer(sample_set_of([build(0, photo)]), main_content=['class="story"'], exclude=["at dawn"])
    assert body_of(proposal, build(7, in_tags("p", paragraphs(9, 1)))) == [*paragraphs(9, 1), *paragraphs(7)]


def test_a_box_with_no_name_is_left_out_by_reading_the_paragraphs_beside_it():
    def build(n):
        return article(n, f"<main>{in_tags('p', paragraphs(n, 12))}<center><p>Say {n}</p></center></main>")

    proposal = answer(site(build, 1), main_content=["<main"], exclude=["Say 0"])
    assert body_of(proposal, build(7)) == paragraphs(7, 12)


def test_restoring_a_list_does_not_open_a_rule_of_paragraphs_to_the_rest_of_its_container():
    sources = [f"The harbour board's minutes for the year {year}" for year in range(2011, 2017)]

    def build(n, after=""):
        items = in_tags("li", [f'<a href="/m/{each[-4:]}">{each}</a>' for each in sources])
        text = f'{in_tags("p", paragraphs(n))}<ul class="minutes">{items}</ul>'
        return article(n, f'<div class="story">{text}{after}</div>')

    unseen = build(7, "<b>Filed under ferries, tides</b>")
    assert body_of(learn(site(build, 1))[0], unseen) == paragraphs(7)
    proposal = answer(site(build, 1), main_content=['class="story"', 'class="minutes"'])
    assert body_of(proposal, unseen) == [*paragraphs(7), *sources]


NAMES = ["Ada Quill", "Bo Reed", "Cy Marsh"]


def signed(n, count, declared=None):
    links = " and ".join(
        f'<a class="who" href="/by/{name[:2]}">{name}{"s" * n}</a>' for name in NAMES[:count]
    )
    other = '<aside><a class="who" href="/by/z">Zed Other</a></aside>'
    head = f'<meta name="author" content="{declared}">' if declared else ""
    return article(n, f'<p class="by">{links}</p><main>{in_tags("p", paragraphs(n))}</main>{other}', head)


@pytest.mark.parametrize("count", [1, 2])
def test_pointed_authors_keep_multi(count):
    proposal = answer(
        site(lambda n: signed(n, count)),
        main_content=["<main"],
        author=[f'"who"> {name}' for name in NAMES[:count]],
    )
    assert proposal.selectors["author"]["multi"]
    assert record_of([proposal], signed(0, 3))["author"].replace("\n", ", ") == ", ".join(NAMES)
    assert proposal.evidence.sources["author"][0] == "model"


def test_an_author_that_the_metadata_contradicts_is_a_dispute():
    proposal = answer(site(lambda n: signed(n, 1, "Web Desk")), main_content=["<main"], author=["Ada Quill"])
    assert proposal.evidence.disputes[0].readings == {"model": "Ada Quill", "metadata": "Web Desk"}
    assert record_of([proposal], signed(1, 1, "Web Desk"))["author"] == "Ada Quills"
    assert proposal.evidence.auto_enable_objections()


def test_what_the_heuristic_finds_instead_is_not_called_the_models():
    def dated(n):
        day = f'<p class="day">2025-03-1{n}</p><p class="note">No date stands here</p>'
        return article(n, f"{day}<main>{in_tags('p', paragraphs(n))}</main>")

    proposal = answer(site(dated), main_content=["<main"], published_at=["No date"])
    assert proposal.selectors["published_at"] == {"css": ".day"}
    assert proposal.evidence.sources["published_at"] == ("heuristic",)
    assert "published_at is left to the heuristic" in proposal.evidence.notes[0]


def test_a_pointed_title_is_not_swapped_for_the_declared_one():
    def build(n):
        return article(
            n, f'<p class="own">{sentence(("own", n))}</p><main>{in_tags("p", paragraphs(n))}</main>'
        )

    sample_set = site(build)
    reply = {"title": number_of(sample_set, 'class="own"'), "main_content": number_of(sample_set, "<main")}
    proposal = learner.judge_reply(sample_set, json.dumps(reply))
    assert not isinstance(proposal, Refusal), proposal
    assert record_of([proposal], build(7))["title"] == sentence(("own", 7))
    assert proposal.evidence.disputes[0].readings["metadata"] == headline(0)
