"""Learning from examples that a person is still giving, and keeping them once the rule is right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from issuetracker.domain.examples import Example
from issuetracker.domain.record_types import RecordType
from issuetracker.domain.rules import Rule
from issuetracker.domain.urls import public_url, url_id
from issuetracker.operations.errors import OperationError
from issuetracker.store.database import Database
from issuetracker.store.pages import raw_pages, samples
from issuetracker.store.rules import examples, generations
from issuetracker.store.rules.examples import StoredExample
from issuetracker.worker.context import Worker
from issuetracker.worker.generate.rule_generator import GenerationResult
from issuetracker.worker.generate.sampling import Choice, Samples, choose_pages, load_samples, look_alikes


@dataclass(frozen=True, slots=True)
class Lesson:
    host: str
    record_type: RecordType
    page_ids: Sequence[str]  # Those that the person has before them.
    drafts: Mapping[str, Example]  # By the page's id. One with no fields takes a stored example back.


async def _choose(db: Database, host: str, record_type: RecordType, drafts: Mapping[str, Example]) -> Choice:
    now = datetime.now(UTC)
    unsaved = [
        StoredExample(example.url, example.fields, page_id, now) for page_id, example in drafts.items()
    ]
    rule_id = await generations.rule_in_repair(db, host, record_type.name)
    return await choose_pages(db, host, record_type, rule_id, True, unsaved)


async def opening_pages(db: Database, host: str, record_type: RecordType, url: str | None) -> Choice:
    """The pages to click on, the one of `url` first, with the examples that they have."""
    choice, first = await _choose(db, host, record_type, {}), []
    if url:
        if not (copy := (await samples.newest_copies(db, [url_id(url)])).get(url_id(url))):
            raise OperationError(f"{public_url(url)} is not stored; crawl or submit it first")
        first = [copy[0]]
    page_ids = [*first, *choice.page_ids, *await look_alikes(db, host, record_type, first)]
    page_ids = page_ids or [page_id for page_id, _ in await samples.untyped(db, host)]
    one_each = {url_id(url): page_id for page_id, url in reversed(await raw_pages.urls(db, page_ids))}
    kept = [page_id for page_id in dict.fromkeys(page_ids) if page_id in one_each.values()]
    return replace(choice, page_ids=kept[: samples.MAX_SAMPLES])


async def learn(worker: Worker, lesson: Lesson) -> tuple[GenerationResult, Samples]:
    """With no model: every click would be a call."""
    choice = await _choose(worker.db, lesson.host, lesson.record_type, lesson.drafts)
    in_view = sorted(choice.page_ids, key=lambda page_id: page_id not in lesson.page_ids)
    found = await load_samples(
        worker.db, worker.sites, lesson.host, lesson.record_type, replace(choice, page_ids=in_view)
    )
    return await worker.generator.generate(found.sample_set, use_model=False), found


async def conclude(worker: Worker, lesson: Lesson) -> Rule | None:
    """Stores the examples, and the rule as a proposal. None if it is the rule that is enabled."""
    result, found = await learn(worker, lesson)
    if not result.proposals:
        raise OperationError("; ".join(result.reasons) or "no rule could be learned")
    name, drafts = lesson.record_type.name, lesson.drafts.items()
    async with worker.db.transaction() as connection:
        await examples.forget(connection, name, [example.id for _, example in drafts])
        await examples.save(connection, name, [(example, key) for key, example in drafts if example.fields])
    return next(iter(await worker.generating().propose(result, found)), None)
