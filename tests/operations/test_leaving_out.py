import pytest
from selectolax.lexbor import LexborHTMLParser

from issuetracker.domain.built_in_types import PAGE_TYPE
from issuetracker.domain.pages import RawPage
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.operations import leaving_out, preview
from issuetracker.operations.picking import Click
from issuetracker.operations.rule_places import places_of

SIGN_OFF = "Thanks (again)."
MUCH_NAMED = '<p class="text copy prose plain story body lead part note main read item">{}</p>'


def story(number, ending, paragraph="<p>{}</p>"):
    lines = (f"Part {n} of story {number} names <strong>ferry {n}</strong> in passing." for n in range(3))
    return f'<h1>Head <span>[Video]</span></h1><div id="story">{"".join(map(paragraph.format, lines))}{ending}</div>'


def leave_out(htmls, text, spec="#story", path="main_content"):
    pages = tuple(RawPage.from_text(f"https://a.example/{n}", html) for n, html in enumerate(htmls))
    tree = LexborHTMLParser(preview.draw_page(pages[0], None, {}))
    node = [node for node in tree.css("[data-n], [data-piece]") if node.text() == text][-1]
    piece = node.attrs.sget("data-piece")
    number = int((node.parent if piece else node).attrs["data-n"])
    [place] = [place for place in places_of(PAGE_TYPE, {}) if place.path == path]
    click = Click(0, number, place, {path: spec}, piece=piece)
    return leaving_out.suggest(SampleSet("a.example", PAGE_TYPE, pages), click)


def lost(choice):
    return [loss.texts for loss in choice.losses]


@pytest.mark.parametrize(
    ("ending", "paragraph", "spec"),
    [
        ("<p>{}</p>", "<p>{}</p>", "#story"),
        ("<p>{}</p>", "<p>{}</p>", {"css": "#story p", "multi": True}),
        ('<p class="text">{}</p>', '<p class="text">{}</p>', "#story"),
        ("<p><strong>{}</strong></p>", "<p>{}</p>", "#story"),
        (MUCH_NAMED, MUCH_NAMED, "#story"),
        ("{}", "{}<br>", "#story"),
        ("<pre>code\n{}</pre>", "<p>{}</p>", "#story"),
    ],
)
def test_a_line_with_no_name_of_its_own_goes_alone(ending, paragraph, spec):
    htmls = [
        story(n, ending.format(text), paragraph) for n, text in enumerate((SIGN_OFF, SIGN_OFF, "The end."))
    ]
    best = leave_out(htmls, SIGN_OFF, spec).choices[0]
    assert (best.key, best.entries, best.takes_more) == ("exclude_lines", (r"^Thanks \(again\)\.$",), False)
    assert lost(best) == [[SIGN_OFF], [SIGN_OFF], []]


def test_a_choice_that_takes_more_says_so_and_one_that_wipes_the_article_is_not_offered():
    found = leave_out([story(0, f"<p><strong>{SIGN_OFF}</strong></p>")], SIGN_OFF)
    assert [(choice.takes_more, lost(choice)) for choice in found.choices] == [
        (False, [[SIGN_OFF]]),
        (True, [["ferry 0", "ferry 1", "ferry 2", SIGN_OFF]]),
    ]


def test_a_named_box_goes_by_its_name_whatever_it_says():
    htmls = [story(n, f'<div class="promo"><b>Offer {n}</b></div>') for n in range(2)]
    best = leave_out(htmls, "Offer 0").choices[0]
    assert (best.entries, lost(best)) == ((".promo",), [["Offer 0"], ["Offer 1"]])


def test_a_name_that_is_alone_here_but_common_on_another_sample_is_not_the_first_choice():
    htmls = [story(0, '<p class="em">Bye</p>'), story(1, '<p class="em">One</p><p class="em">Two</p>')]
    assert lost(leave_out(htmls, "Bye").choices[0]) == [["Bye"], []]


def test_a_part_of_a_headline_and_a_picture_can_go():
    assert lost(leave_out([story(0, "")], "[Video]", "h1", "title").choices[0]) == [["[Video]"]]
    html = story(0, '<img src="/a.jpg"><img src="/logo.png" alt="Logo">')
    best = leave_out([html], "Logo", {"css": "#story img", "multi": True}, "images").choices[0]
    assert lost(best) == [["https://a.example/logo.png"]]


@pytest.mark.parametrize(
    ("text", "spec", "problem"),
    [
        ("[Video]", "#story", "not part of"),
        ("[Video]", "span", "cannot go"),
        ("[Video]", "p[", "not valid CSS"),
    ],
)
def test_a_click_that_can_leave_nothing_out_says_why(text, spec, problem):
    found = leave_out([story(0, "")], text, spec)
    assert found.choices == [] and problem in found.problem
