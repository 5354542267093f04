import pytest

from issuetracker.domain.failures import Code
from issuetracker.fetch.statuses import MAX_RETRY_AFTER_SECONDS
from issuetracker.fetch.transport import MAX_HEADER_BYTES, MAX_HEADERS
from tests.support.fetching import failure
from tests.support.wire_server import Last, reply

STATUSES = {
    Code.NOT_FOUND: (404, 410),
    Code.ACCESS_BLOCKED: (401, 403, 405, 451, 490),
    Code.UPSTREAM_ERROR: (304, 408, 425, 500, 502, 503, 520),
    Code.RATE_LIMITED: (429,),
    Code.FETCH_CLIENT_ERROR: (400, 402, 406, 418),
}
NOW = "Wed, 21 Oct 2015 07:28:00 GMT"


@pytest.mark.parametrize(("code", "status"), [(code, each) for code in STATUSES for each in STATUSES[code]])
async def test_a_status_has_its_code(fetch, site, code, status):
    error = await failure(fetch(site.serve(reply(status=status))))
    assert (error.code, error.retry_after) == (code, None)
    assert str(status) in error.message


@pytest.mark.parametrize(("status", "code"), [(429, Code.RATE_LIMITED), (503, Code.UPSTREAM_ERROR)])
@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("120", 120),
        ("Wed, 21 Oct 2015 07:29:30 GMT", 90),
        ("Wed Oct 21 07:29:30 2015", 90),
        ("Wed, 21 Oct 2015 07:00:00 GMT", 0),
        ("9" * 400, MAX_RETRY_AFTER_SECONDS),
        ("soon", None),
        ("-5", None),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_retry_after_is_read_on_the_servers_clock(fetch, site, status, code, value, seconds):
    error = await failure(fetch(site.serve(reply(status=status, retry_after=value, date=NOW))))
    assert (error.code, error.retry_after) == (code, seconds)


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (reply(status=503, cf_mitigated="challenge"), Code.ACCESS_BLOCKED),
        (reply("<title>Just a moment...</title>", 503), Code.ACCESS_BLOCKED),
        (reply(status=202, x_amzn_waf_action="challenge"), Code.ACCESS_BLOCKED),
        (reply(status=429, cf_mitigated="challenge"), Code.RATE_LIMITED),
        (reply("<title>Down for maintenance</title>", 503, server="cloudflare"), Code.UPSTREAM_ERROR),
    ],
)
async def test_a_challenge_is_told_from_an_outage(fetch, site, response, code):
    assert (await failure(fetch(site.serve(response)))).code is code


async def test_an_unchanged_page_comes_back_empty(fetch, site):
    page = reply("news", etag='"v1"', last_modified=NOW)
    url = site.serve(lambda seen: reply(status=304) if "if-none-match" in seen.headers else page)
    again = await fetch(url, (await fetch(url)).headers)
    assert (again.status, again.body) == (304, b"")
    assert (site.seen[1].headers["if-none-match"], site.seen[1].headers["if-modified-since"]) == ('"v1"', NOW)


async def test_only_useful_headers_are_kept_and_they_can_be_stored(fetch, site):
    response = reply("ok", content_type="text/html; charset=euc-kr", set_cookie="id=1", server=b"\xc7\xd1")
    page = await fetch(site.serve(response))
    assert page.headers == {"content-type": "text/html; charset=euc-kr", "server": "\ufffd\ufffd"}


async def test_long_and_many_headers_are_accepted(fetch, site):
    response = reply("ok", content_security_policy="a" * 30_000, set_cookie=["a=b"] * 200)
    assert (await fetch(site.serve(response))).body == b"ok"


@pytest.mark.parametrize("value", ["a" * (MAX_HEADER_BYTES + 1), ["a"] * MAX_HEADERS], ids=["long", "many"])
async def test_headers_past_the_limit_are_not_mistaken_for_the_sites_400(fetch, site, value):
    assert (await failure(fetch(site.serve(reply("ok", x_padding=value))))).code is Code.TOO_LARGE


@pytest.mark.parametrize(
    "answer",
    [
        b"SSH-2.0-server\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nConte",
        reply("zz\r\n", content_length=None, transfer_encoding="chunked"),
    ],
)
async def test_an_answer_that_is_not_http_is_transient(fetch, site, answer):
    assert (await failure(fetch(site.serve(Last(answer))))).code is Code.UPSTREAM_ERROR
