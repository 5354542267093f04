"""Following a site's links to a depth, within patterns and a date, and saying what that left out."""

import itertools
import signal

import pytest

from issuetracker.domain.records import Link
from issuetracker.domain.scope import scope_of
from issuetracker.extract.listing.link_shapes import is_view_of
from tests.support.http_client import Client
from tests.support.news_site import PAGE_RULE, Reply, Site, article, listing
from tests.support.product import wait_for
from tests.support.sectioned_site import (
    SECTIONS,
    add_sections,
    article_numbers,
    fetched_numbers,
    numbers_of,
    page_number,
)


def test_a_depth_reaches_every_page_of_every_section_with_no_list_rule_and_resumes(product, site):
    numbers = add_sections(site, 10, 12)
    product.add_rule(site.host, PAGE_RULE)
    shallow = product.run("crawl", site.url("/"))
    assert len(article_numbers(shallow.lines)) == 6
    assert "Left out 3 links beyond the depth; --depth 2 follows them." in shallow.stderr

    arguments = "crawl", site.url("/"), "--depth", 2
    running = product.start(*arguments, CRAWL_DELAY="100ms")
    wait_for(lambda: site.hits("/sports"))
    assert running.stop(signal.SIGINT) == 130
    done = product.run(*arguments)
    assert article_numbers(done.lines) == numbers and len(numbers) == 360
    assert len(site.hits("/politics")) == 1 and "Left out" not in done.stderr


def test_the_links_of_sections_that_a_rule_names_are_reported_until_a_depth_follows_them(product, site):
    numbers = add_sections(site, 2, 4)
    product.add_rule(site.host, PAGE_RULE)
    menu = {"item_container": {"css": "nav a"}, "item_link": {"css": "a", "attribute": "href"}}
    product.add_rule(site.host, menu, target_type="list", path_pattern="^/$")
    assert "Left out 12 links beyond the depth" in product.run("crawl", site.url("/")).stderr

    product.sql("TRUNCATE seen_urls")
    product.run("sources", "add", site.url("/"))
    product.daemon()
    wait_for(lambda: product.value("SELECT count(*) FROM walk_links") == 12)
    assert "Left out 12 links beyond the depth; --depth 2" in product.run("sources", "list").stdout
    product.run("sources", "add", site.url("/"), "--depth", 2)
    wait_for(lambda: article_numbers(product.records()) == numbers)


def test_a_list_that_is_paged_by_an_offset_is_read_to_its_end(product, site):
    pager = "".join(f'<a href="/list?offset={3 * page}">{page + 1}</a> ' for page in range(4))
    site.pages = {
        f"/list?offset={start}": listing(range(start, start + 3), after=pager) for start in range(0, 12, 3)
    }
    site.pages["/"] = listing([0, 1])
    product.add_rule(site.host, PAGE_RULE)
    done = product.run("crawl", site.url("/list?offset=0"), "--depth", 1)
    assert article_numbers(done.lines) == [*range(12)] and "trap" not in done.stderr


def test_patterns_and_a_date_leave_out_what_they_name_and_sections_still_lead_on(product, site):
    add_sections(site, 6, 4)
    site.pages["/news/1001"] = article(1001, date="")
    product.add_rule(site.host, PAGE_RULE)
    patterns = "--include", r"^/news/1\d+", "--include", r"^/news/3\d+", "--exclude", "^/sports"
    done = product.run("crawl", site.url("/"), "--depth", 2, *patterns, "--published-after", "2026-03-26")

    assert len(done.lines) == 8 and article_numbers(done.lines) == [*range(1000, 1006), 3000, 3001]
    assert fetched_numbers(site) == [*range(1000, 1012), 3000, 3001] and not site.hits("/sports")
    assert not site.hits("/politics?page=5")
    for words in (
        "Left out 24 links that no --include matches",
        "Left out 1 link that --exclude matches",
        "Left out 6 pages older than --published-after",
        "Left out 1 list paged no further, as the items are older",
        "Kept 1 page with no publication date",
    ):
        assert words in done.stderr


