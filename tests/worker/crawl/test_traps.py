"""Sites that hide a page in a frame, or that have no end."""

import itertools

import pytest

from issuetracker.worker.crawl.discovered_links import MAX_NESTED_SITEMAPS, MAX_NESTED_SITEMAPS_A_CRAWL
from tests.support.news_site import LIST_RULE, PAGE_RULE, Reply, article, listing, title
from tests.support.product import wait_for


def shell(source):
    return f'<html><head><title>블로그</title></head><body><iframe src="{source}"></iframe></body></html>'


def test_a_frame_is_fetched_like_any_other_page(product, site):
    site.pages = {
        "/robots.txt": "User-agent: *\nDisallow: /news/2",
        "/kim/1": shell("/news/1"),
        "/kim/2": shell("/news/2"),
        "/kim/3": shell("/kim/4"),
        "/kim/4": shell("/kim/3"),
    }
    product.add_rule(site.host, PAGE_RULE)
    lines = product.run("crawl", *(site.url(f"/kim/{number}") for number in (1, 2, 3)), expect=1).lines
    found = {line.get("title") or line["error"]["code"] for line in lines}
    assert found == {title(1), "ROBOTS_DISALLOWED", "EMPTY_SHELL"} and not site.hits("/news/2")


def test_a_worker_that_only_fetches_follows_a_frame_too(product, site):
    site.pages = {"/kim/1": shell("/news/1")}
    product.add_rule(site.host, PAGE_RULE)
    product.run("submit", site.url("/kim/1"))
    product.daemon("--stages", "fetch")
    product.daemon("--stages", "parse")
    assert [record["title"] for record in wait_for(product.records)] == [title(1)]


@pytest.fixture
def endless_index(site):
    fresh = itertools.count()

    def index(request):
        entries = (f"<sitemap><loc>{site.url(f'/map?n={next(fresh)}')}</loc></sitemap>" for _ in range(12))
        return f"<sitemapindex>{''.join(entries)}</sitemapindex>"

    site.pages = {"/map": index}
    return lambda: sum(request.path.startswith("/map") for request in site.requests)


def test_a_visit_has_a_budget_for_nested_sitemaps(product, site, endless_index):
    product.run("sources", "add", site.url("/map"))
    worker = product.daemon()
    wait_for(lambda: endless_index() and not product.value("SELECT count(*) FROM jobs"))
    assert endless_index() == 1 + 12 + MAX_NESTED_SITEMAPS
    assert any("budget of 100" in event["cause"] for event in worker.events("a limit is reached"))
    assert "budget" in product.value("SELECT last_error FROM sources")


def test_so_has_a_crawl(product, site, endless_index):
    assert "budget of 500" in product.run("crawl", site.url("/map")).stderr
    assert endless_index() == 1 + 12 + MAX_NESTED_SITEMAPS_A_CRAWL


@pytest.mark.parametrize(("pages", "is_said"), [(2, False), (3, True)])
def test_a_crawl_says_when_the_pagination_limit_leaves_pages_out(product, site, pages, is_said):
    for page in range(1, pages + 1):
        onward = f'<a rel="next" href="/list?page={page + 1}">다음</a>' * (page < pages)
        site.pages[f"/list?page={page}"] = listing(range(page * 5, page * 5 + 5), after=onward)
    product.add_rule(site.host, PAGE_RULE)
    product.add_rule(site.host, LIST_RULE, target_type="list")
    done = product.run("crawl", site.url("/list?page=1"), "--type", "list", PAGINATION_LIMIT="2")
    assert ("PAGINATION_LIMIT (2)" in done.stderr) == is_said


def test_a_session_in_the_path_makes_no_second_record_and_an_earlier_releases_id_stays(product, site):
    def in_session(letter, number):
        path = f"/(S({letter * 24}))/news/{number}"
        site.pages[path] = Reply(article(number, more=f"{letter}판"))
        return site.url(path)

    earlier = product.as_release("fe15551")
    earlier.add_rule(site.host, PAGE_RULE)
    [old] = earlier.run("crawl", in_session("a", 1)).lines
    product.sql(  # As that release would have left a job waiting.
        f"""INSERT INTO jobs (crawl_id, url_id, url, host, priority, role, depth, due_at)
            VALUES (0, 'former', '{in_session("b", 2)}', '{site.host}', 1, 'given', 0, now())"""
    )
    product.run("submit", in_session("c", 1))
    product.daemon()
    product.wait_for_count("records", 2)
    product.wait_for_count("jobs", 0)
    lines = product.run("crawl", in_session("d", 1), in_session("e", 2)).lines
    assert {line["title"]: line["url"] for line in lines} == {
        title(1): old["url"],
        title(2): site.url("/news/2"),
    }
    assert old["id"] in {line["id"] for line in lines} and len(product.records()) == 2
