import csv
import io
import json
import re
from html import unescape
from urllib.parse import unquote

from tests.support.news_site import PAGE_RULE, article, raw_articles, redesigned_article, title
from tests.support.product import json_lines, wait_for


def words(answer):
    assert answer.status == 200, answer.text
    return " ".join(unescape(re.sub(r"<[^>]*>", "", answer.text)).split())


def test_empty_screens_say_what_to_do_and_a_host_is_managed_from_its_page(product, client, site):
    empty = {"/": "Add your first site", "/review": "No proposal waits", "/hosts": "No hosts yet"}
    empty |= {"/records": "No records yet", "/failures": "No failures", "/hosts/a.example": "No rule yet"}
    empty |= {"/editor?host=a.example": "No page to show"}
    for path, advice in empty.items():
        assert advice in words(client.get(path))

    here = client.submit("/sources", {"url": site.url("/gone").replace("//", "//me:hush@")}).headers[
        "Location"
    ]
    product.run(
        *("sites", "set", site.host, "--header", "X-Key: hush", "--cookie", "login=hush"),
        *("--proxy", site.url().replace("//", "//me:hush@")),
    )
    assert client.submit(f"{here}/settings", {"time_zone": "Mars/Base"}).status == 422
    assert client.submit(f"{here}/settings", {"delay": "2s", "time_zone": "Asia/Seoul"}).status == 303
    stored = product.value("SELECT settings::text FROM site_settings")
    assert "Asia/Seoul" in stored and stored.count("hush") == 3
    product.sql(
        """INSERT INTO hosts (host, paused_until, last_error) VALUES ('a.example', now() + '1h', 'it answered 503')"""
    )
    page = client.get(here)
    assert "X-Key" in page.text and "/gone" in page.text and "hush" not in page.text
    assert "1 paused host a.example" in words(client.get("/"))
    client.submit("/hosts/a.example/resume")
    assert "Paused" not in words(client.get("/hosts/a.example"))
    client.submit(f"{here}/sources/1/remove")
    assert product.value("SELECT count(*) FROM sources") == 0
    assert "a.example" in words(client.get("/hosts?limit=1&cursor=127.0.0.1"))
    assert site.host not in words(client.get("/hosts?q=https://A.example/x"))

    client.submit("/model", {"pause": "yes"})
    assert product.run("status", "--json").json["model"]["paused"] is True
    assert "Paused by console" in words(client.get("/"))
    client.submit("/model", {"pause": ""})
    assert "Model calls are off" in words(client.get("/"))  # Resuming does not overrule LLM_ENABLED.


def test_drift_is_shown_first_and_its_repair_beside_the_rule_in_use(product, client):
    old = client.post("/api/rules", {"host_pattern": "a.example", "selectors": PAGE_RULE}).json["id"]
    for page in raw_articles("a.example", range(4)) + raw_articles(
        "a.example", range(4, 10), redesigned_article
    ):
        client.post("/extract", page)
    repair = wait_for(lambda: product.value("SELECT id FROM parsing_rules WHERE version = 2"), "the repair")
    wait_for(lambda: "Throughput10 pages" in words(client.get("/")), "the chart")
    overview = words(client.get("/"))
    assert (
        overview.index("1 proposal to review")
        < overview.index("1 drifting rule")
        < overview.index("Activity")
    )
    assert "title 40%" in words(client.get("/hosts/a.example"))
    review = client.get(f"/rules/{repair}")
    assert "<del>h1.headline</del>" in review.text
    assert "Changes from version 1" in words(review) and "Enable and release 6 pages" in words(review)

    assert review.text.count("data-sample=") == 5  # None of them from before the redesign.

    seen = {"seen": unescape(re.search('name="seen" value="(.*?)"', review.text)[1])}
    assert client.submit(f"/rules/{repair}/enable", seen).headers["Location"] == "/review"
    assert client.submit(f"/rules/{repair}/reject", seen).status == 409  # From a second, stale tab.
    product.wait_for_count("records", 10)
    assert "matched nothing" not in client.get(f"/rules/{repair}/trial").json["html"].partition("</div>")[0]
    trial = unescape(re.search('data-trial="(.*?)"', client.get(f"/rules/{repair}").text)[1])
    numbered = client.get(trial).json["html"]
    client.post("/extract", raw_articles("a.example", [10], redesigned_article)[0])
    assert client.get(trial).json["html"] == numbered  # A newer page does not shift the screen's numbers.
    product.sql(f"""UPDATE parsing_rules SET selectors = selectors || '{{"author": 7}}' WHERE id = {old}""")
    assert re.search(r"sql:\w+ edited page, version 1 .*? author 7", words(client.get("/hosts/a.example")))
    assert client.get(f"/rules/{old}/edit").status == client.get(f"/rules/{old}/trial").status == 200

    draft = {"host": "a.example", "base": old, "title.css": "h1", "main_content.css": "#story"}
    draft |= {
        "title.exclude": ".a\r\n\r\n.b",
        "others": '{"checks": {"min_chars": 9}, "title": {"why": "kept"}}',
    }
    saved = client.get("/api" + client.submit("/editor/save", draft).headers["Location"]).json
    assert (saved["version"], saved["enabled"]) == (3, False)
    assert saved["selectors"] == {
        "title": {"css": "h1", "exclude": [".a", ".b"], "why": "kept"},
        "main_content": {"css": "#story"},
        "checks": {"min_chars": 9},
    }


