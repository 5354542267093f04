"""Commands on dead letters."""

from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli.options import Host, HostArgument, Json, Since, group
from issuetracker.cli.output import destination, plural, show, show_rows
from issuetracker.cli.running import refuse, with_database
from issuetracker.domain.failures import Code

if TYPE_CHECKING:
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database

app = group(
    "Inputs that were given up on: count them by code and host, list them, retry them.", needs_command=False
)

CodeOption = Annotated[
    Code | None, typer.Option("--code", case_sensitive=False, metavar="CODE", help="Only this code.")
]


@app.callback(invoke_without_command=True)
def summary(
    context: typer.Context,
    code: CodeOption = None,
    host: Host = None,
    since: Since = None,
    as_json: Json = False,
) -> None:
    if context.invoked_subcommand:
        if code or host or since or as_json:
            refuse(f"put the options after `{context.invoked_subcommand}`")
        return

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations.status import as_dicts
        from issuetracker.store.pages import failures

        rows = as_dicts(await failures.summary(db, failures.FailureFilter(code, host, None, since)))
        show_rows(rows, ("code", "host", "pages", "last_failed_at"), as_json, "No failures.")

    with_database(work)


@app.command("list")
def list_failures(
    code: CodeOption = None,
    host: Host = None,
    since: Since = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="The newest this many.")] = 100,
    as_json: Json = False,
) -> None:
    """List failures, newest first."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations.status import as_dicts
        from issuetracker.store.pages import failures

        rows = as_dicts(await failures.newest(db, failures.FailureFilter(code, host, None, since), limit))
        show_rows(rows, ("id", "failed_at", "code", "attempts", "url", "message"), as_json, "No failures.")

    with_database(work)


@app.command()
def retry(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    code: CodeOption = None,
    host: Host = None,
    since: Since = None,
    everything: Annotated[bool, typer.Option("--all", help="Every failure.")] = False,
) -> None:
    """Hand a selection of failures back to the daemon."""
    if not (ids or code or host or since or everything):
        refuse("choose the failures by id, --code, --host or --since, or give --all")

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.store.pages import failures

        count = await failures.retry(db, failures.FailureFilter(code, host, ids or None, since))
        show(f"Queued {plural(count, 'failure')} for the daemon.")

    with_database(work)


@app.command()
def accept(host: HostArgument) -> None:
    """Say that what is held back as this host's wall is real content, and read it again."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.store.walls import standing

        if (count := await standing.accept(db, host)) is None:
            refuse(f"{host} has no wall; `issuetracker status` shows those that have")
        show(f"Queued {plural(count, 'page')} for the daemon.")

    with_database(work)


@app.command()
def original(failure_id: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Print the message behind a failure, byte for byte. A dead letter's `original_ref` is such an id."""

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.store.pages import failures

        if (message := await failures.original(db, failure_id)) is None:
            refuse(f"there is no failure {failure_id}; `issuetracker failures list` shows them")
        with destination(None) as stream:
            stream.write(message)

    with_database(work)
