"""Trying a rule on pages, to see what it would read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from issuetracker.domain.pages import RawPage
from issuetracker.domain.record_types import RecordType
from issuetracker.domain.rules import ANY_HOST, Rule, choose_rules, path_matches
from issuetracker.domain.settlements import KeptPage
from issuetracker.domain.urls import host_of, url_id
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.learn.validate.evidence import Evidence
from issuetracker.operations.errors import OperationError
from issuetracker.store.database import Database
from issuetracker.store.pages import raw_pages, samples
from issuetracker.store.rules import rules
from issuetracker.worker.runtime.pool_functions import assess
from issuetracker.worker.runtime.process_pool import CutOff

if TYPE_CHECKING:
    from issuetracker.worker.pipeline import Pipeline

_CANDIDATES = 40


async def stored_page_ids(db: Database, rule: Rule) -> list[str]:
    """The pages that the rule was learned from, then the newest that it covers."""
    if rule.host_pattern == ANY_HOST:
        return []
    own = await samples.of_rule(db, rule.id) if rule.id is not None else []
    candidates = _CANDIDATES if rule.path_pattern else samples.MAX_SAMPLES
    page_ids = [*own, *await samples.recent(db, rule.host_pattern, rule.target_type, candidates)]
    try:
        covered = {
            url_id(url): page_id
            for page_id, url in reversed(await raw_pages.urls(db, page_ids))
            if path_matches(rule.path_pattern, url)
        }
    except ValueError as error:
        raise OperationError(f"the rule's path_pattern is broken: {error}") from None
    chosen = [page_id for page_id in dict.fromkeys(page_ids) if page_id in covered.values()]
    return chosen[: samples.MAX_SAMPLES]


async def stored_pages(db: Database, rule: Rule) -> list[KeptPage]:
    return await raw_pages.load(db, await stored_page_ids(db, rule))


async def try_rule(
    pipeline: "Pipeline", db: Database | None, rule: Rule, record_type: RecordType, pages: Sequence[RawPage]
) -> Evidence:
    """With a database, the evidence compares the rule with the one that is in use."""
    if not pages:
        raise OperationError(
            f"no {rule.target_type} page of {rule.host_pattern} is stored; name some pages to try"
        )
    host = host_of(pages[0].url)
    in_use = choose_rules((await rules.find_active(db, host)).rules, pages[0].url) if db else {}
    active = in_use.get(rule.target_type)
    sample_set = SampleSet(
        host,
        record_type,
        tuple(pages),
        active if active and active.selectors != rule.selectors else None,
        time_zone=(await pipeline.sites.of(host)).time_zone,
    )
    try:
        return await pipeline.learners.run(assess, sample_set, rule.selectors)
    except CutOff as error:
        raise OperationError(f"the rule is too costly to run: {error.message}") from None
