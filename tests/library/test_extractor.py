import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from pydantic import BaseModel

from issuetracker import Article, CrawlError, Extractor
from tests.support.news_site import LIST_RULE, PAGE_RULE, Reply, article, listing, redesigned_article, title
from tests.support.product import Product, json_lines

URL = "https://news.example/news/1"
NEWS = {"host_pattern": "news.example", "selectors": PAGE_RULE}


class Tender(BaseModel):
    subject: str
    closes: date | None = None


def failure(extractor, *arguments):
    with pytest.raises(CrawlError) as caught:
        extractor.extract(*arguments)
    return caught.value.code


def test_a_record_is_what_the_command_prints(tmp_path):
    product = Product(tmp_path)
    rules, page = product.write("rules.json", [NEWS]), product.write("page.html", article(1))
    [line] = product.run("extract", page, "--url", URL, "--rule", rules).lines
    fetched_at = datetime.fromisoformat(line["fetched_at"])
    for given in (rules, str(rules), NEWS, [NEWS], [rules], PAGE_RULE):
        record = Extractor(given).extract(page.read_bytes(), URL, fetched_at=fetched_at)
        assert record.to_json() == line and isinstance(record.content, Article)


def test_the_rule_is_the_one_that_the_daemon_would_choose():
    def rule(name, host="news.example", **more):
        return {"host_pattern": host, "selectors": PAGE_RULE, "description": name, **more}

    extractor = Extractor(
        [
            rule("wide", "*.example"),
            rule("old"),
            rule("new"),
            rule("proposal", version=9, enabled=False),
            rule("sport", path_pattern="^/sport/"),
        ]
    )
    urls = (URL, "https://news.example/sport/1", "https://blog.example/1")
    assert [extractor.rules_for(url)["page"]["description"] for url in urls] == ["new", "sport", "wide"]
    assert extractor.rules_for("https://other.test/") == {}


def test_a_type_is_a_model_a_schema_or_a_file(tmp_path):
    (file := tmp_path / "tender.json").write_text(json.dumps(Tender.model_json_schema()))
    rule = {"host_pattern": "news.example", "selectors": {"fields": {"subject": "h1", "closes": ".date"}}}
    for types in (Tender, [Tender], Tender.model_json_schema(), file):
        record = Extractor(rule, types).extract(article(1), URL, Tender)
        assert Tender(**record.fields) == Tender(subject=title(1), closes=date(2026, 3, 5))


def test_the_header_the_zone_and_the_time_of_the_fetch_count():
    page = article(1, date="3시간 전").replace('<meta charset="utf-8">', "").encode("cp949")
    record = Extractor(NEWS, time_zone="Europe/Paris").extract(
        page, URL, content_type=b"text/html; charset=euc-kr", fetched_at=datetime(2026, 1, 2, 12, tzinfo=UTC)
    )
    assert (record.title, record.to_json()["published_at"]) == (title(1), "2026-01-02T10:00:00+01:00")


def test_a_body_comes_in_other_formats_on_request():
    page = article(1, more="<b>굵게</b>")
    record = Extractor(NEWS, body_formats="markdown, html").extract(page, URL).to_json()
    assert "**굵게**" in record["main_content_markdown"] and "굵게</" in record["main_content_html"]


def test_the_generic_reader_stands_in_on_request_and_never_for_a_rule_that_fails():
    elsewhere = "https://other.example/news/1"
    assert failure(Extractor(NEWS), article(1), elsewhere) == "NO_RULE"
    extractor = Extractor(NEWS, generic=True)
    assert extractor.extract(article(1), elsewhere).via == "generic"
    assert failure(extractor, redesigned_article(1), URL) == "PARSE_FAILURE"
    assert failure(extractor, URL, article(1)) == "INVALID_URL"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"rules": "missing.json"}, "cannot read missing.json"),
        ({"rules": Path(__file__).parent}, "is not a snapshot"),
        ({"rules": [NEWS, 7]}, "rule 2: a rule is a JSON object"),
        ({"rules": NEWS | {"target_type": "tender"}}, "give its schema as `types`"),
        ({"types": {"properties": {}}}, 'no "title"'),
        ({"body_formats": "pdf"}, "markdown"),
        ({"time_zone": "Seoul"}, "not a time zone"),
    ],
)
def test_a_bad_argument_is_named(arguments, words):
    with pytest.raises(ValueError, match=words):
        Extractor(**arguments)


def test_one_extractor_serves_threads_and_survives_pickling():
    rule = {"selectors": PAGE_RULE | {"title": {"xpath": "//h1"}}}
    extractor = pickle.loads(pickle.dumps(Extractor(rule)))
    with ThreadPoolExecutor(8) as threads:
        records = list(threads.map(lambda number: extractor.extract(article(number), URL), range(200)))
    assert [record.title for record in pickle.loads(pickle.dumps(records))] == list(map(title, range(200)))


def test_reading_and_learning_load_no_service_library_and_print_nothing():
    script = """
import sys
import issuetracker
from tests.support.news_site import article, title
[getattr(issuetracker, name) for name in issuetracker.__all__]
pages = {f"https://news.example/news/{number}": article(number) for number in range(10)}
examples = {url: {"title": title(number)} for number, url in enumerate(pages)}
rules = issuetracker.learn_rules(pages, examples, target_type="page")
issuetracker.Extractor(rules).extract(article(11), "https://news.example/news/11")
heavy = ("aiokafka", "asyncpg", "anthropic", "openai", "google.genai", "aiohttp", "httpx2", "playwright", "obstore")
sys.exit(", ".join(name for name in heavy if name in sys.modules) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=Path(__file__).parents[2])
    assert (done.returncode, done.stdout) == (0, b""), done.stderr.decode()


def test_the_scrapy_example_reads_a_site(site, tmp_path):
    legacy = article(2).replace('<meta charset="utf-8">', "").encode("cp949")
    site.pages |= {
        "/": listing([1, 2, 3]),
        "/news/2": Reply(legacy, headers={"Content-Type": "text/html; charset=euc-kr"}),
        "/news/3": redesigned_article(3),
    }
    rules = [{"host_pattern": site.host, "selectors": selectors} for selectors in (PAGE_RULE, LIST_RULE)]
    (tmp_path / "rules.json").write_text(json.dumps(rules))
    spider = Path(__file__).parents[2] / "examples" / "scrapy_spider.py"
    options = f"-a url={site.url()} -a rules=rules.json -O out.jsonl -s TELNETCONSOLE_ENABLED=0".split()
    command = [sys.executable, "-B", "-m", "scrapy", "runspider", spider, *options]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    records = json_lines((tmp_path / "out.jsonl").read_text())
    assert {record["title"] for record in records} == {title(1), title(2)}, log
    assert "'rules/PARSE_FAILURE': 1" in log
