"""Learning rules from sample pages with no database."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import structlog

from issuetracker.domain.jobs import Job
from issuetracker.domain.pages import RawPage
from issuetracker.domain.rules import Rule
from issuetracker.domain.urls import url_id
from issuetracker.learn.samples.grouping import Group, SampleGroups
from issuetracker.operations.example_files import Examples
from issuetracker.operations.inputs import BadInput, Input
from issuetracker.operations.offline import gather_page, in_order
from issuetracker.worker.generate.remarks import log_result
from issuetracker.worker.pipeline import Pipeline

MAX_HOSTS_AT_ONCE = 4

log = structlog.get_logger()


class _Samples:
    """The pages of each host and type, and the examples that go with them."""

    def __init__(self, pipeline: Pipeline, examples: Examples | None) -> None:
        self._pipeline, self._examples = pipeline, examples or Examples("", {})
        self._met: set[str] = set()  # The examples whose page was among the inputs.
        self.groups = SampleGroups()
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
                self.complete &= result.is_error_page and asked not in self._examples.by_id
                self._met.add(asked or "")
                what = "an example's page" if asked in self._examples.by_id else "a page"
                code, cause = result.error.code.value, result.error.message
                log.warning(f"{what} is left out", url=result.url, code=code, cause=cause)
            elif result.page:
                self._keep(result.page, result.reading.target_type, asked or "")

    def _keep(self, page: RawPage, target_type: str, asked: str) -> None:
        """An example may name the address that was asked for, or the one that it led to."""
        examples = self._examples
        if example := examples.by_id.get(asked) or examples.by_id.get(url_id(page.url)):
            self._met.add(example.id)
        self.groups.add(page, examples.target_type if example else target_type, example)


async def learn(
    pipeline: Pipeline, inputs: Iterable[Input], examples: Examples | None, advance: Callable[[], None]
) -> tuple[list[Rule], bool]:
    """The rules, and whether every page and host served. The log says what fell short."""
    samples = _Samples(pipeline, examples)
    await samples.gather(inputs)

    async def generate(group: Group) -> list[Rule]:
        host, target_type = group
        record_type, site = await pipeline.rules.type_named(target_type), await pipeline.sites.of(host)
        sample_set = samples.groups.sample_set(host, record_type, site.time_zone)
        generated = await pipeline.generator.generate(sample_set, use_model=pipeline.model.usable)
        log_result(generated)
        return [replace(generated.rule(proposal), enabled=True) for proposal in generated.proposals]

    rules: list[Rule] = []
    complete = samples.complete and bool(samples.groups.pages)
    async for _, learned in in_order(list(samples.groups.pages), generate, MAX_HOSTS_AT_ONCE):
        rules += learned
        complete &= bool(learned)
        advance()
    return rules, complete