def test_records_are_searched_and_exported_and_failures_retried(product, client, site):
    client.post("/api/rules", {"host_pattern": site.host, "selectors": PAGE_RULE})
    headlines = ["=1+1 배", "+1 배", "@SUM(A1) 배", "Other \u202e"]
    for number, headline in enumerate(headlines):
        html = article(number).replace(title(number), headline)
        assert client.post("/extract", {"url": site.url(f"/news/{number}"), "html": html}).status == 200
    first = client.get("/records?q=배&limit=2")
    assert "@SUM(A1)" in first.text and "=1+1" not in first.text
    assert "=1+1" in client.get(unescape(re.search('rel="next" href="(.*?)"', first.text)[1])).text
    assert "\u202e" not in client.get("/records").text
    sheet = csv.DictReader(
        io.StringIO(client.get("/records/export?q=배&format=csv").body.decode("utf-8-sig"))
    )
    assert sorted(row["title"] for row in sheet) == sorted(f"'{headline}" for headline in headlines[:3])
    assert json_lines(client.get("/records/export").text) == product.run("export").lines

    for path in ("/a", "/b", "/c"):
        client.post("/extract", {"url": site.url(path)})
        site.pages[path] = article(ord(path[1]))
    assert "Retry all 3" in words(client.get("/failures"))
    client.submit("/failures/retry?code=TOO_LARGE", {"all": "yes"})
    client.submit("/failures/retry", {"id": product.value("SELECT min(id) FROM failures")})
    assert product.value("SELECT count(*) FROM failures") == 2
    back = client.submit("/failures/retry?code=NOT_FOUND", {"all": "yes"})
    assert back.headers["Location"] == "/failures?code=NOT_FOUND"
    product.wait_for_count("records", 7)


def test_a_type_is_listed_used_by_a_source_replaced_with_warnings_and_removed(product, client, site):
    schema = {"title": "입찰 공고", "properties": {"제목": {"type": "string"}}}
    here = unquote(client.submit("/types", {"schema": json.dumps(schema)}).headers["Location"])
    assert here == "/types/입찰 공고" and "입찰 공고 제목 0" in words(client.get("/types"))
    host = client.submit("/sources", {"url": site.url("/1"), "target_type": "입찰 공고"}).headers["Location"]
    assert "read as 입찰 공고" in words(client.get(host))
    schema["properties"]["제목"]["pattern"] = "a"
    assert '"pattern" is not enforced' in words(client.submit("/types", {"schema": json.dumps(schema)}))
    assert client.submit(f"{here}/remove").status == 422
    client.submit(f"{host}/sources/1/remove")
    assert client.submit(f"{here}/remove").headers["Location"] == "/types"
    assert client.get(here).status == 404
    assert "list_price money variants array of object variants.name text variants.sku text" in words(
        client.get("/types/product")
    )
    assert "links array of object links.url URL required links.title text links.snippet text" in words(
        client.get("/types/list")
    )


def test_the_backlog_chart_keeps_the_peak_of_the_period_under_way(product, client):
    product.wait_for_count("backlog_history", 1)  # The next sample is half a minute away.
    product.sql("UPDATE backlog_history SET jobs = 4321")
    for span in ("1h", "24h", "7d"):
        assert "jobs: 4,321" in client.get(f"/?span={span}").text, span
