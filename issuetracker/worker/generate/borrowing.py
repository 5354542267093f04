"""Finds the proven rules that may fit a new host, and has the learner try them."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import islice

import structlog

from issuetracker.learn.borrowing.marks import Lender, MarkIndex
from issuetracker.learn.samples.sample_set import Proposal, SampleSet
from issuetracker.store.database import Database
from issuetracker.store.pages import raw_pages
from issuetracker.store.rules import lenders, rules
from issuetracker.worker.generate.field_generator import Learners
from issuetracker.worker.runtime.loops import retry_on_outage
from issuetracker.worker.runtime.pool_functions import borrow, words_in
from issuetracker.worker.runtime.process_pool import CutOff

MAX_CANDIDATES = 200
MAX_LENDERS = 6
RULES_AT_ONCE = 200  # Indexing them holds up the event loop.

log = structlog.get_logger()


@dataclass(slots=True)
class _Catalogue:
    """The enabled rules of one type."""

    index: MarkIndex = field(default_factory=MarkIndex)
    change_times: dict[int, datetime] = field(default_factory=dict)
    fingerprint: int = 0


class Borrower:
    def __init__(self, db: Database, learners: Learners) -> None:
        self._db, self._learners = db, learners
        self._catalogues: dict[str, _Catalogue] = defaultdict(_Catalogue)
        self._refreshing = asyncio.Lock()

    async def propose(self, template: SampleSet, *, has_model: bool) -> Proposal | None:
        """A person's examples and a host's own rule both say more than another host's rule does."""
        if template.examples or template.active:
            return None
        try:
            found = await retry_on_outage(partial(self._lenders, template, has_model))
            return await self._learners.run(borrow, template, found) if found else None
        except (CutOff, RuntimeError) as error:  # Another host's rule must not keep this one from learning.
            log.warning("borrowing a rule failed", host=template.host, cause=str(error))
            return None

    async def _lenders(self, template: SampleSet, has_model: bool) -> list[Lender]:
        db, host, name = self._db, template.host, template.target_type
        catalogue = await self._refreshed(name)
        if not catalogue.change_times or not await lenders.may_borrow(db, host, name, has_model=has_model):
            return []
        candidates = catalogue.index.candidates(await self._learners.run(words_in, template))
        if not candidates:
            return []
        found = []
        for rule_id, page_id in await lenders.proven(db, candidates[:MAX_CANDIDATES], host, MAX_LENDERS):
            if kept := await raw_pages.load_one(db, page_id):
                with suppress(rules.RuleNotFound):
                    found.append(Lender(await rules.get(db, rule_id), kept.page))
        return found

    async def _refreshed(self, target_type: str) -> _Catalogue:
        catalogue = self._catalogues[target_type]
        async with self._refreshing:
            fingerprint = await lenders.fingerprint(self._db, target_type)
            if fingerprint != catalogue.fingerprint:
                known, times = catalogue.change_times, await lenders.change_times(self._db, target_type)
                for rule_id in known.keys() - times.keys():
                    catalogue.index.discard(rule_id)
                changed = (rule_id for rule_id, time in times.items() if known.get(rule_id) != time)
                while batch := list(islice(changed, RULES_AT_ONCE)):
                    for rule_id, selectors in await lenders.selectors_of(self._db, batch):
                        catalogue.index.add(rule_id, selectors)
                catalogue.change_times, catalogue.fingerprint = times, fingerprint
        return catalogue
