"""The pages that a repair learns from, and for a user's type, the stored records that label them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.examples import Example
from issuetracker.domain.jobs import Job, Priority
from issuetracker.domain.rules import Rule
from issuetracker.domain.urls import url_id
from issuetracker.learn.drift.health import Health
from issuetracker.store.crawl import frontier, seen_urls
from issuetracker.store.database import Database
from issuetracker.store.pages import parked, raw_pages, samples
from issuetracker.store.reports import presence
from issuetracker.store.rules import examples, generations, health, rules
from issuetracker.store.rules.examples import StoredExample
from issuetracker.store.rules.generations import Generation

PAGES_FETCHED_AGAIN = 3


@dataclass(frozen=True, slots=True)
class Repair:
    rule: Rule
    page_ids: Sequence[str]
    since: datetime | None  # Examples from before this describe the markup that is gone.
    misread: frozenset[str]  # The fields behind the alarm.
    labels: Mapping[str, Mapping[str, Any]]  # What pages said before they were fetched again, by URL id.

    def is_for(self, example: StoredExample) -> bool:
        return self.since is None or example.taught_at >= self.since


async def _health(db: Database, rule_id: int, host: str) -> Health:
    stored = (row["health"] for row in await health.of_rule(db, rule_id) if row["host"] == host)
    return Health.from_json(next(stored, None))


async def find_repair(
    db: Database, host: str, target_type: str, rule_id: int | None, taught: Sequence[StoredExample]
) -> Repair | None:
    """Teaching a page that a rule fails on is a repair too, though no alarm has gone off."""
    rule_id = rule_id or await parked.failing_rule(db, [e.page_id for e in taught if e.page_id], target_type)
    if rule_id is None or not await rules.is_current(db, rule_id, host):
        return None
    state = await _health(db, rule_id, host)
    page_ids = await samples.for_repair(db, host, rule_id, state.suspect_page_ids)
    if not page_ids:
        return None
    labelled = {
        e.page_id: e.fields for e in await examples.of_host(db, host, target_type, rule_id) if e.page_id
    }
    return Repair(
        await rules.get(db, rule_id),
        [*labelled, *page_ids],
        await samples.first_fetched(db, page_ids),
        state.ailing_fields,
        {url_id(url): labelled[key] for key, url in await raw_pages.urls(db, list(labelled))},
    )


async def fetch_labelled_pages(db: Database, generation: Generation) -> bool:
    """Has a few pages that the rule once read fetched again, once for a repair. Whether to wait for them.

    A redesign mostly shows on new pages, which have no record. An old page in the new markup has one.
    """
    host, name, rule_id = generation.host, generation.target_type, generation.repair_rule_id
    if rule_id is None or name in BUILT_IN_TYPES or await examples.of_host(db, host, name, rule_id):
        return False
    if not await presence.stage_is_running(db, "fetch"):
        return False
    state = await _health(db, rule_id, host)
    ailing = await samples.for_repair(db, host, rule_id, state.suspect_page_ids)
    if len(await samples.earlier_records(db, ailing, name)) >= PAGES_FETCHED_AGAIN:
        return False
    misread = [page_id for page_id, _ in (await samples.newest_copies(db, state.suspect_page_ids)).values()]
    records = await samples.read_before(
        db, host, rule_id, [*ailing, *misread], state.ailing_fields, PAGES_FETCHED_AGAIN
    )
    chosen = [Example(record["url"], record["fields"]) for record in records]
    if not chosen:
        return False
    async with db.transaction() as connection:
        await examples.save(connection, name, [(example, None) for example in chosen], rule_id)
        await seen_urls.forget_validators(connection, [example.id for example in chosen])
        await frontier.enqueue(connection, [Job(e.url, Priority.HIGH, name) for e in chosen])
        await generations.abandon(connection, generation)
    return True
