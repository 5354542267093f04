import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from issuetracker.domain.failures import Code
from issuetracker.extract.document.css import compile_css
from issuetracker.extract.document.excess import MAX_ATTRIBUTES, MAX_OPEN_FORMATTING, MAX_UNLIKE_FORMATTING
from issuetracker.extract.document.text import text_of
from issuetracker.extract.document.tree import MAX_TAGS
from tests.support.reading import article_html, document_of, page_rule, read


@pytest.mark.parametrize(
    ("html", "css", "expected"),
    [
        ("<table><tr><td>a</table>", "table > tbody > tr", ["a"]),
        ("<body></body></html><div>late</div>", "body > div", ["late"]),
        ("<p>a<section>b</section>", "p", ["a"]),
        ("<title>t</title><article>a</article>", "body > article", ["a"]),
        ("<ul><li><span>a<li>b</ul>", "ul > li", ["a", "b"]),
        ("<div id=x />a", "#x", ["a"]),
        ("<a href=1>a<a href=2>b", "a", ["a", "b"]),
        ("<template><h1>x</h1></template><noscript><h1>y</h1></noscript><h1>a</h1>", "h1", ["a"]),
        ('<p class="md:flex w-1/2">a', r".md\:flex.w-1\/2", ["a"]),
        ("<p class=a>a<p class=b>b<p>c", "p:not(.a, .b)", ["c"]),
        ("<p class=a>a<p>b", "p, .a", ["a", "b"]),
        ("<h2>a</h2><p>b</p><h2>c</h2>", "p, h2", ["a", "b", "c"]),
        ("<h2>a</h2><h2>b</h2>", "p, h2", ["a", "b"]),
        ("<h1>a</h1>", "p, h2", []),
        ("<p>by Kim<p>other", "p:contains('by')", ["by Kim"]),
        ("<div><b>by</b> Kim</div><div>x</div>", "div:has(b:contains('by'))", ["by Kim"]),
    ],
)
def test_both_trees_have_a_browsers_shape(html, css, expected):
    document = document_of(html)
    assert document.texts(css) == expected
    assert [text_of(element) for element in document.select(css)] == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("a<br><br>b<div>c</div>d", "a\nb\nc\nd"),
        ("<b>도서관</b>은\n  <i>넓다</i>", "도서관은 넓다"),
        ("<table><tr><th>a<td>b<tr><td>c</table>", "a b\nc"),
        ("a&nbsp;&nbsp;b\u3000c", "a b c"),
        ("Schiff&shy;fahrt\u200b\x01", "Schifffahrt"),
        ("می\u200cرود", "می\u200cرود"),
        ("<pre>a\nb</pre>c\nd", "a\nb\nc d"),
        ('a<span hidden>x</span><span style="color:red; DISPLAY: none">y</span>b', "ab"),
        ('<p hidden="until-found">a</p>', "a"),
        ("a<svg><title>x</title></svg><iframe>y</iframe><select><option>z</select>b", "ab"),
        ("<ruby>漢字<rp>(</rp><rt>かんじ</rt><rp>)</rp></ruby>です", "漢字です"),
        ("a<o:p {{x}}=1>b</o:p><!-- x -->c &amp;lt;", "abc &lt;"),
    ],
)
def test_text_is_what_a_browser_shows(html, expected):
    document = document_of(f"<main>{html}</main>")
    assert document.texts("main") == [expected]
    assert text_of(document.select("main")[0]) == expected


@pytest.mark.parametrize(
    "css",
    [
        "",
        "h1[",
        "a[href",
        "div >",
        "p,",
        "p)",
        "a[b='c]",
        "[property=og:title]",
        "p:first",
        "p::before",
        "o|p",
        "//h1",
    ],
)
def test_invalid_css_is_refused(css):
    with pytest.raises(ValueError, match=r"\w"):
        compile_css(css)


