"""Lets the model read parked product pages that nothing else could."""

import asyncio

from issuetracker.llm.chain import OverBudget
from issuetracker.store.pages import parked, raw_pages
from issuetracker.store.pages.parked import ParkedPage
from issuetracker.worker.context import Worker
from issuetracker.worker.outcomes import Origin, wants_model
from issuetracker.worker.runtime.loops import Background, repeat

POLL_SECONDS = 0.5
OVER_BUDGET_SECONDS = 600.0


async def _read(worker: Worker, page: ParkedPage) -> None:
    kept = await raw_pages.load_one(worker.db, page.page_id)
    if kept is None:
        await parked.forget(worker.db, [page.page_id])
        return
    result = await worker.read(kept.page)  # A rule may have been enabled meanwhile.
    if wants_model(result):
        try:
            result = await worker.pipeline.model.read_product(result, worker.pipeline.learners)
        except OverBudget:
            await parked.put_off_model(worker.db, page.page_id, OVER_BUDGET_SECONDS)
            return
    await worker.settle(result, Origin(kept, follow_links=False, attempts=page.attempts))


async def run_model_reading(worker: Worker) -> None:
    settings, wake = worker.settings, asyncio.Event()
    tasks = Background(wake.set)
    longest = len(settings.llm_provider) * settings.llm_timeout + 30

    async def step() -> float:
        room = settings.llm_concurrency - len(tasks)
        if room > 0 and await worker.pipeline.model.ready():
            for page in await parked.claim_for_model(worker.db, room, longest):
                tasks.start(_read(worker, page))
        return POLL_SECONDS

    try:
        await repeat(step, worker.pipeline.stop, wake)
    finally:
        await tasks.drain(settings.shutdown_timeout)
