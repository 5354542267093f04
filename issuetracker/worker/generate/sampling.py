"""Gathers what the learner needs for one generation."""

from issuetracker.domain.record_types import RecordType
from issuetracker.domain.rules import Rule, choose_rules
from issuetracker.domain.settlements import KeptPage
from issuetracker.domain.urls import public_url
from issuetracker.learn.drift import Health
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.store.database import Database
from issuetracker.store.pages import raw_pages, samples
from issuetracker.store.rules import health, record_types, rules
from issuetracker.store.rules.generations import Generation
from issuetracker.worker.crawl.sites import Sites

MAX_SAMPLE_SET_BYTES = 16 * 1024 * 1024


async def gather_samples(
    db: Database, sites: Sites, generation: Generation
) -> tuple[SampleSet, dict[str, str]]:
    """The sample set, and the id of each of its pages by the public URL, which is how evidence names it."""
    host, target_type = generation.host, generation.target_type
    active, page_ids = await _repair_samples(db, generation)
    page_ids = page_ids or await samples.waiting(db, host, target_type)
    if not page_ids and generation.requested:
        page_ids = await samples.recent(db, host, target_type)
    pages = _within_budget(await raw_pages.load(db, page_ids))
    if pages and not active:
        # An operator may ask for a new version of a rule that still works.
        active = choose_rules((await rules.find_active(db, host)).rules, pages[0].page.url).get(target_type)
    sample_set = SampleSet(
        host,
        (await record_types.load_all(db)).get(target_type) or RecordType(target_type),
        tuple(kept.page for kept in pages),
        active,
        await samples.earlier_records(db, page_ids),
        await samples.counter_urls(db, host, target_type),
        (await sites.of(host)).time_zone,
    )
    # Of two copies of one page, the learner takes the first.
    return sample_set, {public_url(kept.page.url): kept.id for kept in reversed(pages)}


async def _repair_samples(db: Database, generation: Generation) -> tuple[Rule | None, list[str]]:
    rule_id, host = generation.repair_rule_id, generation.host
    if rule_id is None or not await rules.is_current(db, rule_id, host):
        return None, []
    stored = [row["health"] for row in await health.of_rule(db, rule_id) if row["host"] == host]
    suspects = Health.from_json(stored[0]).suspect_page_ids if stored else ()
    page_ids = await samples.for_repair(db, host, rule_id, suspects)
    return (await rules.get(db, rule_id) if page_ids else None), page_ids


def _within_budget(pages: list[KeptPage]) -> list[KeptPage]:
    chosen: list[KeptPage] = []
    size = 0
    for kept in pages:
        size += len(kept.page.body)
        if size <= MAX_SAMPLE_SET_BYTES or not chosen:
            chosen.append(kept)
    return chosen
