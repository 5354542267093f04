"""Every reply here is also checked against the OpenAPI document."""

import re

from issuetracker.settings import Settings
from issuetracker.web.api.openapi import document
from issuetracker.web.app import make_app
from issuetracker.web.services import Services
from tests.support.http_client import Client
from tests.support.news_site import PAGE_RULE, raw_articles, title
from tests.support.product import wait_for

DOCUMENT = document()
DOCUMENTED = {
    (verb.upper(), path) for path, item in DOCUMENT["paths"].items() for verb in item if verb != "parameters"
}
TYPES = {"string": str, "integer": int, "number": int | float, "boolean": bool, "null": type(None)}
TYPES |= {"array": list, "object": dict}


def fits(value, schema):
    """Stricter than JSON Schema: a property that the document lacks does not fit."""
    if "$ref" in schema:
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
            if verb == method and re.fullmatch(each.replace("{id}", "[^/]+"), path.partition("?")[0])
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
    assert api.get("/api/status").json["totals"]["records"] >= 5
    assert api.get("/api/openapi.json").json == DOCUMENT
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
        names = ("q", "host", "cursor", "since")
        paths = [f"{base}/{value}" for base in ("/rules", "/hosts", "/records", "/preview", "/api/records")]
        for screen in ("/review", "/hosts", "/records", "/failures", "/editor", "/api/jobs", "/api/rules"):
            paths += [f"{screen}?{name}={value}" for name in names]
        for path in paths:
            assert client.get(path).status in (200, 404, 422), path
    for path in ("/editor/trial", "/editor/pick", "/editor/save", "/sources", "/failures/retry"):
        for fields in (
            {},
            {"host": "a.example", "others": "[", "field": "title"},
            {"host": "a.example", "sample": "\0"},
        ):
            assert client.submit(path, fields).status == 422, (path, fields)
