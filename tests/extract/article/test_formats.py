"""An article's body as Markdown and as HTML."""

import json
from html import escape

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from issuetracker.domain.readings import ReadOptions
from issuetracker.extract.document.text import node_text
from tests.support.reading import STORY, TITLE, URL, article_html, html_page, page_rule, raw_page, read

BOTH = ReadOptions(generic=True, body_formats=("markdown", "html"))
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def formats(record):
    """Both must say what the text says."""
    article = record.content
    markdown, html = article.main_content_markdown, article.main_content_html
    for each in (html, RENDERER.render(markdown)):
        assert node_text(LexborHTMLParser(each).body).split() == article.main_content.split()
    tokens = [inner for token in RENDERER.parse(markdown) for inner in (token, *(token.children or ()))]
    assert not [token for token in tokens if token.type.startswith("html")]
    return markdown, html


def by_rule(body, head="", **keys):
    page = html_page(f'<h1>{TITLE}</h1><div id="content">{body}</div>', head)
    return formats(read(page, page_rule(main_content={"css": "#content", **keys}), options=BOTH).record)


def test_structure_is_kept_and_addresses_are_absolute():
    markdown, html = by_rule(
        '<h2>Times</h2><p>See <a href="t.pdf">the <b>table</b></a>, e-mail 1.5.</p>'
        '<img src="blank.gif" data-src="boat.jpg" alt="Boat"><ol start="3"><li>One<ul><li>Inner</ul><li>Two</ol>'
        '<blockquote>Good</blockquote><pre class="language-py">if a:\n\n    b("```")</pre>'
        '<table><tr><th colspan="2">Day<th>Fare<tr><td>Mon<td><td>3|4</table>',
        head='<base href="/files/">',
    )
    for expected in (
        "## Times\n\nSee [the **table**](https://post.example/files/t.pdf), e-mail 1.5.",
        "![Boat](https://post.example/files/boat.jpg)",
        "3. One\n   - Inner\n4. Two",
        "> Good",
        '````py\nif a:\n\n    b("```")\n````',
        "| Day |  | Fare |\n| --- | --- | --- |\n| Mon |  | 3\\|4 |",
    ):
        assert expected in markdown
    assert '<th colspan="2">Day</th>' in html
    assert '<img src="https://post.example/files/boat.jpg" alt="Boat">' in html


def test_bare_text_keeps_its_paragraphs_without_captions_or_sign_offs():
    markdown, html = by_rule(
        '배는 <b>"하루 두 번"</b>을 오간다.<br><br><table><tr><td><img src="/a.jpg"><tr><td>▲ 항구의 배</table>'
        "요금은 그대로다.<br>시간표는 <i>4월</i>에 바뀌고 저녁 배도 새로 생긴다고 항만청은 목요일 아침에 밝혔다."
        " 홍길동 기자 hong@post.example<br><br>무단 전재 및 재배포 금지",
        exclude_boilerplate=True,
    )
    assert markdown == (
        '배는 **"하루 두 번**"을 오간다.\n\n![](https://post.example/a.jpg)\n\n'
        "요금은 그대로다.  \n시간표는 *4월*에 바뀌고 저녁 배도 새로 생긴다고 항만청은 목요일 아침에 밝혔다."
    )
    assert html.count("<p>") == 3


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<b><i>Ferry</i> returns</b> today", "***Ferry*** **returns** today"),
        ("<b>Note: <i>no</i> boats</b>", "**Note:** ***no*** **boats**"),
    ],
)
def test_emphasis_goes_on_around_a_word_that_has_more(body, expected):
    assert by_rule(f"<p>{body}</p>")[0] == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("<b>Noon</b>", "**Noon**"),
        ("<code>12</code>", "`12`"),
        ('<a href="/n">Noon</a>', "[Noon](https://post.example/n)"),
    ],
)
def test_an_item_stays_whole_when_a_line_of_it_starts_with_markup(line, expected):
    markdown, _ = by_rule(f"<ol><li><p>Ferry<br>{line}</p><p>Daily</p><li>Bus</ol>")
    assert markdown == f"1. Ferry  \n   {expected}\n\n   Daily\n\n2. Bus"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            '<code><a href="/a">a</a> b <a href="/c">c</a></code>',
            "[`a`](https://post.example/a) `b` [`c`](https://post.example/c)",
        ),
        ("<table><tr><th><code>\\<b>|</b></code></table>", "| \\\\\\| |\n| --- |"),
    ],
)
def test_code_in_several_pieces_keeps_its_text(body, expected):
    assert by_rule(body)[0] == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<blockquote>Yes</blockquote><blockquote>No</blockquote>", "> Yes\n\n> No"),
        ("<blockquote><ul><li>Ferry</ul>Both run</blockquote>", "> - Ferry\n>\n> Both run"),
    ],
)
def test_neighbouring_blocks_stay_apart(body, expected):
    assert by_rule(body)[0] == expected


