"""Every reply here is also checked against the OpenAPI document."""

import re

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.json_schema import read_schema
from issuetracker.settings import Settings
from issuetracker.web.api.openapi import document
from issuetracker.web.app import make_app
from issuetracker.web.services import Services
from tests.support import bid_site
from tests.support.http_client import Client
from tests.support.news_site import PAGE_RULE, raw_articles, title
from tests.support.product import wait_for

DOCUMENT = document({**BUILT_IN_TYPES, "tender": read_schema(bid_site.SCHEMA)[0]})
DOCUMENTED = {
    (verb.upper(), path) for path, item in DOCUMENT["paths"].items() for verb in item if verb != "parameters"
}
TYPES = {"string": str, "integer": int, "number": int | float, "boolean": bool, "null": type(None)}
TYPES |= {"array": list, "object": dict}


def fits(value, schema):
    """Stricter than JSON Schema: a property that the document lacks does not fit."""
    if "$ref" in schema:
        if schema["$ref"].endswith("/EarlierRecord"):  # It would let any record pass.
            return False
        return fits(value, DOCUMENT["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
    if "anyOf" in schema:
        return any(fits(value, option) for option in schema["anyOf"])
    if not isinstance(value, TYPES[schema["type"]]) or value not in schema.get("enum", [value]):
        return False
    if known := schema.get("properties"):
        return set(schema["required"]) <= set(value) <= set(known) and all(
            fits(value[n], known[n]) for n in value
        )
    return "items" not in schema or all(fits(item, schema["items"]) for item in value)


class CheckedClient(Client):
    def __init__(self, url):
        super().__init__(url)
        self.succeeded = set()

    def ask(self, method, path, body=None, headers=None):
        answer = super().ask(method, path, body, headers)
        [template] = [
            each
            for verb, each in DOCUMENTED
            if verb == method and re.fullmatch(re.sub("{.*?}", "[^/]+", each), path.partition("?")[0])
        ]
        operation = DOCUMENT["paths"][template][method.lower()]
        content = operation["responses"][str(answer.status) if answer.status < 400 else "default"]["content"]
        if answer.status < 400:
            self.succeeded.add((method, template))
            assert set(re.findall(r"[?&](\w+)=", path)) <= {
                each["name"] for each in operation.get("parameters", ())
            }
            assert body is None or fits(
                body, operation["requestBody"]["content"]["application/json"]["schema"]
            )
        assert "text/plain" in content or fits(answer.json, content["application/json"]["schema"]), (
            answer.json
        )
        return answer

    def walk(self, path):
        items, cursor = [], ""
        while cursor is not None:
            page = self.get(f"{path}{'&' if '?' in path else '?'}limit=2&cursor={cursor}").json
            assert len(page["items"]) == 2 or page["next"] is None
            items, cursor = items + page["items"], page["next"]
        return items


def test_the_document_names_exactly_the_routes():
    routes = {(r.method, r.resource.canonical) for r in make_app(Services(Settings(), None)).router.routes()}
    outside = ("/extract", "/healthz", "/readyz", "/metrics")
    assert {
        r for r in routes if r[0] != "HEAD" and (r[1].startswith("/api/") or r[1] in outside)
    } == DOCUMENTED


def test_every_operation_does_what_the_document_says(product, site):
    api = CheckedClient(product.daemon().url)
    use_rules(api, product)
    use_records(api)
    use_jobs_and_failures(api, product, site)
    use_sources(api, site)
    use_sites(api)
    assert api.get("/api/status").json["totals"]["records"] >= 5
    use_types(api, site)
    use_examples(api, site)
    assert [api.get(path).status for path in ("/healthz", "/readyz", "/metrics")] == [200] * 3
    assert api.succeeded == DOCUMENTED


def use_rules(api, product):
    drafts = [
        {"host_pattern": "News.Example", "selectors": PAGE_RULE | {"note": n}, "enabled": n == 0}
        for n in range(3)
    ]
    first, second, third = (api.post("/api/rules", draft).json["id"] for draft in drafts)
    assert api.post("/api/rules", drafts[2]).refusal == (409, "DUPLICATE_RULE")
    assert api.walk("/api/rules?host=news.example") == product.run("rules", "list", "--json").json
    assert [rule["id"] for rule in api.walk("/api/rules?review=pending")] == [second, third]
    assert api.get(f"/api/rules/{second}").json["parked_pages"] == 0
    assert api.post(f"/api/rules/{third}/reject").json["review"] == "rejected"
    for verb in ("enable", "reject"):
        assert api.post(f"/api/rules/{verb}", {"ids": [third]}).json["skipped"][0]["id"] == third
    assert api.post(f"/api/rules/{first}/disable").json["enabled"] is False
    assert api.post(f"/api/rules/{second}/enable").json["enabled"] is True
    assert api.post(f"/api/rules/{second}/rollback").json["id"] == first
    assert api.ask("DELETE", f"/api/rules/{third}").json["id"] == third
    assert api.get(f"/api/rules/{third}").refusal == (404, "NO_SUCH_RESOURCE")
    assert product.value("SELECT array_agg(DISTINCT actor) FROM rule_history") == ["api"]
    for page in raw_articles("news.example", range(5)):
        assert api.post("/extract", page).json["rule_id"] == first
    assert api.post(f"/api/rules/{first}/regenerate").status == 202
    product.wait_for_count("parsing_rules WHERE source_name = 'heuristic-auto'", 1)


def use_records(api):
    records = api.walk("/api/records?host=news.example&target_type=page&since=1h")
    assert [record["title"] for record in records] == [title(n) for n in reversed(range(5))]
    assert api.walk("/api/records?q=4번째") == api.walk(f"/api/records?q={records[0]['url']}") == records[:1]
    assert api.get(f"/api/records/{records[0]['id']}").json == records[0]
    assert api.walk(f"/api/records/{records[0]['id']}/history") == records[:1]
    [page] = raw_articles("news.example", [4])
    edited = api.post("/extract", page | {"html": page["html"].replace(title(4), f"{title(4)} (수정)")}).json
    assert edited["changes"] == {"title": title(4)}
    assert api.walk(f"/api/history?url={edited['url']}") == [records[0], edited]
    assert api.walk("/api/records?since=2999-01-01T00:00:00+09:00") == []


def use_jobs_and_failures(api, product, site):
    paths = [f"/late/{n}" for n in range(3)]
    ids = [
        api.post("/api/jobs", {"url": site.url(path).replace("//", "//me:secret@")}).json["id"]
        for path in paths
    ]
    product.wait_for_count("failures", 3)
    failures = api.walk("/api/failures?code=NOT_FOUND")
    assert sorted(failure["id"] for failure in failures) == sorted(ids) and "secret" not in str(failures)
    assert api.post("/api/failures/retry", {"ids": []}).json == {"retried": 0}
    assert api.post("/api/failures/retry", {"ids": ids[:1]}).json == {"retried": 1}
    wait_for(lambda: len(site.hits(paths[0])) == 2, "the retry")

    product.sql("INSERT INTO hosts (host, paused_until) VALUES ('slow.example', now() + interval '1 hour')")
    for n in range(3):
        api.post("/api/jobs", {"url": f"https://slow.example/{n}", "priority": "low"})
    product.wait_for_count("jobs WHERE host = 'slow.example'", 3)
    assert [job["priority"] for job in api.walk("/api/jobs?host=slow.example")] == ["low"] * 3

    product.sql(  # It stays paused, since the name must not be looked up.
        "UPDATE jobs SET attempts = 1, last_error = 'UPSTREAM_ERROR: 503' WHERE url = 'https://slow.example/1'"
    )
    assert [job["url"] for job in api.walk("/api/jobs?retrying=true")] == ["https://slow.example/1"]
    assert api.post("/api/jobs/retry", {"host": site.host}).json == {"retried": 0}
    assert api.post("/api/jobs/retry", {}).status == api.post("/api/failures/dismiss", {}).status == 422
    assert api.post("/api/failures/dismiss", {"ids": ids[1:]}).json == {"dismissed": 2}


def use_sites(api):
    def change(host, **changes):
        return api.ask("PATCH", f"/api/sites/{host}", changes)

    secrets = {"cookies": {"a": "hush"}, "headers": {"X-Key": "hush"}, "proxy": "http://me:hush@127.0.0.1:1"}
    hidden = {"cookies": {"a": "***"}, "headers": {"X-Key": "***"}, "proxy": "http://***@127.0.0.1:1"}
    assert change("*.s.example", **secrets).json["in_effect"] == hidden
    assert change("www.s.example", delay=2).json["in_effect"] == hidden | {"delay": 2}
    assert change("www.s.example", inherit=False).json["in_effect"] == {"delay": 2}
    for wrong in (
        {"headers": {"X-Key: hush": ""}},
        {"cookies": {"a": "hush\n"}},
        {"cookies": "a=hush"},
        {"proxy": "socks5://me:hush@127.0.0.1:1"},
        {"proxy": "http://***@127.0.0.1:2"},
        {"cookie": {"a": "hush"}},
        {"inherit": "yes"},
    ):
        refused = change("*.s.example", **wrong)
        assert refused.status == 422 and "hush" not in refused.text, wrong
    assert {row["host_pattern"]: row["settings"] for row in api.get("/api/sites").json["items"]} == {
        "*.s.example": hidden | {"inherit": True},
        "www.s.example": {"delay": 2, "inherit": False},
    }
    assert api.ask("DELETE", "/api/sites/www.s.example").json["in_effect"] == hidden
    assert api.ask("DELETE", "/api/sites/www.s.example").status == 404
    change("*.s.example", headers={"x-key": None}, proxy=None)
    assert api.get("/api/sites/www.s.example").json["in_effect"] == {"cookies": {"a": "***"}}


def use_examples(api, site):
    [page] = raw_articles("taught.example", [1])
    api.post("/extract", page)
    given = [{"url": url, "fields": {"title": title(1)}} for url in (page["url"], site.url("/news/2"))]
    assert api.post("/api/types/page/examples", {"examples": given}).json == {
        "examples": 2,
        "hosts": [site.host, "taught.example"],
        "fetching": [site.url("/news/2")],
    }
    for body, words in (({}, "must be an array"), ({"examples": [*given, 7]}, "examples[2]")):
        assert words in api.post("/api/types/page/examples", body).json["message"]
    assert api.post("/api/types/tendr/examples", {"examples": given}).status == 404


def use_types(api, site):
    rule = {"host_pattern": "bid.example", "target_type": "Tender", "selectors": bid_site.RULE}
    [page] = bid_site.raw_tenders("bid.example", [1], target_type="tender")
    source = {"url": site.url("/bid/1"), "target_type": "tender"}
    refused = [
        *(api.post(path, body) for path, body in (("/api/rules", rule), ("/extract", page))),
        *(api.post(path, source) for path in ("/api/jobs", "/api/sources")),
        *(api.get(path) for path in ("/api/records?target_type=tender", "/api/types/tender")),
    ]
    assert [answer.status for answer in refused] == [422] * 5 + [404]
    assert all("page, list or product" in answer.json["message"] for answer in refused)

    bounded = {"title": "Tender", "properties": {"budget": {"type": "integer", "minimum": 0}}}
    assert api.post("/api/types", bounded).json["warnings"] == ['budget: "minimum" is not enforced']
    assert api.post("/api/types", bid_site.SCHEMA).json == {"name": "tender", "warnings": []}
    assert api.get("/api/types/Tender").json == bid_site.SCHEMA
    assert api.get("/api/openapi.json").json == DOCUMENT
    misspelt = {"fields": bid_site.RULE["fields"] | {"subject": {"css": "h1", "exlude": ["i"]}}}
    added = api.post("/api/rules", rule | {"target_type": "tender", "selectors": misspelt}).json
    assert len(added["warnings"]) == 1 and '"exclude"' in added["warnings"][0]
    record = api.post("/extract", page).json
    assert record["fields"] == bid_site.tender_fields("https://bid.example", 1)
    watched = api.post("/api/sources", source).json
    assert watched["target_type"] == "tender"
    listed = api.get("/api/types").json["items"][-1]
    assert [listed[key] for key in ("name", "rules", "sources", "records")] == ["tender", 1, 1, 1]

    assert "in use" in api.ask("DELETE", "/api/types/tender").json["message"]
    api.ask("DELETE", f"/api/rules/{added['id']}")
    api.ask("DELETE", f"/api/sources/{watched['id']}")
    assert api.ask("DELETE", "/api/types/tender").json == {"name": "tender"}
    assert api.ask("DELETE", "/api/types/tender").refusal == (404, "NO_SUCH_RESOURCE")
    assert api.walk("/api/records?target_type=tender") == [record]


def test_the_document_fits_products_and_lists_with_added_fields_and_names_any_type_in_ascii(client):
    link = {"type": "object", "properties": {"views": {"type": "integer"}}}
    client.post("/api/types", {"title": "list", "properties": {"links": {"type": "array", "items": link}}})
    client.post("/api/types", {"title": "입찰 공고", "properties": {"제목": {"type": "string"}}})
    schemas = client.get("/api/openapi.json").json["components"]["schemas"]
    assert all(re.fullmatch(r"[A-Za-z0-9._-]+", name) for name in schemas)
    assert schemas["TargetType"]["enum"][-1] == "입찰 공고"
    rules = {
        "list": {"item_container": {"css": "li", "fields": {"views": "i"}}, "item_link": "a"},
        "product": {"name": "a", "fields": {"views": "i"}},
    }
    for kind, selectors in rules.items():
        client.post("/api/rules", {"host_pattern": "a.example", "target_type": kind, "selectors": selectors})
    # Only now, since the worker hears of a new rule for a host that it has read a moment after the reply.
    for kind in rules:
        html = '<li><a href="/news/1">A ferry</a><i>7</i></li>'
        record = client.post(
            "/extract", {"url": f"https://a.example/{kind}", "html": html, "target_type": kind}
        )
        assert fits(record.json, schemas[f"Record.{kind}"]), record.json


def use_sources(api, site):
    ids = [
        api.post("/api/sources", {"url": site.url(f"/{n}.xml"), "every": "10m"}).json["id"] for n in range(3)
    ]
    assert api.ask("DELETE", f"/api/sources/{ids[0]}").status == 200
    assert api.ask("DELETE", f"/api/sources/{ids[0]}").status == 404
    assert [(each["id"], each["shortest"]) for each in api.walk("/api/sources")] == [
        (n, 600) for n in ids[1:]
    ]


def test_bad_input_is_refused_with_its_reason_and_breaks_nothing(client):
    queries = [
        "limit=0",
        "limit=501",
        "limit=x",
        "cursor=x",
        "host=a/b",
        "since=soon",
        "target_type=video",
        "q=http://",
    ]
    for query in queries:
        assert client.get(f"/api/records?{query}").refusal == (422, "INVALID_REQUEST"), query
    bodies = {
        "/api/rules": [{}, {"host_pattern": "a.example", "selectors": {"title": "h1[", "main_content": "p"}}],
        "/api/sources": [
            {},
            {"url": 7},
            {"url": "ftp://a.example"},
            {"url": "https://a.example", "every": []},
        ],
        "/api/types": [{}, {"title": "a/b"}, {"title": "a", "properties": {"b": {"oneOf": []}}}],
        "/api/jobs": [{}, {"url": "no"}, {"url": "https://a.example", "priority": "now"}],
        "/api/failures/retry": [{}, {"ids": "a"}, {"code": "NOPE"}, {"hots": "a.example", "all": True}],
    }
    for path, wrong in bodies.items():
        for body in (*wrong, [], b"", b"\xff{", b'{"a":' * 5000):
            assert client.post(path, body).status == 422, (path, body)

    odd = (
        "%00",
        "%ff",
        "'\\",
        "9" * 30,
        "99999999999999999-a",
        "0001-01-01T00:00+09:00",
        "<b>",
        "ß İ",
        "*.a",
    )
    for value in odd:
        names = ("q", "host", "cursor", "since", "target_type")
        paths = [f"{base}/{value}" for base in ("/rules", "/hosts", "/records", "/preview", "/api/records")]
        paths += [f"{base}/{value}" for base in ("/types", "/api/types")]
        for screen in ("/review", "/hosts", "/records", "/failures", "/editor", "/api/jobs", "/api/rules"):
            paths += [f"{screen}?{name}={value}" for name in names]
        for path in paths:
            assert client.get(path).status in (200, 404, 422), path
    for path in (
        "/editor/trial",
        "/editor/pick",
        "/editor/field",
        "/editor/save",
        "/types",
        "/sources",
        "/failures/retry",
    ):
        for fields in (
            {},
            {"host": "a.example", "others": "[", "field": "title"},
            {"host": "a.example", "sample": "\0"},
        ):
            assert client.submit(path, fields).status == 422, (path, fields)
