"""Commands on what is stored: export and reparse."""

import codecs
from collections import Counter
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli.options import Host, Output, Since, Type
from issuetracker.cli.output import destination, progress_bar, show
from issuetracker.cli.running import SOME_FAILED, say, stop_on_signals, with_database

if TYPE_CHECKING:
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database

RuleId = Annotated[
    int | None,
    typer.Option("--rule-id", metavar="ID", min=1, max=2**63 - 1, help="Only what this rule read."),
]


class FormatName(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


def export(
    form: Annotated[FormatName, typer.Option("--format", case_sensitive=False)] = FormatName.JSONL,
    host: Host = None,
    target_type: Type = None,
    rule_id: RuleId = None,
    since: Since = None,
    output: Output = None,
    bom: Annotated[
        bool, typer.Option("--bom", help="Start with a byte order mark, which Excel needs for Korean.")
    ] = False,
) -> None:
    """Print the stored records."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations import export as operation
        from issuetracker.store.records.records import RecordFilter

        await operation.check_type(db, target_type)
        selection = RecordFilter(host, target_type, rule_id, since)
        with destination(output) as stream, progress_bar("Exporting", results_on_stdout=not output) as bar:
            stream.write(codecs.BOM_UTF8 if bom else b"")
            async for piece in operation.export(db, selection, operation.Format(form)):
                stream.write(piece)
                bar.advance()

    with_database(work)


def describe_outcomes(outcomes: Counter[str]) -> str:
    words = {"stored": "new or changed", "expired": "no longer kept (RAW_RETENTION)"}
    return ", ".join(f"{count} {words.get(name, name)}" for name, count in outcomes.most_common()) or "none"


async def release_if_alone(settings: "Settings", db: "Database") -> None:
    """With no daemon to do it, reads the parked pages that the change has freed."""
    from issuetracker.store.pages import parked
    from issuetracker.store.reports import presence

    if await presence.stage_is_running(db, "parse") or not await parked.outdated(db):
        return
    from issuetracker.operations.reparse import release
    from issuetracker.worker.context import open_worker
    from issuetracker.worker.pipeline import PipelineOptions

    async with open_worker(settings, db, PipelineOptions(generic=bool(settings.generic_fallback))) as worker:
        with progress_bar("Reading parked pages") as bar:
            outcomes = await release(worker, bar.advance)
    say(f"Parked pages read: {describe_outcomes(outcomes)}.")


def reparse(host: Host = None, target_type: Type = None, rule_id: RuleId = None, since: Since = None) -> None:
    """Read stored pages again with today's rules.

    Records that change are published again. A page that no rule reads now is parked, and its record stays.
    """

    async def work(settings: "Settings", db: "Database") -> int:
        from issuetracker.operations import reparse as operation
        from issuetracker.operations.command_types import CommandTypes
        from issuetracker.store.records import records
        from issuetracker.worker.context import open_worker
        from issuetracker.worker.pipeline import PipelineOptions

        selection = records.RecordFilter(
            host, await CommandTypes(settings, db).asked(target_type), rule_id, since
        )
        options = PipelineOptions(stop_on_signals(), generic=bool(settings.generic_fallback))
        async with open_worker(settings, db, options) as worker:
            with progress_bar("Reading") as bar:
                bar.set_total(await records.count(db, selection))
                outcomes = await operation.reparse(worker, selection, bar.advance)
        show(f"Pages: {describe_outcomes(outcomes)}.")
        return SOME_FAILED if outcomes["failed"] else 0

    raise typer.Exit(with_database(work))
