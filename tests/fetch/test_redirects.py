import pytest

from issuetracker.domain.failures import Code
from issuetracker.fetch.client import MAX_REDIRECTS
from tests.support.fetching import failure
from tests.support.wire_server import redirect, reply


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
async def test_a_redirect_is_followed(fetch, site, status):
    end = site.serve(reply("end"), "/a/end")
    page = await fetch(site.serve(redirect("end", status), "/a/start"))
    assert (page.url, page.body) == (end, b"end")


@pytest.mark.parametrize(
    ("location", "sent"),
    [
        ("/end?sig=a%2Fb%3D%3a%2C%26%7e", "/end?sig=a%2Fb%3D%3a%2C%26%7e"),
        ("/end?q=한".encode("cp949"), "/end?q=%C7%D1"),
        ("/end?q=치".encode("cp949"), "/end?q=%C4%A1"),  # Valid as UTF-8 too.
        ("/end?q=한 글", "/end?q=%ED%95%9C%20%EA%B8%80"),
        ("/end?rate=100%#top", "/end?rate=100%"),
    ],
)
async def test_escapes_and_raw_bytes_reach_the_server_as_they_were_sent(fetch, site, location, sent):
    site.serve(reply("end"), "/end")
    await fetch(site.serve(redirect(location)))
    assert site.targets[-1] == sent


async def test_the_route_in_a_fragment_survives_a_redirect(fetch, site):
    end = site.serve(reply("end"), "/end")
    assert (await fetch(site.serve(redirect("/end")) + "#!/item/3")).url == end + "#!/item/3"


@pytest.mark.parametrize("location", [None, "", "intent://open", "file:///notes.txt", "http://[bad"])
async def test_a_redirect_to_nowhere_is_malformed(fetch, site, location):
    assert (await failure(fetch(site.serve(redirect(location))))).code is Code.MALFORMED_REDIRECT


async def test_a_loop_ends_at_the_limit(fetch, site):
    assert (await failure(fetch(site.serve(redirect("/"))))).code is Code.TOO_MANY_REDIRECTS
    assert len(site.seen) == MAX_REDIRECTS + 1


@pytest.mark.parametrize("host", ["127.0.0.1", "news.test"])
@pytest.mark.parametrize("cookie", ["pass=b/c=d==", 'pass="quoted"', 'pass={"a":1}'])
async def test_a_cookie_lasts_for_its_chain_only(fetch, site, host, cookie):
    gate = redirect("/", set_cookie=f"{cookie}; Path=/; HttpOnly")
    site.serve(lambda seen: reply("in") if "cookie" in seen.headers else gate)
    for _ in range(2):
        assert (await fetch(site.url(host=host))).body == b"in"
    assert [seen.headers.get("cookie") for seen in site.seen] == [None, cookie, None, cookie]


async def test_a_cookie_that_cannot_be_sent_does_not_fail_the_page(fetch, site):
    site.serve(reply("end"), "/end")
    await fetch(site.serve(redirect("/end", set_cookie=["name=한".encode("cp949"), "id=1"])))
    assert site.seen[-1].headers["cookie"] == "id=1"


@pytest.mark.parametrize(
    ("source", "domain", "target", "arrives"),
    [
        ("news.test", "; Domain=news.test", "www.news.test", True),
        ("news.test", "", "www.news.test", False),
        ("news.test", "; Domain=other.test", "other.test", False),
        ("one.co.kr", "; Domain=co.kr", "two.co.kr", False),
    ],
)
async def test_a_cookie_never_crosses_to_another_site(fetch, site, source, domain, target, arrives):
    site.serve(redirect(site.url("/end", target), set_cookie=f"id=1{domain}"))
    site.serve(reply("end"), "/end")
    await fetch(site.url(host=source))
    assert ("cookie" in site.seen[-1].headers) is arrives


async def test_a_password_in_the_url_goes_to_its_origin_only(fetch, site):
    site.serve(redirect(site.url("/next", "news.test")))
    site.serve(redirect(site.url("/end", "other.test")), "/next")
    site.serve(reply("end"), "/end")
    await fetch(site.url(host="me:p%40ss@news.test"))
    sent = [seen.headers.get("authorization") for seen in site.seen]
    assert sent == ["Basic bWU6cEBzcw==", "Basic bWU6cEBzcw==", None]


async def test_a_password_in_the_url_is_in_no_page_or_failure(fetch, site):
    url = site.serve(reply("ok"))
    assert (await fetch(site.url(host="me:secret@127.0.0.1"))).url == url
    assert "secret" not in (await failure(fetch(site.url("/gone", "me:secret@127.0.0.1")))).message


@pytest.mark.parametrize(
    ("html", "sent"),
    [
        ('<meta http-equiv="refresh" content="0; url=/end">', "/end"),
        ("<META CONTENT=\"2;URL='/end?a=1&amp;b=2&copy=3'\" HTTP-EQUIV=Refresh>", "/end?a=1&b=2&copy=3"),
        ('<body><p>Moved</p><meta http-equiv=refresh content="0.5, /end">', "/end"),
        ('<base href="/a/"><meta http-equiv=refresh content="0;url=end">', "/a/end"),
        ('<meta charset=euc-kr><meta http-equiv=refresh content="0;url=/end?q=똠">', "/end?q=%8Cc"),
    ],
)
async def test_a_short_meta_refresh_is_followed(fetch, site, html, sent):
    site.serve(reply("end"), sent)
    assert (await fetch(site.serve(reply(html.encode("cp949"))))).body == b"end"


@pytest.mark.parametrize(
    "html",
    [
        '<noscript><img src=x><meta http-equiv="refresh" content="0; url=/end"></noscript>',
        '<!-- <meta http-equiv="refresh" content="0; url=/end"> -->',
        "<script>old && document.write('<meta http-equiv=refresh content=\"0;url=/end\">')</script>",
        '<meta http-equiv="refresh" content="300; url=/end">',
        '<meta http-equiv="refresh" content="1">',
        '<meta http-equiv="refresh" content="1; url=">',
        '<meta http-equiv="refresh" content="1; url=/#again">',
        '<meta http-equiv="refresh" content="0; url=shopapp://open">',
    ],
)
async def test_other_meta_refreshes_leave_the_page_as_it_is(fetch, site, html):
    assert (await fetch(site.serve(reply(html)))).body == html.encode()
    assert site.targets == ["/"]


async def test_a_refresh_header_is_followed_and_leaves_no_validators(fetch, site):
    site.serve(reply("end", etag='"v1"'), "/end")
    page = await fetch(site.serve(reply("wait", refresh="1; url=/end")))
    assert page.body == b"end"
    assert "etag" not in page.headers
