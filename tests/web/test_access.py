import pytest

from issuetracker.settings import Settings
from issuetracker.web import sessions
from issuetracker.web.app import MAX_REQUEST_BYTES, make_app
from issuetracker.web.replies import RequestError
from issuetracker.web.services import Services
from issuetracker.web.throttle import MAX_WRONG_TOKENS, Throttle
from tests.support.http_client import Client

OPEN = ("/healthz", "/readyz", "/metrics", "/login", "/static")


def every_route():
    for route in make_app(Services(Settings(), None)).router.routes():
        path = route.resource.canonical.format(
            id=1, verb="enable", verdict="enable", host="one.example", page="a", name="page"
        )
        if route.method != "HEAD":
            yield route.method, path


def test_no_other_site_and_no_rebound_name_can_act(product, client):
    foreign = [
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Referer": "http://other.example/"},
    ]
    for method, path in every_route():
        for name in ("rebound.example", "127.0.0.1.rebound.example"):
            rebound = {"Host": name, "Origin": f"http://{name}", "Sec-Fetch-Site": "same-origin"}
            assert client.ask(method, path, headers=rebound).status == 403, path
        for headers in foreign if method != "GET" else [{"Sec-Fetch-Site": "cross-site"}]:
            assert client.ask(method, path, headers=headers).status == 403, (path, headers)
    assert product.value("SELECT count(*) FROM switches") == 0
    assert client.get("/", foreign[0]).status == 200  # A link to the console still opens it.
    assert client.submit("/model", {"pause": "yes"}, {"Origin": client.url}).status == 303

    for path in ("/api/rules", "/sources", "/login"):
        assert client.submit(path, {"url": "x" * MAX_REQUEST_BYTES}).status == 413
    assert client.get("/static/%2e%2e/pages.py").status == 404
    for path in ("/", "/nowhere", "/api/rules", "/static/console.js"):
        policy = client.get(path).headers["Content-Security-Policy"]
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )
    assert (
        client.get("/preview/gone")
        .headers["Content-Security-Policy"]
        .startswith("sandbox allow-same-origin;")
    )


def test_with_a_token_only_the_probes_and_the_login_are_open(product):
    client = Client(product.daemon(API_TOKEN="open sesame").url)
    for method, path in every_route():
        for headers in (
            {},
            {"Authorization": "Bearer open"},
            {"Cookie": f"{sessions.COOKIE}=9999999999||00"},
        ):
            assert path in OPEN or client.ask(method, path, headers=headers).status == 401, path
    assert [client.get(path).status for path in ("/healthz", "/metrics", "/login")] == [200] * 3
    assert client.get("/", {"Authorization": "Bearer open sesame", "Host": "worker.example"}).status == 200
    assert 'name="next" value="/records?q=a"' in client.get("/records?q=a").text

    refused = client.submit("/login", {"token": "열려라"})
    assert (refused.status, refused.headers["Set-Cookie"]) == (401, None)
    for wanted, given in {
        "/records": "/records",
        "//other.example": "/",
        "/\\other.example": "/",
        "x:": "/",
    }.items():
        welcome = client.submit("/login", {"token": "open sesame", "next": wanted})
        assert welcome.headers["Location"] == given
    cookie, _, flags = welcome.headers["Set-Cookie"].partition(";")
    assert "HttpOnly" in flags and "sesame" not in cookie
    assert client.get("/", {"Cookie": cookie}).status == 200
    assert client.get("/", {"Cookie": cookie, "Host": "rebound.example"}).status == 401
    assert client.submit("/model", {}, {"Cookie": cookie, "Origin": "http://other.example"}).status == 403
    assert "Max-Age=0" in client.submit("/logout", {}, {"Cookie": cookie}).headers["Set-Cookie"]


async def test_a_session_ends_with_its_time_its_token_or_its_database(db, monkeypatch):
    cookie = await sessions.open_session(db, "token", "localhost", "밤|근무")
    assert (await sessions.find_session(db, "token", "localhost", cookie)).name == "밤|근무"
    assert await sessions.find_session(db, "another", "localhost", cookie) is None
    await db.execute("UPDATE session_key SET secret = 'of another database'")
    assert await sessions.find_session(db, "token", "localhost", cookie) is None
    monkeypatch.setattr(sessions, "MAX_SESSION_SECONDS", -1)
    expired = await sessions.open_session(db, "token", "localhost", "")
    assert await sessions.find_session(db, "token", "localhost", expired) is None


def test_wrong_tokens_are_throttled_at_the_login_and_in_the_api_but_a_session_goes_on(product):
    client = Client(product.daemon(API_TOKEN="open sesame").url)
    right = {"Authorization": "Bearer open sesame"}
    cookie = client.submit("/login", {"token": "open sesame"}).headers["Set-Cookie"].partition(";")[0]
    for _ in range(2 * MAX_WRONG_TOKENS):
        assert client.get("/api/rules", {"Authorization": "Bearer last year's"}).status == 401
    assert client.get("/api/rules", right).status == 200
    for number in range(MAX_WRONG_TOKENS - 1):
        assert client.submit("/login", {"token": f"typo {number}"}).status == 401

    refused = client.submit("/login", {"token": "open sesame"})
    assert (refused.status, refused.headers["Set-Cookie"]) == (429, None)
    assert "Too many wrong tokens" in refused.text and 0 < int(refused.headers["Retry-After"]) <= 60
    assert client.get("/api/rules", right).refusal == (429, "TOO_MANY_ATTEMPTS")
    assert client.get("/", {"Cookie": cookie}).status == client.get("/healthz", right).status == 200


@pytest.mark.parametrize(
    ("address", "same", "other"),
    [("192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2"), ("2001:db8::1", "2001:db8::2", "2001:db8:1::1")],
)
def test_the_throttle_holds_one_client_for_a_minute(address, same, other):
    now = 0
    throttle = Throttle(lambda: now)
    assert not any(throttle.is_right(address, str(number), "token") for number in range(MAX_WRONG_TOKENS))
    now = 59
    with pytest.raises(RequestError, match="in 1 s"):
        throttle.is_right(same, "token", "token")
    assert throttle.is_right(other, "token", "token")
    now = 60
    assert throttle.is_right(address, "token", "token")


@pytest.mark.parametrize("address", ["0.0.0.0:8080", "[::]:8080"])
def test_a_wider_bind_needs_a_token(product, address):
    assert "set API_TOKEN" in product.run("run", expect=2, HTTP_ADDR=address).stderr
