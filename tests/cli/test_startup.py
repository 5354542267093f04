"""A command loads only what its own process runs. One stray import can double its start-up."""

import subprocess
import sys

from tests.support.news_site import PAGE_RULE, raw_articles

PARSERS = {"issuetracker.extract.read", "issuetracker.learn.samples.sample", "rich.console"}
HTTP = {"aiohttp"}
WORKER = {"issuetracker.worker.pipeline", "prometheus_client"}

_LISTING_MODULES = """
import atexit, pathlib, sys
from issuetracker.cli import main
atexit.register(lambda: pathlib.Path("modules").write_text(" ".join(sys.modules)))
main()
"""


def loaded_by(product, *arguments):
    command = [sys.executable, "-c", _LISTING_MODULES, *map(str, arguments)]
    subprocess.run(command, env=product.environment({}), cwd=product.folder, check=True)
    modules = set((product.folder / "modules").read_text().split())
    assert "issuetracker.settings" in modules
    return modules


def test_commands_on_the_database_load_no_worker(product):
    rule = product.write("rule.json", {"host_pattern": "news.example", "selectors": PAGE_RULE})
    pages = product.write("pages.jsonl", raw_articles("news.example", [1]))
    for arguments in (("rules", "add", rule), ("rules", "list"), ("submit", pages)):
        assert not loaded_by(product, *arguments) & (PARSERS | HTTP | WORKER), arguments


def test_learning_from_files_loads_no_http_client_and_leaves_parsing_to_the_pool(product):
    pages = product.write("pages.jsonl", raw_articles("news.example", range(5)))
    assert not loaded_by(product, "learn", pages) & (PARSERS | HTTP)


def test_a_crawl_leaves_parsing_to_the_pool(product, site):
    assert not loaded_by(product, "crawl", site.url("/news/1")) & PARSERS


def test_a_page_that_fails_its_rule_brings_no_reader_back_from_the_pool(product, site):
    rule = product.write("rule.json", {**PAGE_RULE, "main_content": {"css": ".absent"}})
    arguments = "crawl", site.url("/news/1"), "--type", "page", "--rule", rule, "--output", "out.jsonl"
    assert "issuetracker.extract.rules.apply" not in loaded_by(product, *arguments)
    assert '"via":"generic"' in (product.folder / "out.jsonl").read_text()
