"""A `crawl` that learns each host's rule from its first pages, and reads them all with it."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import structlog

from issuetracker.domain.examples import MAX_PEERS, Example
from issuetracker.domain.failures import Code, failure_json
from issuetracker.domain.jobs import Job
from issuetracker.domain.record_types import LIST, RecordType
from issuetracker.domain.records import Via
from issuetracker.domain.rules import Rule
from issuetracker.domain.settlements import KeptPage
from issuetracker.domain.urls import host_of, public_url, url_id
from issuetracker.operations.example_files import Examples
from issuetracker.operations.inputs import BadInput
from issuetracker.operations.offline import gather_page, in_order
from issuetracker.store.pages import raw_pages, samples
from issuetracker.store.pages.parked import ParkedPage
from issuetracker.store.records import records
from issuetracker.store.rules import record_types
from issuetracker.worker.context import Worker
from issuetracker.worker.generate.remarks import log_result
from issuetracker.worker.generate.sampling import Choice, address_kind, load_samples
from issuetracker.worker.parse.releasing import MAX_PAGES_AT_ONCE
from issuetracker.worker.runtime.loops import rest, retry_on_outage

POLL_SECONDS = 0.2

log = structlog.get_logger()

Line = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Held:
    """A page's line, which is printed as it is unless a rule is learned."""

    line: Line
    given: bool
    page_id: str
    url: str
    asked_url: str  # Before redirects.
    fetched_at: datetime | None = None  # None: by an earlier run.