def test_code_that_a_link_cannot_hold_keeps_its_emphasis():
    markdown, _ = by_rule('<a href="/a"><b><code>a[0]</code></b></a>')
    assert markdown == "[**a\\[0\\]**](https://post.example/a)"


def test_a_small_table_of_links_stays_a_table():
    cell, written = '<td><a href="/a">A</a>', "[A](https://post.example/a)"
    markdown, _ = by_rule(f"<table><tr>{cell}{cell}<tr>{cell}<td>B</table>")
    assert markdown == f"| {written} | {written} |\n| --- | --- |\n| {written} | B |"


def test_what_the_text_leaves_out_is_left_out():
    markdown, _ = by_rule(
        '<p>Kept<span class="ad">Buy<img src="/ad.jpg"></span></p><p hidden>No<img src="/h.jpg"></p>'
        '<ul><li>Also: <a href="/x">more</a></ul><p>End</p>',
        exclude=[".ad"],
        exclude_lines=["^Also"],
    )
    assert markdown == "Kept\n\nEnd"


def test_nothing_that_runs_is_carried_over():
    markdown, html = by_rule(
        '<p onclick="a()" style="color:red">Go <a href=" java\nscript:a()">here</a> or <a href="data:text/html,a">there</a>'
        '<script>a()</script><img src="javascript:a()" onerror="a()"><iframe src="/f"></iframe></p>'
    )
    assert (markdown, html) == ("Go here or there", "<p>Go here or there</p>")


@pytest.mark.parametrize(
    "text",
    [
        "<script>a()</script>",
        "[a](javascript:b)",
        "# a",
        "1. a",
        "- a",
        "*a* _b_ `c` ~~d~~ \\",
        "&lt;",
        "===",
    ],
)
def test_text_that_looks_like_markup_stays_text(text):
    text = escape(text)
    markdown, _ = by_rule(
        f'<p>{text}<br>{text}!<a href="/a">{text}</a></p><h2>{text}</h2><ul><li><code>{text}</code></ul>'
        f'<table><tr><th>{text}<td><img src="/a.jpg" alt="{text}"></table>'
    )
    assert len(LexborHTMLParser(RENDERER.render(markdown)).css("a, img")) == 2


def test_matches_of_one_list_stay_one_list():
    markdown, _ = by_rule("<h2>A</h2><ul><li>B<li>C</ul><div>No</div>", css="#content h2, li", multi=True)
    assert markdown == "## A\n\n- B\n- C"


@pytest.mark.parametrize("rules", [(), (page_rule(main_content={"json": "post.body"}),)])
def test_a_body_in_json_keeps_its_markup(rules):
    body = "<h2>Fares</h2>" + "".join(f"<p>{each}</p>" for each in STORY)
    state = json.dumps({"post": {"title": TITLE, "body": body}})
    page = html_page(
        f'<h1>{TITLE}</h1><script type="application/json">{state}</script>', f"<title>{TITLE}</title>"
    )
    assert formats(read(page, *rules, options=BOTH).record)[0].startswith("## Fares\n\nThe ferry")


@pytest.mark.parametrize("rules", [(), (page_rule(),)])
def test_each_page_of_an_article_resolves_its_own_links(rules):
    later = (
        STORY[0],
        'The second boat is described in <a href="boat">a report</a> that the council put out in May.',
    )
    parts = (raw_page(article_html(paragraphs=later), f"{URL}/2"),)
    markdown, _ = formats(read(article_html(), *rules, options=BOTH, continuations=parts).record)
    assert f"[a report]({URL}/boat)" in markdown


def test_with_no_rule_a_picture_outlives_its_caption():
    figure = '</p><figure><img src="/boat.jpg"><figcaption>The boat</figcaption></figure><p>'
    markdown, _ = formats(read(article_html(paragraphs=(STORY[0] + figure, *STORY[1:])), options=BOTH).record)
    assert "![](https://post.example/boat.jpg)" in markdown


def test_a_record_has_only_the_formats_that_were_asked_for():
    plain = read(article_html(), page_rule()).record
    rich = read(article_html(), page_rule(), options=ReadOptions(body_formats=("html",))).record
    assert rich.to_json().keys() - plain.to_json().keys() == {"main_content_html"}
    assert "main_content_markdown" not in plain.to_json()
    assert rich.digest() != plain.digest()
