"""The first screen: what needs a person, then how the work is going."""

from contextlib import suppress
from datetime import UTC, datetime

from aiohttp import web

from issuetracker.bus.interface import Bus
from issuetracker.bus.messages import BusUnavailable
from issuetracker.operations import listings, status
from issuetracker.store.crawl import retries
from issuetracker.store.database import Database
from issuetracker.store.reports import backlog, failing, overview, presence
from issuetracker.store.rules import generations, health, llm_calls
from issuetracker.store.rules.proposals import MAX_COUNTED
from issuetracker.store.walls import standing
from issuetracker.web import params
from issuetracker.web.access import ACTOR
from issuetracker.web.console.charts import SPANS, Span, stacked
from issuetracker.web.console.pages import page, redirect
from issuetracker.web.services import db_of, worker_of
from issuetracker.worker.daemon import Stage

MAX_ROWS = 6
MAX_USUAL_UNPUBLISHED = 1000
SAMPLE_SECONDS = 30.0

_READ = ("stored", "parked", "unchanged")
_WAITING = ("jobs", "parked", "unread")
_FAILING = ("failed", "retried")

routes = web.RouteTableDef()


async def sample_backlog(db: Database, bus: Bus) -> float:
    """One point of the backlog's chart. Returns the seconds until the next."""
    totals, unread = await backlog.totals(db), 0
    with suppress(BusUnavailable):
        unread = sum((await bus.lag()).values())
    await overview.note_backlog(db, totals["jobs"], totals["parked"], unread + totals["unread_pages"])
    return SAMPLE_SECONDS


async def _charts(db: Database, span: Span, totals: dict[str, int]) -> dict[str, object]:
    start = span.start(datetime.now(UTC))
    pages = await overview.pages_over_time(db, start, span.step)
    spend = await overview.spend_over_time(db, start, span.step)
    waiting = {
        row["slot"]: dict(row.items()) for row in await overview.backlog_over_time(db, start, span.step)
    }
    # Like every other, the period under way shows its peak. This moment may not be sampled yet.
    latest = waiting.get(span.slots - 1, totals)
    waiting[span.slots - 1] = {name: max(latest[name], totals[name]) for name in _WAITING}
    read = [(row["slot"], row["outcome"], row["pages"]) for row in pages if row["outcome"] in _READ]
    failed = [(row["slot"], row["detail"], row["pages"]) for row in pages if row["outcome"] in _FAILING]
    queued = [(slot, name, row[name]) for slot, row in waiting.items() for name in _WAITING]
    tokens = [(row["slot"], name, row[name]) for row in spend for name in ("input", "output")]
    return {
        "throughput": stacked(read, span, start, _READ),
        "backlog": stacked(queued, span, start, _WAITING),
        "failures": stacked(failed, span, start),
        "spend": stacked(tokens, span, start, ("input", "output")),
        "calls": sum(row["calls"] for row in spend),
    }


@routes.get("/")
async def show_overview(request: web.Request) -> web.Response:
    db, settings = db_of(request), worker_of(request).settings
    span = SPANS.get(request.query.get("span", ""), SPANS["24h"])
    totals, workers = await backlog.totals(db), await presence.live_workers(db)
    totals["unread"] = await overview.last_unread(db)
    # A crawl that is fed raw pages needs no fetching, and one with rules for all its hosts no generating.
    has_work = {
        Stage.FETCH: totals["jobs"] + totals["sources"],
        Stage.PARSE: 1,
        Stage.GENERATE: totals["parked"],
    }
    running = {stage for worker in workers for stage in worker["stages"]}
    return await page(
        request,
        "overview.html",
        totals=totals,
        workers=workers,
        idle_stages=[stage for stage in Stage if workers and has_work[stage] and stage not in running],
        stalls=await status.stalls(db, worker_of(request).progress.stalls()),
        publishing_lags=totals["unpublished"] > MAX_USUAL_UNPUBLISHED,
        proposals=(await listings.list_proposals(db, listings.Paging(MAX_ROWS))).items,
        parked_cap=MAX_COUNTED,
        alarms=(await health.alarms(db))[:MAX_ROWS],
        paused=await backlog.paused_hosts(db, MAX_ROWS),
        failing_sources=await failing.sources(db, MAX_ROWS),
        failing_hosts=await failing.hosts(db, MAX_ROWS),
        retrying=await retries.count(db),
        walls=await standing.by_host(db, MAX_ROWS),
        setbacks=await generations.setbacks(db, limit=MAX_ROWS),
        switch=await overview.pause_switch(db),
        calls_today=await llm_calls.calls_today(db),
        daily_limit=settings.llm_daily_limit,
        spans=SPANS,
        span=span,
        charts=await _charts(db, span, totals),
    )


@routes.post("/model")
async def switch_model(request: web.Request) -> web.Response:
    paused = bool(params.text(await params.form(request), "pause"))
    await llm_calls.set_paused(db_of(request), paused, request[ACTOR])
    return redirect(
        "/",
        "Model calls are paused on all workers."
        if paused
        else "Workers with LLM_ENABLED call the model again.",
    )
