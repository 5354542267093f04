import pytest

from issuetracker.extract.document.layout import CELL_EDGES, Layout
from issuetracker.extract.document.text import is_hidden, text_of, width
from tests.support.reading import document_of


def layout_of(html, **options):
    document = document_of(html)
    return Layout(document, document.root, **options)


@pytest.mark.parametrize(
    "html",
    [
        "a<br><br>b<div>c</div>d <b> e </b><i>f</i> <i>g</i>",
        "<table><tr><th>a<td>b<tr><td><p>c</p><td>d</table>",
        "a&nbsp;<b>\u200b \u200b</b>b<b>\u200b c&shy;d \u200b</b>e<p>\u200b</p>f",
        "<pre>a <b>b\n\n c</b>\n</pre>d\ne",
        'a<div hidden>x</div>b<span style="display:none"><p>y</p></span>c<script>z</script><!-- z -->d',
        'a<div class="out">x</div>b<span class="out"> <p>y</p> </span>c',
    ],
)
def test_the_layout_and_the_fast_path_give_the_same_text(html):
    document = document_of(html)
    excluded = document.select(".out")
    lines = Layout(document, document.root, excluded, hides=is_hidden).lines
    assert [line.text for line in lines] == text_of(document.root, excluded).split("\n")


def test_a_line_knows_its_elements_and_how_much_of_it_is_linked():
    layout = layout_of('<div><b><a href="/">one</a> <i>two</i></b><p>three</p></div>')
    first, second = layout.lines
    assert (first.text, first.holder.tag, first.block.tag, first.linked) == ("one two", "b", "div", 0.5)
    assert layout.lines_in(first.block) == [first, second]
    assert layout.lines_in(second.block) == [second]


def test_cells_are_lines_of_their_own_on_request():
    html = "<table><tr><th>a<td>b</table>"
    assert [line.text for line in layout_of(html).lines] == ["a b"]
    assert [line.text for line in layout_of(html, edges=CELL_EDGES).lines] == ["a", "b"]


def test_nothing_is_lost_below_any_depth():
    layout = layout_of("<div>" * 3000 + "deep" + "</div>" * 3000 + "<p>after")
    assert [line.text for line in layout.lines] == ["deep", "after"]


@pytest.mark.parametrize(
    ("text", "expected"), [("news", 4), ("뉴스 1", 6), ("新聞です", 8), ("“новости”", 9)]
)
def test_only_east_asian_characters_are_double_width(text, expected):
    assert width(text) == expected
