"""The status command."""

import shlex
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import typer

from issuetracker.cli.options import Json
from issuetracker.cli.output import show, show_json, show_table
from issuetracker.cli.running import SOME_FAILED, with_database

if TYPE_CHECKING:
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database

_SENDER_SILENCE = timedelta(minutes=2)
_SECTIONS = {
    "workers": ("Workers", ("name", "stages", "model", "started_at")),
    "parked": ("Parked pages", ("host", "target_type", "code", "pages")),
    "paused_hosts": ("Paused hosts", ("host", "paused_until", "failures", "last_error")),
    "walls": ("Walls", ("host", "pages", "since", "message")),
    "alarms": ("Drifting rules", ("rule_id", "host", "alarmed_at", "alarm")),
    "setbacks": ("Where writing a rule fell short", ("host", "target_type", "attempted_at", "reason")),
}


def _webhook_line(row: dict[str, Any]) -> str:
    line = f"Webhook   {row['topic']}: {row['waiting']} waiting, {row['set_aside']} set aside"
    if row["last_error"]:
        line += f"; FAILED: {row['last_error']}. See `issuetracker webhooks failures`"
    seen = row["sender_seen_at"]
    if seen is None or datetime.now(UTC) - seen > _SENDER_SILENCE:
        line += "; no running worker has its URL"
    return line


def _show(report: dict[str, Any]) -> None:
    totals, bus, model = report["totals"], report["bus"], report["model"]
    states = defaultdict(lambda: "ok", {stall["stage"]: "STALLED" for stall in report["stalls"]})
    for stall in report["stalls"]:
        cause = f" ({stall['cause']})" if stall["cause"] else ""
        show(f"STALLED   {stall['stage']}: {stall['message']}{cause}")
    show(f"Database  {states['store']}, schema version {report['schema_version']}")
    show(f"Bus       {bus['kind']}, {'UNREACHABLE: ' + bus['error'] if bus['error'] else states['bus']}")
    show(f"Workers   {len(report['workers']) or 'none; start one with `issuetracker run`'}")
    unread = f"{totals['unread_pages']} unread pages, " if totals["unread_pages"] else ""
    show(
        f"Backlog   {sum(bus['lag'].values())} messages, {unread}{totals['jobs']} URLs, "
        f"{totals['parked']} parked pages, {totals['unpublished']} to publish, {totals['paused_hosts']} paused hosts"
    )
    show(f"Stored    {totals['records']} records, {totals['failures']} failures, {totals['sources']} sources")
    show(
        f"Rules     {totals['enabled_rules']} enabled, {totals['proposals']} awaiting review, "
        f"{totals['drifting_rules']} drifting"
    )
    show(
        f"Model     {model['calls_today']} of {model['daily_limit']} calls today{', PAUSED' * model['paused']}"
    )
    for row in report["webhooks"]:
        show(_webhook_line(row))
    for key, (title, columns) in _SECTIONS.items():
        if report[key]:
            show(f"\n{title}")
            show_table(report[key], columns, indent="  ")
    for name in dict.fromkeys(row["target_type"] for row in report["setbacks"] if row["needs_example"]):
        show(
            f"\nA host that needs one example of a {name}: click its values in the console, on the host's page, "
            f"or run `issuetracker rules teach FILE --type {shlex.quote(name)}`.\n"
            'FILE holds a line such as {"url": "<a parked page>", "fields": {"<name>": "<the text on the page>"}}.'
        )


def status(as_json: Json = False) -> None:
    """Show health, stalls, backlog, parked pages, paused hosts and walls."""

    async def work(settings: "Settings", db: "Database") -> dict[str, Any]:
        from issuetracker.operations import status as operation
        from issuetracker.worker.runtime.buses import open_bus

        async with open_bus(settings, db) as bus:
            return await operation.status(settings, db, bus)

    report = with_database(work)
    (show_json if as_json else _show)(report)
    raise typer.Exit(SOME_FAILED if report["bus"]["error"] or report["stalls"] else 0)