class CrawlLearning:
    """`rules` are those that the worker applies before the table's. What is learned is added to them."""

    def __init__(
        self,
        worker: Worker,
        record_type: RecordType,
        examples: Examples | None,
        rules: list[Rule],
        emit: Callable[[Line, bool], None],
    ) -> None:
        self._worker, self._type, self._rules, self._emit = worker, record_type, rules, emit
        self._examples = dict(examples.by_id) if examples else {}
        self._taught_hosts = {example.host for example in self._examples.values()}
        self._held: dict[str, list[Held]] = defaultdict(list)
        self._learned_at: dict[str, datetime | None] = {}  # None where no rule came of it.

    def is_example(self, url: str) -> bool:
        return url_id(url) in self._examples

    def hold(self, page: Held) -> bool:
        """Whether it takes over the printing of this page."""
        host = host_of(page.url)
        if self.is_example(page.asked_url) or self.is_example(page.url):
            self._taught_hosts.add(host)
        if host in self._learned_at:
            learned_at = self._learned_at[host]
            if learned_at is None or (page.fetched_at and page.fetched_at > learned_at):
                return False
        if not self._may_be_of_type(page.line) or not (host in self._taught_hosts or self._lacks(page.line)):
            return False
        self._held[host].append(page)
        return True

    def withdraw(self, asked_url: str) -> None:
        """Its page has proved to be a wall."""
        for pages in self._held.values():
            pages[:] = [page for page in pages if url_id(page.asked_url) != url_id(asked_url)]

    def _may_be_of_type(self, line: Line) -> bool:
        """A list's items come with no type, so those of a user's type pass for articles or products."""
        found = line.get("target_type", self._type.name)
        return found == self._type.name or (not self._type.is_built_in and found != LIST)

    def _lacks(self, line: Line) -> bool:
        if "error" in line:
            return bool(line["error"]["code"] == Code.NO_RULE)
        if line["via"] == Via.GENERIC or line["target_type"] != self._type.name:
            return True
        return bool(self._type.user_fields) and not any(line.get("fields", {}).values())

    async def run(self, drained: asyncio.Event) -> None:
        """Until no page is held and none is to come. A stop does not wait for the model."""
        ended = asyncio.Event()
        task = asyncio.create_task(self._follow(drained))
        task.add_done_callback(lambda _: ended.set())
        try:
            await rest(float("inf"), ended, self._worker.stop)
        finally:
            task.cancel()
        if not ended.is_set():
            return
        task.result()
        for host in sorted({example.host for example in self._examples.values()} - self._learned_at.keys()):
            log.warning("the crawl read no page of this host, so its examples gave no rule", host=host)

    async def _follow(self, drained: asyncio.Event) -> None:
        while True:
            is_last = drained.is_set()
            ready = [
                host
                for host, pages in self._held.items()
                if is_last or host in self._learned_at or len(pages) >= samples.MAX_SAMPLES
            ]
            async for _ in in_order(ready, self._advance, self._worker.settings.llm_concurrency):
                pass
            if is_last:
                return
            await rest(POLL_SECONDS, drained)

    async def _advance(self, host: str) -> None:
        if host not in self._learned_at:
            learned = await retry_on_outage(lambda: self._learn(host))
            self._rules += learned
            self._learned_at[host] = datetime.now(UTC) if learned else None
        pages = self._held.pop(host)
        for start in range(0, len(pages), MAX_PAGES_AT_ONCE):
            batch = pages[start : start + MAX_PAGES_AT_ONCE]
            again = await self._read_again(batch) if self._learned_at[host] else {}
            for page in batch:
                self._emit(again.get(page.page_id, page.line), page.given)

    async def _learn(self, host: str) -> list[Rule]:
        worker, name, held = self._worker, self._type.name, self._held[host]
        taught = await self._example_pages(host, held)
        has_rule = any(rule.target_type == name for rule in (await worker.rules.stored(host)).rules)
        if has_rule and not taught and not self._type.is_built_in:
            return []  # The pages that it left are of another type.
        kinds = {address_kind(url) for _, url in await raw_pages.urls(worker.db, list(taught))}
        likely = sorted(held, key=lambda page: address_kind(page.url) not in kinds)
        choice = Choice([page.page_id for page in likely[: 2 * samples.MAX_SAMPLES]], taught)
        found = await load_samples(worker.db, worker.sites, host, self._type, choice)
        others = (example.fields for example in self._examples.values() if example.host != host)
        sample_set = replace(
            found.sample_set, peers=tuple(islice((*others, *found.sample_set.peers), MAX_PEERS))
        )
        result = await worker.generator.generate(sample_set, use_model=await worker.generator.has_model())
        log_result(result)
        if (await record_types.load_all(worker.db)).get(name) == self._type:
            await worker.generating().propose(result, found)
        return [replace(result.rule(proposal), enabled=True) for proposal in result.proposals]

    async def _example_pages(self, host: str, held: Iterable[Held]) -> dict[str, Any]:
        """Their fields, by the id of the page. One that the crawl has not met is fetched, and is not printed."""
        met = {url_id(url): page.page_id for page in held for url in (page.url, page.asked_url)}
        taught = {}
        for key, example in self._examples.items():
            if page_id := met.get(key) or (await self._fetch(example) if example.host == host else None):
                taught[page_id] = example.fields
        return taught

    async def _fetch(self, example: Example) -> str | None:
        result = await gather_page(self._worker, Job(example.url, target_type=self._type.name))
        if isinstance(result, BadInput):
            code, cause = result.error.code.value, result.error.message
            log.warning("an example's page is left out", url=result.url, code=code, cause=cause)
            return None
        assert result.page is not None
        kept = KeptPage.new(result.page)
        await raw_pages.keep(self._worker.db, kept)
        return kept.id

    async def _read_again(self, pages: list[Held]) -> dict[str, Line]:
        worker, lines = self._worker, {}
        waiting = [ParkedPage(page.page_id, follow_links=False, attempts=0) for page in pages]
        for result in await retry_on_outage(lambda: worker.releasing.read_stored(waiting)):
            settlement = result.settlement
            assert settlement.kept is not None
            if result.record:
                lines[settlement.kept.id] = result.record.to_json()
            elif result.record_id:
                for line in await records.by_ids(worker.db, [result.record_id]):
                    lines[settlement.kept.id] = line
            elif settlement.error:
                lines[settlement.kept.id] = failure_json(
                    public_url(settlement.kept.page.url), settlement.error
                )
        return lines
