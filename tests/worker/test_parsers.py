import asyncio
import os
import re
import signal

import pytest

from issuetracker.worker.parsers import CutOff, Parsers
from tests.support.news_site import PAGE_RULE, article


@pytest.fixture
async def parsers():
    pool = Parsers(1, deadline=0.5)
    yield pool
    pool.close()


async def test_endless_work_inside_c_code_is_cut_off_and_harms_only_itself(parsers):
    endless, neighbour = await asyncio.gather(
        parsers.run(re.findall, "(a+)+b", "a" * 60), parsers.run(len, "abc"), return_exceptions=True
    )
    assert isinstance(endless, CutOff) and neighbour == 3


async def test_a_parser_that_was_killed_from_outside_costs_no_page(parsers):
    first = await parsers.run(os.getpid)
    os.kill(first, signal.SIGKILL)
    assert await parsers.run(os.getpid) not in (first, os.getpid())


def test_a_costly_selector_fails_its_own_page_and_no_other(product):
    costly = {"title": {"css": "h1"}, "main_content": {"css": "i:has(~ i ~ i ~ i ~ i ~ u)"}}
    rules = [
        {"host_pattern": "costly.example", "selectors": costly},
        {"host_pattern": "news.example", "selectors": PAGE_RULE},
    ]
    pages = [
        {"url": "https://costly.example/1", "html": "<h1>제목</h1>" + "<i>글</i>" * 30_000},
        {"url": "https://news.example/1", "html": article(1)},
    ]
    files = product.write("pages.jsonl", pages), "--rule", product.write("rules.json", rules)
    failed, read = product.run("extract", *files, expect=1, PARSE_TIMEOUT="2s").lines
    assert failed["error"]["code"] == "PARSE_FAILURE" and "too costly" in failed["error"]["message"]
    assert read["via"] == "rule"
