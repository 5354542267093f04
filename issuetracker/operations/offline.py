"""Reading pages with no database."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from issuetracker.domain.failures import Code, CrawlError, classify, failure_json
from issuetracker.domain.jobs import Job
from issuetracker.domain.packing import unpacked
from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import Reading, can_be_sample, outcome_of
from issuetracker.domain.urls import without_credentials
from issuetracker.operations.inputs import BadInput, Input, with_known_type
from issuetracker.worker.parse.reader import ReadResult
from issuetracker.worker.pipeline import Pipeline

T = TypeVar("T")
R = TypeVar("R")

MAX_PAGES_AHEAD = 16
MAX_PAUSE_SECONDS = 30.0


async def in_order(
    items: Iterable[T], work: Callable[[T], Awaitable[R]], ahead: int = MAX_PAGES_AHEAD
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

    async for item, reading in in_order(inputs, read):
        outcome = outcome_of(reading)
        yield failure_json(_url(item), outcome) if isinstance(outcome, CrawlError) else outcome.to_json()


async def gather_page(pipeline: Pipeline, item: Input) -> ReadResult | BadInput:
    """The input's page, fetched if need be, with the type that it was found to have."""
    item = await with_known_type(item, pipeline.rules.types)
    is_error_page = isinstance(item, RawPage) and item.status >= 400
    if isinstance(item, RawPage) and item.target_type and not is_error_page:
        result = ReadResult(Reading(item.target_type), item)
    else:
        result = await _read(pipeline, item)
    page, error = result.page and unpacked(result.page), result.reading.error
    if page and can_be_sample(page, error):
        return replace(result, page=page)
    error = error or CrawlError(Code.NO_EXTRACTABLE_CONTENT, "the page gave nothing")
    return BadInput(_url(item), error, is_error_page)
