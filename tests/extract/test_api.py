import pytest

from issuetracker import Code, CrawlError, Link, parse_links, parse_page
from tests.support.reading import LIST_SELECTORS, PAGE_SELECTORS, STORY, TITLE, URL, article_html

HEAD = """<meta name="author" content="Mina Park"><meta name="description" content="More crossings.">
<meta property="og:image" content="/boat.jpg"><link rel="canonical" href="/news/1">"""


def test_gaps_are_filled_from_metadata_and_the_article_says_so():
    selectors = PAGE_SELECTORS | {"summary": {"css": ".lead"}, "author": {"css": ".absent"}}
    article = parse_page(article_html(head=HEAD, after='<p class="lead">Twice a day.</p>'), URL, selectors)
    assert (article.title, article.main_content) == (TITLE, "\n".join(STORY))
    assert (article.summary, article.author) == ("Twice a day.", "Mina Park")
    assert article.from_metadata == ("author", "images")
    assert article.metadata == {"canonical_url": "https://post.example/news/1", "og:image": "/boat.jpg"}


@pytest.mark.parametrize(
    ("markup", "multi", "expected"),
    [
        ('<time datetime="2026-03-05T15:07:00-05:00">Thursday</time>', False, "2026-03-05T15:07:00-05:00"),
        ("<time>By Kim</time><time>2026.03.05 15:07</time>", False, "2026-03-05T15:07:00+09:00"),
        ("<time>2026.03.05</time><time>15:07</time>", True, "2026-03-05T15:07:00+09:00"),
        ("<time>soon</time>", False, None),
    ],
)
def test_the_date_is_the_first_match_that_is_one(markup, multi, expected):
    selectors = PAGE_SELECTORS | {"published_at": {"css": "time", "multi": multi}}
    article = parse_page(article_html(after=markup), URL, selectors, time_zone="Asia/Seoul")
    assert article.to_json()["published_at"] == expected


@pytest.mark.parametrize("markup", ["<b>sea, old town</b>", "<b>sea</b><b>old town</b><b>sea</b>"])
def test_tags_come_from_one_element_or_many(markup):
    selectors = PAGE_SELECTORS | {"tags": {"css": "b", "multi": True}}
    assert parse_page(article_html(after=markup), URL, selectors).tags == ("sea", "old town")


@pytest.mark.parametrize(
    ("html", "url", "selectors", "code", "named"),
    [
        (article_html(), URL, {"title": {"css": "h1"}}, Code.EMPTY_SELECTOR, "main_content"),
        (article_html(), URL, PAGE_SELECTORS | {"title": {"css": " "}}, Code.EMPTY_SELECTOR, "title"),
        (article_html(), URL, None, Code.EMPTY_SELECTOR, "mapping"),
        (article_html(), URL, PAGE_SELECTORS | {"title": "h2"}, Code.PARSE_FAILURE, 'title (selector "h2")'),
        (
            article_html(),
            URL,
            PAGE_SELECTORS | {"author": "b["},
            Code.PARSE_FAILURE,
            'author: the selector "b["',
        ),
        (article_html(title=" "), URL, PAGE_SELECTORS, Code.PARSE_FAILURE, "matched no text"),
        (" \n", URL, PAGE_SELECTORS, Code.PARSE_FAILURE, "blank"),
        (None, URL, PAGE_SELECTORS, Code.PARSE_FAILURE, "NoneType"),
        (b"%PDF-1.7", URL, PAGE_SELECTORS, Code.UNSUPPORTED_CONTENT, "PDF"),
        (article_html(), "/news/1", PAGE_SELECTORS, Code.INVALID_URL, "/news/1"),
    ],
)
def test_a_failure_carries_its_code_and_names_its_cause(html, url, selectors, code, named):
    with pytest.raises(CrawlError) as raised:
        parse_page(html, url, selectors)
    assert raised.value.code is code
    assert named in raised.value.message


def test_an_item_gives_its_link_title_and_snippet_once():
    html = """<ul class="news">
      <li><a href="#">Save</a><a href="/1"><img src="/1.jpg"></a>
        <a href="/1">One</a><a href="/tag">Sea</a><p>First
      <li><a href="/1?utm_source=top#c">Again</a><li><span>Advert</span>
      <li><a href="/2" title="Two"></a></ul>"""
    assert parse_links(html, URL, LIST_SELECTORS | {"item_snippet": {"css": "p"}}) == [
        Link("https://post.example/1", "One", "First"),
        Link("https://post.example/2", "Two"),
    ]


def test_the_container_may_be_the_link_or_the_whole_list():
    html = '<div><a href="/1"><h2>One</h2></a><a href="/2"><h2>Two</h2></a><p class=ad><a href="/3">Buy</a>'
    each = {"item_container": {"css": "a", "exclude": [".ad"]}, "item_link": "a", "item_title": "h2"}
    whole = {"item_container": {"css": "div", "exclude": [".ad"]}, "item_link": {"css": "a", "multi": True}}
    expected = [Link("https://post.example/1", "One"), Link("https://post.example/2", "Two")]
    assert parse_links(html, URL, each) == parse_links(html, URL, whole) == expected


@pytest.mark.parametrize(
    ("html", "selectors", "code", "named"),
    [
        ("<p>Nothing", LIST_SELECTORS, Code.PARSE_FAILURE, 'item_container (selector "ul.news > li")'),
        (
            '<ul class=news><li><a href="mailto:a@b">x',
            LIST_SELECTORS,
            Code.NO_LINKS,
            'item_link (selector "a")',
        ),
        ("<p>Nothing", {"item_container": "p"}, Code.EMPTY_SELECTOR, "item_link"),
        ('<a href="/about">x</a>', {"link_patterns": ["/story/"]}, Code.NO_LINKS, "/story/"),
    ],
)
def test_a_list_failure_names_its_field(html, selectors, code, named):
    with pytest.raises(CrawlError) as raised:
        parse_links(html, URL, selectors)
    assert raised.value.code is code
    assert named in raised.value.message


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ({"include": [r"^/a/\d+"], "exclude": ["print"]}, ["one", "sibling", "four"]),
        ({"include": [r"^/a/\d+$"], "limit": 2}, ["one", "sibling"]),
        ({"include": [r"^/a/\d+$"], "sibling_hosts": False}, ["one", "four"]),
        ({"include": [r"^https://other\.example/a/"]}, ["foreign"]),
    ],
)
def test_url_patterns_stand_in_for_selectors(patterns, expected):
    html = """<a href="/about">about</a><a href="/a/1">one</a><a href="/a/1?print=1">print</a>
      <a href="//n.post.example/a/2">sibling</a><a href="//other.example/a/3">foreign</a>
      <a href="/a/4">four</a>"""
    assert [link.title for link in parse_links(html, URL, {"link_patterns": patterns})] == expected
