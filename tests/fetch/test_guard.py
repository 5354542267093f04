import pytest

from issuetracker.domain.failures import Code
from issuetracker.fetch.client import FetchConfig, Fetcher
from tests.support.dns_server import REFUSED, SERVFAIL, SILENT
from tests.support.fetching import USER_AGENT, failure, turn_with
from tests.support.wire_server import Last, redirect, reply


@pytest.mark.parametrize("host", ["127.0.0.2", "0x7f000002", "[::ffff:127.0.0.2]", "inside.test"])
@pytest.mark.parametrize(
    "lead_to",
    [
        redirect,
        lambda url: reply(refresh=f"0;url={url}"),
        lambda url: reply(f'<meta http-equiv=refresh content="0;{url}">'),
    ],
    ids=["location", "refresh", "meta"],
)
async def test_a_refused_address_is_never_connected_to(fetch, dns, site, inside, host, lead_to):
    dns.records["inside.test"] = ["127.0.0.2"]
    target = inside.url(host=host)
    assert (await failure(fetch(target))).code is Code.BLOCKED_HOST
    assert (await failure(fetch(site.serve(lead_to(target))))).code is Code.BLOCKED_HOST
    assert inside.connections == 0


@pytest.mark.parametrize("bad", ["127.0.0.2", "::1"])
async def test_one_bad_address_among_good_ones_refuses_the_host(fetch, dns, site, bad):
    dns.records["mixed.test"] = ["127.0.0.1", bad]
    error = await failure(fetch(site.url(host="mixed.test")))
    assert (error.code, site.connections) == (Code.BLOCKED_HOST, 0)
    assert bad in error.message


async def test_a_host_that_changes_its_address_is_checked_again(fetch, dns, site):
    site.serve(Last(reply("ok", connection="close")))
    await fetch(site.url(host="news.test"))
    dns.records["news.test"] = ["127.0.0.2"]
    assert (await failure(fetch(site.url(host="news.test")))).code is Code.BLOCKED_HOST


async def test_the_connection_uses_the_answer_that_was_checked(fetch, dns, site):
    site.serve(reply("ok"))
    await fetch(site.url(host="news.test"))
    assert dns.asked == ["news.test", "news.test"]  # One lookup: A and AAAA.


async def test_an_answer_is_kept_for_its_time_to_live(fetcher, dns):
    dns.ttl = 60
    await fetcher.guard.check_url("http://news.test/")
    dns.asked.clear()
    await fetcher.guard.check_url("http://NEWS.test./")
    assert dns.asked == []


@pytest.mark.parametrize("host", ["nowhere.test", "empty.test", "nowhere.invalid"])
async def test_a_host_that_does_not_exist_is_an_invalid_url(fetch, dns, host):
    dns.records["empty.test"] = []
    error = await failure(fetch(f"http://{host}/"))
    assert error.code is Code.INVALID_URL
    assert f"no such host: {host} (" in error.message


@pytest.mark.parametrize("fault", [SERVFAIL, REFUSED, SILENT])
async def test_a_failing_resolver_is_transient_and_not_remembered(hasty, dns, site, fault):
    site.serve(reply("ok"))
    url = site.url(host="news.test")
    dns.records["news.test"] = fault
    assert (await failure(hasty.fetch(url, turn_with()))).code is Code.RESOLVER_UNAVAILABLE
    dns.records["news.test"] = ["127.0.0.1"]
    assert (await hasty.fetch(url, turn_with())).body == b"ok"


async def test_localhost_needs_no_name_server_and_is_guarded(dns, site):
    site.serve(reply("ok"))
    url = site.url(host="localhost")
    async with Fetcher(FetchConfig(USER_AGENT, ["127.0.0.0/8"], nameservers=[dns.address])) as fetcher:
        assert (await fetcher.fetch(url, turn_with())).body == b"ok"
    async with Fetcher(FetchConfig(USER_AGENT, nameservers=[dns.address])) as fetcher:
        assert (await failure(fetcher.fetch(url, turn_with()))).code is Code.BLOCKED_HOST
    assert dns.asked == []


@pytest.mark.parametrize("host", ["한국.test", "news.test."])
async def test_international_and_rooted_names_resolve(fetch, site, host):
    site.serve(reply("ok"))
    assert (await fetch(site.url(host=host))).body == b"ok"


async def test_a_sites_proxy_may_be_private_but_the_target_may_not(fetch, inside):
    inside.routes["http://news.test/a"] = reply("through the proxy")
    proxy = inside.url("", host="user:secret@127.0.0.2")
    assert (await fetch("http://news.test/a", proxy=proxy)).body == b"through the proxy"
    assert inside.seen[0].headers["proxy-authorization"] == "Basic dXNlcjpzZWNyZXQ="
    assert (await failure(fetch(inside.url(host="127.0.0.2"), proxy=proxy))).code is Code.BLOCKED_HOST
    assert len(inside.seen) == 1


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_failing_proxy_is_transient_and_its_password_stays_secret(fetch, site, scheme):
    site.routes["news.test:443"] = reply(status=407)
    error = await failure(fetch("https://news.test/", proxy=site.url("", "user:secret@127.0.0.1", scheme)))
    assert error.code is Code.UPSTREAM_ERROR
    assert "proxy" in error.message
    assert "secret" not in error.message


async def test_a_proxy_in_the_environment_is_not_used(fetch, site, inside, monkeypatch):
    monkeypatch.setenv("http_proxy", inside.url(host="127.0.0.2"))
    assert (await fetch(site.serve(reply("direct")))).body == b"direct"
