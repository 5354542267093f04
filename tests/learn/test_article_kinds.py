"""Each way of building an article that has misled a reader, learned from five pages and read on a sixth."""

import pytest

from issuetracker.domain.failures import Code
from tests.support.article_kinds import KINDS, TOPICS, Story, built, values_of
from tests.support.sample_sets import in_tags, learn, read_with, record_of, sample_set_of


def learned(build, korean=True):
    return learn(sample_set_of([build(Story(n, korean)) for n in range(5)]))


@pytest.mark.parametrize("kind", KINDS)
def test_an_unseen_article_is_read_right(kind):
    proposals = learn(sample_set_of([built(kind, n)[0] for n in range(5)]))
    raw_page, expected = built(kind, 5)
    assert values_of(record_of(proposals, raw_page), expected) == expected


@pytest.mark.parametrize("own", [True, False])
def test_what_every_sample_has_is_the_sites(own):
    def build(s):
        head = f'<meta name="keywords" content="바른 언론,해솔,{TOPICS[s.n] * own}">'
        head += '<meta property="og:image" content="/a/front.jpg">'
        pictures = '<img src="/a/banner2.jpg">' + f'<img src="/p/{s.n}.jpg">' * own
        return s.story(f"{pictures}{s.bare}<br>▶ 언제 어디서나 항구일보 앱으로 만나요", head=head)

    story = Story(5, True)
    record = record_of(learned(build), build(story))
    assert record["main_content"].split("\n") == story.text
    assert (record["tags"], record["images"]) == ([TOPICS[5]] * own, ["https://port.example/p/5.jpg"] * own)


SPLITS = {
    "like boxes": '<div class="story">{}</div><div class="ad">AD</div>' * 3,
    "other boxes": '<div class="story">{}</div><div class="part2">{}</div><section class="rest">{}</section>',
    "wrapped boxes": '<div><div class="story">{}</div></div>' * 3,
    "the middle box": '<div class="opening">{}</div><div class="story">{}</div><div class="more">{}</div>',
    "boxes inside": '<div class="story">{}<div class="block">{}</div><div class="block">{}</div></div>',
}


@pytest.mark.parametrize("korean", [True, False])
@pytest.mark.parametrize("is_bare", [True, False])
@pytest.mark.parametrize("split", SPLITS)
def test_a_body_in_boxes_that_no_sample_had_is_read_whole_or_fails(split, is_bare, korean):
    story = Story(5, korean)
    parts = [story.text[at : at + 2] for at in (0, 2, 4)]
    boxes = SPLITS[split].format(*("<br>".join(part) if is_bare else in_tags("p", part) for part in parts))
    reading = read_with(learned(lambda s: s.page(below='<div class="x"></div>'), korean), story.page(boxes))
    if reading.error:
        assert reading.error.code is Code.PARSE_FAILURE
        assert "only a part of the article" in reading.error.message
    else:
        assert reading.record.content.main_content.split("\n") == story.text


@pytest.mark.parametrize("box", ['<div class="comments">{}</div>', "<div><h3>댓글 6</h3>{}</div>"])
def test_comments_beside_a_short_body_raise_no_doubt(box):
    story = Story(5, True)
    body = f'<div class="story">{in_tags("p", story.text[:2])}</div>{box.format(Story(4, True).p)}'
    record = record_of(learned(Story.page), story.page(body))
    assert record["main_content"].split("\n") == story.text[:2]
