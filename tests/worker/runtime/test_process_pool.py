import asyncio
import os
import pickle
import re
import signal
import subprocess
import sys
import time
import zlib

import psutil
import pytest

from issuetracker.worker.parse import page_batches
from issuetracker.worker.runtime import pool_functions, process_pool
from issuetracker.worker.runtime.process_pool import CutOff, ProcessPool, early_process, in_background
from tests.support.news_site import PAGE_RULE, article


@pytest.fixture
async def parsers():
    pool = ProcessPool(1, deadline=0.5)
    yield pool
    pool.close()


async def test_endless_work_inside_c_code_is_cut_off_and_harms_only_itself(parsers):
    endless, neighbour = await asyncio.gather(
        parsers.run(re.findall, "(a+)+b", "a" * 60), parsers.run(len, "abc"), return_exceptions=True
    )
    assert isinstance(endless, CutOff) and neighbour == 3


async def test_an_early_process_takes_the_first_call_with_its_modules_loaded(parsers):
    with early_process("colorsys"):
        assert await parsers.run(eval, "'colorsys' in __import__('sys').modules")


def test_an_early_process_that_no_pool_took_is_ended():
    earlier = set(psutil.Process().children())
    with early_process():
        [process] = set(psutil.Process().children()) - earlier
    assert not process.is_running()


def test_each_function_that_is_sent_by_name_arrives_as_the_function_of_that_name():
    for name in pool_functions.__all__:
        assert pickle.loads(pickle.dumps(getattr(pool_functions, name))).__name__ == name


async def test_a_parser_that_was_killed_from_outside_costs_no_page(parsers):
    first = await parsers.run(os.getpid)
    os.kill(first, signal.SIGKILL)
    assert await parsers.run(os.getpid) not in (first, os.getpid())


@pytest.mark.parametrize("has_memfd", [True, False])
async def test_requests_of_any_size_arrive_whole_and_a_huge_one_leaves_no_memory_held(
    parsers, monkeypatch, has_memfd
):
    if not has_memfd:
        monkeypatch.delattr(os, "memfd_create", raising=False)
    held = "__import__('os').fstat(int(__import__('sys').argv[1])).st_size"
    for size in (1_000_000, 10, process_pool.MAX_KEPT_REQUEST_BYTES + 1, 10):
        data = os.urandom(size)
        assert await parsers.run(zlib.crc32, data) == zlib.crc32(data)
    assert await parsers.run(eval, held) < 1000


def test_a_limit_on_the_size_of_files_fails_no_call():
    program = """if True:
        import asyncio, resource
        from issuetracker.worker.runtime.process_pool import ProcessPool

        async def main():
            pool = ProcessPool(1, 5)
            print([await pool.run(len, bytes(size)) for size in (300_000, 10, 100_001, 99_000)])
            pool.close()

        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        asyncio.run(main())"""
    printed = subprocess.check_output([sys.executable, "-B", "-c", program], text=True)
    assert printed == "[300000, 10, 100001, 99000]\n"


async def test_parsers_and_learners_are_the_same_processes_however_long_calls_take_by_the_clock(monkeypatch):
    monkeypatch.setattr(process_pool, "SLOW_SECONDS", 0.05)
    pool = ProcessPool(2, 60)
    dawdle = "__import__('time').sleep(0.2) or __import__('os').getpid()"
    pids = await asyncio.gather(*(each.run(eval, dawdle) for each in [pool, pool.for_learning(60)] * 3))
    pool.close()
    assert len(set(pids)) == 2


async def test_only_background_learning_has_a_lower_priority(parsers):
    learners, ours = parsers.for_learning(60), os.nice(0)
    with in_background():
        assert await learners.run(os.nice, 0) == min(ours + 5, 19)
        assert await parsers.run(os.nice, 0) == ours
        with pytest.raises(CutOff):
            await parsers.for_learning(0.1).run(re.findall, "(a+)+b", "a" * 60)
    assert await learners.run(os.nice, 0) == ours


async def test_on_one_core_a_runaway_call_holds_up_no_other(monkeypatch):
    monkeypatch.setattr(process_pool, "SLOW_SECONDS", 0.05)
    pool = ProcessPool(1, 60)
    await pool.run(len, "")
    runaway = asyncio.create_task(pool.run(re.findall, "(a+)+b", "a" * 60))
    await asyncio.sleep(0)
    assert await pool.run(len, "abc") == 3 and not runaway.done()
    runaway.cancel()
    await asyncio.wait([runaway])
    pool.close()


class Work(str):
    """Stands in for a page: the parser evaluates it. It travels as plain text."""

    packed, body, continuations = None, b"", ()

    def __reduce__(self):
        return str, (str(self),)


def read_together(parsers, monkeypatch, *expressions):
    monkeypatch.setattr(page_batches, "read_page", eval)
    batches = page_batches.PageBatches(parsers)
    return [asyncio.create_task(batches.read(Work(text), {}, {})) for text in expressions]


async def test_a_page_that_hangs_or_raises_in_a_batch_harms_only_itself(parsers, monkeypatch):
    endless = "__import__('re').findall('(a+)+b', 'a' * 60)"
    reads = read_together(parsers, monkeypatch, "1", endless, "2", "1 / 0", "3")
    first, cut_off, second, raised, third = await asyncio.gather(*reads, return_exceptions=True)
    assert (first, second, third) == (1, 2, 3)
    assert isinstance(cut_off, CutOff) and "ZeroDivisionError" in str(raised)


async def test_slow_pages_hold_back_no_page_that_was_read_before_them(parsers, monkeypatch):
    # Spins for 0.3 s of CPU time, and tells when it ended.
    slow = (
        "(lambda t, end: any(t.process_time() > end for _ in iter(int, 1)) and t.monotonic())"
        "(__import__('time'), __import__('time').process_time() + 0.3)"
    )
    quick, *others = read_together(parsers, monkeypatch, "'quick'", slow, slow, slow, "'last'")
    assert await quick == "quick"
    answered = time.monotonic()
    *ended, last = await asyncio.gather(*others)
    assert answered < ended[-1] and ended == sorted(ended) and last == "last"


async def test_pages_with_a_rule_and_pages_with_none_take_turns(parsers, monkeypatch):
    monkeypatch.setattr(page_batches, "read_page", eval)
    batches, order = page_batches.PageBatches(parsers), []

    async def read(name, rules):
        order.append(await batches.read(Work(repr(name)), rules, {}))

    await asyncio.gather(*(read("n", {}) for _ in range(20)), *(read("R", {"page": 1}) for _ in range(40)))
    assert "".join(order) == "R" * 32 + "n" * 8 + "R" * 8 + "n" * 12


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
