import pytest

from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import LIST
from issuetracker.domain.rules import Rule
from issuetracker.extract.article.parts import MAX_ARTICLE_PARTS
from tests.support.reading import (
    LIST_RULE,
    LIST_SELECTORS,
    PAGE_RULE,
    STORY,
    TITLE,
    URL,
    article_html,
    headlines,
    page_rule,
    raw_page,
    read,
)

SITE = "https://post.example"
SECOND = (
    "The second boat arrives in May, and its crew has been training on the mainland since the winter began."
)


def link(href, label="Next", rel=""):
    return f'<a href="{href}" rel="{rel}">{label}</a>'


def part(number, title=TITLE, text=SECOND, after="", **details):
    return raw_page(article_html(title, [text], after), f"{URL}?page={number}", **details)


@pytest.mark.parametrize(
    ("path", "pager", "expected"),
    [
        ("/list?s=1", link("?s=1&page=11", "다음") + link("?s=1&page=2", "2"), "/list?s=1&page=2"),
        ("/list", link("?page=11&size=20", "다음") + link("?page=2&size=20", "2"), "/list?page=2&size=20"),
        ("/list?pageNo=3", link("?pageNo=2", "2") + link("?pageNo=4", "4"), "/list?pageNo=4"),
        ("/blog/page/2/", link("/blog/page/3/", "Older"), "/blog/page/3/"),
        ("/c/index.html", link("index_2.html", "下一页"), "/c/index_2.html"),
        ("/list", link("?after=x9", "More", "next"), "/list?after=x9"),
        ("/list", link("?offset=20", "Next »"), "/list?offset=20"),
        ("/list?page=9", link("?page=8", "Previous") + link("#", "Next"), None),
        ("/list", link("https://other.example/", "Next"), None),
    ],
)
@pytest.mark.parametrize("rules", [(), (LIST_RULE,)], ids=["no rule", "rule"])
def test_a_lists_next_page_is_found(path, pager, expected, rules):
    reading = read(headlines() + pager, *rules, url=SITE + path, target_type=LIST)
    assert reading.next_url == (expected and SITE + expected)


def test_a_rules_next_page_selector_decides():
    rule = Rule("post.example", LIST, LIST_SELECTORS | {"next_page": {"css": ".more"}})
    html = headlines() + link("?page=2", "2")
    assert read(html + f'<p class="more">{link("/older")}</p>', rule).next_url == f"{SITE}/older"
    assert read(html, rule).next_url is None


@pytest.mark.parametrize(
    ("path", "pager", "expected"),
    [
        ("/news/7", link("?page=2", "2"), "/news/7?page=2"),
        ("/news/7", link("/news/7/2", "Next", "next"), "/news/7/2"),
        ("/view?id=7", link("?id=7&page=2", "다음"), "/view?id=7&page=2"),
        ("/a/7001.html", link("7001_2.html", "下一页"), "/a/7001_2.html"),
        ("/news/7", link("/news/7/the-rest", "Next page", "next"), "/news/7/the-rest"),
        ("/news/1", link("/news/2", "Next", "next"), None),
        ("/?p=1", link("/?p=2", "Next", "next"), None),
        ("/news/ferry", link("/news/bridge", "Bridge works", "next"), None),
        ("/news/ferry", link("/news/ferry-2", "Next article", "next"), None),
        ("/view?id=7", link("?id=8&page=2", "2"), None),
        ("/news/7", link("?page=2#comments", "2"), None),
    ],
)
@pytest.mark.parametrize("rules", [(), (PAGE_RULE,)], ids=["no rule", "rule"])
def test_only_a_part_of_the_same_article_is_next(path, pager, expected, rules):
    assert read(article_html(after=pager), *rules, url=SITE + path).next_url == (expected and SITE + expected)


@pytest.mark.parametrize("title", [TITLE, f"{TITLE} (2/3)", f"{TITLE} - Page 2", f"{TITLE}: the crew", ""])
def test_parts_are_joined_and_the_last_gives_the_next(title):
    reading = read(article_html(), PAGE_RULE, continuations=(part(2, title, after=link("?page=3", "3")),))
    assert reading.record.content.main_content == "\n".join([*STORY, SECOND])
    assert (reading.record.url, reading.record.content.title, reading.next_url) == (
        URL,
        TITLE,
        f"{URL}?page=3",
    )


@pytest.mark.parametrize(
    "details",
    [
        {"title": "Bridge to shut"},
        {"text": STORY[0]},
        {"status": 404},
        {"title": "", "text": "Page not found."},
    ],
    ids=["another article", "a repeat", "an error", "a notice"],
)
def test_a_part_that_is_none_is_dropped_and_ends_the_chain(details):
    second = part(2, after=link("?page=3", "3"), **details)
    reading = read(article_html(after=link("?page=2", "2")), PAGE_RULE, continuations=(second,))
    assert (reading.record.content.main_content, reading.next_url) == ("\n".join(STORY), None)


def test_a_lead_that_every_part_repeats_is_kept_once():
    reading = read(article_html(), PAGE_RULE, continuations=(part(2, text=f"{STORY[0]}<br>{SECOND}"),))
    assert reading.record.content.main_content == "\n".join([*STORY, SECOND])


def test_parts_are_followed_and_joined_without_a_rule():
    parts = (part(2, after=link("?page=3", "3")),)
    assert read(article_html(), continuations=parts).next_url == f"{URL}?page=3"
    record = read(article_html(), continuations=parts, options=ReadOptions(generic=True)).record
    assert record.content.main_content.endswith(f"{STORY[-1]}\n{SECOND}")


def test_a_chain_ends_at_a_loop_and_at_the_limit():
    looping = (part(2, after=link(URL)),)
    assert read(article_html(), page_rule(next_page="a"), continuations=looping).next_url is None
    endless = [
        part(n, text=f"Part {n}.", after=link(f"?page={n + 1}")) for n in range(2, MAX_ARTICLE_PARTS + 1)
    ]
    assert read(article_html(), PAGE_RULE, continuations=tuple(endless[:-1])).next_url is not None
    assert read(article_html(), PAGE_RULE, continuations=tuple(endless)).next_url is None
