import ada_url
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.domain.urls import (
    MAX_URL_CHARS,
    checked_url,
    host_of,
    normalize_host,
    public_url,
    resolve_link,
    same_site,
    url_id,
)

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)
words = st.text("abcXYZ019-_~가é", min_size=1, max_size=6)
tails = st.lists(
    st.sampled_from(
        [*"/?&=#.;%: \t\\가a1", "..", "%2e", "%2F", "%zz", "utm_x", ";jsessionid=1", "#!", "\ud800"]
    ),
    max_size=12,
).map("".join)


@pytest.mark.parametrize(
    "url",
    [
        *(
            "",
            "news.example/a",
            "ftp://a.example/",
            "javascript:0",
            "http://",
            "http://a..example/",
            "http://a b/",
        ),
        *("http://a.example:99999/", "http://a.example/\x00", "http://a.example/\ud800"),
        pytest.param("http://a.example/" + "a" * MAX_URL_CHARS, id="long"),
        pytest.param("http://a.example/" + "가" * (MAX_URL_CHARS // 2), id="long once escaped"),
    ],
)
def test_what_is_not_a_web_address_is_refused(url):
    with pytest.raises(CrawlError) as raised:
        checked_url(url)
    assert raised.value.code is Code.INVALID_URL


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        (" News.Example.:8080", "news.example"),
        ("한국.example", "xn--3e0b707e.example"),
        ("::1", "::1"),
        ("[::1]:80", "::1"),
    ],
)
def test_hosts_have_one_spelling(host, expected):
    assert normalize_host(host) == expected


def test_a_public_url_loses_credentials_tracking_and_fragment_but_keeps_escapes():
    url = "https://me:pw@News.example:443/a%2Fb;jsessionid=9?id=1%262&utm_source=x&fbclid=y#top"
    assert public_url(url) == "https://news.example/a%2Fb?id=1%262"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/a?id=1", "/a?id=2"),
        ("/a", "/A"),
        ("/a%2Fb", "/a/b"),
        ("/#!/1", "/#!/2"),
        ("/?a=1&a=2", "/?a=2&a=1"),
        (":81/", "/"),
    ],
)
def test_distinct_pages_keep_distinct_ids(one, other):
    assert url_id(f"http://a.example{one}") != url_id(f"http://a.example{other}")


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("n.news.example.co.kr", "www.example.co.kr", True),
        ("a.co.kr", "b.co.kr", False),
        ("a.github.io", "b.github.io", False),
        ("127.0.0.1", "10.0.0.1", False),
    ],
)
def test_sibling_hosts_share_a_site(one, other, expected):
    assert same_site(f"http://{one}/", f"https://{other}/") is expected


@seeded
@given(words, st.dictionaries(words, words, max_size=4), st.randoms(use_true_random=False))
def test_spellings_of_one_address_share_an_id(path, query, random):
    parameters = [f"k{name}={value}" for name, value in query.items()]
    plain = f"https://news.example/{path}?{'&'.join(parameters)}"
    parameters.append("utm_medium=feed")
    random.shuffle(parameters)
    other = f"HTTP://News.Example.:80/x/../{path.replace('a', '%61')}?{'&'.join(parameters)}#top"
    assert url_id(plain) == url_id(other)


@seeded
@given(tails, st.sampled_from(["utf-8", "cp949", "cp1252"]))
def test_any_link_is_refused_or_has_a_stable_normal_form(href, encoding):
    url = resolve_link("https://news.example/a/b", href, encoding)
    if url is not None:
        assert url.isascii()
        assert checked_url(url) == url
        assert public_url(public_url(url)) == public_url(url)
        assert url_id(public_url(url)) == url_id(url)
        assert normalize_host(host_of(url)) == host_of(url)


@pytest.mark.parametrize(
    "base", ["https://news.example/a/b?c=1", "http://news.example:8080/", "http://u:p@a.b/"]
)
@pytest.mark.parametrize(
    "href",
    [
        "/",
        "/x/1.jpg?w=2",
        "/x/../y",
        "/./x",
        "/x//y",
        "//cdn.example/x",
        "//cdn.example:80/x",
        "///x/y",
        "/\\x/y",
    ],
)
def test_a_link_from_the_root_leads_where_a_browser_goes(base, href):
    url = resolve_link(base, href)
    assert url == ada_url.join_url(base, href)
    assert host_of(url) == ada_url.URL(url).hostname
