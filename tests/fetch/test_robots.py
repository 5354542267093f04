import gzip

import pytest

from issuetracker.domain.failures import Code
from issuetracker.fetch.robots import MAX_CRAWL_DELAY_SECONDS, MAX_ROBOTS_BYTES, Robots, fetch_robots
from tests.support.fetching import USER_AGENT, failure, turn_with
from tests.support.wire_server import Last, never, redirect, reply

RULES = "User-agent: *\nDisallow: /private\n"


@pytest.fixture
def robots_from(fetcher, hasty, site):
    async def robots_from(response):
        site.serve(response, "/robots.txt")
        asking = hasty if response is never else fetcher
        return Robots(await fetch_robots(asking, site.url(""), turn_with()), USER_AGENT)

    return robots_from


def allowed(robots, *paths):
    return [path for path in paths if robots.allows(f"http://news.test{path}")]


@pytest.mark.parametrize(
    "response",
    [
        reply(RULES.encode("utf-8-sig")),
        reply(RULES.encode("utf-16")),
        reply(RULES.replace("\n", "\n\n# note\n\n")),
        reply(RULES.replace("\n", "\r")),
        reply(f"# 검색 로봇\0\n{RULES}".encode("cp949")),
        reply(RULES, content_type="image/png"),
        reply(gzip.compress(RULES.encode()), content_encoding="gzip"),
        redirect("/moved.txt"),
    ],
    ids=["bom", "utf-16", "blank lines", "cr", "cp949", "wrong type", "gzip", "redirect"],
)
async def test_the_rules_are_obeyed_however_they_are_served(robots_from, site, response):
    site.serve(reply(RULES), "/moved.txt")
    assert allowed(await robots_from(response), "/private/1", "/news/1") == ["/news/1"]


@pytest.mark.parametrize(
    "response", [reply(RULES, 404), reply(RULES, 403), reply(status=400), redirect("/robots.txt"), reply()]
)
async def test_an_unavailable_file_allows_all(robots_from, response):
    assert allowed(await robots_from(response), "/private") == ["/private"]


@pytest.mark.parametrize(
    "response",
    [
        reply(status=500),
        reply(status=503, cf_mitigated="challenge"),
        never,
        Last(),
        reply(gzip.compress(RULES.encode())[:-12], content_encoding="gzip"),
    ],
    ids=["500", "challenge", "timeout", "dropped", "cut short"],
)
async def test_an_unreachable_file_allows_nothing_for_now(robots_from, response):
    error = await failure(robots_from(response))
    assert error.code is Code.UPSTREAM_ERROR
    assert "robots.txt" in error.message


@pytest.mark.parametrize(("status", "code"), [(429, Code.RATE_LIMITED), (503, Code.UPSTREAM_ERROR)])
async def test_retry_after_on_the_file_is_passed_on(robots_from, status, code):
    error = await failure(robots_from(reply(status=status, retry_after=30)))
    assert (error.code, error.retry_after) == (code, 30)


async def test_the_files_redirects_are_guarded(robots_from, inside):
    error = await failure(robots_from(redirect(inside.url(host="127.0.0.2"))))
    assert (error.code, inside.connections) == (Code.BLOCKED_HOST, 0)


@pytest.mark.parametrize("coding", [None, "gzip"])
async def test_a_huge_file_is_obeyed_up_to_its_last_whole_line(robots_from, coding):
    start = RULES.ljust(MAX_ROBOTS_BYTES - len("\nDisallow: /"), "#")
    body = f"{start}\nDisallow: /late\n".encode() + bytes(MAX_ROBOTS_BYTES)
    robots = await robots_from(reply(gzip.compress(body) if coding else body, content_encoding=coding))
    assert allowed(robots, "/private", "/late", "/news") == ["/late", "/news"]


@pytest.mark.parametrize("user_agent", [USER_AGENT, "Mozilla/5.0 (compatible; TestBot/2.0)", "testbot"])
def test_only_groups_for_our_whole_name_bind_us_and_they_are_merged(user_agent):
    names = ["*", "test", "crawler", "testbot-news", "Mozilla", "TESTBOT", "testbot/1.0"]
    text = "".join(f"User-agent: {name}\nDisallow: /{index}\n" for index, name in enumerate(names))
    paths = [f"/{index}" for index in range(len(names))]
    assert allowed(Robots(text, user_agent), *paths) == paths[:5]


def test_the_longest_match_wins_with_wildcards_and_escapes():
    robots = Robots(
        RULES + "Allow: /private/open\nDisallow: /*.pdf$\nDisallow: /*?s=\nDisallow: /비밀", USER_AGENT
    )
    paths = ["/private/open/1", "/a.pdf?x", "/private/x", "/a.pdf", "/find?s=1", "/%EB%B9%84%EB%B0%80/1"]
    assert allowed(robots, *paths) == paths[:2]


@pytest.mark.parametrize(
    ("value", "delay"), [("2.5", 2.5), ("86400", MAX_CRAWL_DELAY_SECONDS), ("nan", None), ("-1", None)]
)
def test_crawl_delay_is_read_and_capped(value, delay):
    assert Robots(f"{RULES}Crawl-delay: {value}", USER_AGENT).delay == delay


def test_sitemaps_are_listed_once_and_only_if_fetchable():
    text = "Sitemap: https://news.test/a.xml\nSitemap: file:///b.xml\nsitemap: https://news.test/a.xml"
    assert Robots(text, USER_AGENT).sitemaps == ("https://news.test/a.xml",)


@pytest.mark.parametrize("between", ["Crawl-delay: 4", "Crawl-delay: 4\nClean-param: ref"])
def test_no_other_line_splits_a_group(between):
    text = f"User-agent: mybot\n{between}\nUser-agent: other\nDisallow: /private\nUser-agent: *\nDisallow: /"
    robots = Robots(text, "mybot/1.0")
    assert (allowed(robots, "/private", "/news"), robots.delay) == (["/news"], 4)


@pytest.mark.parametrize("rule", [b"/%B0%CB", b"/%b0%cb", b"/\xb0\xcb"])
async def test_a_rule_in_a_legacy_encoding_blocks_its_own_bytes_only(robots_from, rule):
    robots = await robots_from(reply(b"User-agent: *\nDisallow: /\xea\xb0\x80\nDisallow: " + rule))
    paths = ("/%B0%CB", "/%b0%cb/1", "/%B0%CC", "/%EA%B0%80", "/%EA%B0%81")
    assert allowed(robots, *paths) == ["/%B0%CC", "/%EA%B0%81"]
