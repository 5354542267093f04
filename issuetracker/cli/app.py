"""The tree of commands."""

from typing import Annotated

import typer

from issuetracker.cli import (
    database,
    failures,
    history,
    hosts,
    llm,
    pages,
    rules,
    services,
    sites,
    sources,
    status,
    stored,
    types,
    webhooks,
)
from issuetracker.cli.options import group
from issuetracker.cli.startup import import_structlog_alone

app = group(
    """A crawler worker that writes, proves and repairs its own CSS rules.

    Start with `issuetracker demo`. Settings come from the environment or from .env.
    Exit status: 0 all succeeded, 1 some page failed, 2 bad usage or settings.
    """
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("issuetracker"))
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    import_structlog_alone()


for command in (
    services.demo,
    services.run,
    pages.crawl,
    pages.submit,
    pages.extract,
    pages.learn,
    stored.export,
    history.history,
    stored.reparse,
    status.status,
    database.migrate,
    services.renderer,
):
    app.command()(command)

app.add_typer(types.app, name="types")
app.add_typer(rules.app, name="rules")
app.add_typer(sources.app, name="sources")
app.add_typer(sites.app, name="sites")
app.add_typer(hosts.app, name="hosts")
app.add_typer(failures.app, name="failures")
app.add_typer(webhooks.app, name="webhooks")
app.add_typer(llm.app, name="llm")
app.add_typer(database.app, name="db")
