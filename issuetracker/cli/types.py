"""Commands on record types."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli.options import Json, group
from issuetracker.cli.output import plural, show, show_json, show_rows
from issuetracker.cli.running import say, with_database
from issuetracker.cli.stored import release_if_alone

if TYPE_CHECKING:
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database

app = group("Kinds of record, each with its own fields.")

Name = Annotated[str, typer.Argument(metavar="NAME")]


@app.command()
def add(file: Annotated[Path, typer.Argument(metavar="FILE", help="A JSON Schema; - is stdin.")]) -> None:
    """Add a type, or replace the one with the same title. Stored records stay as they are."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations.record_types import add_type
        from issuetracker.operations.type_files import read_schema_file
        from issuetracker.store.rules import record_types

        draft = read_schema_file(file)
        name, fields = draft.record_type.name, draft.record_type.user_fields + draft.record_type.item_fields
        before = (await record_types.schemas(db)).get(name)
        warnings = await add_type(db, draft)
        verb = "Added" if before is None else "Kept" if before == draft.schema else "Replaced"
        show(f"{verb} type {name}, with {plural(len(fields), 'field')} of your own")
        for warning in warnings:
            say(f"warning: {warning}")
        if verb != "Kept" and (count := (await record_types.usage(db, name))["records"]):
            say(f"`issuetracker reparse --type '{name}'` brings its {plural(count, 'record')} up to date.")
        await release_if_alone(settings, db)

    with_database(work)


@app.command("list")
def list_types(as_json: Json = False) -> None:
    """List the types, and what uses them."""
    from issuetracker.operations import record_types

    rows = with_database(lambda _, db: record_types.list_types(db))
    show_rows(rows, ("name", "rules", "sources", "records", "parked", "fields"), as_json, "")


@app.command("show")
def show_type(name: Name, as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True) -> None:
    """Print a type's JSON Schema."""
    from issuetracker.operations.record_types import schema_of

    show_json(with_database(lambda _, db: schema_of(db, name)))


@app.command()
def remove(name: Name) -> None:
    """Remove a type that no rule or source uses. Its records stay."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations.record_types import remove_type

        await remove_type(db, name)
        show(f"Removed type {name}")
        await release_if_alone(settings, db)

    with_database(work)
