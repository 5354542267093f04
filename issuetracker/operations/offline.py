"""Reading pages and learning rules with no database."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

import structlog

from issuetracker.domain.failures import Code, CrawlError, FailureClass, classify, failure_class, failure_json
from issuetracker.domain.jobs import Job
from issuetracker.domain.packing import unpacked
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Reading
from issuetracker.domain.rules import Rule
from issuetracker.domain.urls import host_of, without_credentials
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.operations.inputs import BadInput, Input, with_known_type
from issuetracker.store.pages.samples import MAX_COUNTER_URLS, MAX_SAMPLES
from issuetracker.worker.parse.reader import ReadResult
from issuetracker.worker.pipeline import Pipeline

T = TypeVar("T")
R = TypeVar("R")

MAX_PAGES_AHEAD = 16
MAX_PAUSE_SECONDS = 30.0

log = structlog.get_logger()


async def _in_order(
    items: Iterable[T], work: Callable[[T], Awaitable[R]], ahead: int
) -> AsyncIterator[tuple[T, R]]:
    running: deque[tuple[T, asyncio.Future[R]]] = deque()
    try:
        for item in items:
            running.append((item, asyncio.ensure_future(work(item))))
            if len(running) >= ahead:
                yield running[0][0], await running[0][1]
                running.popleft()
        while running:
            yield running[0][0], await running[0][1]
            running.popleft()
    finally:
        for _, task in running:
            task.cancel()


async def _read(pipeline: Pipeline, item: Input) -> ReadResult:
    item = await with_known_type(item, pipeline.rules.types)
    try:
        if isinstance(item, BadInput):
            return ReadResult.failed(item.error)
        if isinstance(item, Job):
            return await pipeline.visit_now(item, MAX_PAUSE_SECONDS)
        return await pipeline.reader.read(item)
    except Exception as error:
        return ReadResult.failed(classify(error))


def _url(item: Input) -> str | None:
    return item.url if isinstance(item, BadInput) else without_credentials(item.url)


async def extract(pipeline: Pipeline, inputs: Iterable[Input]) -> AsyncIterator[dict[str, Any]]:
    """A record or a failure for each input, in order."""

    async def read(item: Input) -> Reading:
        return (await pipeline.with_model(await _read(pipeline, item))).reading

    async for item, reading in _in_order(inputs, read, MAX_PAGES_AHEAD):
        # A rule that fails says so. The generic reader stands in only where there is none.
        if reading.error and (reading.record is None or reading.error.code is not Code.NO_RULE):
            yield failure_json(_url(item), reading.error)
        elif reading.record:
            yield reading.record.to_json()


async def gather_pages(pipeline: Pipeline, inputs: Iterable[Input]) -> AsyncIterator[ReadResult | BadInput]:
    """Each input's page, fetched if need be, with the type that it was found to have."""

    async def read(item: Input) -> ReadResult:
        item = await with_known_type(item, pipeline.rules.types)
        if isinstance(item, RawPage) and item.target_type:
            return ReadResult(Reading(item.target_type), item)
        return await _read(pipeline, item)

    async for item, result in _in_order(inputs, read, MAX_PAGES_AHEAD):
        page, error = result.page and unpacked(result.page), result.reading.error
        # A page that the rule in use fails on is just the one to try another rule on.
        if page and (not error or (failure_class(error) is FailureClass.NEEDS_RULE and page.body.strip())):
            yield replace(result, page=page)
        else:
            yield BadInput(
                _url(item), error or CrawlError(Code.NO_EXTRACTABLE_CONTENT, "the page gave nothing")
            )


async def learn(
    pipeline: Pipeline, inputs: Iterable[Input], advance: Callable[[], None]
) -> tuple[list[Rule], bool]:
    """The rules, and whether every page and host served. The log says what fell short."""
    pages: dict[tuple[str, str], list[RawPage]] = defaultdict(list)
    complete = True
    async for result in gather_pages(pipeline, inputs):
        if isinstance(result, BadInput):
            complete = False
            log.warning(
                "a page is left out", url=result.url, code=result.error.code.value, cause=result.error.message
            )
        elif result.page:
            samples = pages[host_of(result.page.url), result.reading.target_type]
            samples += [result.page][: 2 * MAX_SAMPLES - len(samples)]

    async def generate(key: tuple[str, str]) -> list[Rule]:
        host, target_type = key
        others = [page.url for other in pages if other[0] == host and other != key for page in pages[other]]
        zone = (await pipeline.sites.of(host)).time_zone
        sample_set = SampleSet(
            host,
            await pipeline.rules.type_named(target_type),
            tuple(pages[key]),
            counter_urls=tuple(others[:MAX_COUNTER_URLS]),
            time_zone=zone,
        )
        generated = await pipeline.generator.generate(sample_set, use_model=pipeline.model.usable)
        if generated.reasons:
            event = "writing a rule fell short" if generated.proposals else "no rule could be learned"
            log.warning(event, host=host, target_type=target_type, cause="; ".join(generated.reasons))
        return [replace(generated.rule(proposal), enabled=True) for proposal in generated.proposals]

    rules: list[Rule] = []
    async for _, learned in _in_order(list(pages), generate, 4):
        rules += learned
        complete &= bool(learned)
        advance()
    return rules, complete