PIECES = [
    *(
        "<div>",
        "</div>",
        "<p>",
        "</p>",
        "<p class=ad>",
        "<span hidden>",
        "</span>",
        "<br>",
        "<pre>",
        "</pre>",
    ),
    *(
        "<table>",
        "<td>",
        "</table>",
        "<li>",
        "<b>",
        "</b>",
        "<script>x</script>",
        "<!--c-->",
        "<svg>",
        "</svg>",
    ),
    *("<img src=/a.jpg>", "<a href=/t>", "</a>", "word", " 낱말 ", "\n", "\x0b", "&nbsp;"),
]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=30),
    st.sampled_from(["#content", "div > p", "td", "div p:first-child"]),
)
def test_lexbor_and_parsel_give_the_same_record(pieces, css):
    html = article_html(paragraphs=["Opening." + "".join(pieces)])

    def rule(suffix):
        return page_rule(
            main_content={"css": css + suffix, "multi": True, "exclude": [".ad" + suffix]},
            tags={"css": "b" + suffix, "multi": True},
            images={"css": "div img" + suffix, "attribute": "src", "multi": True},
        )

    always_true = ":contains('')"  # Only parsel knows it.
    assert compile_css(css).xpath is None
    assert compile_css(css + always_true).xpath is not None
    assert read(html, rule("")).record == read(html, rule(always_true)).record
    document = document_of(html)
    assert [text_of(element) for element in document.select(css)] == document.texts(css)


def test_nothing_is_lost_below_any_depth():
    document = document_of("<div>" * 3000 + "deep" + "</div>" * 3000 + "<p>after")
    assert document.visible_text() == text_of(document.root) == "deep\nafter"


def numbered(pattern, count):
    return "".join(pattern.format(number) for number in range(count))


@pytest.mark.parametrize(
    ("pattern", "limit"),
    [
        ("<FONT>x", MAX_OPEN_FORMATTING),
        ("<font color=c{}>x", MAX_UNLIKE_FORMATTING),
        (" a{}='>'", MAX_ATTRIBUTES),
    ],
)
def test_markup_that_costs_the_square_of_its_length_is_refused_past_its_limit(pattern, limit):
    layout = "<p{}>x" if pattern.startswith(" ") else "<p>{}"
    assert document_of(layout.format(numbered(pattern, limit))).visible_text().startswith("x")
    error = read(layout.format(numbered(pattern, limit + 1))).error
    assert error.code is Code.TOO_LARGE and f"{limit:,}" in error.message


@pytest.mark.parametrize(
    ("layout", "pattern"),
    [
        ("<p>{}", "<font color=c{}>x</font>"),
        ("<table><tr>{}", "<td><font color=c{}>x"),
        ("<script>'{}'</script>x", "<font color=c{}>"),
        ("<script>a<b {}</script>x", " c{}"),
    ],
)
def test_as_much_that_is_closed_or_no_markup_is_read(layout, pattern):
    assert document_of(layout.format(numbered(pattern, 6000))).visible_text().startswith("x")


def test_a_page_of_too_many_tags_is_refused():
    assert read("<br>" * (MAX_TAGS + 1)).error.code is Code.TOO_LARGE
    assert read("<p>" + "<" * MAX_TAGS).error.code is Code.TOO_LARGE


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ('<base target="_top"><base href="//cdn.example/x/"><base href="/y/">', "https://cdn.example/x/a"),
        ('<base href="javascript:0">', "https://post.example/news/a"),
        ("", "https://post.example/news/a"),
    ],
)
def test_links_follow_the_first_usable_base(head, expected):
    assert document_of(head).resolve(" \na\t") == expected


@pytest.mark.parametrize(
    "test", ["name=author", 'name="Author"', "property='og:title'", "itemprop=a-b", "name=absent"]
)
def test_a_named_meta_is_found_as_lexbor_finds_it(test):
    page = document_of(
        """<meta NAME=author content=1><meta name=Author content=2><meta name=" author"><meta name>
        <meta property=og:title name=author><p name=author><meta itemprop=a-b><meta itemprop="a-b c">
        <svg><meta name=author></svg><template><meta name=author></template>"""
    )
    by_lexbor = [node.mem_id for node in page.nodes(f"html meta[{test}]")]
    assert [node.mem_id for node in page.nodes(f"meta[{test}]")] == by_lexbor
    assert bool(by_lexbor) == ("absent" not in test)
