"""Health and backlog at a glance."""

import asyncio
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from issuetracker.bus.interface import Bus
from issuetracker.bus.messages import BusUnavailable
from issuetracker.settings import Settings
from issuetracker.store import webhooks
from issuetracker.store.database import Database, Row, StorageUnavailable
from issuetracker.store.migrate import applied_versions
from issuetracker.store.reports import backlog, presence
from issuetracker.store.rules import generations, health, llm_calls
from issuetracker.store.walls import standing
from issuetracker.worker.runtime.progress import Stall, stall_from

MAX_ROWS = 20
MAX_BUS_SECONDS = 8.0


def as_dicts(rows: Iterable[Row]) -> list[dict[str, Any]]:
    return [dict(row.items()) for row in rows]


async def _bus_status(settings: Settings, bus: Bus) -> dict[str, Any]:
    kind = "kafka" if settings.kafka_bootstrap_servers else "postgresql"
    try:
        async with asyncio.timeout(MAX_BUS_SECONDS):
            return {
                "kind": kind,
                "lag": {topic.value: lag for topic, lag in (await bus.lag()).items()},
                "error": None,
            }
    except (BusUnavailable, TimeoutError) as error:
        return {"kind": kind, "lag": {}, "error": str(error) or "it does not answer"}


async def stalls(db: Database, own: Iterable[Stall] = ()) -> list[dict[str, Any]]:
    """What the workers have reported. They can report nothing to a database that takes no writes."""
    found = [stall for worker in await presence.progress(db) for stall in worker["stalls"] or ()]
    found += map(asdict, own)
    try:
        await presence.try_writing(db)
    except StorageUnavailable as error:
        found.append(asdict(stall_from("store", error)))
    return list({(stall["stage"], stall["message"]): stall for stall in found}.values())


async def status(settings: Settings, db: Database, bus: Bus) -> dict[str, Any]:
    return {
        "schema_version": max(await applied_versions(db)),
        "bus": await _bus_status(settings, bus),
        "workers": as_dicts(await presence.live_workers(db)),
        "stalls": await stalls(db),
        "totals": await backlog.totals(db),
        "model": {
            "paused": await llm_calls.is_paused(db),
            "calls_today": await llm_calls.calls_today(db),
            "daily_limit": settings.llm_daily_limit,
        },
        "webhooks": as_dicts(await webhooks.backlog(db)),
        "parked": as_dicts(await backlog.parked_by_host(db, MAX_ROWS)),
        "paused_hosts": as_dicts(await backlog.paused_hosts(db, MAX_ROWS)),
        "walls": as_dicts(await standing.by_host(db, MAX_ROWS)),
        "alarms": as_dicts(await health.alarms(db))[:MAX_ROWS],
        "setbacks": as_dicts(await generations.setbacks(db, limit=MAX_ROWS)),
    }
