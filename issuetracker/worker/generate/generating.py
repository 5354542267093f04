"""Writes rules for hosts whose pages are parked, and repairs for rules that have drifted."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from uuid import UUID, uuid4

import structlog

from issuetracker.domain.failures import MAX_MESSAGE_CHARS
from issuetracker.domain.rules import HEURISTIC_SOURCE, LLM_SOURCE, Rule
from issuetracker.domain.text import storable
from issuetracker.learn.samples.sample_set import Proposal
from issuetracker.llm.chain import OverBudget
from issuetracker.store.database import Queries, StorageUnavailable
from issuetracker.store.pages import samples
from issuetracker.store.rules import generations, llm_calls, rules
from issuetracker.store.rules.generations import ClaimPolicy, Generation
from issuetracker.worker.context import Worker
from issuetracker.worker.generate.rule_generator import GenerationResult
from issuetracker.worker.generate.sampling import gather_samples
from issuetracker.worker.outcomes import backoff
from issuetracker.worker.runtime.loops import Background, repeat, retry_on_outage

POLL_SECONDS = 0.5
OVER_BUDGET_SECONDS = 60.0
_FIRST_SETBACK_SECONDS = 20.0

log = structlog.get_logger()


class Generating:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._wake = asyncio.Event()
        self._tasks = Background(self._wake.set)
        self._leases: set[tuple[UUID, str, str]] = set()
        self._renewed = time.monotonic()

    async def run(self) -> None:
        async def step() -> float:
            await self._claim(None, self._worker.settings.sample_wait)
            return POLL_SECONDS

        try:
            await repeat(step, self._worker.pipeline.stop, self._wake)
        finally:
            await self._tasks.drain(self._worker.settings.shutdown_timeout)

    async def catch_up(self, hosts: Sequence[str]) -> None:
        """Does what is open for these hosts now, and returns when that is done."""
        stop = self._worker.pipeline.stop
        while not stop.is_set() and (await self._claim(hosts, 0.0) or self._tasks):
            await asyncio.sleep(0.05)
        await self._tasks.drain(0.0)

    async def _claim(self, hosts: Sequence[str] | None, sample_wait: float) -> int:
        db, settings = self._worker.db, self._worker.settings
        if self._leases and time.monotonic() - self._renewed > generations.LEASE_SECONDS / 4:
            await generations.renew(db, [lease for lease, *_ in self._leases])
            self._renewed = time.monotonic()
        room = settings.llm_concurrency - len(self._tasks)
        if room <= 0:
            return 0
        policy = ClaimPolicy(
            await self._worker.pipeline.model.ready(), settings.rule_cooldown, sample_wait, hosts
        )
        claimed = await generations.claim(db, uuid4(), policy, room)
        for generation in claimed:
            self._tasks.start(self._generate(generation))
        return len(claimed)

    async def _generate(self, generation: Generation) -> None:
        key = generation.lease, generation.host, generation.target_type
        self._leases.add(key)
        try:
            with self._worker.pipeline.metrics.stage_seconds.labels("generate").time():
                await self._attempt(generation)
        except asyncio.CancelledError:
            with suppress(StorageUnavailable):
                await generations.abandon(self._worker.db, generation)
            raise
        finally:
            self._leases.discard(key)

    async def _attempt(self, generation: Generation) -> None:
        sample_set, page_ids = await retry_on_outage(partial(gather_samples, self._worker, generation))
        if not sample_set.pages:
            await retry_on_outage(partial(self._close_without_samples, generation))
            return
        generated = await self._worker.pipeline.generator.generate(
            sample_set, use_model=generation.use_model, use_heuristic=generation.use_heuristic
        )
        inserted = await retry_on_outage(partial(self._conclude, generation, generated, page_ids))
        proposals = self._worker.pipeline.metrics.proposals
        if generated.model_refused or generated.model_away:
            proposals.labels(LLM_SOURCE, "refused" if generated.model_refused else "failed").inc()
        if not inserted and generation.use_heuristic:
            proposals.labels(HEURISTIC_SOURCE, "refused").inc()
        where = {"host": generation.host, "target_type": generation.target_type}
        for rule in inserted:
            proposals.labels(rule.source_name, "enabled" if rule.enabled else "proposed").inc()
            event = "rule enabled automatically" if rule.enabled else "rule proposed for review"
            log.info(event, rule_id=rule.id, source=rule.source_name, **where)
        if generated.reasons:
            log.warning("writing a rule fell short", cause="; ".join(generated.reasons), **where)

    async def _close_without_samples(self, generation: Generation) -> None:
        async with self._worker.db.transaction() as connection:
            if await generations.hold(connection, generation):
                await generations.settle_want(connection, generation)
                reason = "no stored page to learn from" if generation.requested else None
                # Pages that a new rule is about to read may yet come back parked.
                await generations.finish(connection, generation, reason, model_wait=2.0, heuristic_wait=2.0)

    async def _conclude(
        self, generation: Generation, generated: GenerationResult, page_ids: dict[str, str]
    ) -> list[Rule]:
        async with rules.acting_as(self._worker.db, generated.source_name) as connection:
            if not await generations.hold(connection, generation):
                return []
            fresh = [
                p for p in generated.proposals if not await _is_enabled_already(connection, generated.rule(p))
            ]
            reasons = [*generated.reasons]
            if generated.proposals and not fresh:
                reasons.append("the best rule found is the one that is enabled")
            if fresh:
                await generations.supersede_proposals(connection, generation)
            inserted = [await self._insert(connection, generated, proposal, page_ids) for proposal in fresh]
            reason = storable("; ".join(reasons))[:MAX_MESSAGE_CHARS] or None
            model_wait, heuristic_wait = self._waits(generation, generated, bool(inserted))
            await generations.finish(
                connection, generation, reason, model_wait=model_wait, heuristic_wait=heuristic_wait
            )
            return inserted

    async def _insert(
        self, db: Queries, generated: GenerationResult, proposal: Proposal, page_ids: dict[str, str]
    ) -> Rule:
        rule = generated.rule(proposal)
        earlier = await rules.versions_of(db, rule)
        # Selectors that were tried before, and switched off, always go to a person.
        enable = (
            self._worker.settings.auto_enable
            and not proposal.evidence.auto_enable_objections()
            and all(other.selectors != rule.selectors for other in earlier)
        )
        rule = replace(rule, version=await rules.next_version(db, rule), enabled=enable, auto_enabled=enable)
        rule = await rules.insert(db, rule, proposal.evidence.to_json())
        assert rule.id is not None
        await samples.keep(
            db, rule.id, [page_ids[url] for url in proposal.evidence.sample_urls if url in page_ids]
        )
        if rule.source_name == LLM_SOURCE:
            await llm_calls.link_to_rule(db, generated.call_ids, rule.id)
        return rule

    def _waits(
        self, generation: Generation, generated: GenerationResult, inserted: bool
    ) -> tuple[float | None, float | None]:
        """How long the model, and the model-free proposer, leave this host alone."""
        settings = self._worker.settings
        setback = min(backoff(_FIRST_SETBACK_SECONDS, generation.setbacks), max(settings.rule_cooldown, 1.0))
        heuristic_wait = None if inserted or not generation.use_heuristic else setback
        if isinstance(generated.model_away, OverBudget):
            return OVER_BUDGET_SECONDS, heuristic_wait
        if generated.model_away:
            wait = backoff(max(settings.retry_delay, 1.0), generation.setbacks)
            return max(wait, generated.model_away.retry_after or 0.0), heuristic_wait
        if generated.model_refused or (generated.call_ids and not inserted):
            return max(settings.rule_cooldown, 1.0), heuristic_wait
        return (setback if generation.use_model and not inserted else None), heuristic_wait


async def _is_enabled_already(db: Queries, rule: Rule) -> bool:
    current = next((other for other in await rules.versions_of(db, rule) if other.enabled), None)
    return current is not None and current.selectors == rule.selectors
