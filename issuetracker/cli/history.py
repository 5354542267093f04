"""The command that prints a record's versions."""

from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli.options import Output
from issuetracker.cli.output import destination
from issuetracker.cli.running import SOME_FAILED, say, with_database

if TYPE_CHECKING:
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database


def history(
    url: Annotated[str, typer.Argument(metavar="URL", help="The page's address, or its record's id.")],
    output: Output = None,
) -> None:
    """Print every kept version of a page's record, oldest first."""

    async def work(settings: "Settings", db: "Database") -> int:
        from issuetracker.operations.export import json_line
        from issuetracker.operations.history import find_record
        from issuetracker.store.records import versions

        if not (record_id := await find_record(db, url)):
            say("No record is stored for this address. `issuetracker status` shows parked and failed pages.")
            return SOME_FAILED
        with destination(output) as stream:
            async for version in versions.each_version(db, record_id):
                stream.write(json_line(version.record))
        return 0

    raise typer.Exit(with_database(work))
