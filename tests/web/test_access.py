import pytest

from issuetracker.settings import Settings
from issuetracker.web import sessions
from issuetracker.web.app import MAX_REQUEST_BYTES, make_app
from issuetracker.web.services import Services
from tests.support.http_client import Client

OPEN = ("/healthz", "/readyz", "/metrics", "/login", "/static")


def every_route():
    for route in make_app(Services(Settings(), None)).router.routes():
        path = route.resource.canonical.format(id=1, verb="enable", host="one.example", page="a", name="page")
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


def test_a_session_ends_with_its_time_or_its_token(monkeypatch):
    cookie = sessions.open_session("token", "localhost", "밤|근무")
    assert sessions.name_in_session("token", "localhost", cookie) == "밤|근무"
    assert sessions.name_in_session("another", "localhost", cookie) is None
    monkeypatch.setattr(sessions, "MAX_SESSION_SECONDS", -1)
    assert (
        sessions.name_in_session("token", "localhost", sessions.open_session("token", "localhost", ""))
        is None
    )


@pytest.mark.parametrize("address", ["0.0.0.0:8080", "[::]:8080"])
def test_a_wider_bind_needs_a_token(product, address):
    assert "set API_TOKEN" in product.run("run", expect=2, HTTP_ADDR=address).stderr