def test_a_limit_counts_articles_and_not_sections(product, site):
    add_sections(site, 2, 4)
    product.add_rule(site.host, PAGE_RULE)
    done = product.run("crawl", site.url("/"), "--depth", 2, "--limit", 7)
    assert len(article_numbers(done.lines)) == len(fetched_numbers(site)) == 7
    assert "past --limit" in done.stderr and "not read once --limit was reached" in done.stderr


def test_a_deep_crawl_stays_on_the_site_and_comes_out_of_its_traps(product, site):
    fresh = itertools.count(5000)

    def calendar(request):
        days = "".join(f'<a href="/calendar?day={next(fresh)}">날</a> ' for _ in range(5))
        return listing([], after=f"<h1>행사 달력</h1>{days}")

    def endless(request):
        page = page_number(request)
        return listing(
            range(page * 3, page * 3 + 3), after=f'<a rel="next" href="/endless?page={page + 1}">다음</a>'
        )

    def filtered(request):
        joint = "&" if "?" in request.path else "?"
        facets = "".join(
            f'<a href="{request.path}{joint}{name}=a">{name}</a> ' for name in ("color", "fit", "sort")
        )
        return listing([1000, 1001, 1002], after=facets)

    def in_session(request):
        return listing([1000, 1001], after=f'<a href="/session?sid=a1b2c3d4{next(fresh)}">처음</a>')

    with Site("127.0.0.2") as other:
        traps = {"/calendar": calendar, "/endless": endless, "/shop": filtered, "/session": in_session}
        site.pages = traps | {"/out": Reply(status=302, headers={"Location": other.url("/news/1")})}
        numbers = add_sections(site, 2, 3, *site.pages, other.url("/"))
        product.add_rule(site.host, PAGE_RULE)
        done = product.run("crawl", site.url("/"), "--depth", 20)
        assert other.requests == []
    assert article_numbers(done.lines) == [*range(3, 33), *numbers] and len(site.requests) < 300
    assert sum(request.path.startswith(("/shop", "/session")) for request in site.requests) == 2
    for words in (
        "2 links leading off the site",
        "into a likely trap",
        "1 list paged no further than PAGINATION_LIMIT",
    ):
        assert words in done.stderr


def test_a_source_has_the_same_limits_and_finds_what_a_section_adds_later(product, site):
    add_sections(site, 3, 2)
    product.add_rule(site.host, PAGE_RULE)
    api = Client(product.daemon().url)
    source = {"url": site.url("/"), "every": "500ms", "depth": 2, "exclude": ["^/sports"]}
    assert api.post("/api/sources", source | {"depth": "2"}).status == 422
    assert api.post("/api/sources", source | {"published_after": "2026-03-27"}).status == 201
    wanted = [*(number for section in SECTIONS[:2] for number in numbers_of(section, 5)), 3000, 3001]
    wait_for(lambda: article_numbers(product.records()) == wanted)

    site.pages["/economy"] = listing([2000, 2001, 77])
    site.pages["/news/77"] = article(77, date="입력 2026.04.01. 오전 3:07")
    wait_for(lambda: 77 in article_numbers(product.records()))
    assert fetched_numbers(site) == sorted({*wanted, 77, 1005, 2005})
    [listed] = product.run("sources", "list", "--json").json
    assert (listed["depth"], listed["left_out"]) == (2, {"exclude": 1, "published_after": 2})
    assert api.get("/api/sources").json["items"][0]["notes"] == listed["notes"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ((-1, (), (), None), "depth"),
        ((2, ("(",), (), None), "RE2"),
        ((2, (), ("https://news.example/a",), None), "path and query"),
        ((None, (), (), "2026"), "2026-03-05"),
    ],
)
def test_a_mistyped_limit_is_refused_with_its_cause(given, words):
    with pytest.raises(ValueError, match=words):
        scope_of(*given)


@pytest.mark.parametrize(
    ("page", "link", "is_view"),
    [
        ("/shoes", "/shoes?color=red", True),
        ("/list?cat=1&sort=new", "/list?cat=1&sort=price", True),
        ("/list?cat=1", "/list?cat=2", False),
        ("/news", "/news?year=2024", False),
        ("/", "/?brand=acme", False),
    ],
)
def test_a_sorted_or_filtered_list_is_a_view_but_another_section_is_not(page, link, is_view):
    assert is_view_of(Link(f"https://shop.example{link}", "More"), f"https://shop.example{page}") == is_view
