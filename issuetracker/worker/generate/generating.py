"""Writes rules for hosts whose pages are parked, and repairs for rules that have drifted."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from uuid import uuid4

import structlog

from issuetracker.domain.rules import HEURISTIC_SOURCE, LLM_SOURCE, Rule
from issuetracker.learn.samples.sample_set import Proposal
from issuetracker.settings import Settings
from issuetracker.store.database import Database, Queries, StorageUnavailable
from issuetracker.store.pages import samples
from issuetracker.store.rules import generations, llm_calls, rules
from issuetracker.store.rules.generations import ClaimPolicy, Generation
from issuetracker.worker.crawl.sites import Sites
from issuetracker.worker.generate.repairs import fetch_labelled_pages
from issuetracker.worker.generate.rule_generator import GenerationResult, RuleGenerator
from issuetracker.worker.generate.sampling import Samples, gather_samples
from issuetracker.worker.generate.turns import Turns
from issuetracker.worker.outcomes import after_generation, after_no_samples
from issuetracker.worker.runtime.loops import Background, repeat, retry_on_outage
from issuetracker.worker.runtime.metrics import Metrics
from issuetracker.worker.runtime.process_pool import in_background

POLL_SECONDS = 0.5

log = structlog.get_logger()


@dataclass
class Generating:
    db: Database
    generator: RuleGenerator
    sites: Sites
    metrics: Metrics
    settings: Settings
    stop: asyncio.Event

    def __post_init__(self) -> None:
        self._wake = asyncio.Event()
        self._tasks = Background(self._wake.set)
        self._held: set[Generation] = set()
        self._renewed = time.monotonic()
        self._turns = Turns(self.db)

    async def run(self) -> None:
        try:
            await repeat(self._step, self.stop, self._wake)
        finally:
            await self._tasks.drain(self.settings.shutdown_timeout)

    async def catch_up(self, hosts: Sequence[str]) -> None:
        """Does what is open for these hosts now, and returns when that is done."""
        while not self.stop.is_set():
            was_idle = not self._tasks
            if policy := await self._prepare(hosts, 0.0):
                await self._claim(policy, urgent_only=False)
            if was_idle and not self._tasks:
                break
            await asyncio.sleep(0.05)
        await self._tasks.drain(0.0)

    async def _step(self) -> float:
        if policy := await self._prepare(None, self.settings.sample_wait):
            await self._claim(policy, urgent_only=True)
            most = self.settings.llm_concurrency
            if not policy.model_ready:  # More would only wait for a process, and take a request's room.
                most = min(most, self.settings.parse_processes // 2 + 2)
            for _ in range(most - len(self._tasks)):
                if not (generation := await self._turns.claim(policy)):
                    break
                self._tasks.start(self._generate(generation, gives_way=not generation.is_urgent))
        return POLL_SECONDS

    async def _prepare(self, hosts: Sequence[str] | None, sample_wait: float) -> ClaimPolicy | None:
        """Renews the leases. None if there is no room for more."""
        if self._held and time.monotonic() - self._renewed > generations.LEASE_SECONDS / 4:
            await generations.renew(self.db, [held.lease for held in self._held])
            self._renewed = time.monotonic()
        if len(self._tasks) >= self.settings.llm_concurrency:
            return None
        return ClaimPolicy(await self.generator.has_model(), self.settings.rule_cooldown, sample_wait, hosts)

    async def _claim(self, policy: ClaimPolicy, *, urgent_only: bool) -> None:
        room = self.settings.llm_concurrency - len(self._tasks)
        for generation in await generations.claim(self.db, uuid4(), policy, room, urgent_only=urgent_only):
            self._tasks.start(self._generate(generation, gives_way=False))

    async def _generate(self, generation: Generation, *, gives_way: bool) -> None:
        self._held.add(generation)
        try:
            timer = self.metrics.stage_seconds.labels("generate")
            with timer.time(), in_background() if gives_way else nullcontext():
                await self._attempt(generation)
        except asyncio.CancelledError:
            with suppress(StorageUnavailable):
                await generations.abandon(self.db, generation)
            raise
        finally:
            self._held.discard(generation)

    async def _attempt(self, generation: Generation) -> None:
        if await retry_on_outage(partial(fetch_labelled_pages, self.db, generation)):
            return
        found = await retry_on_outage(partial(gather_samples, self.db, self.sites, generation))
        if not found.sample_set.pages:
            await retry_on_outage(partial(self._close_without_samples, generation, found.setbacks))
            return
        result = await self.generator.generate(
            found.sample_set, use_model=generation.use_model, use_heuristic=generation.use_heuristic
        )
        result.reasons[:0] = found.setbacks
        await self._report(generation, result, found)
        if result.reasons:
            where = {"host": generation.host, "target_type": generation.target_type}
            log.warning("writing a rule fell short", cause="; ".join(result.reasons), **where)

    async def propose(self, result: GenerationResult, found: Samples) -> list[Rule]:
        """Stores what was learned out of turn, for a person who was waiting, as a generation would."""
        host, target_type = result.sample_set.host, result.sample_set.target_type
        generation = await generations.seize(
            self.db, host, target_type, uuid4(), use_model=bool(result.call_ids)
        )
        return await self._report(generation, result, found)

    async def _report(self, generation: Generation, result: GenerationResult, found: Samples) -> list[Rule]:
        inserted = await retry_on_outage(partial(self._conclude, generation, result, found.page_ids))
        proposals = self.metrics.proposals
        if result.model_refused or result.model_away:
            proposals.labels(LLM_SOURCE, "refused" if result.model_refused else "failed").inc()
        if not inserted and generation.use_heuristic:
            proposals.labels(HEURISTIC_SOURCE, "refused").inc()
        where = {"host": generation.host, "target_type": generation.target_type}
        for rule in inserted:
            proposals.labels(rule.source_name, "enabled" if rule.enabled else "proposed").inc()
            event = "rule enabled automatically" if rule.enabled else "rule proposed for review"
            log.info(event, rule_id=rule.id, source=rule.source_name, **where)
        return inserted

    async def _close_without_samples(self, generation: Generation, setbacks: Sequence[str]) -> None:
        async with self.db.transaction() as connection:
            if await generations.hold(connection, generation):
                await generations.settle_want(connection, generation)
                await generations.finish(connection, generation, after_no_samples(generation, setbacks))

    async def _conclude(
        self, generation: Generation, result: GenerationResult, page_ids: Mapping[str, str]
    ) -> list[Rule]:
        async with rules.acting_as(self.db, result.source_name) as connection:
            if not await generations.hold(connection, generation):
                return []
            fresh = [p for p in result.proposals if not await _is_enabled_already(connection, result.rule(p))]
            if fresh:
                await generations.supersede_proposals(connection, generation)
            inserted = [await self._insert(connection, result, proposal, page_ids) for proposal in fresh]
            outcome = after_generation(
                generation, result, bool(inserted), self.settings.retry_delay, self.settings.rule_cooldown
            )
            await generations.finish(connection, generation, outcome)
            return inserted

    async def _insert(
        self, db: Queries, result: GenerationResult, proposal: Proposal, page_ids: Mapping[str, str]
    ) -> Rule:
        rule = result.rule(proposal)
        earlier = await rules.versions_of(db, rule)
        # Selectors that were tried before, and switched off, always go to a person.
        enable = (
            self.settings.auto_enable
            and not proposal.evidence.auto_enable_objections()
            and all(other.selectors != rule.selectors for other in earlier)
        )
        rule = replace(rule, version=await rules.next_version(db, rule), enabled=enable, auto_enabled=enable)
        rule = await rules.insert(db, rule, proposal.evidence.to_json())
        assert rule.id is not None
        await samples.keep(db, rule.id, [page_ids[url] for url in proposal.evidence.sample_urls])
        if rule.source_name == LLM_SOURCE:
            await llm_calls.link_to_rule(db, result.call_ids, rule.id)
        return rule


async def _is_enabled_already(db: Queries, rule: Rule) -> bool:
    current = next((other for other in await rules.versions_of(db, rule) if other.enabled), None)
    return current is not None and current.selectors == rule.selectors
