"""Lets the model read parked product pages that nothing else could."""

import asyncio

from issuetracker.llm.chain import OverBudget
from issuetracker.settings import Settings
from issuetracker.store.database import Database
from issuetracker.store.pages import parked, raw_pages
from issuetracker.worker.generate.model_access import Model
from issuetracker.worker.outcomes import Origin, wants_model
from issuetracker.worker.parse.parsing import Parsing
from issuetracker.worker.parse.releasing import give_up_on
from issuetracker.worker.runtime.loops import Background, repeat
from issuetracker.worker.runtime.process_pool import ProcessPool

POLL_SECONDS = 0.5
OVER_BUDGET_SECONDS = 600.0


async def run_model_reading(
    db: Database, parsing: Parsing, model: Model, pool: ProcessPool, settings: Settings, stop: asyncio.Event
) -> None:
    wake = asyncio.Event()
    tasks = Background(wake.set)
    longest = len(settings.llm_provider) * settings.llm_timeout + 30

    async def read(page: parked.ParkedPage) -> None:
        kept = await raw_pages.load_one(db, page.page_id)
        if kept is None:
            await give_up_on(db, [page.page_id])
            return
        result = await parsing.read(kept.page)  # A rule may have been enabled meanwhile.
        if wants_model(result):
            try:
                result = await model.read_product(result, pool)
            except OverBudget:
                await parked.put_off_model(db, page.page_id, OVER_BUDGET_SECONDS)
                return
        await parsing.settle(result, Origin(kept, follow_links=False, attempts=page.attempts))

    async def step() -> float:
        room = settings.llm_concurrency - len(tasks)
        if room > 0 and await model.ready():
            for page in await parked.claim_for_model(db, room, longest):
                tasks.start(read(page))
        return POLL_SECONDS

    try:
        await repeat(step, stop, wake)
    finally:
        await tasks.drain(settings.shutdown_timeout)
