"""Commands for the schema and the database's address."""

from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli.options import group
from issuetracker.cli.output import plural, show
from issuetracker.cli.running import execute, refuse

if TYPE_CHECKING:
    from issuetracker.settings import Settings

app = group("The database.")


@app.command()
def url() -> None:
    """Print a URL that psql accepts. The private server answers while the daemon runs."""

    async def work(settings: "Settings") -> None:
        from issuetracker.operations.connection import database_url

        with database_url(settings) as address:
            show(address)

    execute(work)


def migrate(
    direction: Annotated[
        str, typer.Argument(metavar="[up|down]", help="Down goes one step, or to --to.")
    ] = "up",
    to: Annotated[
        int | None, typer.Option(metavar="VERSION", help="The version to reach; 0 is no tables.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Go down even if that drops stored data.")] = False,
) -> None:
    """Move the schema up or down. Every other command moves it up by itself."""
    if direction not in ("up", "down"):
        refuse("migrate goes up or down")

    async def work(settings: "Settings") -> None:
        from issuetracker.operations.connection import open_database
        from issuetracker.store import migrate as schema
        from issuetracker.store.segments.sweeping import SEGMENTS_VERSION, move_into_table

        async with open_database(settings, migrated=False) as db:
            applied = sorted(await schema.applied_versions(db))
            target = to if to is not None or direction == "up" else [0, 0, *applied][-2]
            drops_segments = target is not None and target < SEGMENTS_VERSION and SEGMENTS_VERSION in applied
            if drops_segments and (moved := await move_into_table(db)):
                show(f"Moved {plural(moved, 'raw page')} into the database.")
            for step in await schema.migrate(db, target, keep_data=not yes):
                show(step)
            show(f"The schema is at version {max(await schema.applied_versions(db), default=0)}.")

    execute(work)
