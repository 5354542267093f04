"""Gathers what the learner needs for one generation."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from issuetracker.domain.examples import MAX_PEERS, still_fitting
from issuetracker.domain.record_types import RecordType
from issuetracker.domain.rules import Rule, choose_rules
from issuetracker.domain.settlements import KeptPage
from issuetracker.domain.urls import public_url, url_id
from issuetracker.extract.listing.link_shapes import pattern_of, shape_of
from issuetracker.learn.samples.sample_set import SampleSet
from issuetracker.store.database import Database
from issuetracker.store.pages import raw_pages, samples
from issuetracker.store.rules import examples, record_types, rules
from issuetracker.store.rules.examples import StoredExample
from issuetracker.store.rules.generations import Generation
from issuetracker.worker.crawl.sites import Sites
from issuetracker.worker.generate.repairs import Repair, find_repair

MAX_SAMPLE_SET_BYTES = 16 * 1024 * 1024

Fields = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Choice:
    """The stored pages to learn from."""

    page_ids: Sequence[str]
    examples: Mapping[str, Fields] = field(default_factory=dict)  # By the page's id.
    repair: Repair | None = None
    unfetched: Sequence[StoredExample] = ()


@dataclass(frozen=True, slots=True)
class Samples:
    sample_set: SampleSet
    page_ids: Mapping[str, str]  # By the public URL, which is how evidence names a page.
    setbacks: tuple[str, ...] = ()


async def gather_samples(db: Database, sites: Sites, generation: Generation) -> Samples:
    host, name = generation.host, generation.target_type
    record_type = (await record_types.load_all(db)).get(name) or RecordType(name)
    choice = await choose_pages(db, host, record_type, generation.repair_rule_id, generation.requested)
    return await load_samples(db, sites, host, record_type, choice)


async def choose_pages(
    db: Database,
    host: str,
    record_type: RecordType,
    repair_rule_id: int | None,
    requested: bool,
    drafts: Sequence[StoredExample] = (),
) -> Choice:
    """`drafts` are examples that are not stored yet. They stand in for those about the same URLs."""
    name, drafted = record_type.name, {url_id(draft.url) for draft in drafts}
    taught = [*drafts, *(e for e in await examples.of_host(db, host, name) if url_id(e.url) not in drafted)]
    repair = await find_repair(db, host, name, repair_rule_id, taught)
    taught = await _current(db, host, name, taught, repair)
    page_ids = list(repair.page_ids) if repair else await samples.waiting(db, host, name)
    if requested and not repair and (taught or not page_ids):
        page_ids += await samples.recent(db, host, name)
    given = {e.page_id: still_fitting(e.fields, record_type) for e in taught if e.page_id}
    # Examples alone start nothing: their pages are kept for ever, and wait for no rule.
    if not (page_ids or requested):
        return Choice([])
    if not repair:
        page_ids += await look_alikes(db, host, record_type, list(given))
    unfetched = [example for example in taught if not example.page_id]
    return Choice([*given, *page_ids], {key: each for key, each in given.items() if each}, repair, unfetched)


async def _current(
    db: Database, host: str, target_type: str, taught: list[StoredExample], repair: Repair | None
) -> list[StoredExample]:
    """Without the examples that are from before a redesign, as no one rule reads both markups."""
    if repair:
        return [example for example in taught if repair.is_for(example)]
    rule = taught and await _in_use(db, host, target_type, taught[0].url)
    if not rule or rule.id is None:
        return taught
    fresh = await samples.not_before_rule(db, rule.id, [e.page_id for e in taught if e.page_id])
    return [e for e in taught if e.page_id in fresh or (rule.created_at and e.taught_at > rule.created_at)]


async def _in_use(db: Database, host: str, target_type: str, url: str) -> Rule | None:
    return choose_rules((await rules.find_active(db, host)).rules, url).get(target_type)


def address_kind(url: str) -> str:
    """Alike for the pages of one board or section."""
    parts = urlsplit(url := public_url(url))
    section = parts.path if parts.query else "".join(parts.path.strip("/").split("/")[:-1][:1])
    return f"{pattern_of(section)} {shape_of(url)}"


async def look_alikes(db: Database, host: str, record_type: RecordType, page_ids: Sequence[str]) -> list[str]:
    """Pages that came with no type were taken for a built-in one. Their addresses tell which are like these."""
    if record_type.is_built_in or not page_ids:
        return []
    kinds = {address_kind(url) for _, url in await raw_pages.urls(db, page_ids)}
    alike = [page_id for page_id, url in await samples.untyped(db, host) if address_kind(url) in kinds]
    return alike[: samples.MAX_SAMPLES]


async def load_samples(
    db: Database, sites: Sites, host: str, record_type: RecordType, choice: Choice
) -> Samples:
    name, repair = record_type.name, choice.repair
    ordered = [*choice.examples, *choice.page_ids]
    pages = _within_budget(await raw_pages.load(db, ordered), choice.examples)
    active = repair.rule if repair else None
    is_as_stored = (await record_types.load_all(db)).get(name) == record_type
    if pages and not active and is_as_stored:
        # An operator may ask for a new version of a rule that still works.
        active = await _in_use(db, host, name, pages[0].page.url)
    counter_urls = await samples.counter_urls(db, host, name)
    if not record_type.is_built_in:
        kinds = {address_kind(kept.page.url) for kept in pages}
        counter_urls = tuple(url for url in counter_urls if address_kind(url) not in kinds)
    sample_set = SampleSet(
        host,
        record_type,
        tuple(kept.page for kept in pages),
        active,
        await _earlier(db, record_type, pages, choice) if is_as_stored else {},
        counter_urls,
        (await sites.of(host)).time_zone,
        {url_id(kept.page.url): choice.examples[kept.id] for kept in pages if kept.id in choice.examples},
        await samples.peers(db, host, name, MAX_PEERS) if record_type.user_fields else (),
    )
    setbacks = tuple(
        f"the page of the example {public_url(example.url)} has not arrived"
        + (f" ({example.failure})" if example.failure else "")
        for example in choice.unfetched
    )
    return Samples(sample_set, {public_url(kept.page.url): kept.id for kept in pages}, setbacks)


async def _earlier(
    db: Database, record_type: RecordType, pages: list[KeptPage], choice: Choice
) -> dict[str, Fields]:
    """The stored records that label the pages. A user's type has no other label unless a person gives one."""
    name, repair = record_type.name, choice.repair
    earlier: dict[str, Fields] = {**await samples.earlier_records(db, [kept.id for kept in pages], name)}
    if record_type.is_built_in:
        return earlier
    # What a person has corrected on one page, the rule has misread on the others too.
    doubted = {*(repair.misread if repair else ()), *(n for each in choice.examples.values() for n in each)}
    for key, record in (
        await samples.records_by_id(db, [url_id(kept.page.url) for kept in pages], name)
    ).items():
        fields = {n: value for n, value in record.get("fields", {}).items() if n not in doubted}
        earlier.setdefault(key, {**record, "fields": fields})
    for key, label in repair.labels.items() if repair else ():
        earlier[key] = {**earlier.get(key, {}), "fields": label}
    return earlier


def _within_budget(pages: list[KeptPage], taught: Collection[str]) -> list[KeptPage]:
    """Of two copies of one page, the first."""
    chosen: dict[str, KeptPage] = {}
    size = 0
    for kept in pages:
        size += len(kept.page.body)
        if size <= MAX_SAMPLE_SET_BYTES or not chosen or kept.id in taught:
            chosen.setdefault(url_id(kept.page.url), kept)
    return list(chosen.values())
