"""Commands on all that is stored about a host."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from issuetracker.cli.options import HostArgument, group
from issuetracker.cli.output import plural, show
from issuetracker.cli.running import refuse, with_database

if TYPE_CHECKING:
    from issuetracker.settings import Settings
    from issuetracker.store.database import Database

app = group("All that is stored about a host.")

_NOUNS = {
    "records": "record",
    "raw_pages": "raw page",
    "parked_pages": "parked page",
    "unread_pages": "unread page",
    "failures": "dead letter",
    "jobs": "job",
    "sources": "source",
    "examples": "example",
    "parsing_rules": "rule",
    "site_settings": "site setting",
}


def _in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(plural(counts[table], noun) for table, noun in _NOUNS.items() if counts.get(table))


@app.command()
def purge(
    host: HostArgument,
    yes: Annotated[bool, typer.Option("--yes", help="Remove it. Without this, it is only counted.")] = False,
    keep_rules: Annotated[
        bool, typer.Option("--keep-rules", help="Leave the host's rules and site settings.")
    ] = False,
) -> None:
    """Remove a host's records, versions, raw pages, failures, jobs, sources, rules and settings, for good."""
    if host.startswith("*"):
        refuse("a purge takes one host, with no *")

    async def work(settings: "Settings", db: "Database") -> None:
        from issuetracker.operations.purge import purge_host
        from issuetracker.store.purge import count_stored

        if not yes:
            counts = await count_stored(db, host)
            if keep_rules:
                del counts["parsing_rules"], counts["site_settings"]
            stored = _in_words(counts) or "no record, rule or job"
            refuse(f"{host} has {stored}. Add --yes to remove all that is stored about it, for good")
        if removed := _in_words(await purge_host(db, host, keep_rules=keep_rules)):
            show(f"Removed from {host}: {removed}.")
        else:
            show(f"Nothing was stored about {host}. A subdomain, such as www, is a host of its own.")

    with_database(work)
