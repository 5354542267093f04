"""Learning rules from sample pages with no database."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any

import structlog

from issuetracker.domain.examples import MAX_PEERS
from issuetracker.domain.jobs import Job
from issuetracker.domain.pages import RawPage
from issuetracker.domain.rules import Rule
from issuetracker.domain.urls import host_of, url_id
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.operations.example_files import Examples
from issuetracker.operations.inputs import BadInput, Input
from issuetracker.operations.offline import gather_page, in_order
from issuetracker.store.pages.samples import MAX_COUNTER_URLS, MAX_SAMPLES
from issuetracker.worker.generate.remarks import log_result
from issuetracker.worker.pipeline import Pipeline

MAX_HOSTS_AT_ONCE = 4

log = structlog.get_logger()

_Key = tuple[str, str]  # A host and a type.


class _Samples:
    """The pages of each host and type, and the examples that go with them."""

    def __init__(self, pipeline: Pipeline, examples: Examples | None) -> None:
        self._pipeline, self._examples = pipeline, examples or Examples("", {})
        self._met: set[str] = set()  # The examples whose page was among the inputs.
        self.pages: dict[_Key, list[RawPage]] = defaultdict(list)
        self._fields: dict[_Key, dict[str, Mapping[str, Any]]] = defaultdict(dict)
        self.complete = True

    async def gather(self, inputs: Iterable[Input]) -> None:
        await self._add(map(self._typed, inputs))
        await self._add(self._missing())

    def _typed(self, item: Input) -> Input:
        if isinstance(item, BadInput) or url_id(item.url) not in self._examples.by_id:
            return item
        return replace(item, target_type=self._examples.target_type)

    def _missing(self) -> Iterator[Job]:
        for key, example in self._examples.by_id.items():
            if key not in self._met:
                log.warning("an example's page is not among the inputs, so it is fetched", url=example.url)
                yield Job(example.url, target_type=self._examples.target_type)

    async def _add(self, inputs: Iterable[Input]) -> None:
        async for item, result in in_order(inputs, lambda item: gather_page(self._pipeline, item)):
            asked = None if isinstance(item, BadInput) else url_id(item.url)
            if isinstance(result, BadInput):
                self.complete = False
                self._met.add(asked or "")
                what = "an example's page" if asked in self._examples.by_id else "a page"
                code, cause = result.error.code.value, result.error.message
                log.warning(f"{what} is left out", url=result.url, code=code, cause=cause)
            elif result.page:
                self._keep(result.page, result.reading.target_type, asked or "")

    def _keep(self, page: RawPage, target_type: str, asked: str) -> None:
        """An example may name the address that was asked for, or the one that it led to."""
        page_id, examples = url_id(page.url), self._examples
        example = examples.by_id.get(asked) or examples.by_id.get(page_id)
        key = host_of(page.url), examples.target_type if example else target_type
        pages, fields = self.pages[key], self._fields[key]
        if example:
            self._met.add(example.id)
            if page_id not in fields:
                pages.insert(len(fields), page)
                fields[page_id] = example.fields
        elif len(pages) - len(fields) < 2 * MAX_SAMPLES:
            pages.append(page)

    async def sample_set(self, key: _Key) -> SampleSet:
        host, target_type = key
        others = [other for other in self.pages if other != key]
        counter_urls = (page.url for other in others if other[0] == host for page in self.pages[other])
        by_site = [self._fields[other].values() for other in others if other[1] == target_type]
        return SampleSet(
            host,
            await self._pipeline.rules.type_named(target_type),
            tuple(self.pages[key]),
            counter_urls=tuple(islice(counter_urls, MAX_COUNTER_URLS)),
            time_zone=(await self._pipeline.sites.of(host)).time_zone,
            examples=self._fields[key],
            peers=tuple(islice(filter(None, chain.from_iterable(zip_longest(*by_site))), MAX_PEERS)),
        )


async def learn(
    pipeline: Pipeline, inputs: Iterable[Input], examples: Examples | None, advance: Callable[[], None]
) -> tuple[list[Rule], bool]:
    """The rules, and whether every page and host served. The log says what fell short."""
    samples = _Samples(pipeline, examples)
    await samples.gather(inputs)

    async def generate(key: _Key) -> list[Rule]:
        sample_set = await samples.sample_set(key)
        generated = await pipeline.generator.generate(sample_set, use_model=pipeline.model.usable)
        log_result(generated)
        return [replace(generated.rule(proposal), enabled=True) for proposal in generated.proposals]

    rules: list[Rule] = []
    complete = samples.complete
    async for _, learned in in_order(list(samples.pages), generate, MAX_HOSTS_AT_ONCE):
        rules += learned
        complete &= bool(learned)
        advance()
    return rules, complete
