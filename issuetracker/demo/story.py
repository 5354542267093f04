"""The demo's script. It plays the operator and the sites; the real daemon does everything else."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from issuetracker.demo.sites import BIDS, ILBO, POST, SHOP, DemoSites
from issuetracker.demo.tenders import SCHEMA, TENDERS
from issuetracker.domain.jobs import Job
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.rule_keys import nested_specs
from issuetracker.domain.rules import Review, Rule
from issuetracker.learn.validate.evidence import Evidence
from issuetracker.operations import review
from issuetracker.operations.errors import OperationError
from issuetracker.operations.example_files import read_examples
from issuetracker.operations.record_types import add_type
from issuetracker.operations.sites import add_sources
from issuetracker.operations.teaching import teach
from issuetracker.operations.type_files import read_type
from issuetracker.store.crawl import frontier
from issuetracker.store.pages import parked
from issuetracker.store.records import records
from issuetracker.store.records.records import RecordFilter
from issuetracker.store.rules import generations, health, llm_calls, rules
from issuetracker.worker.context import Worker

T = TypeVar("T")

MAX_WAIT_SECONDS = 90.0
_ACTOR = "demo"
_EXCERPT_CHARS = 60


@dataclass(frozen=True, slots=True)
class Story:
    worker: Worker
    sites: DemoSites
    tell: Callable[[str], None]

    async def play(self) -> Rule:
        """Returns the proposal that is left for the viewer to review."""
        await self._meet_a_new_site()
        await self._read_later_pages()
        await self._survive_a_redesign()
        await self._read_a_product()
        await self._learn_a_type()
        self.tell("\n7. A second news site is added by its feed. Its proposal is left for you.")
        await self._add_source(self.sites.url(POST, "/feed.xml"))
        return await self._proposal(POST, PAGE)

    async def take_back(self, source_name: str) -> None:
        self.tell("\n8. Plain SQL takes every generated rule back at once. The records stay.")
        statement = f"DELETE FROM parsing_rules WHERE source_name = '{source_name}'"
        self.tell(f"   {statement};  -- {await self.worker.db.execute(statement)}")
        self.tell(f"   {await records.count(self.worker.db, RecordFilter())} records are stored.")

    async def _meet_a_new_site(self) -> None:
        self.tell("\n1. The operator adds a Korean news site that nobody has written a scraper for.")
        await self._add_source(self.sites.url(ILBO, "/news/list"))
        proposal = await self._proposal(ILBO, PAGE)
        self.tell("\n2. The operator likes what it reads, and enables it. The parked pages are read.")
        await review.enable(self.worker.db, proposal.id or 0, _ACTOR)
        self._show_record((await self._articles(self.sites.published))[0])
        await review.enable(self.worker.db, (await self._pending(ILBO, LIST)).id or 0, _ACTOR)

    async def _read_later_pages(self) -> None:
        self.tell("\n3. The site publishes more. The rule reads it at parser speed.")
        calls = await llm_calls.calls_today(self.worker.db)
        self.sites.published += 4
        stored = await self._articles(self.sites.published)
        calls = await llm_calls.calls_today(self.worker.db) - calls
        self.tell(f"   {len(stored)} articles stored, with {calls} more model calls.")

    async def _survive_a_redesign(self) -> None:
        self.tell("\n4. The site is redesigned, and every selector goes stale.")
        self.sites.redesigned, self.sites.published = True, len(self.sites.korean)
        alarms = await self._until("the alarm", lambda: health.alarms(self.worker.db))
        self.tell(f"   Alarm: {alarms[0]['alarm']}.")
        repair = await self._proposal(ILBO, PAGE)
        await review.enable(self.worker.db, repair.id or 0, _ACTOR)
        stored = await self._articles(self.sites.published)
        self.tell(
            f"   Version {repair.version} is enabled. "
            f"Stored: {len(stored)} of {self.sites.published} articles; none was lost."
        )

    async def _read_a_product(self) -> None:
        self.tell("\n5. A shop's page has structured data, and needs no rule.")
        await frontier.enqueue(self.worker.db, [Job(self.sites.url(SHOP, "/goods/204"))])
        self._show_record((await self._records(RecordFilter(SHOP), 1))[0])

    async def _learn_a_type(self) -> None:
        db, draft = self.worker.db, read_type(SCHEMA)
        name, urls = draft.record_type.name, [self.sites.url(BIDS, f"/bid/{n}") for n in range(len(TENDERS))]
        self.tell(
            f"\n6. The operator wants tenders, and gives their fields: {', '.join(SCHEMA['properties'])}."
        )
        self.tell("   $ issuetracker types add tender.json")
        await add_type(db, draft)
        self.tell(f"   $ issuetracker submit --type {name} {urls[0]} ...")
        await frontier.enqueue(db, [Job(url, target_type=name) for url in urls])

        async def outcome() -> list[Any]:
            return await rules.list_rules(db, host_pattern=BIDS) or await generations.setbacks(db, BIDS)

        if isinstance((await self._until("an attempt at a tender rule", outcome))[0], Rule):
            self.tell("   The model is given the schema, and points at the values on one page.")
        else:
            cause = "The model gave no rule" if self.worker.model.usable else "There is no model"
            self.tell(
                f"   {cause}, so the host needs one example. The operator gives the values of one page."
            )
            example = {"url": urls[0], "fields": asdict(TENDERS[0])}
            self.tell(
                f"   $ echo '{json.dumps(example, ensure_ascii=False)}' | issuetracker rules teach - --type {name}"
            )
            await teach(db, read_examples([("the example", example)], draft.record_type))
        await review.enable(db, (await self._proposal(BIDS, name)).id or 0, _ACTOR)
        self.tell("   Once it is enabled, every page gives typed values:")
        for record in sorted(await self._records(RecordFilter(BIDS), len(urls)), key=lambda r: r["url"])[-2:]:
            self.tell(f"     {json.dumps(record['fields'], ensure_ascii=False)}")

    async def _add_source(self, url: str) -> None:
        await add_sources(self.worker.db, self.worker.settings, [url], every=None)
        self.tell(f"   $ issuetracker sources add {url}")

    async def _pending(self, host: str, target_type: str) -> Rule:
        async def found() -> list[Rule]:
            pending = await rules.list_rules(self.worker.db, host_pattern=host, review=Review.PENDING)
            return [rule for rule in pending if rule.target_type == target_type]

        return (await self._until(f"a {target_type} rule for {host}", found))[0]

    async def _proposal(self, host: str, target_type: str) -> Rule:
        rule = await self._pending(host, target_type)
        waiting = await parked.count_covered(self.worker.db, rule)
        self.tell(
            f"   {waiting} pages are parked. Rule {rule.id} ({rule.source_name}) is inserted, disabled:"
        )
        evidence = Evidence.from_json(await rules.evidence_of(self.worker.db, rule.id or 0) or {})
        specs = {**rule.selectors, **nested_specs(rule.selectors)}
        for name, score in evidence.scores.items():
            self.tell(f"     {name:<13} score {score:.2f}  {json.dumps(specs[name], ensure_ascii=False)}")
        self.tell(
            f"   It was tried on {len(evidence.samples)} pages, {len(evidence.unseen_urls)} of them unseen by the proposer."
        )
        return rule

    async def _articles(self, count: int) -> list[dict[str, Any]]:
        return await self._records(RecordFilter(ILBO, PAGE), count)

    async def _records(self, selection: RecordFilter, count: int) -> list[dict[str, Any]]:
        async def found() -> list[dict[str, Any]]:
            stored = [record async for record in records.each_record(self.worker.db, selection)]
            return stored if len(stored) >= count else []

        return await self._until(f"{count} records of {selection.host}", found)

    def _show_record(self, record: dict[str, Any]) -> None:
        for name in (
            "url",
            "via",
            "title",
            "published_at",
            "author",
            "main_content",
            "name",
            "price",
            "currency",
        ):
            if value := " ".join(str(record.get(name) or "").split()):
                self.tell(f"     {name:<13} {value[:_EXCERPT_CHARS]}{'…' * (len(value) > _EXCERPT_CHARS)}")

    async def _until(self, what: str, look: Callable[[], Awaitable[list[T]]]) -> list[T]:
        patience = MAX_WAIT_SECONDS + 3 * self.worker.settings.llm_timeout * self.worker.model.usable
        try:
            async with asyncio.timeout(patience):
                while not (found := await look()):
                    await asyncio.sleep(0.1)
                return found
        except TimeoutError:
            raise OperationError(f"the demo waited in vain for {what}; LOG_LEVEL=info shows why") from None
