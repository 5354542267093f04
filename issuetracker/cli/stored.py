"""Commands on what is stored: export and reparse."""

import codecs
import signal
from collections import Counter
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from issuetracker.cli.options import Host, Output, Schema, Since, Type
from issuetracker.cli.output import ProgressBar, destination, plural, progress_bar, show
from issuetracker.cli.running import SOME_FAILED, refuse, say, stop_on_signals, with_database

if TYPE_CHECKING:
    from issuetracker.operations.export.selection import Selection
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database

RuleId = Annotated[
    int | None,
    typer.Option("--rule-id", metavar="ID", min=1, max=2**63 - 1, help="Only what this rule read."),
]


class FormatName(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"
    WARC = "warc"


def _date(text: str) -> str:
    from issuetracker.domain.scope import Scope

    try:
        Scope(published_after=text).check()
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    return text


def _format_for(output: Path | None) -> FormatName:
    name = output.name.lower().removesuffix(".gz") if output else ""
    return next(
        (f for f in (FormatName.PARQUET, FormatName.WARC) if name.endswith(f".{f}")), FormatName.JSONL
    )


def _check_format(form: FormatName, output: Path | None, bom: bool) -> None:
    if form not in (FormatName.PARQUET, FormatName.WARC):
        return
    if output is None:
        refuse(f"--format {form} writes a file; name it with --output")
    if bom:
        refuse(f"--bom is for CSV, and would spoil a {form} file")
    if form is FormatName.PARQUET and not find_spec("pyarrow"):
        refuse('Parquet needs pyarrow; install this project with its extra: pip install ".[parquet]"')


async def _write(
    db: "Database", selection: "Selection", form: FormatName, stream: BinaryIO, bar: ProgressBar, gzip: bool
) -> str | None:
    """Returns what the person should know of the file."""
    if form is FormatName.PARQUET:
        from issuetracker.operations.export.parquet import write_parquet

        unfit = await write_parquet(db, selection, stream, bar.advance)
        remark = f"Values that do not fit their column are kept in _unfit, for {plural(unfit, 'record')}."
        return remark if unfit else None
    if form is FormatName.WARC:
        from issuetracker.operations.export.warc import write_warc

        missing = await write_warc(db, selection, stream, bar.advance, gzip=gzip)
        remark = f"Left out {plural(missing, 'record')} whose page is no longer kept (RAW_RETENTION)."
        return remark if missing else None
    from issuetracker.operations.export import Format, export

    async for piece in export(db, selection, Format(form)):
        stream.write(piece)
        bar.advance()
    return None


def export(
    form: Annotated[
        FormatName | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="warc holds the raw pages. Default: jsonl, or parquet or warc for an --output so named.",
        ),
    ] = None,
    host: Host = None,
    target_type: Type = None,
    schema: Schema = None,
    rule_id: RuleId = None,
    since: Since = None,
    published_after: Annotated[
        str | None, typer.Option(parser=_date, metavar="DATE", help="Published on this date or later.")
    ] = None,
    published_before: Annotated[
        str | None, typer.Option(parser=_date, metavar="DATE", help="Published before this date.")
    ] = None,
    output: Output = None,
    bom: Annotated[
        bool, typer.Option("--bom", help="Start with a byte order mark, which Excel needs for Korean.")
    ] = False,
) -> None:
    """Print the stored records, or write them or their raw pages to a file.

    --since is the time when a record was first stored or last changed, not its date of publication.
    """
    chosen = form or _format_for(output)
    _check_format(chosen, output, bom)

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations.command_types import CommandTypes
        from issuetracker.operations.export.files import is_replaceable, replacing
        from issuetracker.operations.export.selection import Selection
        from issuetracker.store.records.records import RecordFilter

        types = CommandTypes(settings, db, schema).from_file
        stored = RecordFilter(host, target_type or next(iter(types), None), rule_id, since)
        selection = Selection(stored, published_after, published_before, types)
        await selection.check_type(db)
        gzip = output is not None and output.suffix.lower() == ".gz"
        with (
            replacing(output) if output and is_replaceable(output) else destination(output) as stream,
            progress_bar("Exporting", results_on_stdout=not output) as bar,
        ):
            stream.write(codecs.BOM_UTF8 if bom else b"")
            remark = await _write(db, selection, chosen, stream, bar, gzip)
        if remark:
            say(remark)
        if selection.undated:
            say(f"Left out {plural(selection.undated, 'record')} with no publication date.")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the draft is removed.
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
    --since is the time when a record was first stored or last changed.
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
